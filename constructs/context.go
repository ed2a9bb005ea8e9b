package constructs

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
)

// Context returns the value of key at a construct: the nearest one set with SetContext, or else the one in
// cdktf.json. The value is decoded from JSON into T, and one that does not fit fails Synth.
func Context[T any](at Dependency, key string) (value T, found bool) {
	for n := at.base(); n != nil; n = n.parent {
		if data, ok := n.context[key]; ok {
			if err := json.Unmarshal(data, &value); err != nil {
				at.base().fail("context %q: %v", key, err)
			}
			return value, true
		}
	}
	return value, false
}

// SetContext sets what [Context] returns for key in the whole app. Call it before adding a stack.
func (a *App) SetContext(key string, value any) { a.setContext(key, value) }

// SetContext sets what [Context] returns for key in this scope and under it. Call it before adding constructs.
func (s *scope) SetContext(key string, value any) { s.setContext(key, value) }

func (n *node) setContext(key string, value any) {
	if len(n.children) > 0 {
		n.fail("context %q is set too late: set it before adding constructs, which may already have read it", key)
		return
	}
	data, err := json.Marshal(value)
	if err != nil {
		n.fail("context %q: %v", key, err)
		return
	}
	if n.context == nil {
		n.context = map[string][]byte{}
	}
	n.context[key] = data
	n.check(n.shareContext(key))
}

func (a *App) loadContext(defaults map[string]any) {
	var given map[string]json.RawMessage
	if text := os.Getenv("CDKTF_CONTEXT_JSON"); text != "" {
		if err := json.Unmarshal([]byte(text), &given); err != nil {
			a.fail("CDKTF_CONTEXT_JSON must be a JSON object: %v", err)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(defaults)) {
		a.setContext(key, defaults[key])
	}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		a.setContext(key, given[key])
	}
}
