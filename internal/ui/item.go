package ui

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ralph/internal/control"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/text"
	"ralph/internal/workflow"
)

// Working reports whether a live run is working on the item.
func Working(s *journal.State, it *journal.Item) bool {
	if s.End.Status != journal.Running || it.Since.Before(s.StartedAt) {
		return false
	}
	return it.Turn != nil || it.Step() != "" && cmp.Or(it.State, plan.Open) == plan.Open
}

// Standing returns an item's state in a word or two: its step while it is worked on, and its evidence once it is done.
func Standing(s *journal.State, it *journal.Item) string {
	if Working(s, it) {
		return Spaced(cmp.Or(it.Step(), "working"))
	}
	switch {
	case asks(it):
		return "asks"
	case it.State == plan.Open && it.Task.Accepted:
		return "accepted"
	}
	return Spaced(cmp.Or(string(it.Evidence), string(it.State)))
}

// why returns why an item is not done. It returns "" if the item is done or only awaits its turn. Of a verdict it
// returns only the first paragraph, which is for the owner.
func why(s *journal.State, it *journal.Item) string {
	task := it.Task
	switch {
	case it.State.Settled():
		return ""
	case it.State == plan.Open && task.Accepted:
		return "it lands once its gates have passed"
	case it.Why != "" && it.Why == task.Feedback && !asks(it):
		return text.FirstParagraph(it.Why)
	case it.State == plan.Open && outdated(s, it.Why):
	case it.Why != "", it.Reason != "":
		return cmp.Or(it.Why, Spaced(it.Reason))
	case task.Feedback != "" && task.Attempts+task.Corrections > 0:
		return "last sent back: " + text.FirstParagraph(task.Feedback)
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
	return "waits for " + text.Few(waits, listed)
}

// wait matches the engine's reason for an item that waited on another when the run stopped.
var wait = text.Pattern(`^waits for (.+), which is (\w+)$`)

// outdated reports whether why names a dependency whose state has changed since.
func outdated(s *journal.State, why string) bool {
	m := wait().FindStringSubmatch(why)
	return m != nil && s.Item(m[1]) != nil && string(s.Item(m[1]).State) != m[2]
}

// Budgets says what an item has used of its attempts, fixes and corrections.
func Budgets(s *journal.State, it *journal.Item) string {
	var used []string
	task := it.Task
	switch {
	case it == &s.Final: // its attempts are bounded by its fixes
	case Working(s, it):
		used = append(used, fmt.Sprintf("attempt %d of %d", task.Attempts+1, s.Start.MaxAttempts))
	case task.Attempts > 0:
		used = append(used, fmt.Sprintf("%d of %s", task.Attempts, text.Plural(s.Start.MaxAttempts, "attempt")))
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

// About returns a request about an item. For the plan as a whole it names no item, except in an answer.
func About(verb control.Verb, it *journal.Item) control.Request {
	if id := it.ID; id != "" || verb == control.Answer {
		return control.Request{Verb: verb, Items: []string{cmp.Or(id, control.WholePlan)}}
	}
	return control.Request{Verb: verb}
}

// NeedsOwner reports whether an item is blocked or held, or has asked the owner something.
func NeedsOwner(it *journal.Item) bool {
	return it.State == plan.Blocked || it.State == plan.Held || asks(it)
}

// asks reports whether an item's Why is a question. The plan as a whole can have one, though it has no state.
func asks(it *journal.Item) bool {
	return it.Reason == journal.Asked && (it.State == plan.Blocked || it.ID == "" && it.Task.Step != workflow.Done)
}

// InState returns the items, the final task included, that are in one of the states, in the plan's order.
func InState(s *journal.State, states ...plan.State) []*journal.Item {
	return slices.DeleteFunc(s.All(), func(it *journal.Item) bool { return !slices.Contains(states, it.State) })
}

// Finished returns the items that this run finished, not those that were done before it.
func Finished(s *journal.State) []*journal.Item {
	return slices.DeleteFunc(slices.Clone(s.Items), func(it *journal.Item) bool { return it.Evidence == "" })
}
