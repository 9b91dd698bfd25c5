package engine

import (
	"context"
	"errors"
	"fmt"
	"os"

	"ralph/internal/agent"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/worker"
)

// A hosted invocation is many processes, one for each turn of the conversation.
// Each but the last ends in a yield, and the next goes on from the journal.

// errRetrace sends a task back to the start of its step: the checkout may have
// changed in any way since the turn that it was waiting for began.
var errRetrace = errors.New("the turn was given up")

// Halt returns an error with which a worker stops the run, for a reason that is no fault.
func Halt(reason journal.Reason, format string, args ...any) error {
	return stopped(reason, format, args...)
}

// rejoins reports whether this process goes on with the journal's invocation, rather than starting one.
func (e *Engine) rejoins() bool {
	s := e.state
	return e.opts.Hosted && e.opts.Run != "" && s.End.Status == journal.Running && s.Start.Hosted && s.Start.MaxIterations == e.maxIterations()
}

// rejoin takes over what the last process knew, and calls off the checks that it was killed in.
func (e *Engine) rejoin() {
	e.streak = streak{stalled: e.state.Streak.Stalled, exhausted: e.state.Streak.Exhausted}
	for len(e.state.Checks) > 0 && e.fault == nil {
		dead := e.state.Checks[0]
		e.emit(journal.Event{Type: journal.GatesEnded, Item: dead.Item, Check: &dead.Check})
	}
}

// takeOver ends a conversation's hold on the checkout, unless it is this process's own.
func (e *Engine) takeOver() error {
	if e.opts.Hosted {
		return nil
	}
	if err := os.RemoveAll(e.Home.Lease()); err != nil {
		return fmt.Errorf("take the loop over from its conversation: %w", err)
	}
	return nil
}

// goesOn reports whether the invocation outlives a process that ends for cause.
// A host may cancel its hook at any time, which is no more the end than a kill is.
func (e *Engine) goesOn(cause error) bool {
	return e.halt == nil && (errors.Is(cause, ErrYield) || e.opts.Hosted && errors.Is(cause, context.Canceled))
}

// yield saves what the next process needs, and returns cause.
func (e *Engine) yield(cause error) error {
	e.emit(journal.Event{Type: journal.Yielded, Streak: &journal.Streak{Stalled: e.streak.stalled, Exhausted: e.streak.exhausted}})
	if err := e.saveBar(); err != nil {
		return e.end(err)
	}
	return cause
}

// countTurn adds a conversation's turn to the stall, if it left the code as before.
func (t *task) countTurn(before git.ID, reply worker.Reply) error {
	if !t.opts.Hosted || reply.End != agent.Finished || agent.Promise(reply.Text) == agent.Wait {
		return nil
	}
	changes, err := t.code(before, t.Tree)
	if err != nil {
		return err
	}
	moved, err := t.isChange(changes, claims{})
	if t.streak.stalled++; moved {
		t.streak.stalled = 0
	}
	return err
}

// checkStall stops a conversation whose turns have stopped changing anything.
func (t *task) checkStall() {
	if t.opts.Hosted && t.streak.stalled >= maxStreak {
		t.stop(stopped(journal.Stalled, "%d turns in a row changed nothing. The last: %s", maxStreak, brief(t.Feedback)))
	}
}

// Dismiss stops a run that waits for its conversation, as verb says. What the
// open turn has left stays in the checkout and under a ref, and is not charged.
func (e *Engine) Dismiss(ctx context.Context, verb Verb) error {
	return e.invoke(ctx, func(ctx context.Context) error {
		defer e.windDown()
		e.stop(verb.halt())
		if it := e.state.Asked(); it != nil {
			e.start(ctx, it)
		}
		if err := e.await(ctx, func() bool { return len(e.tasks) == 0 }); err != nil {
			return err
		}
		return e.halt
	})
}

// halt is why a run stops when the owner says so.
func (v Verb) halt() *stopError {
	if v == Cancel {
		return stopped(journal.Cancelled, "you cancelled the loop")
	}
	return stopped(journal.OwnerStopped, "you asked it to stop")
}
