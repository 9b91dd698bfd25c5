package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/rules"
	"ralph/internal/workflow"
)

// schedule starts tasks until there is nothing left to start. It returns nil
// only when the closing steps have passed on the view as it now stands.
func (e *Engine) schedule(ctx context.Context) error {
	if err := e.enterStatus(); err != nil {
		return err
	}
	if !e.settings.InPlace {
		if e.opts.Serve == nil {
			e.local.Warm(e.state.Tip, e.state.View, e.settings.Setup)
		}
		e.background(ctx, e.baseline)
	}
	defer e.windDown()
	for {
		var next *journal.Item
		err := e.await(ctx, func() bool {
			next = e.pick()
			return next != nil || len(e.tasks) == 0
		})
		if err != nil {
			return err
		}
		// The owner's latest word counts before anything starts, and before the end.
		view := e.state.View
		if err := e.sync(); err != nil {
			return err
		} else if view != e.state.View {
			continue
		}
		if next == nil {
			if err := e.standstill(); err != nil || e.closed() {
				return err
			}
			next = &e.state.Whole
		}
		e.start(ctx, next)
	}
}

// windDown waits for every goroutine, having cancelled what they do.
func (e *Engine) windDown() {
	e.abort(errHalted)
	for len(e.tasks) > 0 || e.bench.chores > 0 {
		e.changed.Wait()
	}
}

// pick returns the item to start now, or nil.
func (e *Engine) pick() *journal.Item {
	s := e.settings
	// One lane is strictly serial. With more, a lane takes one more item while its last is gated.
	room := s.Jobs == 1 && len(e.tasks) == 0 || s.Jobs > 1 && len(e.tasks) < 2*s.Jobs && e.lanes.spare()
	if !room || e.halt != nil || e.plan.Policy.Pick == plan.TakeAll || e.tasks[&e.state.Whole] != nil ||
		e.state.Whole.Turn != nil {
		return nil
	}
	best := -1
	for i := range e.state.Items {
		if (best < 0 || e.precedence(i, best) < 0) && e.ready(i) && !e.collides(i) {
			best = i
		}
	}
	if best < 0 {
		return nil
	}
	return e.state.Items[best]
}

// precedence orders items: work already begun, priority, and with several lanes
// the longest chain of dependants. Among equals, pick keeps the file's order.
func (e *Engine) precedence(a, b int) int {
	begun := func(i int) int {
		switch it := e.state.Items[i]; {
		case it.Turn != nil:
			return 0
		case it.Task.From != it.Task.Tree:
			return 1
		}
		return 2
	}
	order := cmp.Or(begun(a)-begun(b), cmp.Compare(e.plan.Items[a].Priority, e.plan.Items[b].Priority))
	if order == 0 && e.settings.Jobs > 1 {
		return e.graph.Chain(b) - e.graph.Chain(a)
	}
	return order
}

// ready reports whether an item is open, idle, and waits for no other.
func (e *Engine) ready(i int) bool {
	it := e.state.Items[i]
	return it.State == plan.Open && e.tasks[it] == nil && e.waitsFor(i) == nil
}

// waitsFor returns an item that must come before the one at i, or nil.
func (e *Engine) waitsFor(i int) *journal.Item {
	for _, need := range e.graph.Needs(i) {
		if it := e.state.Items[need]; !it.State.Settled() && it.Reason != journal.AlreadyDone {
			return it
		}
	}
	return nil
}

// collides reports whether an item's paths overlap those of one under way.
func (e *Engine) collides(i int) bool {
	mine := e.plan.Items[i].AllowedPaths
	for _, t := range e.tasks {
		if theirs := t.spec().AllowedPaths; len(mine) > 0 && len(theirs) > 0 && rules.Overlap(mine, theirs) {
			return true
		}
	}
	return false
}

// standstill says why a run with nothing under way is not ready to close, or returns nil.
func (e *Engine) standstill() error {
	if e.halt != nil && !e.closed() {
		e.explainWaits()
		return e.halt
	}
	if e.state.Whole.Turn != nil {
		return nil
	}
	blocked, held := e.state.Count(plan.Blocked), e.state.Count(plan.Held)
	if blocked+held == 0 {
		return nil
	}
	e.explainWaits()
	if blocked == 0 {
		return stopped(journal.ItemsHeld, "%s held for your decision", count(held, "item is", "items are"))
	}
	return stopped(journal.ItemsBlocked, "%s blocked", count(blocked, "item is", "items are"))
}

// explainWaits tells each open item that cannot start which item is in its way.
func (e *Engine) explainWaits() {
	for _, i := range e.graph.Order() {
		it, why := e.state.Items[i], ""
		if it.State != plan.Open {
			continue
		}
		switch need := e.waitsFor(i); {
		case need == nil:
			continue
		case need.State != plan.Open:
			why = fmt.Sprintf("waits for %s, which is %s", need.ID, need.State)
		case need.Reason == journal.ItemsBlocked:
			why = need.Why
		}
		if why != "" && why != it.Why {
			e.emit(journal.Event{Type: journal.Marked, Item: it.ID, State: plan.Open, Reason: journal.ItemsBlocked, Text: why})
		}
	}
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

// closed reports whether the closing steps passed on the present view, with every item settled.
func (e *Engine) closed() bool {
	whole := e.state.Whole.Task
	for _, it := range e.state.Items {
		if !it.State.Settled() {
			return false
		}
	}
	return whole.Step == workflow.Done && whole.From == e.state.View
}

func (e *Engine) start(ctx context.Context, it *journal.Item) {
	t := &task{Engine: e, item: it, Task: it.Task, flow: e.itemFlow()}
	if t.whole() {
		t.flow = e.wholeFlow()
		if t.Ended() {
			t.Task = journal.Task{}
		}
	}
	t.Position = t.flow.Enter(t.Position)
	ctx, t.cancel = context.WithCancelCause(ctx)
	e.tasks[it] = t
	e.lanes.reserve(t)
	go e.locked(func() {
		defer e.changed.Broadcast()
		defer t.cancel(nil)
		err := t.run(ctx)
		if !errors.Is(err, errHalted) && !errors.Is(err, errWithdrawn) && ctx.Err() == nil {
			e.fail(err)
		}
		e.lanes.release(t, true)
		delete(e.tasks, t.item)
	})
}

// background runs a chore beside the tasks. Its error ends the run.
func (e *Engine) background(ctx context.Context, chore func(context.Context, git.ID) error) {
	e.bench.chores++
	view := e.state.View
	go e.locked(func() {
		if err := chore(ctx, view); ctx.Err() == nil {
			e.fail(err)
		}
		e.bench.chores--
		e.changed.Broadcast()
	})
}
