package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"ralph/internal/agent"
	"ralph/internal/control"
	"ralph/internal/journal"
	"ralph/internal/notes"
	"ralph/internal/prompt"
	"ralph/internal/runlog"
	"ralph/internal/schedule"
	"ralph/internal/text"
	"ralph/internal/turn"
	"ralph/internal/worker"
)

// render gives a turn its whole prompt and, for a correction, the part that a resumed conversation needs.
func (c call) render(ctx context.Context, req *worker.Turn) (b prompt.Brief, err error) {
	t, e, h := c.t, c.t.e, c.t.e.Log.Head()
	b = turn.NewBrief(h.Plan, e.Settings, func(name string) string {
		tree := h.Verified
		if name == h.Plan.Files.Progress && t.early() {
			tree = t.From
		}
		content, readErr := e.Source.Text(ctx, tree, name)
		err = cmp.Or(err, readErr)
		return content
	})
	b.Step, b.Feedback, b.Again = string(t.Step), text.Head(t.Feedback, feedbackLimit), t.Pending != ""
	b.Plan, b.Progress = e.Workspace.Locate(b.Plan), e.Workspace.Locate(b.Progress)
	t.driver.brief(&b)
	if err := cmp.Or(err, c.brief(ctx, &b)); err != nil {
		return b, err
	}
	e.Log.Read(func(s *journal.State) {
		if notes.Tell(&b, s, t.Key, t.After); t.Writing() && !b.Again { // a correction goes to a context that has had its prompt
			t.Heard = notes.Answers(s, t.Key)
		}
	})
	if req.Prompt, err = e.Prompts.Render(c.template, b); err == nil && b.Again {
		req.FollowUp, err = e.Prompts.Render("correction", b)
	}
	return b, err
}

// open stores a turn's prompt, and journals that it is about to start.
func (c call) open(ctx context.Context, req worker.Turn, b prompt.Brief) (*journal.Turn, error) {
	t, e := c.t, c.t.e
	t.turnNumber = e.lastTurn.Add(1)
	id := fmt.Sprintf("%04d-%s-%s", t.turnNumber, cmp.Or(text.Slug(cmp.Or(t.item().ID, "plan")), "item"), t.Name())
	started := &journal.Turn{
		ID: id, Role: c.role, Step: t.Name(), Agent: req.Agent.String(), Attempt: t.Attempts + 1, Lane: req.Lane,
		Fresh: t.Pending == "", Chooses: b.Choose, Hosted: b.Hosted, Prompt: "logs/" + id + ".prompt.md", Log: "logs/" + id + ".log",
	}
	if err := e.Log.Store(started.Prompt, req.Prompt); err != nil {
		return nil, err
	}
	var spent *control.Halt // by another task, since this one was admitted
	err := e.Log.NoteIf(ctx, t.Key, journal.Event{Type: journal.TurnStarted, Turn: started, Task: new(t.Task)}, func(s *journal.State) bool {
		if started.Fresh {
			spent = schedule.OutOfIterations(s)
		}
		return spent == nil
	})
	if spent != nil {
		e.Halt(spent)
		return nil, schedule.ErrHalted
	}
	return started, err
}

// serve sees an open turn through, and journals what it left.
func (c call) serve(ctx context.Context, run func(context.Context, worker.Turn, worker.Listener) (worker.Reply, error), req worker.Turn, open *journal.Turn) (reply worker.Reply, err error) {
	t, e, it := c.t, c.t.e, c.t.item()
	t.turnID = open.ID
	req.ID = runlog.Get(e.Log, func(s *journal.State) string { return s.ID }) + "/" + open.ID
	req.Plan, req.Attempt, req.ReadOnly, req.Base, req.Tree, req.Log = e.Workspace.Locate(t.plan().Path), open.Attempt, !t.Writing() && !t.mayTest(), t.Base, cmp.Or(t.draft, t.Tree), e.Log.Path(open.Log)
	if !open.Chooses && req.Plan != "" {
		req.Item = it.ID
	}
	if req.Kept, err = e.Checkout.Repo.Resolve(ctx, it.Recovery); err != nil {
		return reply, err
	}
	reply, err = e.Workspace.Serve(ctx, &t.Work, req, func(req worker.Turn) (worker.Reply, error) {
		return run(ctx, req, worker.Listener{Gate: t.answerGate, Activity: e.Log.Activity(ctx, t.Key)})
	})
	if err != nil {
		return reply, err
	}
	t.Conversation().Add(reply.Session, reply.Usage)
	ended := &journal.Reply{
		End: string(reply.End), Promise: agent.Promise(reply.Text), Detail: reply.Detail, Usage: e.Settings.Priced(req.Agent, reply.Usage), Free: turn.Limited(reply),
	}
	if t.Writing() {
		t.Tree, t.Message, t.Approved = cmp.Or(reply.Tree, t.Tree), cmp.Or(reply.Message, t.Message), false
	}
	if t.Writing() && reply.End == agent.Finished && ended.Promise != agent.Wait {
		ended.Changed, err = e.Source.Changed(ctx, req.Tree, t.Tree)
		ended.Idle = !ended.Changed
	}
	if err := errors.Join(err, t.note(ctx, journal.Event{Type: journal.TurnEnded, Turn: open, Task: new(t.Task), Reply: ended})); err != nil || !t.Writing() {
		return reply, err
	}
	if d := reply.Dropped; len(d.Paths) > 0 {
		err = e.Log.Warnf(ctx, "An agent wrote files that git leaves out of the commit: %s. They are kept at %s.", text.Few(d.Paths, 5), d.Ref)
	}
	return reply, cmp.Or(err, t.driver.wrote(ctx))
}
