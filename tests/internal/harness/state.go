//go:build unix

package harness

import (
	"encoding/json"
	"slices"
	"testing"
)

// State is the part of a Terraform state that tests look at. A stack with none has the zero value.
type State struct {
	Serial  int
	Lineage string
	Outputs map[string]struct {
		Value     any
		Sensitive bool
	}
	Resources []struct {
		Mode, Type, Name string
		Instances        []struct {
			Status     string
			Attributes Block
		}
	}
}

// ParseState decodes a state file. No bytes are no state.
func ParseState(t testing.TB, data []byte) (state State) {
	t.Helper()
	if len(data) > 0 {
		check(t, json.Unmarshal(data, &state))
	}
	return state
}

// State reads a stack's state from the default, local backend.
func (p *Project) State(stack string) State {
	p.t.Helper()
	if !p.Exists(localState(stack)) {
		return State{}
	}
	return ParseState(p.t, []byte(p.ReadFile(localState(stack))))
}

func localState(stack string) string { return "terraform." + stack + ".tfstate" }

// Created returns the sorted names of the managed resources that are recorded and not tainted.
func (s State) Created() (names []string) {
	for _, resource := range s.Resources {
		for _, instance := range resource.Instances {
			if resource.Mode == "managed" && instance.Status != "tainted" {
				names = append(names, resource.Name)
			}
		}
	}
	slices.Sort(names)
	return names
}

// ID returns the id of the managed resource with this name, or "".
func (s State) ID(name string) string {
	for _, resource := range s.Resources {
		if resource.Mode == "managed" && resource.Name == name && len(resource.Instances) > 0 {
			id, _ := resource.Instances[0].Attributes["id"].(string)
			return id
		}
	}
	return ""
}
