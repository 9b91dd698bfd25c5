package schedule

import (
	"slices"
	"testing"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
)

// stateOf returns the state of a run that has just read a plan.
func stateOf(policy plan.Policy, items ...plan.Item) *journal.State {
	p, out := &plan.Plan{Policy: policy, Items: items}, &journal.Plan{}
	p.Finish()
	for i := range p.Items {
		it := &p.Items[i]
		it.State = plan.Open
		out.Items = append(out.Items, journal.Outline{ID: it.ID, Key: it.Key, State: it.State})
	}
	s := &journal.State{}
	s.Apply(journal.Event{Type: journal.Planned, Plan: out, Parsed: p})
	return s
}

func TestNext(t *testing.T) {
	a, b := plan.Item{ID: "a"}, plan.Item{ID: "b"}
	after := func(id, need string) plan.Item { return plan.Item{ID: id, DependsOn: []string{need}} }
	in := func(id, path string) plan.Item { return plan.Item{ID: id, AllowedPaths: []string{path}} }
	blocked := journal.Event{Type: journal.Marked, Item: "a", State: plan.Blocked}
	for name, c := range map[string]struct {
		state       *journal.State
		parallel    bool
		event       journal.Event
		busy, ahead []string
		want        string
	}{
		"file order":                   {state: stateOf(plan.Policy{}, a, b), want: "a"},
		"priority":                     {state: stateOf(plan.Policy{}, plan.Item{ID: "a", Priority: 2}, b), want: "b"},
		"work that has begun":          {state: stateOf(plan.Policy{}, a, b), event: journal.Event{Item: "b", Task: &journal.Task{Tree: "t"}}, want: "b"},
		"the longest chain":            {state: stateOf(plan.Policy{}, a, b, after("c", "b")), parallel: true, want: "b"},
		"not before a dependency":      {state: stateOf(plan.Policy{}, a, after("b", "a")), busy: []string{"a"}},
		"on a dependency's work":       {state: stateOf(plan.Policy{}, in("a", "src/"), plan.Item{ID: "b", DependsOn: []string{"a"}, AllowedPaths: []string{"src/"}}), busy: []string{"a"}, ahead: []string{"a"}, want: "b"},
		"after what it was written on": {state: stateOf(plan.Policy{}, a, b), event: journal.Event{Item: "b", Task: &journal.Task{Tree: "t", After: map[string]git.ID{"a": "w"}}}, want: "a"},
		"not beside the same paths":    {state: stateOf(plan.Policy{}, in("a", "src/"), in("b", "src/x"), in("c", "docs/")), parallel: true, busy: []string{"a"}, want: "c"},
		"not ahead in a list":          {state: stateOf(plan.Policy{Ordered: true}, a, b), busy: []string{"a"}},
		"past a blocked one in a list": {state: stateOf(plan.Policy{Ordered: true}, a, b), event: blocked, want: "b"},
	} {
		o := &Order{Parallel: c.parallel}
		o.Next(c.state, nil, nil) // whatever it remembers must not outlast the event
		c.state.Apply(c.event)
		if got, _ := o.Next(c.state, c.busy, c.ahead); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWaitsNameTheItemThatNeedsTheOwner(t *testing.T) {
	s := stateOf(plan.Policy{}, plan.Item{ID: "a"}, plan.Item{ID: "b", DependsOn: []string{"a"}}, plan.Item{ID: "c", DependsOn: []string{"b"}}, plan.Item{ID: "d"})
	s.Apply(journal.Event{Type: journal.Marked, Item: "a", State: plan.Held})
	want := []Wait{{"b", "waits for a, which is held"}, {"c", "waits for a, which is held"}}
	if got := new(Order).Waits(s); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
