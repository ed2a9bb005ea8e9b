// Package naming turns construct paths into Terraform names exactly as CDKTF does, so that state carries over.
package naming

import (
	"crypto/md5"
	"fmt"
	"slices"
	"strings"
)

const (
	maxLength         = 255
	maxReadableLength = 240
)

// ConstructID returns id as the construct tree stores it.
func ConstructID(id string) string { return strings.ReplaceAll(id, "/", "--") }

// LogicalID names the element that ids lead to from its stack. It is empty if the ids give nothing to use.
func LogicalID(ids ...string) string { return unique(ids, "_-") }

// LegacyID is the name that CDKTF gave before 0.17. Its ids start at the app, not at the stack.
func LegacyID(ids ...string) string { return unique(ids, "") }

func unique(ids []string, separators string) string {
	ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return id == "Default" })
	if len(ids) == 0 {
		return ""
	}
	if len(ids) == 1 {
		if name := clean(ids[0], separators); len(name) <= maxLength {
			return name
		}
	}
	var parts []string
	lastKept := ""
	for i, id := range ids {
		if i > 0 && strings.HasSuffix(lastKept, id) {
			continue
		}
		lastKept = id
		if id != "Resource" {
			parts = append(parts, clean(id, separators))
		}
	}
	readable := strings.Join(parts, "_")
	hash := md5.Sum([]byte(strings.Join(ids, "/")))
	return fmt.Sprintf("%s_%X", readable[:min(len(readable), maxReadableLength)], hash[:4])
}

func clean(id, separators string) string {
	return strings.Map(func(r rune) rune {
		if isAlphanumeric(r) || strings.ContainsRune(separators, r) {
			return r
		}
		return -1
	}, id)
}

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}
