package runs

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"ralph/internal/control"
	"ralph/internal/journal"
	"ralph/internal/notes"
	"ralph/internal/plan"
	"ralph/internal/runlog"
	"ralph/internal/source"
	"ralph/internal/text"
	"ralph/internal/usage"
	"ralph/internal/workflow"
	"ralph/internal/workspace"
)

// serve carries out a request that reached the inbox, and journals that for its sender. A refusal is no error of the run.
func (r *Run) serve(ctx context.Context, req control.Request) error {
	err := runlog.Get(r.log, req.Check)
	if err == nil {
		err = r.handle(ctx, req)
	}
	reply := journal.Event{Type: journal.Handled, Ref: req.ID}
	if refused, ok := errors.AsType[*usage.Error](err); ok {
		reply.Text, err = refused.Error(), nil
	}
	if err != nil || req.ID == "" {
		return err
	}
	return r.log.Append(ctx, reply)
}

// handle carries out a request that is not urgent, whether or not the engine is running.
func (r *Run) handle(ctx context.Context, req control.Request) (err error) {
	said := strings.TrimSpace(text.Plain(req.Text))
	if req.Verb.ChangesPlan() {
		r.engine.Gates.Forget()
	}
	switch req.Verb {
	case control.Stop:
		r.engine.Halt(req.Verb.Halt())
		return cmp.Or(r.log.Append(ctx, journal.Event{Type: journal.Stopping}), r.log.Noticef(ctx, "Stopping after the items under way."))
	case control.Pause:
		return r.log.Append(ctx, journal.Event{Type: journal.Paused})
	case control.Resume:
		return r.log.Append(ctx, journal.Event{Type: journal.Resumed})
	case control.Steer:
		return r.log.Append(ctx, journal.Event{Type: journal.Steered, Text: req.Text, Ref: req.ID})
	case control.Unsteer:
		return r.log.Append(ctx, journal.Event{Type: journal.Unsteered, Text: req.Text})
	case control.Retry:
		return r.retry(ctx, req.Items)
	case control.Answer:
		return r.answer(ctx, req.Items[0], said)
	case control.Revise:
		return r.revise(ctx, req.Items[0], said)
	case control.Add:
		return r.add(ctx, notes.Item(said))
	case control.Dismiss:
		for _, id := range req.Items {
			err = cmp.Or(err, r.log.Append(ctx, journal.Event{Type: journal.Decided, Proposal: &journal.Proposal{ID: id}}))
		}
	case control.Accept:
		_, err = r.accept(ctx, req.Items)
	}
	return err
}

// accept makes items of the proposals among ids, and sends the work of the held items to the queue as it is.
// It returns the keys of those held items.
func (r *Run) accept(ctx context.Context, ids []string) (keys []string, err error) {
	for _, id := range ids {
		if err := r.acceptOther(ctx, id); err != nil {
			return nil, err
		}
	}
	items, _, err := r.engine.Idle(ctx, func(it *journal.Item) bool { return it.State == plan.Held && slices.Contains(ids, it.ID) })
	slices.SortFunc(items, func(a, b journal.Item) int { return slices.Index(ids, a.ID) - slices.Index(ids, b.ID) })
	for _, it := range items {
		it.Task.Position, it.Task.Accepted, it.Task.Owed = workflow.Position{Step: workflow.Land, Attempts: it.Task.Attempts - 1}, true, nil
		keys, err = append(keys, it.Key), cmp.Or(err, r.branch.Reopen(ctx, it.Key, plan.Open, it.Task, "accepted"))
	}
	return keys, err
}

// acceptOther handles an id that names no item. A proposal becomes one. The id of the whole plan
// drops the checker's tests that the final task owes, and tells the checker that they are wrong.
func (r *Run) acceptOther(ctx context.Context, id string) error {
	var p journal.Proposal
	var isItem bool
	r.log.Read(func(s *journal.State) { isItem, p = s.Item(id) != nil, *cmp.Or(s.Proposal(id), &p) })
	switch {
	case isItem:
		return nil
	case p.ID != "":
		if err := r.add(ctx, p.Item()); err != nil && !errors.Is(err, plan.ErrDuplicate) {
			return err
		}
		return r.log.Append(ctx, journal.Event{Type: journal.Decided, Proposal: &p})
	case id != control.WholePlan: // a proposal that was named twice
		return nil
	}
	if err := r.engine.Await(ctx, ""); err != nil {
		return err
	}
	task := r.log.Item("").Task
	said := "The checker's tests are wrong, and are not to be written again: " + text.Few(task.Owed.Names(), 10)
	task.Owed = nil
	task.Heard++ // there is nothing in it for a writer
	return cmp.Or(r.log.Note(ctx, "", journal.Event{Type: journal.Stepped, Task: &task}), r.answer(ctx, id, said))
}

// add gives the run more work: an item, or in a loop with no plan, a request to its one item.
func (r *Run) add(ctx context.Context, item plan.AddItem) error {
	if p := r.log.Head().Plan; p.Path == "" {
		return r.revise(ctx, p.Items[0].ID, strings.TrimSpace(item.Title+"\n"+item.Body))
	} else if err := r.branch.Add(ctx, item); err != nil {
		return err
	}
	return r.renewPlan(ctx)
}

// answer records what the owner said to an item, with the question. A blocked or held item is reopened with a new budget.
func (r *Run) answer(ctx context.Context, id, said string) error {
	var it journal.Item
	r.log.Read(func(s *journal.State) {
		if it = *cmp.Or(s.Item(id), &s.Final); it.Workable() { // in a plan that is done in one pass, the final task asks for all
			it.Why = s.Final.Why
		}
	})
	if err := r.log.Note(ctx, it.Key, journal.Event{Type: journal.Noted, Note: &journal.Note{Kind: journal.Answer, Text: said, Question: it.Why}}); err != nil {
		return err
	}
	items, _, err := r.engine.Idle(ctx, func(other *journal.Item) bool { return other.Key == it.Key && other.State != plan.Open })
	for _, it := range items {
		task := it.Task.Carried()
		task.Feedback = "" // the prompt has it as the question
		err = cmp.Or(err, r.branch.Reopen(ctx, it.Key, plan.Open, task, ""))
	}
	return cmp.Or(err, r.renewPlan(ctx))
}

// revise reopens a done item with the owner's request.
func (r *Run) revise(ctx context.Context, id, said string) error {
	it := runlog.Get(r.log, func(s *journal.State) journal.Item { return *s.Item(id) })
	err := r.log.Note(ctx, it.Key, journal.Event{Type: journal.Noted, Note: &journal.Note{Kind: journal.Answer, Text: said}})
	if err == nil && it.State == plan.Done {
		if err = r.engine.Await(ctx, it.Key); err == nil {
			err = r.branch.Reopen(ctx, it.Key, plan.Open, journal.Task{}, "you asked for a change")
		}
	}
	return cmp.Or(err, r.renewPlan(ctx))
}

// retry gives items a new budget, or with no ids, all that are blocked or held.
// Each starts from its last work, unless that was held.
func (r *Run) retry(ctx context.Context, ids []string) error {
	items, _, err := r.engine.Idle(ctx, func(it *journal.Item) bool {
		return slices.Contains(ids, it.ID) || len(ids) == 0 && it.State != plan.Open
	})
	for _, it := range items {
		w := workspace.Work{Task: it.Task.Carried()}
		if it.State == plan.Held {
			r.engine.Workspace.Discard(&w)
		}
		err = cmp.Or(err, r.branch.Reopen(ctx, it.Key, plan.Open, w.Task, ""))
	}
	return cmp.Or(err, r.renewPlan(ctx))
}

// renewPlan gives a plan that counts its own iterations a new budget, unless it is being worked on or has no work left.
func (r *Run) renewPlan(ctx context.Context) error {
	_, idle, err := r.engine.Idle(ctx, func(*journal.Item) bool { return false })
	p := r.log.Head().Plan
	status, open := p.Status, slices.ContainsFunc(p.Items, func(it plan.Item) bool { return it.State == plan.Open })
	if err != nil || !idle || status.Phase == "" || !status.Unfinished() && !open {
		return err
	}
	status.Iteration = 0
	return r.branch.Update(ctx, "", source.Update{Status: &plan.SetStatus{Status: status.In(plan.Approved)}})
}

// inherit takes over from the plan's last run what still waits there: notes that no agent has seen, and proposals.
func (r *Run) inherit(ctx context.Context) (err error) {
	s := r.State()
	if !s.StartedAt.IsZero() {
		return nil
	}
	last, err := r.lastRun(s.ID, nil)
	if err != nil || last == nil || !slices.ContainsFunc(last.Items, func(it *journal.Item) bool {
		now := s.Keyed(it.Key)
		return now != nil && now.Title == it.Title
	}) {
		return err
	}
	for _, note := range last.Unheard {
		err = cmp.Or(err, r.log.Append(ctx, journal.Event{Type: journal.Steered, Text: note}))
	}
	for _, p := range last.Proposals {
		err = cmp.Or(err, notes.Propose(ctx, r.log, p.From, []plan.AddItem{p.Item()}))
	}
	return err
}
