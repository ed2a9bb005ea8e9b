package expr

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Override returns a copy of body with value at a dotted path, in which `\.` is a dot within a key.
// Objects merge, and anything else replaces. A nil value removes what is there.
func Override(body Block, path string, value Expr) Block {
	keys := strings.Split(strings.ReplaceAll(path, `\.`, "\x00"), ".")
	for i, key := range keys {
		keys[i] = strings.ReplaceAll(key, "\x00", ".")
	}
	return withMember(body, keys, value)
}

func withMember(members map[string]Expr, keys []string, value Expr) map[string]Expr {
	changed := make(map[string]Expr, len(members)+1)
	maps.Copy(changed, members)
	if changed[keys[0]] = override(members[keys[0]], keys[1:], value); changed[keys[0]] == nil {
		delete(changed, keys[0])
	}
	return changed
}

func override(old Expr, keys []string, value Expr) Expr {
	if len(keys) == 0 {
		return Merge(old, value)
	}
	switch old := old.(type) {
	case nil, Null:
		if value == nil {
			return old
		}
		return Object(withMember(nil, keys, value))
	case Object:
		return Object(withMember(old, keys, value))
	case Block:
		return Block(withMember(old, keys, value))
	case List:
		return withItem(old, keys, value)
	case Blocks:
		return AsBlocks(withItem(old.List(), keys, value))
	case Invalid:
		return old
	case String, Number, Bool, Template:
	default:
		if len(keys) == 1 && value != nil {
			return Call{Name: "merge", Args: []Expr{old, Object{keys[0]: value}}}
		}
	}
	return Invalidf("cannot override %q inside this value: override the whole value", strings.Join(keys, "."))
}

func withItem(list List, keys []string, value Expr) Expr {
	i, err := strconv.Atoi(keys[0])
	if err != nil || i < 0 || i >= len(list) {
		return Invalidf("cannot override %q in a list of %d: give the index of an item", keys[0], len(list))
	}
	list = slices.Clone(list)
	if list[i] = override(list[i], keys[1:], value); list[i] == nil {
		return slices.Delete(list, i, i+1)
	}
	return list
}

// Merge returns value, joined with old if both are objects or blocks.
func Merge(old, value Expr) Expr {
	before, wasObject := Members(old)
	additions, isObject := Members(value)
	if !wasObject || !isObject {
		return value
	}
	merged := make(map[string]Expr, len(before)+len(additions))
	maps.Copy(merged, before)
	for key, addition := range additions {
		merged[key] = Merge(before[key], addition)
	}
	if _, isBlock := old.(Block); isBlock {
		return Block(merged)
	}
	return Object(merged)
}

// AsBlocks returns a list of nothing but blocks as Blocks, and anything else as it is.
func AsBlocks(e Expr) Expr {
	list, _ := e.(List)
	var blocks Blocks
	for _, item := range list {
		block, ok := item.(Block)
		if !ok {
			return e
		}
		blocks = append(blocks, block)
	}
	if blocks == nil {
		return e
	}
	return blocks
}
