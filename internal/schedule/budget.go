package schedule

import (
	"cmp"
	"slices"

	"ralph/internal/config"
	"ralph/internal/control"
	"ralph/internal/journal"
	"ralph/internal/text"
)

// MinIterations is the least that the default limit on iterations can be.
const MinIterations = 50

// MaxStreak is how often in a row something may go wrong before more of it is waste.
const MaxStreak = 3

// overBudget returns why a task's next turn may not start, or nil.
func overBudget(s *journal.State, set config.Settings, t journal.Task) (why *control.Halt) {
	if set.MaxCost > 0 && s.Usage.Cost >= set.MaxCost {
		why = control.Haltf(journal.MaxCost, "the run has cost $%.2f, and --max-cost is $%.2f: raise it to go on", s.Usage.Cost, set.MaxCost)
	} else if t.Pending == "" {
		why = OutOfIterations(s)
	}
	if t.Writing() {
		why = cmp.Or(why, Idle(s, set, t.Feedback))
	}
	return why
}

// OutOfIterations returns why no fresh context may start, or nil.
func OutOfIterations(s *journal.State) *control.Halt {
	if s.Iterations < s.Start.MaxIterations {
		return nil
	}
	return control.Haltf(journal.MaxIterations, "the limit of %s is reached", text.Plural(s.Start.MaxIterations, "iteration"))
}

// Idle returns the reason to stop a run whose turns have stopped changing anything, or nil. last is why the last one failed.
func Idle(s *journal.State, set config.Settings, last string) *control.Halt {
	if set.MaxIdleTurns == 0 || s.Streak.IdleTurns < set.MaxIdleTurns {
		return nil
	}
	return control.Haltf(journal.Stalled, "%d turns in a row changed nothing. The last: %s", set.MaxIdleTurns, text.Brief(last))
}

// Stall judges one more attempt on the task with that key that changed nothing. Too many of them make its item
// hopeless. The whole run has stalled if they met several items, or no other item has just landed or can be done.
func (o *Order) Stall(s *journal.State, key string, busy []string) (hopeless, stalled bool) {
	it, idle := s.Keyed(key), slices.Compact(slices.Sorted(slices.Values(append([]string{key}, s.Streak.IdleItems...))))
	landed := slices.ContainsFunc(s.Items, func(it *journal.Item) bool { return it.Evidence != "" && it.Since.After(s.StartedAt) })
	others := landed || len(busy) > 1 || len(o.Ready(s, busy, nil)) > 0
	hopeless = it != nil && it.IdleAttempts+1 >= MaxStreak
	return hopeless, hopeless && (it == &s.Final || !others) || len(idle) >= MaxStreak
}
