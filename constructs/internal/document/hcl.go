package document

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/cdktforchestrator/cdktf-orchestrator/constructs/internal/expr"
)

// HCL returns the document in Terraform's native syntax, formatted.
func (d Document) HCL() []byte {
	file := hclwrite.NewEmptyFile()
	d.root.hcl(file.Body())
	return hclwrite.Format(file.Bytes())
}

func (b *body) hcl(out *hclwrite.Body) {
	w := writer{out: out}
	for _, name := range slices.Sorted(maps.Keys(b.arguments)) {
		if name != Notes {
			out.SetAttributeRaw(name, b.arguments[name].tokens())
			w.started = true
		}
	}
	for _, name := range slices.SortedFunc(maps.Keys(b.blocks), inReadingOrder) {
		w.blocks(name, nil, b.blocks[name])
	}
}

func inReadingOrder(a, b string) int {
	rank := func(name string) uint {
		// Other names have index -1, which converts to the highest rank.
		return uint(slices.Index([]string{"terraform", "provider", "variable", "locals", "data", "resource", "module", "output"}, name))
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b))
}

// writer appends blocks to a body, with a blank line before all but its first entry.
type writer struct {
	out     *hclwrite.Body
	started bool
}

func (w *writer) blocks(name string, labels []string, group *blocks) {
	for _, b := range group.bodies {
		if group.labelled {
			for _, label := range slices.Sorted(maps.Keys(b.blocks)) {
				w.blocks(name, append(labels, label), b.blocks[label])
			}
			continue
		}
		if w.started {
			w.out.AppendNewline()
		}
		w.started = true
		b.hcl(w.out.AppendNewBlock(name, labels).Body())
	}
}

func (a argument) tokens() hclwrite.Tokens {
	if members, ok := expr.Members(a.value); ok && len(members) > 0 {
		entries := make([]hclwrite.ObjectAttrTokens, 0, len(members))
		for _, key := range slices.Sorted(maps.Keys(members)) {
			name := key
			if a.mode != keyword && (!expr.IsName(key) || key == "for") {
				name = expr.Text(expr.String(key))
			}
			entries = append(entries, hclwrite.ObjectAttrTokens{Name: raw(name), Value: argument{members[key], a.mode}.tokens()})
		}
		return hclwrite.TokensForObject(entries)
	}
	if items, ok := itemsOf(a.value); ok {
		elements := make([]hclwrite.Tokens, len(items))
		for i, item := range items {
			elements[i] = argument{item, a.mode}.tokens()
		}
		return hclwrite.TokensForTuple(elements)
	}
	return raw(expr.Text(a.value))
}

// raw passes source through as one token. The final Format scans it properly.
func raw(source string) hclwrite.Tokens {
	return hclwrite.Tokens{{Type: hclsyntax.TokenIdent, Bytes: []byte(source)}}
}
