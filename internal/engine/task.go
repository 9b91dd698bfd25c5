package engine

import (
	"cmp"
	"context"
	"errors"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/notes"
	"ralph/internal/plan"
	"ralph/internal/queue"
	"ralph/internal/runlog"
	"ralph/internal/schedule"
	"ralph/internal/source"
	"ralph/internal/text"
	"ralph/internal/verify"
	"ralph/internal/workflow"
	"ralph/internal/workspace"
)

// errRetrace sends a task back to the start of its step, as its files may have
// changed in any way since the turn that it was waiting for began.
var errRetrace = errors.New("the turn was given up")

// A task carries one item, or the plan as a whole, through its flow. Only its own goroutine changes it.
type task struct {
	workspace.Work // ahead of the journal's copy until save

	e      *Engine
	group  *schedule.Group
	driver driver
	flow   workflow.Flow
	slot   *schedule.Slot

	turnID     string       // of its latest turn
	turnNumber int64        // Engine.lastTurn as of its start, or of its latest turn
	goal       string       // the promise that finishes it, if not the usual ones
	draft      git.ID       // the files of a checker that has yet to give its verdict
	earlier    []string     // the items before it in the plan that were unlanded when its attempt began
	red        verify.Check // what last failed it
}

// item returns the task's item as the journal has it.
func (t *task) item() journal.Item { return t.e.Log.Item(t.Key) }

// spec returns what the plan says of the task's item; of the final task, nothing.
func (t *task) spec() plan.Item { return t.e.Log.Head().Spec(t.Key) }

func (t *task) plan() *plan.Plan { return t.e.Log.Head().Plan }

// unheard reports whether the owner has said something to the task that none of its writers has had.
func (t *task) unheard() bool {
	return !t.Accepted && t.Heard < runlog.Get(t.e.Log, func(s *journal.State) int { return notes.Answers(s, t.Key) })
}

// note journals an event of the task's item.
func (t *task) note(ctx context.Context, e journal.Event) error { return t.e.Log.Note(ctx, t.Key, e) }

func (t *task) save(ctx context.Context) error {
	return t.note(ctx, journal.Event{Type: journal.Stepped, Task: new(t.Task)})
}

func (t *task) run(ctx context.Context) error {
	for !t.Ended() {
		err := context.Cause(ctx)
		if err == nil && t.item().Turn == nil {
			err = t.e.Workspace.Refresh(ctx, &t.Work)
			t.Position = t.flow.Enter(t.Position)
		}
		var v verdict
		if err == nil {
			v, err = t.driver.step(ctx)
		}
		if err == nil {
			err = t.advance(ctx, v)
		}
		if err != nil && !errors.Is(err, errRetrace) {
			return err
		}
	}
	return nil
}

// advance moves the task on by a verdict.
func (t *task) advance(ctx context.Context, v verdict) error {
	t.Warned = t.Warned || v.Final
	next := t.flow.Next(t.Position, v.Outcome)
	if v.Why != "" {
		t.Feedback = v.Why
	} else if t.Writing() && v.Outcome == workflow.Pass {
		t.Feedback = ""
	}
	if next.Attempts > t.Attempts && next.Step != workflow.Done {
		return t.endAttempt(ctx, v, next)
	}
	if v.Why != "" && v.Outcome != workflow.Wait {
		if err := t.note(ctx, journal.Event{Type: journal.Refused, Text: v.Why}); err != nil {
			return err
		}
	}
	t.Position = next
	return t.save(ctx)
}

// suspend keeps the work of a task that cannot go on in this invocation.
func (t *task) suspend(ctx context.Context) error {
	err := t.shelve(ctx, "interrupted")
	if it := t.item(); it.Key == t.Key && it.Workable() {
		err = errors.Join(err, t.save(ctx))
	}
	return err
}

// shelve keeps the work under a ref, and takes its claims out of it.
func (t *task) shelve(ctx context.Context, why string) error {
	return errors.Join(t.e.Workspace.Keep(ctx, t.Work, text.Brief(why)), t.e.Workspace.DropClaims(ctx, &t.Work))
}

// rebase moves the work onto all that has landed, and onto any work of the tail. Work that conflicts is put aside.
func (t *task) rebase(ctx context.Context, tail queue.Tail) (verdict, error) {
	conflicts, err := t.e.Workspace.Rebase(ctx, &t.Work, tail)
	if err != nil || len(conflicts) == 0 {
		return passed, err
	}
	return t.conflicted(ctx, conflicts)
}

// conflicted puts aside work that no longer merges, and says how to redo it on the new tip.
func (t *task) conflicted(ctx context.Context, conflicts []string) (verdict, error) {
	wasted := journal.Event{Type: journal.Wasted, Reason: journal.Conflicted}
	if t.slot.Conflicted(); len(t.outdated()) > 0 {
		wasted.Reason = journal.Overlapped
	}
	if err := cmp.Or(t.e.Workspace.Keep(ctx, t.Work, "it conflicts with work that landed first"), t.note(ctx, wasted)); err != nil {
		return verdict{}, err
	}
	kept, err := t.e.Checkout.Repo.Resolve(ctx, t.item().Recovery)
	t.startOver()
	t.Accepted, t.Dropped = false, true
	return workflow.Verdictf(workflow.Redo, "The work conflicts with what has landed since, in %s.\n\n"+
		"Your files are the new tip, without that work. Do it again here, and keep what the other change did. "+
		"`git show %[2]s` shows it, and `git cherry-pick -n %[2]s` brings it back for you to resolve.", text.Few(conflicts, 5), kept), err
}

// startOver leaves the task on the verified tree, with no work.
func (t *task) startOver() {
	h := t.e.Log.Head()
	t.Base, t.From, t.Tree, t.Start, t.After = h.Tip, h.Verified, h.Verified, "", nil
}

// updatePlan changes the plan files while the task's work is still unlanded.
func (t *task) updatePlan(ctx context.Context, subject string, u source.Update) error {
	if err := t.e.Workspace.DropClaims(ctx, &t.Work); err != nil {
		return err
	}
	if err := t.e.Branch.Update(ctx, subject, u); err != nil {
		return err
	}
	return t.e.Workspace.DropClaims(ctx, &t.Work)
}
