package fn

import "github.com/cdktforchestrator/cdktf-orchestrator/constructs"

// Base64Decode decodes base64 into UTF-8 text.
func Base64Decode[S String](text S) constructs.Ref[string] {
	return constructs.Call[string]("base64decode", text)
}

// Base64Encode encodes text as base64.
func Base64Encode[S String](text S) constructs.Ref[string] {
	return constructs.Call[string]("base64encode", text)
}

// Base64Gzip compresses text, and encodes that as base64.
func Base64Gzip[S String](text S) constructs.Ref[string] {
	return constructs.Call[string]("base64gzip", text)
}

// CSVDecode reads CSV with a header line.
func CSVDecode[S String](text S) constructs.Ref[[]map[string]string] {
	return constructs.Call[[]map[string]string]("csvdecode", text)
}

// JSONDecode reads JSON.
func JSONDecode[T any, S String](text S) constructs.Ref[T] {
	return constructs.Call[T]("jsondecode", text)
}

// JSONEncode writes a value, which may hold references, as JSON.
func JSONEncode(value any) constructs.Ref[string] {
	return constructs.Call[string]("jsonencode", value)
}

// TextDecodeBase64 decodes base64 into text of an encoding, such as "UTF-16LE".
func TextDecodeBase64[S1, S2 String](text S1, encoding S2) constructs.Ref[string] {
	return constructs.Call[string]("textdecodebase64", text, encoding)
}

// TextEncodeBase64 converts text to an encoding, and encodes that as base64.
func TextEncodeBase64[S1, S2 String](text S1, encoding S2) constructs.Ref[string] {
	return constructs.Call[string]("textencodebase64", text, encoding)
}

// URLEncode escapes text for a URL's query.
func URLEncode[S String](text S) constructs.Ref[string] {
	return constructs.Call[string]("urlencode", text)
}

// YAMLDecode reads YAML.
func YAMLDecode[T any, S String](text S) constructs.Ref[T] {
	return constructs.Call[T]("yamldecode", text)
}

// YAMLEncode writes a value, which may hold references, as YAML.
func YAMLEncode(value any) constructs.Ref[string] {
	return constructs.Call[string]("yamlencode", value)
}
