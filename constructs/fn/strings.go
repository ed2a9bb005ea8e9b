package fn

import "github.com/cdktforchestrator/cdktf-orchestrator/constructs"

// Chomp removes the newlines at the end of text.
func Chomp[S String](text S) constructs.Ref[string] {
	return constructs.Call[string]("chomp", text)
}

// EndsWith reports whether text ends with suffix.
func EndsWith[S1, S2 String](text S1, suffix S2) constructs.Ref[bool] {
	return constructs.Call[bool]("endswith", text, suffix)
}

// FormatList formats a string for each item of the arguments that are lists.
func FormatList[S String](format S, args ...any) constructs.Ref[[]string] {
	return constructs.Call[[]string]("formatlist", spread(args, format)...)
}

// Indent indents every line of text but the first.
func Indent[N constructs.Number, S String](spaces N, text S) constructs.Ref[string] {
	return constructs.Call[string]("indent", spaces, text)
}

// Join joins items with separator between them.
func Join[S String](separator S, items constructs.Ref[[]string]) constructs.Ref[string] {
	return constructs.Call[string]("join", separator, items)
}

// Lower turns text to lower case.
func Lower[S String](text S) constructs.Ref[string] {
	return constructs.Call[string]("lower", text)
}

// Regex returns the first match: a string, or a list or a map of its groups.
func Regex[T any, S1, S2 String](pattern S1, text S2) constructs.Ref[T] {
	return constructs.Call[T]("regex", pattern, text)
}

// RegexAll returns every match, each as [Regex] does.
func RegexAll[T any, S1, S2 String](pattern S1, text S2) constructs.Ref[[]T] {
	return constructs.Call[[]T]("regexall", pattern, text)
}

// Replace replaces every old, which is a regular expression if it stands between slashes.
func Replace[S1, S2, S3 String](text S1, old S2, replacement S3) constructs.Ref[string] {
	return constructs.Call[string]("replace", text, old, replacement)
}

// Split splits text at every separator.
func Split[S1, S2 String](separator S1, text S2) constructs.Ref[[]string] {
	return constructs.Call[[]string]("split", separator, text)
}

// StartsWith reports whether text starts with prefix.
func StartsWith[S1, S2 String](text S1, prefix S2) constructs.Ref[bool] {
	return constructs.Call[bool]("startswith", text, prefix)
}

// StrContains reports whether part is within text.
func StrContains[S1, S2 String](text S1, part S2) constructs.Ref[bool] {
	return constructs.Call[bool]("strcontains", text, part)
}

// StrRev reverses the characters of text.
func StrRev[S String](text S) constructs.Ref[string] {
	return constructs.Call[string]("strrev", text)
}

// Substr returns length characters from offset, or the rest if length is -1.
func Substr[S String, N1, N2 constructs.Number](text S, offset N1, length N2) constructs.Ref[string] {
	return constructs.Call[string]("substr", text, offset, length)
}

// TemplateString renders a template that a reference holds.
func TemplateString(template constructs.Ref[string], variables any) constructs.Ref[string] {
	return constructs.Call[string]("templatestring", template, variables)
}

// Title turns the first letter of each word to upper case.
func Title[S String](text S) constructs.Ref[string] {
	return constructs.Call[string]("title", text)
}

// Trim removes the characters of cutset from both ends of text.
func Trim[S1, S2 String](text S1, cutset S2) constructs.Ref[string] {
	return constructs.Call[string]("trim", text, cutset)
}

// TrimPrefix removes prefix from text, if it is there.
func TrimPrefix[S1, S2 String](text S1, prefix S2) constructs.Ref[string] {
	return constructs.Call[string]("trimprefix", text, prefix)
}

// TrimSpace removes white space from both ends of text.
func TrimSpace[S String](text S) constructs.Ref[string] {
	return constructs.Call[string]("trimspace", text)
}

// TrimSuffix removes suffix from text, if it is there.
func TrimSuffix[S1, S2 String](text S1, suffix S2) constructs.Ref[string] {
	return constructs.Call[string]("trimsuffix", text, suffix)
}

// Upper turns text to upper case.
func Upper[S String](text S) constructs.Ref[string] {
	return constructs.Call[string]("upper", text)
}
