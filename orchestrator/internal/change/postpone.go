package change

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/planvalue"
	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/state"
)

// Split divides a plan into its deletions and the rest, which can be planned alone with -target.
type Split struct {
	// Deletions and Targets are addresses. All deletions wait together, since one may hold up another.
	Deletions, Targets []string
	whole              *tfjson.Plan
}

// SplitDeletions counts a renamed object among the rest: it may not be able to exist twice.
func SplitDeletions(plan *tfjson.Plan) Split {
	split := Split{whole: plan}
	for _, resource := range plan.ResourceChanges {
		if actionOf(resource) == actionDelete && resource.DeposedKey == "" && !renamed(resource, plan) {
			split.Deletions = append(split.Deletions, resource.Address)
		} else {
			split.Targets = append(split.Targets, resource.Address)
		}
		if resource.PreviousAddress != "" {
			split.Targets = append(split.Targets, resource.PreviousAddress) // Terraform takes all moves or none.
		}
	}
	return split
}

// renamed reports whether the plan creates, at another address, what it deletes here.
func renamed(deleted *tfjson.ResourceChange, plan *tfjson.Plan) bool {
	return slices.ContainsFunc(plan.ResourceChanges, func(created *tfjson.ResourceChange) bool {
		if created.Type != deleted.Type || actionOf(created) != actionCreate {
			return false
		}
		arguments, _ := created.Change.After.(map[string]any)
		named := slices.ContainsFunc(slices.Collect(maps.Values(arguments)), func(value any) bool {
			text, _ := value.(string)
			return text != ""
		})
		return named && within(pairOf(created.Change), pair{after: deleted.Change.Before}, true)
	})
}

// Under returns those of the instance addresses that belong to a root resource or module call.
func Under(root string, addresses []string) []string {
	return slices.DeleteFunc(slices.Clone(addresses), func(address string) bool {
		return !strings.HasPrefix(planvalue.WithoutKeys(address)+".", root+".")
	})
}

// Rest compares the plan of the targets, or nil if there are none, with the whole. It returns the outputs
// that must be written by other means, since Terraform leaves out any that no target leads to.
// obstacle says why the rest cannot go first, or is "".
func (s Split) Rest(targeted *tfjson.Plan) (outputs map[string]state.Output, obstacle string) {
	if targeted == nil {
		targeted = &tfjson.Plan{}
	}
	for _, resource := range targeted.ResourceChanges {
		if actionOf(resource) == actionDelete && resource.DeposedKey == "" && slices.Contains(s.Deletions, resource.Address) {
			return nil, "something that stays refers to " + resource.Address
		}
	}
	if differences := Approve(s.whole).Exceeded(targeted); len(differences) > 0 {
		address, _, _ := strings.Cut(differences[0], ": ")
		return nil, address + " would be planned differently"
	}
	outputs = map[string]state.Output{}
	for _, name := range slices.Sorted(maps.Keys(s.whole.OutputChanges)) {
		if change, planned := s.whole.OutputChanges[name], targeted.OutputChanges[name]; !sets(change) || sets(planned) {
			continue
		}
		output, known := s.plannedOutput(name)
		if !known {
			return nil, "the output " + name + " would get no value"
		}
		outputs[name] = output
	}
	return outputs, ""
}

func sets(change *tfjson.Change) bool {
	return change != nil && (change.Actions.Create() || change.Actions.Update())
}

func (s Split) plannedOutput(name string) (state.Output, bool) {
	if s.whole.PlannedValues == nil || planvalue.Marked(s.whole.OutputChanges[name].AfterUnknown) {
		return state.Output{}, false
	}
	planned := s.whole.PlannedValues.Outputs[name]
	if planned == nil {
		return state.Output{}, false
	}
	value, valueErr := json.Marshal(planned.Value)
	kind, kindErr := ctyjson.MarshalType(planned.Type)
	return state.Output{Value: value, Type: kind, Sensitive: planned.Sensitive}, valueErr == nil && kindErr == nil
}
