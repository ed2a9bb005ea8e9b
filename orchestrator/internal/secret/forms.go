package secret

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"strconv"
	"strings"

	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/state"
)

// longestEncoded bounds the secrets whose other forms are kept in memory too.
const longestEncoded = 64 << 10

// forms lists the ways in which a secret commonly shows in output.
func forms(text string) []string {
	found := []string{text, strings.TrimSpace(text)}
	if strings.ContainsAny(text, "\r\n") {
		// Output is masked a line at a time.
		for _, line := range strings.FieldsFunc(text, func(r rune) bool { return r == '\r' || r == '\n' }) {
			if line = strings.TrimSpace(line); len(line) >= wordLength {
				found = append(found, line)
			}
		}
	}
	if len(text) > longestEncoded {
		return found
	}
	for _, once := range escapes(text) {
		// Twice is a document inside a string, as jsonencode makes it.
		found = append(append(found, once), escapes(once)...)
	}
	found = append(found, url.QueryEscape(text), url.PathEscape(text), base64.StdEncoding.EncodeToString([]byte(text)))
	if len(text) >= wordLength {
		found = append(found, strings.ToUpper(text), strings.ToLower(text), hex.EncodeToString([]byte(text)))
		found = append(found, base64Cores(text)...)
	}
	return found
}

func escapes(text string) []string {
	strict, _ := json.Marshal(text)
	quoted := []string{string(strict), strconv.Quote(text), state.Quote(text)}
	for i, form := range quoted {
		quoted[i] = form[1 : len(form)-1]
	}
	return quoted
}

// base64Cores are the characters that depend on the text alone, wherever it lies in encoded data.
func base64Cores(text string) []string {
	var cores []string
	for offset := range 3 {
		data := append(make([]byte, offset), text...)
		for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			cores = append(cores, encoding.EncodeToString(data)[(offset*8+5)/6:len(data)*8/6])
		}
	}
	return cores
}
