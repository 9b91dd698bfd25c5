package schedule

import (
	"testing"

	"ralph/internal/journal"
	"ralph/internal/plan"
)

// The board may look after any record, so none may leave gates that failed looking as if they work.
func TestGatesWorkOnlyOnceTheirBaselineIsGreen(t *testing.T) {
	invoked := journal.Event{Type: journal.Started, Start: &journal.Start{}}
	started := journal.Event{Type: journal.GatesStarted, Check: &journal.Check{ID: "1", Purpose: "baseline"}}
	ended := func(item string, green bool) journal.Event {
		return journal.Event{Type: journal.GatesEnded, Item: item, Check: &journal.Check{
			ID: "1", Purpose: "baseline", Results: []journal.GateResult{{Green: true}, {Green: green}},
		}}
	}
	for name, c := range map[string]struct {
		events []journal.Event
		want   bool
	}{
		"under way":                 {[]journal.Event{started}, false},
		"green":                     {[]journal.Event{started, ended("", true)}, true},
		"red, before its notice":    {[]journal.Event{started, ended("", false)}, false},
		"red, by its notice alone":  {[]journal.Event{{Type: journal.Notice, Reason: journal.RedAtStart}}, false},
		"red in another invocation": {[]journal.Event{started, ended("", false), invoked}, true},
		"red for an item's checks":  {[]journal.Event{started, ended("a", false)}, true},
	} {
		s := stateOf(plan.Policy{}, plan.Item{ID: "a"})
		for _, e := range c.events {
			s.Apply(e)
		}
		if got := gatesWork(s); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
