package engine

import (
	"cmp"
	"context"
	"errors"

	"ralph/internal/control"
	"ralph/internal/journal"
	"ralph/internal/notes"
	"ralph/internal/plan"
	"ralph/internal/review"
	"ralph/internal/runlog"
	"ralph/internal/schedule"
	"ralph/internal/text"
	"ralph/internal/workflow"
)

// A failure is an attempt that did not land.
type failure struct {
	verdict
	at       workflow.Step
	declared bool // the agent gave the item up, or left it to the owner
	stalled  bool // it is the last of too many that changed nothing, and the run stops
}

func (f failure) reason() journal.Reason {
	if f.Unchanged {
		return journal.AlreadyDone
	} else if f.Asked {
		return journal.Asked
	}
	return ""
}

// beginAttempt notes what a new attempt starts from, and has that measured.
func (t *task) beginAttempt(ctx context.Context) (err error) {
	if t.Tree == t.From && !t.InPlace {
		if t.Tree, err = review.Lay(ctx, t.e.Checkout.Repo, t.From, t.Owed); err != nil {
			return err
		}
	}
	if err := t.e.Workspace.Baseline(ctx, &t.Work, t.e.baseline.Of(t.spec(), t.group.Go)); err != nil {
		return err
	}
	t.Start, t.earlier = t.Tree, t.slot.Earlier(t.after())
	return nil
}

// endAttempt keeps the work of an attempt that did not land, and charges for it.
func (t *task) endAttempt(ctx context.Context, v verdict, next workflow.Position) error {
	f := failure{verdict: v, at: t.Step, declared: v.Outcome == workflow.GiveUp || next.Step == workflow.Held}
	changed, err := t.e.Source.Changed(ctx, cmp.Or(t.Start, t.Tree), t.Tree)
	if err != nil {
		return err
	}
	claims, err := t.e.claims(ctx, t.Work)
	if err := errors.Join(err, t.shelve(ctx, v.Why)); err != nil {
		return err
	}
	failed := journal.Event{Type: journal.Failed, Text: v.Why, Reason: f.reason(), Idle: t.Start != "" && !changed && !f.declared}
	if !v.Clean {
		failed.Notes = text.Head(claims.Entry, notes.EntryLimit)
	} else if next.Step != workflow.Held {
		t.e.Workspace.Discard(&t.Work)
	}
	t.Start, t.Approved, t.Accepted = "", false, false
	if f.declared {
		failed.State = plan.State(next.Step)
	} else if free, err := t.retryFree(ctx, v); free || err != nil {
		return err
	}
	halt := runlog.Get(t.e.Log, func(s *journal.State) *control.Halt { return schedule.Idle(s, t.e.Settings, t.Feedback) })
	if failed.Idle && halt == nil {
		var hopeless bool
		if hopeless, f.stalled = t.slot.Stall(); hopeless && !f.stalled {
			next = t.flow.Next(t.Position, workflow.GiveUp)
		}
	}
	t.Position = next
	failed.Task = new(t.Task)
	if err := t.note(ctx, failed); err != nil {
		return err
	}
	if halt != nil && !f.declared {
		t.e.Halt(halt)
	}
	err = t.driver.failed(ctx, f)
	if f.stalled {
		t.e.Halt(control.Haltf(journal.Stalled, "%d attempts in a row changed nothing. The last: %s", schedule.MaxStreak, text.Brief(v.Why)))
	}
	return err
}

// retryFree waits for the earlier items that a failed attempt did not see. If one of
// them lands, the attempt may have failed for want of it, and is repeated uncharged, once.
func (t *task) retryFree(ctx context.Context, v verdict) (bool, error) {
	if t.FreeRetry || len(t.earlier) == 0 {
		return false, nil
	}
	if landed, err := t.slot.AwaitEarlier(ctx, t.earlier); err != nil || !landed {
		return false, err
	}
	t.Position, t.FreeRetry = t.flow.Enter(workflow.Position{Attempts: t.Attempts, Fixes: t.Fixes}), true
	return true, t.note(ctx, journal.Event{
		Type: journal.Refused, Text: text.Brief(v.Why) + "\nAn earlier item has landed since, so this attempt is not counted.", Task: new(t.Task),
	})
}
