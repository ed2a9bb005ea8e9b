package deploy

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/event"
	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/state"
)

// sparingShared keeps work from an orphan whose objects a stack of the app manages too, as after
// a rename for which the state was copied, or a split that imported them. Destroying one would destroy both.
func (s *Session) sparingShared(ctx context.Context, work func(*life) error) func(*life) error {
	managers := sync.OnceValue(func() map[string]string { return s.managers(ctx) })
	return func(l *life) error {
		if s.stacks[l.Stack] == l.stack {
			return work(l)
		}
		current, err := s.Keeper.Read(ctx, l.Location, nil)
		if err != nil {
			return work(l) // That mends a torn state, or says why it cannot be read.
		}
		var shared []string
		for identity, address := range realObjects(current) {
			if manager := managers()[identity]; manager != "" {
				shared = append(shared, address+" is also "+manager)
			}
		}
		if slices.Sort(shared); len(shared) > 0 {
			return fmt.Errorf("destroying this orphan would destroy objects that the app still manages:\n  %s\n"+
				"nothing was changed; `orchestrator forget %s [ADDRESS...]` lets go of them without destroying them", strings.Join(shared, "\n  "), l.Stack)
		}
		return work(l)
	}
}

// managers says, for each real object, which stack of the app has it and at which address.
func (s *Session) managers(ctx context.Context) map[string]string {
	found := map[string]string{}
	var mutex sync.Mutex
	var group errgroup.Group
	group.SetLimit(s.Parallelism)
	for _, name := range slices.Sorted(maps.Keys(s.stacks)) {
		group.Go(func() error {
			current, err := s.Keeper.Read(ctx, s.stacks[name].Location, nil)
			if err != nil {
				// One app often spans accounts that no one run has all the credentials for.
				s.notify("", event.Warning, "cannot tell whether %s shares objects with an orphan: %s", name, firstLine(err.Error()))
				return nil
			}
			mutex.Lock()
			defer mutex.Unlock()
			for identity, address := range realObjects(current) {
				found[identity] = address + " of " + name
			}
			return nil
		})
	}
	_ = group.Wait() // No call returns an error.
	return found
}

// realObjects returns addresses by identity. An id alone is none: two clusters or regions can use the same.
func realObjects(current *state.State) map[string]string {
	objects := map[string]string{}
	for _, resource := range current.Resources {
		// Two such values can be equal by chance, and destroying one harms nothing.
		if !resource.Managed() || strings.HasPrefix(resource.Type, "random_") || strings.HasPrefix(resource.Type, "time_") {
			continue
		}
		for _, instance := range resource.Instances {
			id := instance.Attribute("id")
			if !strings.HasPrefix(id, "/subscriptions/") {
				id += " " + cmp.Or(instance.Attribute("arn"), instance.Attribute("self_link"), state.Digest(instance.Attributes))
			}
			objects[resource.Type+" "+id] = resource.Address(instance)
		}
	}
	return objects
}
