package engine

import (
	"cmp"
	"context"
	"errors"

	"ralph/internal/agent"
	"ralph/internal/control"
	"ralph/internal/prompt"
	"ralph/internal/queue"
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
	} else if _, err = t.slot.Seat.Take(ctx, open.Lane); err == nil {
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

// Admit waits for a lane and for the end of a pause, and moves the work onto the tree that the turn starts from.
func (c call) Admit(ctx context.Context) (_ turn.Call, err error) {
	t, e := c.t, c.t.e
	var lane int
	if t.Fresh() {
		err = t.slot.AwaitBase(ctx, t.after())
	}
	if err == nil {
		lane, err = t.slot.Seat.Take(ctx, t.Lane(nil))
	}
	if err == nil {
		err = e.Admit(ctx, t.Key, t.Task)
	}
	if err == nil {
		err = t.catchUp(ctx)
	}
	spec := e.Settings.For(c.role)
	if t.Writing() && t.Key != finalKey && t.Attempts+1 == t.flow.Attempts {
		spec = cmp.Or(e.Settings.LastAttempt, spec)
	}
	return turn.Call{Role: c.role, Agent: spec, Lane: lane, Correction: t.Pending != "", Conversation: t.Conversation()}, err
}

// Wait sleeps until one of the agents may be free again.
func (c call) Wait(ctx context.Context, d turn.Delay) error { return c.t.e.Sleep(ctx, d) }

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

// catchUp moves the work before a turn that may write. A fresh attempt may start from work that is still
// being checked. Later turns stay on that until it has landed.
func (t *task) catchUp(ctx context.Context) (err error) {
	var tail queue.Tail
	if t.Fresh() {
		if tail, err = t.base(ctx); err != nil {
			return err
		}
	} else if !t.Writing() || t.Pending == workflow.Wait || t.From == t.e.Log.Head().Verified || t.early() {
		return nil
	}
	return t.moveTo(ctx, tail)
}

// moveTo is rebase between steps: after a conflict the task starts again, on that same tail.
func (t *task) moveTo(ctx context.Context, tail queue.Tail) error {
	v, err := t.rebase(ctx, tail)
	if err != nil || v == passed {
		return err
	}
	t.slot.Behind(tail.Keys())
	t.Position, t.Feedback = t.flow.Enter(workflow.Position{Attempts: t.Attempts, Fixes: t.Fixes}), v.Why
	return errRetrace
}
