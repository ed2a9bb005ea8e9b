package document

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/cdktforchestrator/cdktf-orchestrator/constructs/internal/expr"
)

// JSON returns the document in Terraform's JSON syntax, with sorted keys.
func (d Document) JSON() ([]byte, error) { return encode(d.root.json()) }

// Metadata returns what CDKTF's tools read beside an HCL file: the notes and the terraform block.
func (d Document) Metadata() ([]byte, error) {
	metadata := map[string]any{Notes: d.root.arguments[Notes].json()}
	if settings := d.root.blocks["terraform"]; settings != nil {
		metadata["terraform"] = settings.json()
	}
	return encode(metadata)
}

func encode(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	return escapePrefixes(out.Bytes()), err
}

// escapePrefixes writes as \u escapes the characters that Unicode joins to the next one. HCL scans JSON by
// grapheme, so it would overlook a quote or a backslash after one.
func escapePrefixes(data []byte) []byte {
	isPrefix := func(r rune) bool {
		return r >= 0x600 && (unicode.Is(unicode.Cf, r) || r == 0xd4e || 0x11000 <= r && r <= 0x11fff)
	}
	var escaped []byte
	for {
		i := bytes.IndexFunc(data, isPrefix)
		if i < 0 {
			return append(escaped, data...)
		}
		r, size := utf8.DecodeRune(data[i:])
		escaped, data = append(escaped, data[:i]...), data[i+size:]
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
}

func (b *body) json() map[string]any {
	object := make(map[string]any, len(b.arguments)+len(b.blocks))
	for name, a := range b.arguments {
		object[name] = a.json()
	}
	for name, group := range b.blocks {
		if len(group.bodies) > 0 {
			object[name] = group.json()
		}
	}
	return object
}

func (g *blocks) json() any {
	if !g.repeated {
		return g.bodies[0].json()
	}
	list := make([]any, len(g.bodies))
	for i, b := range g.bodies {
		list[i] = b.json()
	}
	return list
}

func (a argument) json() any {
	if a.mode == verbatim {
		value, _ := expr.Constant(a.value)
		return value
	}
	if members, ok := expr.Members(a.value); ok {
		object := make(map[string]any, len(members))
		for key, member := range members {
			object[expr.JSONText(expr.String(key))] = argument{member, a.mode}.json()
		}
		return object
	}
	if items, ok := itemsOf(a.value); ok {
		list := make([]any, len(items))
		for i, item := range items {
			list[i] = argument{item, a.mode}.json()
		}
		return list
	}
	switch a.value.(type) {
	case expr.String, expr.Template, expr.Source:
		if a.mode == keyword {
			return expr.Text(a.value)
		}
		return expr.JSONText(a.value)
	}
	return argument{a.value, verbatim}.json()
}
