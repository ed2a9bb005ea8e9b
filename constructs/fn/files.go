package fn

import "github.com/cdktforchestrator/cdktf-orchestrator/constructs"

// AbsPath makes path absolute.
func AbsPath[S String](path S) constructs.Ref[string] {
	return constructs.Call[string]("abspath", path)
}

// BaseName returns the last part of path.
func BaseName[S String](path S) constructs.Ref[string] {
	return constructs.Call[string]("basename", path)
}

// DirName returns all but the last part of path.
func DirName[S String](path S) constructs.Ref[string] {
	return constructs.Call[string]("dirname", path)
}

// File reads a text file.
func File[S String](path S) constructs.Ref[string] {
	return constructs.Call[string]("file", path)
}

// FileBase64 reads any file, as base64.
func FileBase64[S String](path S) constructs.Ref[string] {
	return constructs.Call[string]("filebase64", path)
}

// FileExists reports whether there is a file at path.
func FileExists[S String](path S) constructs.Ref[bool] {
	return constructs.Call[bool]("fileexists", path)
}

// FileSet returns the set of files under path that match pattern.
func FileSet[S1, S2 String](path S1, pattern S2) constructs.Ref[[]string] {
	return constructs.Call[[]string]("fileset", path, pattern)
}

// PathExpand replaces a leading "~" with the home folder.
func PathExpand[S String](path S) constructs.Ref[string] {
	return constructs.Call[string]("pathexpand", path)
}

// TemplateFile renders the template in a file.
func TemplateFile[S String](path S, variables any) constructs.Ref[string] {
	return constructs.Call[string]("templatefile", path, variables)
}
