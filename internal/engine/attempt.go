package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/text"
	"ralph/internal/workflow"
)

// maxStreak is how many stalled attempts, or exhausted items, in a row stop the run.
const maxStreak = 3

// A streak counts what has gone wrong in a row, over all tasks.
type streak struct{ stalled, exhausted int }

// endAttempt keeps the work of an attempt that did not land, and charges for it.
func (t *task) endAttempt(ctx context.Context, v verdict, next workflow.Position) error {
	at, declared := t.Step, v.Outcome == workflow.GiveUp || next.Step == workflow.Held
	stalled, err := t.stalled()
	if err != nil {
		return err
	}
	c, err := t.claims()
	if err := errors.Join(err, t.keep(v.why), t.putBack()); err != nil {
		return err
	}
	failed := journal.Event{Type: journal.Failed, Text: v.why, Reason: v.reason}
	if !v.clean {
		failed.Notes = text.Head(c.entry, reportLimit)
	}
	if declared {
		failed.State = plan.State(next.Step)
	}
	if v.clean && !t.InPlace && next.Step != workflow.Held {
		t.Tree = t.From
	}
	t.Found, t.Approved, t.Accepted = "", false, false
	if free, err := t.earnsFreeRetry(ctx, next); err != nil {
		return err
	} else if free {
		t.note(journal.Event{Type: journal.Refused, Text: brief(v.why) + "\nAn earlier item has landed since, so this attempt is not counted."})
		t.Position, t.FreeRetry = t.flow.Enter(workflow.Position{Attempts: t.Attempts, Fixes: t.Fixes}), true
		t.save()
		return nil
	}
	t.Position = next
	failed.Task = new(t.Task)
	t.note(failed)
	switch {
	case declared:
		t.streak = streak{}
	case t.opts.Hosted: // there it is turns that count
		t.checkStall()
	case !stalled:
		t.streak.stalled = 0
	default:
		if t.streak.stalled++; t.streak.stalled == maxStreak {
			t.stop(stopped(journal.Stalled, "%d attempts in a row changed nothing. The last: %s", maxStreak, brief(v.why)))
			if t.whole() { // so that a plan which tracks its own run says why
				t.Step = workflow.Blocked
			}
		}
	}
	switch {
	case !t.Ended():
		return nil
	case t.whole():
		return t.giveUpWhole(at, v)
	}
	return t.park(v, declared)
}

// stalled reports whether the attempt leaves the code as it found it.
func (t *task) stalled() (bool, error) {
	if t.Found == "" {
		return false, nil
	}
	changes, err := t.code(t.Found, t.Tree)
	if err != nil {
		return false, err
	}
	moved, err := t.isChange(changes, claims{})
	return !moved, err
}

// earnsFreeRetry waits for the earlier items that this attempt did not see, and
// reports whether one of them landed: the attempt may have failed for want of it.
func (t *task) earnsFreeRetry(ctx context.Context, next workflow.Position) (bool, error) {
	if t.FreeRetry || len(t.earlier) == 0 || next.Step == workflow.Held {
		return false, nil
	}
	t.leaveLane()
	err := t.await(ctx, func() bool {
		return !slices.ContainsFunc(t.earlier, func(it *journal.Item) bool { return t.tasks[it] != nil })
	})
	return slices.ContainsFunc(t.earlier, func(it *journal.Item) bool { return it.State == plan.Done }), err
}

// park leaves an item to the owner, and stops the run where going on would be waste.
func (t *task) park(v verdict, declared bool) error {
	mark := journal.Event{Type: journal.Marked, State: plan.Blocked, Text: brief(v.why), Reason: v.reason}
	if t.Step == workflow.Held {
		mark.State, mark.Text = plan.Held, mark.Text+lastWords(t.Report, nil) // it was asked to make its case
	} else if !declared {
		mark.Text, mark.Reason = fmt.Sprintf("out of attempts (%d). The last: %s", t.Attempts, brief(v.why)), ""
		t.streak.exhausted++
	}
	t.note(mark)
	left, err := t.code(t.From, t.Tree)
	switch gate := t.redAtStart(); {
	case !declared && gate != "":
		t.halt = nil // this says more than a stall does
		t.stop(stopped(journal.RedAtStart, "the gate `%s` was red before the run began, and %s did not make it green: mend it first", gate, t.item.ID))
	case t.streak.exhausted == maxStreak:
		t.stop(stopped(journal.ItemsBlocked, "%d items in a row ran out of attempts", maxStreak))
	case t.InPlace && len(left) > 0 && v.Outcome != workflow.GiveUp:
		t.stop(stopped(journal.Reason(mark.State), "the checkout holds work on %s that did not pass, and later items would build on it: %s", t.item.ID, some(paths(left))))
	}
	return err
}

// giveUpWhole stops the run at a closing step that could not be passed. The same
// command tries those steps again, with new budgets.
func (t *task) giveUpWhole(at workflow.Step, v verdict) error {
	reason := map[workflow.Step]journal.Reason{workflow.Gates: journal.GatesRed, workflow.Validate: journal.NotValidated}[at]
	if t.plan.Policy.Pick == plan.TakeAll || reason == "" {
		reason = journal.ItemsBlocked
	}
	t.stop(stopped(reason, "%s", brief(v.why)))
	carried := journal.Task{}
	if t.InPlace || t.plan.Policy.Pick == plan.TakeAll {
		carried = journal.Task{Base: t.Base, From: t.From, Tree: t.Tree, InPlace: t.InPlace, Feedback: t.Feedback}
	}
	t.note(journal.Event{Type: journal.Stepped, Task: &carried})
	return t.recordImpasse(v)
}

// beginAttempt notes what a new attempt finds, and starts to learn whether its
// item's verify command is red without it.
func (t *task) beginAttempt(ctx context.Context) {
	t.Found, t.earlier = t.Tree, nil
	for it := range t.tasks {
		if i, ok := t.index[it.Key]; ok && i < t.index[t.item.Key] {
			t.earlier = append(t.earlier, it)
		}
	}
	if verify := verifyGate(t.spec()); len(verify) > 0 && !t.InPlace && !slices.Contains(t.allGates(), verify[0]) {
		t.background(ctx, func(ctx context.Context, view git.ID) error {
			_, err := t.measure(ctx, check{item: t.item.ID, purpose: "before", tree: view, gates: verify})
			return err
		})
	}
}
