package secret

import (
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/planvalue"
	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/stackconfig"
	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/state"
)

// Tainted reports whether an output of one of a stack's terraform_remote_state reads is a secret.
// It is also asked about reads that only the state still has. If it is nil, every generated export is a secret.
type Tainted func(read, output string) bool

// Analysis tells which of a stack's values are secrets. It is not safe for concurrent use.
type Analysis struct {
	config  *stackconfig.Config
	tainted Tainted
	objects objects
	outputs map[string][]output
	// root is nil if the configuration cannot be read again, and then everything counts as a secret.
	root *stackconfig.Module
	// every follows all secrets, and unmarked those that Terraform does not know to be sensitive.
	every, unmarked stackconfig.Flow
}

// ofState analyses a state, which may be nil.
func ofState(config *stackconfig.Config, stored *state.State, tainted Tainted) *Analysis {
	found, outputs := stateObjects(stored)
	return analyse(config, tainted, found, outputs)
}

// ofPlan analyses a plan's old and new values.
func ofPlan(config *stackconfig.Config, plan *tfjson.Plan, tainted Tainted) *Analysis {
	found, outputs := planObjects(plan)
	return analyse(config, tainted, found, outputs)
}

func analyse(config *stackconfig.Config, tainted Tainted, found objects, outputs map[string][]output) *Analysis {
	root, _ := config.Modules()
	a := &Analysis{config: config, tainted: tainted, objects: found, outputs: outputs, root: root}
	a.every = stackconfig.Flow{Root: root, Enters: a.enters, Declared: true}
	a.unmarked = stackconfig.Flow{Root: root, Enters: a.entersUnmarked}
	return a
}

// Exports says, for each output of the configuration or the state, whether it is a secret.
func Exports(config *stackconfig.Config, stored *state.State, tainted Tainted) map[string]bool {
	return ofState(config, stored, tainted).Exports()
}

// PlannedExports is Exports for a plan.
func PlannedExports(config *stackconfig.Config, plan *tfjson.Plan, tainted Tainted) map[string]bool {
	return ofPlan(config, plan, tainted).Exports()
}

// Exports says, for each old or new output, whether it is a secret. Libraries flag every export
// that they generate as sensitive, so such a one is a secret only if its source is, or cannot be told.
func (a *Analysis) Exports() map[string]bool {
	secrets := map[string]bool{}
	for name, versions := range a.outputs {
		if _, declared := a.config.Outputs[name]; !declared {
			secrets[name] = versions[0].sensitive && a.removedExportIsSecret(name)
		}
	}
	for name, declared := range a.config.Outputs {
		reference := stackconfig.Reference{Block: "output." + name}
		switch {
		case a.root == nil || declared.Sensitive && !declared.Generated:
			secrets[name] = true
		case declared.Sensitive:
			secrets[name] = a.every.Reaches("", reference)
		default:
			secrets[name] = a.unmarked.Reaches("", reference)
		}
	}
	return secrets
}

// removedExportIsSecret finds an export's source by its name, which is the reference without punctuation.
func (a *Analysis) removedExportIsSecret(name string) bool {
	source, generated := strings.CutPrefix(name, stackconfig.ExportPrefix)
	if !generated || a.root == nil {
		return true
	}
	found := false
	for at, versions := range a.objects {
		attribute, ok := strings.CutPrefix(source, strings.ReplaceAll(at.Block, ".", ""))
		if !ok || at.Module != "" || !slices.Contains(planvalue.Keys(versions[0].values), attribute) {
			continue
		}
		if found = true; a.every.Reaches("", stackconfig.Reference{Block: at.Block, Path: []string{attribute}}) {
			return true
		}
	}
	return !found
}

// Hides reports whether a part of a resource must be hidden although Terraform does not mark it.
// For an object or a list, that means all of it.
func (a *Analysis) Hides(at Place, path []string, value any) bool {
	if a.root == nil {
		return true
	}
	reference := stackconfig.Reference{Block: at.Block, Path: append(slices.Clip(path), stackconfig.AnyKey)}
	if !a.unmarked.Reaches(at.Module, reference) {
		return false
	}
	// Paths do not tell list elements apart, so spare those that the configuration spells out.
	text, isText := value.(string)
	return !isText || !a.root.Spells(at.Module, stackconfig.Reference{Block: at.Block, Path: path}, text)
}

func (a *Analysis) enters(module string, reference stackconfig.Reference) bool {
	at := Place{module, reference.Block}
	if at.isRead() {
		return a.entersUnmarked(module, reference)
	}
	cannotTell := len(a.objects[at]) == 0 && a.root.Declares(module, reference.Block)
	return cannotTell || a.marked(at, reference.Path) || a.entersUnmarked(module, reference)
}

func (a *Analysis) entersUnmarked(module string, reference stackconfig.Reference) bool {
	at, path := Place{module, reference.Block}, reference.Path
	switch {
	case at.isRead():
		name, used := reference.Output()
		if name == "" || name == stackconfig.AnyKey {
			return used && a.holdsSecret(at)
		}
		return a.isSecret(at, name)
	case strings.HasPrefix(at.Block, "terraform_data.") && len(path) > 0 && path[0] == "output" &&
		a.marked(at, slices.Concat([]string{"input"}, path[1:])):
		return true // It repeats its input, without the marks.
	case len(path) > 0 && (path[0] == "id" || path[0] == "name"):
		return false
	}
	return a.abandoned(at)
}

// HidesRemoved reports whether an output that has left the configuration may have been made from a secret read.
func (a *Analysis) HidesRemoved(output string) bool {
	if _, declared := a.config.Outputs[output]; declared || strings.HasPrefix(output, stackconfig.ExportPrefix) {
		return false
	}
	for at := range a.objects {
		if a.root == nil || at.isRead() && a.holdsSecret(at) || a.abandoned(at) {
			return true
		}
	}
	return false
}

// abandoned reports whether a resource that has left the configuration may have been made from a secret read.
func (a *Analysis) abandoned(at Place) bool {
	if a.root.Declares(at.Module, at.Block) {
		return false
	}
	return slices.ContainsFunc(a.objects[at], func(version object) bool {
		return slices.ContainsFunc(version.dependencies, func(dependency string) bool {
			read := Place{Block: dependency}
			return read.isRead() && (len(a.objects[read]) == 0 || a.holdsSecret(read))
		})
	})
}

func (a *Analysis) marked(at Place, path []string) bool {
	return slices.ContainsFunc(a.objects[at], func(version object) bool {
		return slices.ContainsFunc(version.marked, func(marked []string) bool { return stackconfig.Overlap(marked, path) })
	})
}

func (a *Analysis) isSecret(read Place, name string) bool {
	if a.tainted == nil || read.Module != "" {
		return strings.HasPrefix(name, stackconfig.ExportPrefix)
	}
	return a.tainted(strings.TrimPrefix(read.Block, stackconfig.ReadPrefix), name)
}

func (a *Analysis) holdsSecret(read Place) bool {
	return slices.ContainsFunc(a.objects[read], func(version object) bool {
		return slices.ContainsFunc(planvalue.Keys(planvalue.Member(version.values, "outputs")), func(name string) bool { return a.isSecret(read, name) })
	})
}
