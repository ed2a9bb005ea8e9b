package fn

import "github.com/cdktforchestrator/cdktf-orchestrator/constructs"

// Base64SHA256 returns the SHA-256 hash of text, in base64.
func Base64SHA256[S String](text S) constructs.Ref[string] {
	return constructs.Call[string]("base64sha256", text)
}

// Base64SHA512 returns the SHA-512 hash of text, in base64.
func Base64SHA512[S String](text S) constructs.Ref[string] {
	return constructs.Call[string]("base64sha512", text)
}

// Bcrypt hashes a password, with a new salt on every run. The usual cost is 10.
func Bcrypt[S String, N constructs.Number](text S, cost N) constructs.Ref[string] {
	return constructs.Call[string]("bcrypt", text, cost)
}

// FileBase64SHA256 returns the SHA-256 hash of a file, in base64.
func FileBase64SHA256[S String](path S) constructs.Ref[string] {
	return constructs.Call[string]("filebase64sha256", path)
}

// FileBase64SHA512 returns the SHA-512 hash of a file, in base64.
func FileBase64SHA512[S String](path S) constructs.Ref[string] {
	return constructs.Call[string]("filebase64sha512", path)
}

// FileMD5 returns the MD5 hash of a file, in hexadecimal.
func FileMD5[S String](path S) constructs.Ref[string] {
	return constructs.Call[string]("filemd5", path)
}

// FileSHA1 returns the SHA-1 hash of a file, in hexadecimal.
func FileSHA1[S String](path S) constructs.Ref[string] {
	return constructs.Call[string]("filesha1", path)
}

// FileSHA256 returns the SHA-256 hash of a file, in hexadecimal.
func FileSHA256[S String](path S) constructs.Ref[string] {
	return constructs.Call[string]("filesha256", path)
}

// FileSHA512 returns the SHA-512 hash of a file, in hexadecimal.
func FileSHA512[S String](path S) constructs.Ref[string] {
	return constructs.Call[string]("filesha512", path)
}

// MD5 returns the MD5 hash of text, in hexadecimal.
func MD5[S String](text S) constructs.Ref[string] {
	return constructs.Call[string]("md5", text)
}

// RSADecrypt decrypts base64 ciphertext with a key in PEM.
func RSADecrypt[S1, S2 String](ciphertext S1, privateKey S2) constructs.Ref[string] {
	return constructs.Call[string]("rsadecrypt", ciphertext, privateKey)
}

// SHA1 returns the SHA-1 hash of text, in hexadecimal.
func SHA1[S String](text S) constructs.Ref[string] {
	return constructs.Call[string]("sha1", text)
}

// SHA256 returns the SHA-256 hash of text, in hexadecimal.
func SHA256[S String](text S) constructs.Ref[string] {
	return constructs.Call[string]("sha256", text)
}

// SHA512 returns the SHA-512 hash of text, in hexadecimal.
func SHA512[S String](text S) constructs.Ref[string] {
	return constructs.Call[string]("sha512", text)
}

// UUID returns a new random id on every run.
func UUID() constructs.Ref[string] {
	return constructs.Call[string]("uuid")
}

// UUIDv5 returns the id of name within a namespace, such as "dns".
func UUIDv5[S1, S2 String](namespace S1, name S2) constructs.Ref[string] {
	return constructs.Call[string]("uuidv5", namespace, name)
}
