// Package schedule decides which task comes next, when one waits for another, and when to stop.
// It also holds the goroutines of an invocation together.
package schedule

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/rules"
)

// An Order answers for one run. Each call gets the state, and busy: the keys of the items under way.
// Those that are also in ahead count as done, as an attempt can start from their work.
// The zero value is ready; it is not safe for concurrent use.
type Order struct {
	// Parallel prefers the items that most others wait for, and keeps those that share paths apart.
	Parallel bool

	graph *plan.Graph
	plan  *plan.Plan // that the graph was made of,
	marks int        // and at what count of State.Marks
}

// Next returns the key of the item to start now, if there is one.
func (o *Order) Next(s *journal.State, busy, ahead []string) (key string, ok bool) {
	best := -1
	for i, it := range s.Items {
		if it.State == plan.Open && (best < 0 || o.compare(s, i, best) < 0) && o.startable(s, i, busy, ahead) {
			best = i
		}
	}
	if best < 0 {
		return "", false
	}
	return s.Items[best].Key, true
}

// Ready returns the keys of the items that are open, idle, and wait for no other.
func (o *Order) Ready(s *journal.State, busy, ahead []string) map[string]bool {
	ready := map[string]bool{}
	for i, it := range s.Items {
		if o.ready(s, i, busy, ahead) {
			ready[it.Key] = true
		}
	}
	return ready
}

// Obstacle says what keeps the first open item that waits for one under way from starting, or "".
func (o *Order) Obstacle(s *journal.State, busy []string) string {
	for i, it := range s.Items {
		if it.State != plan.Open || slices.Contains(busy, it.Key) {
			continue
		}
		if need := o.waitsFor(s, i, nil); need != nil && slices.Contains(busy, need.Key) {
			return fmt.Sprintf("%s comes after %s", it.ID, need.ID)
		} else if other := collision(s, i, busy); need == nil && other != nil {
			return fmt.Sprintf("%s shares paths with %s", it.ID, other.ID)
		}
	}
	return ""
}

// A Wait is an open item that cannot start, and what is in its way.
type Wait struct{ Key, Why string }

// Waits returns the items that wait, however indirectly, for one that needs the owner.
func (o *Order) Waits(s *journal.State) (waits []Wait) {
	why := map[string]string{}
	for _, i := range o.graphOf(s).Order() {
		it, need := s.Items[i], o.waitsFor(s, i, nil)
		if it.State != plan.Open || need == nil {
			continue
		}
		if why[it.Key] = why[need.Key]; need.State != plan.Open {
			why[it.Key] = fmt.Sprintf("waits for %s, which is %s", need.ID, need.State)
		}
		if why[it.Key] != "" && why[it.Key] != it.Why {
			waits = append(waits, Wait{it.Key, why[it.Key]})
		}
	}
	return waits
}

// compare orders items: work already begun, priority, and with several lanes the
// longest chain of dependants. Among equals, Next keeps the file's order.
func (o *Order) compare(s *journal.State, a, b int) int {
	begun := func(it *journal.Item) int {
		switch {
		case it.Turn != nil:
			return 0
		case it.Task.From != it.Task.Tree:
			return 1
		}
		return 2
	}
	order := cmp.Or(begun(s.Items[a])-begun(s.Items[b]), cmp.Compare(s.Plan.Items[a].Priority, s.Plan.Items[b].Priority))
	if order == 0 && o.Parallel {
		return o.graphOf(s).Chain(b) - o.graphOf(s).Chain(a)
	}
	return order
}

func (o *Order) ready(s *journal.State, i int, busy, ahead []string) bool {
	return s.Items[i].State == plan.Open && !slices.Contains(busy, s.Items[i].Key) && o.waitsFor(s, i, ahead) == nil
}

// due reports whether the item with that key could be started on the verified tree.
func (o *Order) due(s *journal.State, key string, busy []string) bool {
	return s.Position(key) >= 0 && o.ready(s, s.Position(key), busy, nil)
}

// startable is ready, with what an item's own work has to say on the order.
func (o *Order) startable(s *journal.State, i int, busy, ahead []string) bool {
	it := s.Items[i]
	after := slices.Collect(maps.Keys(it.Task.After))
	switch {
	case it.Turn != nil: // its lane may hold work, which no other item must get to first
		ahead = slices.Concat(ahead, after)
	case !it.Task.Accepted && slices.ContainsFunc(after, func(key string) bool { return o.due(s, key, busy) }):
		return false
	}
	return o.ready(s, i, busy, ahead) && (!o.Parallel || collision(s, i, busy) == nil)
}

// waitsFor returns an item that must come before the one at i, or nil.
func (o *Order) waitsFor(s *journal.State, i int, ahead []string) *journal.Item {
	for _, need := range o.graphOf(s).Needs(i) {
		if it := s.Items[need]; unmet(it) && !slices.Contains(ahead, it.Key) {
			return it
		}
	}
	return nil
}

// unmet reports whether an item holds up those that depend on it.
func unmet(it *journal.Item) bool { return !it.State.Settled() && it.Reason != journal.AlreadyDone }

// collision returns an item under way whose paths overlap those of the one at i, or nil.
func collision(s *journal.State, i int, busy []string) *journal.Item {
	for _, key := range busy {
		if rules.Overlap(s.Plan.Items[i].AllowedPaths, s.Spec(key).AllowedPaths) {
			return s.Keyed(key)
		}
	}
	return nil
}

// graphOf returns the plan's graph, knowing which items wait for the owner: the
// plan file may have no way to say so.
func (o *Order) graphOf(s *journal.State) *plan.Graph {
	if o.plan == s.Plan && o.marks == s.Marks {
		return o.graph
	}
	parked := map[string]plan.State{}
	for _, it := range s.Items {
		switch {
		case it.Reason == journal.AlreadyDone:
			parked[it.Key] = plan.Done
		case it.State == plan.Blocked || it.State == plan.Held:
			parked[it.Key] = it.State
		}
	}
	o.graph, o.plan, o.marks = s.Plan.GraphWith(parked), s.Plan, s.Marks
	return o.graph
}
