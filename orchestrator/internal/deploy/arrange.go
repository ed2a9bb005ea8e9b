package deploy

import (
	"errors"
	"maps"
	"slices"

	"github.com/cdktforchestrator/cdktf-orchestrator/orchestrator/internal/graph"
)

// arrangement is the order of a deploy that takes outputs away.
type arrangement struct {
	// first are consumers that let go of a resource before its producer's turn, and then have their own.
	first []string
	graph *graph.Graph
	// last are producers that keep an output, and what is behind it, for the main pass, and drop them
	// afterwards. They come in waves, consumers first.
	last [][]string
}

// arrange orders g so that no deployed consumer is left reading an output, or a resource, that is gone.
func (s *Session) arrange(g *graph.Graph, pruned func(name string) bool) (arrangement, error) {
	order := arrangement{graph: g}
	var refusals []error
	var retained, released []Removal
	for _, removal := range s.Removals(g.Names()) {
		outside := removal.Orphan || !g.Has(removal.Consumer)
		switch {
		// In a pipeline, a consumer that still reads by now is waiting for the prune job.
		case removal.Orphan && pruned(removal.Consumer), outside && s.PruneLater && !removal.stays:
			retained = append(retained, removal)
		case outside || removal.stays:
			refusals = append(refusals, removalError{removal})
		case order.putConsumerFirst(removal):
			released = append(released, removal)
		case s.deletesSource(removal) && s.canGoFirst(s.stacks[removal.Consumer]):
			order.first, released = append(order.first, removal.Consumer), append(released, removal)
		default:
			retained = append(retained, removal)
		}
	}
	// A consumer that retains something may postpone its deletions, and has not let go until it has made them.
	for i := 0; i < len(retained); i++ {
		s.retain(retained[i])
		released = slices.DeleteFunc(released, func(removal Removal) bool {
			lingers := removal.Consumer == retained[i].Producer
			if lingers {
				retained = append(retained, removal)
			}
			return lingers
		})
	}
	// A partial deploy may have left a reader as it was.
	if !s.partial() {
		order.last = s.dropOrder(g, retained)
	}
	return order, errors.Join(refusals...)
}

// dropOrder leaves out the producers that wait, directly or through their consumers, for a later run's prune.
func (s *Session) dropOrder(g *graph.Graph, retained []Removal) (waves [][]string) {
	pending := map[string][]Removal{}
	for _, removal := range retained {
		pending[removal.Producer] = append(pending[removal.Producer], removal)
	}
	waits := func(removal Removal) bool {
		if removal.Orphan || !g.Has(removal.Consumer) {
			return s.PruneLater
		}
		return pending[removal.Consumer] != nil
	}
	for len(pending) > 0 {
		left := slices.Sorted(maps.Keys(pending))
		wave := slices.DeleteFunc(slices.Clone(left), func(name string) bool { return slices.ContainsFunc(pending[name], waits) })
		if len(wave) == 0 && s.PruneLater {
			break
		} else if len(wave) == 0 {
			wave = left // A dependency was turned round, so each has read from the other.
		}
		for _, name := range wave {
			delete(pending, name)
		}
		waves = append(waves, wave)
	}
	return waves
}

// retain has the producer keep the outputs, and what is behind them, through the main pass.
func (s *Session) retain(removal Removal) {
	producer := s.stacks[removal.Producer]
	producer.retained = slices.Compact(slices.Sorted(slices.Values(slices.Concat(producer.retained, removal.Outputs))))
	if producer.usedBy == nil {
		producer.usedBy = map[string]string{}
	}
	for _, source := range s.sources(removal) {
		producer.usedBy[source] = removal.Consumer
	}
}

// sources are the resources and modules that were behind the outputs when they were deployed.
func (s *Session) sources(removal Removal) (sources []string) {
	deployed, _ := s.entry(s.stacks[removal.Producer].key)
	for _, name := range removal.Outputs {
		sources = append(sources, deployed.Outputs[name].Sources...)
	}
	return sources
}

// putConsumerFirst makes the producer wait, unless the consumer still depends on it.
func (a *arrangement) putConsumerFirst(removal Removal) bool {
	edges := a.graph.Edges()
	if !slices.Contains(edges[removal.Producer], removal.Consumer) {
		edges[removal.Producer] = append(edges[removal.Producer], removal.Consumer)
	}
	reordered, err := graph.New(edges)
	if err == nil {
		a.graph = reordered
	}
	return err == nil
}

func (s *Session) deletesSource(removal Removal) bool {
	return slices.ContainsFunc(s.sources(removal), func(source string) bool {
		return !slices.Contains(s.stacks[removal.Producer].Config.Resources, source)
	})
}

// canGoFirst reports whether everything that the consumer's new configuration needs is deployed already.
func (s *Session) canGoFirst(consumer *stack) bool {
	for _, need := range s.App.Graph.Needs(consumer.Stack) {
		if _, found := s.entry(s.stacks[need].key); !found {
			return false
		}
	}
	for key, outputs := range s.reads(consumer) {
		deployed, _ := s.entry(key)
		if s.byKey[key] != nil && slices.ContainsFunc(outputs, func(name string) bool { return deployed.Outputs[name].Digest == "" }) {
			return false
		}
	}
	return true
}
