package deploy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/change"
	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/event"
	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/report"
	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/state"
)

// postponement is a plan less its deletions, which wait until the consumers have let go.
type postponement struct {
	deletions []string
	// conflict says which of them is in use, and by whom.
	conflict string
	// rest is nil if it has nothing to apply, and outputs are those that it does not write.
	rest    *plan
	outputs map[string]state.Output
}

// postpone returns nil unless the plan deletes something that is behind a retained output.
func (l *life) postpone(whole *plan) (*postponement, error) {
	deletes := slices.ContainsFunc(whole.Actions, func(resource report.Resource) bool { return resource.Action == "delete" })
	if len(l.usedBy) == 0 || whole.file == "" || !deletes {
		return nil, nil
	}
	shown, err := whole.workdir.Show(l.ctx, whole.file)
	if err != nil {
		return nil, transient{err}
	}
	split := change.SplitDeletions(shown)
	found := &postponement{deletions: split.Deletions, conflict: l.conflict(split.Deletions)}
	if found.conflict == "" {
		return nil, nil
	}
	obstacle := "this run has targets of its own"
	if !l.partial() {
		if obstacle, err = l.planRest(split, found); err != nil {
			return nil, err
		}
	}
	if obstacle != "" {
		return nil, fmt.Errorf("%s, and its deletion cannot wait, because %s\n"+
			"nothing was changed; keep it in the code for one more deploy, or first deploy or prune the stack that uses it", found.conflict, obstacle)
	}
	return found, nil
}

func (l *life) conflict(deletions []string) string {
	for _, source := range slices.Sorted(maps.Keys(l.usedBy)) {
		if used := change.Under(source, deletions); len(used) > 0 {
			return fmt.Sprintf("the deployed stack %s still uses %s", l.usedBy[source], used[0])
		}
	}
	return ""
}

func (l *life) planRest(split change.Split, into *postponement) (obstacle string, err error) {
	var shown *tfjson.Plan
	if len(split.Targets) > 0 {
		rest, err := l.makePlan(planning{quiet: true, targets: split.Targets})
		if err == nil {
			_, err = l.checkVanished(rest)
		}
		if err != nil {
			return "", err
		}
		if shown, err = rest.workdir.Show(l.ctx, rest.file); err != nil {
			return "", transient{err}
		}
		if rest.HasChanges() {
			into.rest = rest
		}
	}
	into.outputs, obstacle = split.Rest(shown)
	return obstacle, nil
}

func (l *life) applyRest(p *postponement) error {
	l.postponed = p.deletions
	l.note("%s, so these deletions wait until it has let go: %s", p.conflict, strings.Join(p.deletions, ", "))
	if p.rest == nil && len(p.outputs) == 0 {
		return nil
	}
	if err := l.beforeChange(); err != nil {
		return err
	}
	if p.rest != nil {
		l.Log.Emit(event.Event{Kind: event.Planned, Stack: l.Stack, Counts: &p.rest.Counts})
		if err := l.apply(p.rest); err != nil {
			return err
		}
	}
	if len(p.outputs) == 0 {
		return nil
	}
	if err := l.recordIntent(); err != nil {
		return err
	}
	return l.editOutputs(p.outputs, nil)
}

// finishPostponed is a producer's second turn, in which its configuration is all that counts.
func (l *life) finishPostponed() error {
	if err := l.read(l.ctx); err != nil {
		return err
	}
	if old, successor := l.adopted(); old != "" {
		return fmt.Errorf("%s and %s are one object, so deleting the first would delete both\n"+
			"nothing was deleted; run `orchestrator forget %s ADDRESS` for the first, and deploy again", old, successor, l.Stack)
	}
	l.retained, l.usedBy, l.postponed = nil, nil, nil
	return l.deploy()
}

// adopted finds a postponed deletion whose object has a second address. Some APIs answer
// a create with the object that already has that name.
func (l *life) adopted() (old, successor string) {
	doomed := map[string]string{}
	for identity, address := range realObjects(l.current) {
		if slices.Contains(l.postponed, address) {
			doomed[identity] = address
		}
	}
	for identity, address := range realObjects(l.current) {
		if doomed[identity] != "" && !slices.Contains(l.postponed, address) {
			return doomed[identity], address
		}
	}
	return "", ""
}
