package deploy

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/backend"
	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/event"
	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/recovery"
	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/state"
)

// checkBackend refuses a stack whose state has been left behind in another backend, or moves that
// state. Terraform would start from an empty one, and plan to create everything again.
func (s *Session) checkBackend(ctx context.Context, st *stack) error {
	if st.Accepted || st.unlocated != nil {
		return st.unlocated
	}
	former, err := s.formerBackend(ctx, st)
	if err != nil {
		return err
	}
	if former != nil && !s.Reconfigure {
		from := s.formerState(*former, former.workspace)
		if !s.MigrateState {
			return fmt.Errorf("its backend changed from %s to %s, and nothing was changed; pass --migrate-state to copy the state there, "+
				"or --reconfigure to leave it where it is (as for another environment)", from.Where, st.Location.Where)
		}
		if err := s.migrate(ctx, st, *former); err != nil {
			return fmt.Errorf("cannot migrate the state from %s to %s: %w", from.Where, st.Location.Where, err)
		}
	}
	// Whatever else differs from the last init, such as credentials, leaves the state where it is.
	st.Accepted, st.noFormer = true, former == nil && s.MigrateState
	return nil
}

// noteNothingMigrated is no refusal, since a script may pass --migrate-state to every run.
func (l *life) noteNothingMigrated(stored *state.State) {
	if l.noFormer && !l.destroy && stored.Empty() {
		l.note("--migrate-state copied nothing, since no former backend is known here, and the state in %s is empty; "+
			"if the stack was deployed before, run `orchestrator plan --reconfigure` with the old backend, and then migrate", l.Location.Where)
	}
	l.noFormer = false
}

// migrate copies states. Terraform's own migration overwrites a populated destination unasked,
// so we pull and push, and a push refuses to replace another state.
func (s *Session) migrate(ctx context.Context, st *stack, former formerBackend) error {
	s.Keeper.Masker.AddBackend(former.block)
	along, left, err := s.sortWorkspaces(ctx, st, former)
	if err != nil {
		return err
	}
	source := func(workspace string) recovery.Target {
		return recovery.Target{Stack: st.Stack, Location: s.formerState(former, workspace)}
	}
	if err := s.copyState(ctx, source(former.workspace), st.Target); err != nil {
		return err
	}
	for _, workspace := range along {
		to := recovery.Target{Stack: st.Stack, Location: s.Keeper.Resolver.Resolve(st.Backend, st.Config.Dir, workspace)}
		if err := s.copyState(ctx, source(workspace), to); err != nil {
			return err
		}
	}
	if len(left) > 0 {
		s.notify(st.Stack, event.Warning, "these workspaces were not copied, and stay in the old backend: %s", strings.Join(left, ", "))
	}
	return nil
}

// sortWorkspaces says, before anything is copied, which other workspaces go along with the selected one
// and which are left. One goes only if it is surely this stack's, and has a place of its own under its name.
func (s *Session) sortWorkspaces(ctx context.Context, st *stack, former formerBackend) (along, left []string, err error) {
	from, to := backend.MappingOf(former.block), backend.MappingOf(st.Backend)
	if from.Shared() && to == backend.Own && os.Getenv("TF_WORKSPACE") == "" {
		return nil, nil, fmt.Errorf("nothing says which workspace it is to have there; set TF_WORKSPACE=%s to keep its name, "+
			"which every later run then needs too, or TF_WORKSPACE=default", former.workspace)
	}
	others, err := s.otherWorkspaces(ctx, former)
	if err != nil || from.Shared() {
		return nil, others, err
	}
	for _, name := range others {
		hasPlace := to == backend.Own || to == backend.Prefixed && name != backend.DefaultWorkspace
		if hasPlace && former.workspace == st.workspace() {
			along = append(along, name)
			continue
		}
		found, err := s.Keeper.Read(ctx, s.formerState(former, name), nil)
		switch {
		case err != nil:
			return nil, nil, err
		case found.Empty():
		case to != backend.Single && name == st.workspace():
			return nil, nil, fmt.Errorf("the old backend has a workspace %s too; set TF_WORKSPACE=%[1]s to copy that one", name)
		default:
			left = append(left, name)
		}
	}
	return along, left, nil
}

// otherWorkspaces lists the former backend's workspaces, but for the selected one.
func (s *Session) otherWorkspaces(ctx context.Context, former formerBackend) ([]string, error) {
	names := backend.LocalWorkspaces(former.block, former.dir)
	if location := s.formerState(former, former.workspace); location.Workspace != "" {
		workdir, err := s.Keeper.Bare(ctx, location)
		if err == nil {
			names, err = workdir.Workspaces(ctx)
		}
		if err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == former.workspace }), nil
}

func (s *Session) copyState(ctx context.Context, from, to recovery.Target) error {
	if from.Location.Where == to.Location.Where {
		return nil
	}
	if err := s.Keeper.Repair(from, recovery.OwnState); err != nil {
		return err
	}
	if err := s.Keeper.RequireFree(ctx, from); err != nil {
		return err
	}
	source, err := s.Keeper.Read(ctx, from.Location, nil)
	if err != nil {
		return err
	}
	if source.Empty() {
		return s.moveEntry(ctx, from, to)
	}
	if err := s.Keeper.MakeWorkspace(ctx, to.Location); err != nil {
		return err
	}
	destination, err := s.Keeper.Read(ctx, to.Location, nil)
	switch {
	case err != nil:
		return err
	case destination.SameContents(source):
	case !destination.Empty():
		return fmt.Errorf("%s already holds another state, which was left as it is; "+
			"choose an empty destination, or pass --reconfigure alone to use that state", to.Location.Where)
	default:
		if _, err := s.Keeper.Backup(from, "before-migration", source); err != nil {
			return err
		}
		if err := s.Keeper.Replace(ctx, to, destination, source); err != nil {
			return err
		}
		s.notify(to.Stack, event.Info, "copied the state from %s to %s; the old one is left in place", from.Location.Where, to.Location.Where)
	}
	return s.moveEntry(ctx, from, to)
}

// moveEntry files the ledger's entry under the new state. Left under the old one it would be an
// orphan's, and pruning that would destroy the resources that both states now hold.
func (s *Session) moveEntry(ctx context.Context, from, to recovery.Target) error {
	entry, found := s.entry(from.Location.Key())
	if !found {
		return nil
	}
	archive, err := s.Ledger.Archive(ctx, entry.Key)
	if err != nil {
		return err
	}
	entry.Key, entry.Where, entry.Inputs = to.Location.Key(), to.Location.Where, nil
	if err := s.Ledger.Put(ctx, entry, archive); err != nil {
		return err
	}
	s.mutex.Lock()
	s.entries[entry.Key] = entry
	s.mutex.Unlock()
	return s.forgetEntry(from.Location.Key())
}
