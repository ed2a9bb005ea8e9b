package state

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

// stateWith makes a state from words like "NAME=ID", all of one type.
func stateWith(t *testing.T, objects string) *State {
	t.Helper()
	var resources []string
	for word := range strings.FieldsSeq(objects) {
		name, id, _ := strings.Cut(word, "=")
		resources = append(resources, `{"mode":"managed","type":"t","name":"`+name+`","instances":[{"attributes":{"id":"`+id+`"}}]}`)
	}
	parsed, err := Parse([]byte(`{"version":4,"outputs":{},"resources":[` + strings.Join(resources, ",") + `]}`))
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestReinstatingLeavesAMovedObjectAtItsNewAddress(t *testing.T) {
	mended, err := stateWith(t, "kept=1 new=2").Reinstating(stateWith(t, "kept=1 old=2 deleted=3"))
	if err != nil {
		t.Fatal(err)
	}
	got := slices.Sorted(maps.Keys(mended.Objects()))
	if want := []string{"t.deleted", "t.kept", "t.new"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
