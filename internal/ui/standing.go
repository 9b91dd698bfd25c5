package ui

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/workflow"
)

// Name returns what the run is called: its plan's title, its file or its prompt.
func Name(s *journal.State) string { return title(cmp.Or(s.Title, s.Path, s.Prompt, s.ID)) }

// Headline says in a few words where the run stands at the time now.
func Headline(s *journal.State, now time.Time) (Tone, string) {
	switch s.End.Status {
	case journal.Complete:
		return Good, "Complete"
	case journal.Stopped:
		if s.End.Reason == journal.Errored {
			return Bad, "Stopped by an error"
		}
		return Warn, Join(": ", "Stopped", stopReason(s.End.Reason))
	case journal.Running:
		switch {
		case s.Paused:
			return Warn, "Paused"
		case s.WaitUntil.After(now):
			return Warn, "Waiting until " + clock(s.WaitUntil, now)
		}
		return Busy, "Running"
	}
	return Warn, "Interrupted"
}

func stopReason(r journal.Reason) string {
	return cmp.Or(map[journal.Reason]string{
		journal.ItemsBlocked:  "blocked items need you",
		journal.ItemsHeld:     "held items need your word",
		journal.Stalled:       "stalled, with no change to the code",
		journal.MaxIterations: "out of iterations",
		journal.MaxCost:       "the cost limit was reached",
		journal.MaxTime:       "the time limit was reached",
		journal.UsageLimit:    "the agent's usage limit did not lift",
		journal.OwnerStopped:  "as you asked",
		journal.AgentStopped:  "the agent asked to",
		journal.RedAtStart:    "a gate was red before the run began",
		journal.GatesRed:      "the gates are red on the final tree",
		journal.NotValidated:  "the closing validation did not approve",
		journal.BranchBehind:  "the branch could not be moved up to the work",
	}[r], Spaced(r))
}

// Progress returns how many items are done, of those that are the run's to do.
func Progress(s *journal.State) (done, total int) {
	return s.Count(plan.Done), len(s.Items) - s.Count(plan.Skipped) - s.Count(plan.Manual)
}

// Tally returns the count of items in each state, such as "3 of 5 done, 2 blocked".
func Tally(s *journal.State) string {
	done, total := Progress(s)
	tally := fmt.Sprintf("%d of %d done", done, total)
	for _, state := range []plan.State{plan.Blocked, plan.Held, plan.Open, plan.Manual, plan.Skipped} {
		if n := s.Count(state); n > 0 {
			tally += fmt.Sprintf(", %d %s", n, state)
		}
	}
	return tally
}

// Working reports whether a live run has the item in hand.
func Working(s *journal.State, it *journal.Item) bool {
	return s.End.Status == journal.Running && (it.Turn != nil || it.Step() != "" && !it.Since.Before(s.StartedAt) && cmp.Or(it.State, plan.Open) == plan.Open)
}

// Standing returns an item's state in a word or two: its step while it is in
// hand, and its evidence once it is done.
func Standing(s *journal.State, it *journal.Item) string {
	if Working(s, it) {
		return Spaced(cmp.Or(it.Step(), "working"))
	}
	return Spaced(cmp.Or(string(it.Evidence), string(it.State)))
}

// Why says why an item is not done, or "" if it is or only awaits its turn.
func Why(s *journal.State, it *journal.Item) string {
	if it.State.Settled() {
		return ""
	}
	if why := cmp.Or(it.Why, Spaced(it.Reason), it.Task.Feedback); why != "" {
		return oneLine(why)
	}
	var waits []string
	for _, id := range it.DependsOn {
		if dep := s.Item(id); dep != nil && !dep.State.Settled() && dep.Reason != journal.AlreadyDone {
			waits = append(waits, fmt.Sprintf("%s (%s)", Label(id), Spaced(dep.State)))
		}
	}
	if len(waits) == 0 {
		return ""
	}
	return oneLine("waits for " + strings.Join(waits, ", "))
}

// Budgets says what an item has used of its attempts, fixes and corrections.
func Budgets(s *journal.State, it *journal.Item) string {
	var used []string
	task := it.Task
	switch {
	case it == &s.Whole: // its attempts are bounded by its fixes
	case Working(s, it):
		used = append(used, fmt.Sprintf("attempt %d of %d", task.Attempts+1, s.Start.MaxAttempts))
	case task.Attempts > 0:
		used = append(used, fmt.Sprintf("%d of %s", task.Attempts, Plural(s.Start.MaxAttempts, "attempt")))
	}
	for _, step := range slices.Sorted(maps.Keys(task.Fixes)) {
		used = append(used, fmt.Sprintf("%s fix %d%s", Spaced(step), task.Fixes[step], outOf(step)))
	}
	if task.Corrections > 0 {
		used = append(used, fmt.Sprintf("correction %d of %d", task.Corrections, workflow.MaxCorrections))
	}
	return strings.Join(used, ", ")
}

// outOf returns the bound on a review's fixes, which is the same in every flow.
func outOf(step workflow.Step) string {
	reviews := workflow.Options{Review: true}
	for _, stage := range slices.Concat(workflow.Item(reviews).Stages, workflow.Closing(reviews).Stages) {
		if stage.Step == step && stage.Advisory {
			return fmt.Sprintf(" of %d", stage.Fixes)
		}
	}
	return ""
}

// All returns the items, and last the plan as a whole.
func All(s *journal.State) []*journal.Item { return append(slices.Clip(s.Items), &s.Whole) }

// InState returns those of All that are in one of the states, in the plan's order.
func InState(s *journal.State, states ...plan.State) []*journal.Item {
	return slices.DeleteFunc(All(s), func(it *journal.Item) bool { return !slices.Contains(states, it.State) })
}
