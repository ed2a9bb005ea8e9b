package deploy

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/backend"
	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/event"
	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/ledger"
	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/recovery"
	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/stackconfig"
)

// formerBackend is where a stack's state was, before its backend block changed.
type formerBackend struct {
	block stackconfig.Backend
	// dir is the folder that the block's relative paths start from.
	dir string
}

// checkBackend refuses a stack whose state has been left behind in another backend, or moves that
// state. Terraform would start from an empty one, and plan to create everything again.
func (s *Session) checkBackend(ctx context.Context, st *stack) error {
	if st.Accepted {
		return nil
	}
	former, err := s.formerBackend(ctx, st)
	if err != nil {
		return err
	}
	if former != nil && !s.Reconfigure {
		from := s.Keeper.Resolver.Resolve(former.block, former.dir, st.workspace())
		if !s.MigrateState {
			return fmt.Errorf("its backend changed from %s to %s, and nothing was changed; pass --migrate-state to copy the state there, "+
				"or --reconfigure to leave it where it is (as for another environment)", from.Where, st.Location.Where)
		}
		if err := s.migrate(ctx, st, *former); err != nil {
			return fmt.Errorf("cannot migrate the state from %s to %s: %w", from.Where, st.Location.Where, err)
		}
	}
	// Whatever else differs from the last init, such as credentials, leaves the state where it is.
	st.Accepted = true
	return nil
}

func (s *Session) formerBackend(ctx context.Context, st *stack) (*formerBackend, error) {
	if _, known := s.entry(st.key); known && !s.MigrateState {
		return nil, nil // We have deployed to this very state before.
	}
	block, moved, remembered := st.Remembered()
	if remembered && !moved {
		location := s.Keeper.Resolver.Resolve(block, st.Config.Dir, st.workspace())
		entry, known := s.entry(location.Key())
		if location.Where != st.Location.Where && (!known || entry.Scope.Environment == s.Scope.Environment) {
			return &formerBackend{block: block, dir: st.Config.Dir}, nil
		}
	}
	if _, known := s.entry(st.key); known {
		return nil, nil
	}
	// Without a .terraform folder, only the ledger remembers.
	for _, entry := range s.departed[st.Stack] {
		if entry.Scope == s.Scope {
			return s.archivedBackend(ctx, entry)
		}
	}
	// Without a backend block, Terraform kept the state in the folder and recorded nothing.
	implied := formerBackend{block: stackconfig.Backend{Type: "local", Settings: map[string]any{}}, dir: st.Config.Dir}
	if location := s.Keeper.Resolver.Resolve(implied.block, implied.dir, st.workspace()); !remembered && location.Where != st.Location.Where {
		if info, err := os.Stat(location.Path()); err == nil && info.Size() > 0 {
			return &implied, nil
		}
	}
	return nil, nil
}

func (s *Session) archivedBackend(ctx context.Context, entry ledger.Entry) (*formerBackend, error) {
	dir, err := os.MkdirTemp(s.Keeper.Home.Scratch(), "former-")
	if err == nil {
		err = s.unpack(ctx, entry, dir)
	}
	if err != nil {
		return nil, err
	}
	config, err := stackconfig.Load(dir)
	if err != nil {
		return nil, err
	}
	former := &formerBackend{block: config.Backend, dir: s.Keeper.Home.Long(entry.Dir)}
	if s.Keeper.Resolver.Resolve(former.block, former.dir, entry.Scope.Workspace).Key() != entry.Key && !s.Reconfigure {
		return nil, fmt.Errorf("its state was in %s, which settings from the environment chose, and they have changed; "+
			"restore them, or pass --reconfigure to leave that state where it is", entry.Where)
	}
	return former, nil
}

// migrate copies every workspace's state. Terraform's own migration overwrites a populated
// destination unasked, so we pull and push, and a push refuses to replace another state.
func (s *Session) migrate(ctx context.Context, st *stack, former formerBackend) error {
	s.Keeper.Masker.AddBackend(former.block)
	workspaces, err := s.workspaces(ctx, former, st.workspace())
	if err != nil {
		return err
	}
	block, err := backend.Override(st.Config.Backend, st.Config.Dir, s.Args.BackendConfig)
	if err != nil {
		return err
	}
	for _, workspace := range workspaces {
		from := recovery.Target{Stack: st.Stack, Location: s.Keeper.Resolver.Resolve(former.block, former.dir, workspace)}
		to := recovery.Target{Stack: st.Stack, Location: s.Keeper.Resolver.Resolve(block, st.Config.Dir, workspace)}
		if err := s.copyState(ctx, from, to); err != nil {
			return err
		}
	}
	return nil
}

// workspaces lists the former backend's workspaces, with the selected one first.
func (s *Session) workspaces(ctx context.Context, former formerBackend, selected string) ([]string, error) {
	location := s.Keeper.Resolver.Resolve(former.block, former.dir, selected)
	names := backend.LocalWorkspaces(former.block, former.dir)
	if location.Workspace != "" {
		workdir, err := s.Keeper.Bare(ctx, location)
		if err == nil {
			names, err = workdir.Workspaces(ctx)
		}
		if err != nil {
			return nil, err
		}
	}
	return append([]string{selected}, slices.DeleteFunc(names, func(name string) bool { return name == selected })...), nil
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
