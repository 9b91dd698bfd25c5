package engine

import (
	"context"
	"errors"
	"slices"
	"strings"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/workflow"
)

// adopt makes the owner's commit the tip. Landings that never reached their
// branch go through the gates again, on top of it.
func (e *Engine) adopt(tip, view git.ID, next *plan.Plan) error {
	orphans, err := e.orphans(tip)
	if err != nil {
		return err
	}
	out := e.outline(next)
	out.Owner = tip != e.state.Tip || e.state.Tip == e.state.Published
	out.Tip, out.View = tip, view
	e.setPlan(next)
	e.emit(journal.Event{Type: journal.Planned, Plan: out})
	if !out.Owner { // the branch is still behind, but the books on disk are the view's
		e.emit(journal.Event{Type: journal.Published, Text: e.state.Behind, Landing: &journal.Landing{Commit: e.state.Published, View: view}})
	}
	e.invalidate(0)
	for it, t := range e.tasks {
		if e.state.Item(it.ID) != it || it != &e.state.Whole && it.State != plan.Open {
			t.cancel(errWithdrawn)
		}
	}
	for it, task := range orphans {
		if e.state.Item(it.ID) == it {
			err = errors.Join(err, e.reopen(it, plan.Open, task, "your branch moved before it got there"))
		}
	}
	return errors.Join(err, e.pinTip(tip), e.fault)
}

// orphans returns the items whose commits the owner's branch never got and tip
// lacks, each with the task that will land it again.
func (e *Engine) orphans(tip git.ID) (map[*journal.Item]journal.Task, error) {
	s := e.state
	if s.Tip == s.Published || s.Tip == tip {
		return nil, nil
	}
	lost, err := e.Repo.Log(context.TODO(), strings.TrimPrefix(string(s.Published)+".."+string(s.Tip), ".."))
	if err != nil {
		return nil, err
	}
	if err := e.Repo.SetRef(context.TODO(), e.RecoveryRef("unpublished"), s.Tip); err != nil {
		return nil, err
	}
	orphans := map[*journal.Item]journal.Task{}
	for _, it := range s.Items {
		if !slices.ContainsFunc(lost, func(c git.Commit) bool { return c.ID == it.Commit }) {
			continue
		}
		if kept, err := e.Repo.IsAncestor(context.TODO(), it.Commit, tip); err != nil {
			return nil, err
		} else if kept {
			continue
		}
		task := it.Task
		task.Position = workflow.Position{Step: workflow.Land, Attempts: max(task.Attempts-1, 0)}
		task.From = it.Before
		if task.Tree, err = e.withBooks(it.After, it.Before, written); err != nil {
			return nil, err
		}
		orphans[it] = task
	}
	return orphans, nil
}
