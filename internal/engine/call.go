package engine

import (
	"cmp"
	"context"
	"errors"

	"ralph/internal/agent"
	"ralph/internal/control"
	"ralph/internal/journal"
	"ralph/internal/prompt"
	"ralph/internal/runlog"
	"ralph/internal/schedule"
	"ralph/internal/source"
	"ralph/internal/turn"
	"ralph/internal/worker"
	"ralph/internal/workflow"
)

const feedbackLimit = 3600

// A call is what a task asks of an agent. It implements turn.Caller.
type call struct {
	t        *task
	role     string
	template string
	brief    func(context.Context, *prompt.Brief) error // adds what is particular to the step
}

// ask returns the agent's answer: to the turn that the journal has open, or to a new one.
// Usage limits and interruptions by a crash of ours never reach the workflow.
func (c call) ask(ctx context.Context) (reply worker.Reply, err error) {
	t, e := c.t, c.t.e
	if open := t.item().Turn; open == nil {
		reply, err = e.turns.Take(ctx, c)
	} else if _, err = t.seat.Take(ctx, open.Lane); err == nil {
		spec := e.Settings.For(c.role)
		if reply, err = c.serve(ctx, e.Agents.Resume, e.turns.Request(open.Role, spec, open.Lane), open); err == nil {
			err = e.turns.Note(spec, reply)
		}
	}
	switch halt, halts := errors.AsType[*control.Halt](err); {
	case halts && ctx.Err() == nil: // what the other tasks are doing may finish
		e.Halt(halt)
		return reply, schedule.ErrHalted
	case err != nil:
		return reply, err
	case turn.Limited(reply):
		return reply, errRetrace
	case reply.End != agent.Interrupted:
		return reply, e.Guard()
	}
	if t.Writing() {
		t.Pending, t.Start = "", ""
		t.Feedback = cmp.Or(t.Feedback, "The last attempt was interrupted, through no fault of its own.")
	}
	if ctx.Err() != nil || e.Halted() != nil {
		return reply, cmp.Or(context.Cause(ctx), schedule.ErrHalted)
	}
	return reply, cmp.Or(e.Workspace.Keep(ctx, t.Work, "interrupted"), errRetrace)
}

// Admit waits for a lane and for the end of a pause, and moves the work onto what has landed meanwhile.
func (c call) Admit(ctx context.Context) (turn.Call, error) {
	t, e := c.t, c.t.e
	lane, err := t.seat.Take(ctx, t.wantedLane(nil))
	if err == nil {
		err = e.await(ctx, func(s *journal.State) bool { return !s.Paused || e.halt != nil })
	}
	if err == nil {
		err = c.afford()
	}
	fresh := t.Step == workflow.Implement && t.Pending == ""
	if err == nil && t.Writing() && t.Pending != workflow.Wait && (fresh || t.From != e.Log.Head().Verified) {
		var v verdict
		if v, err = t.rebase(ctx); err == nil && v != passed {
			t.Position, t.Feedback = t.flow.Enter(workflow.Position{Attempts: t.Attempts, Fixes: t.Fixes}), v.Why
			err = errRetrace
		}
	}
	spec := e.Settings.For(c.role)
	if t.Writing() && t.Key != finalKey && t.Attempts+1 == t.flow.Attempts {
		spec = cmp.Or(e.Settings.LastAttempt, spec)
	}
	return turn.Call{Role: c.role, Agent: spec, Lane: lane, Correction: t.Pending != "", Conversation: t.conversation()}, err
}

// Wait sleeps until one of the agents may be free again.
func (c call) Wait(ctx context.Context, d turn.Delay) error {
	e := c.t.e
	if d.News {
		if err := e.Log.Append(ctx, journal.Event{Type: journal.Waiting, Until: d.Until.UTC(), Text: d.Why}); err != nil {
			return err
		}
	}
	nap, cancel := context.WithTimeout(ctx, d.Nap())
	defer cancel()
	if e.await(nap, func(*journal.State) bool { return e.halt != nil }) == nil {
		return schedule.ErrHalted
	}
	return context.Cause(ctx)
}

// Attend writes the prompt, journals that the turn starts, and sees it through.
func (c call) Attend(ctx context.Context, req worker.Turn) (reply worker.Reply, err error) {
	t, e := c.t, c.t.e
	if t.Writing() && t.Start == "" {
		if err := t.beginAttempt(ctx); err != nil {
			return reply, err
		}
	}
	b, err := c.render(ctx, &req)
	if err != nil {
		return reply, err
	}
	started, err := c.open(ctx, req, b)
	if err != nil {
		return reply, err
	}
	if err := e.Source.Mirror(ctx, runlog.Get(e.Log, source.ProgressOf)); err != nil {
		return reply, err
	}
	return c.serve(ctx, e.Agents.Turn, req, started)
}

// afford halts the run if a budget is spent, and returns schedule.ErrHalted unless the next turn may start.
// A halted run lets an attempt finish, but begins no other.
func (c call) afford() error {
	t, e := c.t, c.t.e
	spent := runlog.Get(e.Log, func(s *journal.State) *control.Halt {
		return schedule.Spent(s, e.Settings, t.Task)
	})
	if spent != nil {
		e.Halt(spent)
	}
	if begins := t.Pending == "" && (t.Key == finalKey || t.Step == workflow.Implement); spent != nil || begins && e.Halted() != nil {
		return schedule.ErrHalted
	}
	return nil
}

// conversation returns the one that a correction of the present step goes to.
func (t *task) conversation() *journal.Conversation {
	if t.Writing() {
		return &t.Writer
	}
	return &t.Reviewer
}

// wantedLane returns the lane of the task's open turn or of its conversation, or 0 if any will do.
func (t *task) wantedLane(open *journal.Turn) int {
	if open != nil {
		return open.Lane
	} else if t.Pending != "" {
		return t.conversation().Lane
	}
	return 0
}
