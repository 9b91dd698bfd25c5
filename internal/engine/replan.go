package engine

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
)

// parse reads the plan as tree has it. The error is git's; the plan has its own.
func (e *Engine) parse(tree git.ID) (*plan.Plan, error) {
	if e.opts.Format == nil {
		return e.plan, nil
	}
	data, err := e.read(tree, e.plan.Path)
	if err != nil {
		return nil, err
	}
	workdir, err := fs.Sub(e.Repo.FS(context.TODO(), tree), e.InRoot("."))
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", e.plan.Path, err)
	}
	return e.followLinks(e.opts.Format.Parse(e.plan.Path, data, workdir)), nil
}

// setPlan makes p the plan in force.
func (e *Engine) setPlan(p *plan.Plan) {
	e.plan, e.graph, e.index = p, e.graphOf(p), make(map[string]int, len(p.Items))
	for i, it := range p.Items {
		e.index[it.Key] = i
	}
}

// outline returns the items of next as the run has them. The plan file has the
// last word, except on states that only the journal may know of.
func (e *Engine) outline(next *plan.Plan) *journal.Plan {
	known := map[string]plan.State{}
	for _, it := range e.state.Items {
		i, ok := e.index[it.Key]
		if ok && e.plan.Items[i].State == plan.Open && (it.State != plan.Done || e.opts.Format == nil) {
			known[it.Key] = it.State
		}
	}
	out := &journal.Plan{Tip: e.state.Tip, View: e.state.View}
	for _, it := range next.Items {
		if it.State == plan.Open && !known[it.Key].Settled() || e.opts.Format == nil {
			it.State = cmp.Or(known[it.Key], plan.Open)
		}
		out.Items = append(out.Items, journal.Outline{ID: it.ID, Key: it.Key, Title: it.Title, State: it.State, DependsOn: it.DependsOn, Issue: it.Issue})
	}
	for _, c := range next.Checks {
		if len(c.Commands) == 0 && !c.Done {
			out.Manual = append(out.Manual, c.Text)
		}
	}
	return out
}

// loadPlan takes up the plan where the journal left it. A new run gets its plan from sync.
func (e *Engine) loadPlan() error {
	if e.state.View == "" {
		return e.listBooks()
	}
	p, err := e.parse(e.state.View)
	if err == nil {
		err = p.Err()
	}
	if err != nil {
		return fmt.Errorf("the plan of run %s cannot be read (%w): delete %s to start a new run", e.state.ID, err, e.log.Dir)
	}
	e.setPlan(p)
	// A crash may have come between a change of the plan and the event that tells of it.
	out := e.outline(p)
	if !slices.EqualFunc(out.Items, e.state.Items, func(o journal.Outline, it *journal.Item) bool { return o.Key == it.Key && o.State == it.State }) {
		e.emit(journal.Event{Type: journal.Planned, Plan: out})
	}
	return cmp.Or(e.fault, e.listBooks())
}

// graphOf returns p's graph, knowing which items wait for the owner: the plan
// file may have no way to say so.
func (e *Engine) graphOf(p *plan.Plan) *plan.Graph {
	parked := map[string]plan.State{}
	for _, it := range e.state.Items {
		switch {
		case it.Reason == journal.AlreadyDone:
			parked[it.Key] = plan.Done
		case it.State == plan.Blocked || it.State == plan.Held:
			parked[it.Key] = it.State
		}
	}
	return p.GraphWith(parked)
}

// reorder follows an event that may have parked an item, or brought one back.
func (e *Engine) reorder(event journal.Event) {
	moved := event.Type == journal.Planned || event.Type == journal.Marked && event.Reason != journal.ItemsBlocked
	if moved && e.plan.Policy.Ordered {
		e.graph = e.graphOf(e.plan)
	}
}
