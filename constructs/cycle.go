package constructs

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// findCycles walks a graph from each start, and calls found with a cycle for each edge that closes one.
func findCycles[V comparable](starts []V, next func(V) []V, found func(cycle []V)) {
	done, position := map[V]bool{}, map[V]int{}
	var trail []V
	var visit func(v V)
	visit = func(v V) {
		if done[v] {
			return
		}
		if start, onTrail := position[v]; onTrail {
			found(trail[start:])
			return
		}
		position[v], trail = len(trail), append(trail, v)
		for _, other := range next(v) {
			visit(other)
		}
		done[v], trail = true, trail[:len(trail)-1]
	}
	for _, v := range starts {
		visit(v)
	}
}

// checkStackCycles reports the stacks that wait for themselves, with the reason for each step.
func (s *synthesis) checkStackCycles() {
	findCycles(s.ordered, func(u *unit) []*unit { return inPathOrder(u.needs) }, func(cycle []*unit) {
		var names, reasons []string
		for i, u := range cycle {
			names = append(names, u.stack.path)
			reasons = append(reasons, u.needs[cycle[(i+1)%len(cycle)]])
		}
		cycle[0].stack.fail("the stacks form a cycle, %s -> %s (%s): move what they share into a stack of its own",
			strings.Join(names, " -> "), names[0], strings.Join(reasons, "; "))
	})
}

// stage is something that Terraform waits for within a stack. A module has two, since its outputs need not
// wait for all its inputs: its start, which references wait for, and its end, which depends_on waits for.
type stage struct {
	*element

	moduleEnd bool
}

func (e *element) start() stage { return stage{element: e} }
func (e *element) end() stage   { return stage{e, e.kind == kindModule} }

// wait notes that one stage follows another, and the verb that says why.
func (u *unit) wait(from, to stage, verb string) {
	if u.waits[from] == nil {
		u.waits[from] = map[stage]string{}
	}
	u.waits[from][to] = verb
}

// noteUse notes that an argument or a block of user refers to target.
func (u *unit) noteUse(user *element, argument string, target *element) {
	switch {
	case target.stack != u.stack || target.kind == kindVariable || target.kind == kindAsset:
	case user.kind == kindModule && argument != "count" && argument != "for_each":
		u.wait(user.end(), target.start(), "uses")
	case user == target && (user.isRepeated() || slices.Contains([]string{"lifecycle", "provisioner", "connection"}, argument)):
		// Terraform allows some of these.
	default:
		u.wait(user.start(), target.start(), "uses")
	}
}

// checkCycles reports the stack's constructs that wait for themselves.
func (u *unit) checkCycles() {
	if len(u.waits) == 0 || u.stack.overridesBodies {
		return
	}
	starts := make([]stage, len(u.elements))
	for i, e := range u.elements {
		if starts[i] = e.end(); e.kind == kindModule {
			u.wait(e.end(), e.start(), "")
		}
	}
	next := func(s stage) []stage { return slices.SortedFunc(maps.Keys(u.waits[s]), compareStages) }
	reported := map[stage]bool{} // One knot can hold very many cycles.
	findCycles(starts, next, func(cycle []stage) {
		if reported[cycle[0]] || reported[cycle[len(cycle)-1]] {
			return
		}
		var reasons []string
		for i, from := range cycle {
			reported[from] = true
			if to := cycle[(i+1)%len(cycle)]; u.waits[from][to] != "" {
				reasons = append(reasons, from.path+" "+u.waits[from][to]+" "+to.path)
			}
		}
		cycle[0].fail("it is part of a cycle (%s): remove one of these", strings.Join(reasons, "; "))
	})
}

func compareStages(a, b stage) int {
	switch {
	case a.element != b.element || a == b:
		return cmp.Compare(a.path, b.path)
	case a.moduleEnd:
		return 1
	default:
		return -1
	}
}
