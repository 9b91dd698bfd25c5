package runs

import (
	"cmp"
	"context"
	"slices"

	"ralph/internal/control"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/source"
	"ralph/internal/workflow"
	"ralph/internal/workspace"
)

// handle carries out a request that is not urgent, whether or not the engine is running.
func (r *Run) handle(ctx context.Context, req control.Request) error {
	switch req.Verb {
	case control.Stop:
		r.engine.Halt(req.Verb.Halt())
		return cmp.Or(r.log.Append(ctx, journal.Event{Type: journal.Stopping}), r.log.Noticef(ctx, "Stopping after the items under way."))
	case control.Pause:
		return r.log.Append(ctx, journal.Event{Type: journal.Paused})
	case control.Resume:
		return r.log.Append(ctx, journal.Event{Type: journal.Resumed})
	case control.Steer:
		return r.log.Append(ctx, journal.Event{Type: journal.Steered, Text: req.Text})
	case control.Unsteer:
		return r.log.Append(ctx, journal.Event{Type: journal.Unsteered, Text: req.Text})
	case control.Accept:
		_, err := r.accept(ctx, req.Items)
		return err
	case control.Retry:
		return r.retry(ctx, req.Items)
	}
	return nil
}

// accept sends the work of held items to the queue as it is, and returns their keys.
func (r *Run) accept(ctx context.Context, ids []string) (keys []string, err error) {
	items, _, err := r.engine.Idle(ctx, func(it *journal.Item) bool { return it.State == plan.Held && slices.Contains(ids, it.ID) })
	slices.SortFunc(items, func(a, b journal.Item) int { return slices.Index(ids, a.ID) - slices.Index(ids, b.ID) })
	for _, it := range items {
		it.Task.Position, it.Task.Accepted = workflow.Position{Step: workflow.Land, Attempts: it.Task.Attempts - 1}, true
		keys, err = append(keys, it.Key), cmp.Or(err, r.branch.Reopen(ctx, it.Key, plan.Open, it.Task, "accepted"))
	}
	return keys, err
}

// retry gives items a new budget, or with no ids, all that are blocked or held.
// Each starts from its last work, unless that was held.
func (r *Run) retry(ctx context.Context, ids []string) error {
	items, idle, err := r.engine.Idle(ctx, func(it *journal.Item) bool {
		return slices.Contains(ids, it.ID) || len(ids) == 0 && it.State != plan.Open
	})
	if err != nil {
		return err
	}
	for _, it := range items {
		was := it.Task
		w := workspace.Work{Task: journal.Task{Base: was.Base, From: was.From, Tree: was.Tree, InPlace: was.InPlace, Feedback: was.Feedback}}
		if it.State == plan.Held {
			r.engine.Workspace.Discard(&w)
		}
		if err := r.branch.Reopen(ctx, it.Key, plan.Open, w.Task, ""); err != nil {
			return err
		}
	}
	status := r.log.Head().Plan.Status
	if !idle || !status.Unfinished() {
		return nil
	}
	status.Iteration = 0 // of a plan that counts its own
	return r.branch.Update(ctx, "", source.Update{Status: &plan.SetStatus{Status: status.In(plan.Approved)}})
}
