package deploy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/change"
	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/event"
	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/report"
)

// secondTurn makes the postponed deletions and nothing else: the consumers have deployed against all the rest.
func (l *life) secondTurn() error {
	l.result.Status = report.Unchanged
	targets := l.postponed
	if err := l.persist(func() error { return l.deleteOnly(targets) }); err != nil {
		return err
	}
	gone := slices.DeleteFunc(slices.Collect(maps.Keys(l.current.Outputs)), func(name string) bool {
		_, declared := l.Config.Outputs[name]
		return declared
	})
	if err := l.editOutputs(nil, gone); err != nil {
		return err
	}
	l.postponed = nil
	return l.conclude()
}

func (l *life) deleteOnly(targets []string) error {
	if err := l.besideConfig(retainedFile, nil); err != nil {
		return err
	}
	if err := l.checkReachable(); err != nil {
		return err
	}
	made, err := l.makePlan(planning{targets: targets})
	if err == nil {
		_, err = l.checkVanished(made)
	}
	if err != nil || !made.HasChanges() {
		return err
	}
	for _, action := range made.Actions {
		if !isDeletion(action) && action.Action != "read" {
			return fmt.Errorf("its postponed deletions would also %s %s, which its dependents would miss; deploy again to make them", action.Action, action.Address)
		}
	}
	if err := l.checkApproval(made); err != nil {
		return err
	}
	return l.applyDeleting(made)
}

// applyDeleting applies a plan, with more care if it deletes what was once postponed. Those objects
// have existed beside their successors, which may have turned out to be the same thing.
func (l *life) applyDeleting(made *plan) error {
	entry, _ := l.entry(l.key)
	due := slices.DeleteFunc(slices.Clone(entry.Postponed), func(address string) bool {
		return l.destroy || !slices.Contains(made.Actions, report.Resource{Address: address, Action: "delete"})
	})
	if len(due) > 0 {
		if old, successor := change.TakenOver(made.stored, due); old != "" {
			return fmt.Errorf("%s and %s are one object, so deleting the first would delete both\n"+
				"nothing was deleted; run `orchestrator forget %s ADDRESS` for the first, and deploy again", old, successor, l.Stack)
		}
	}
	if err := l.beforeChange(); err != nil {
		return err
	}
	if err := l.apply(made); err != nil || len(due) == 0 {
		return err
	}
	l.postponed = nil
	after, err := l.makePlan(planning{quiet: true, refreshOnly: true})
	if err != nil {
		return fmt.Errorf("the deletions were made, but what stays could not be checked: %w", err)
	}
	if lost := change.Vanished(after.stored, after.refreshed, after.Moved).Dropped; len(lost) > 0 {
		return fmt.Errorf("deleting %s also took away %s; deploy again to create it anew", strings.Join(due, ", "), strings.Join(lost, ", "))
	}
	return nil
}

// notePostponed puts into the report what the run has left undeleted.
func (s *Session) notePostponed() {
	for _, name := range slices.Sorted(maps.Keys(s.Report.Stacks)) {
		if st := s.stacks[name]; st != nil && len(st.postponed) > 0 {
			note := "its postponed deletions are left for a later deploy"
			if s.Verify {
				note += ", and so is --verify"
			}
			result := s.Report.Stacks[name]
			result.Notes = append(result.Notes, note)
			s.Report.Stacks[name] = result
			s.notify(name, event.Warning, "%s", note)
		}
	}
}
