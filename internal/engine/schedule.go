package engine

import (
	"cmp"
	"context"
	"errors"

	"ralph/internal/journal"
	"ralph/internal/schedule"
	"ralph/internal/turn"
	"ralph/internal/workspace"
)

// schedule starts tasks until none is left to start, and returns how the run ends.
func (e *Engine) schedule(g *schedule.Group) error {
	for busy := true; busy; {
		err := e.AwaitNext(g.Context)
		if err == nil { // the owner's latest word counts before anything starts, and before the end
			_, err = e.Branch.Sync(g.Context)
		}
		if err == nil && e.Halted() == nil {
			err = e.Branch.JoinFound(g.Context, e.Settings.MaxFound)
		}
		if err != nil {
			return err
		}
		var slot *schedule.Slot
		if slot, busy = e.StartNext(g.Context); slot != nil {
			e.start(g, slot)
		}
	}
	return cmp.Or(context.Cause(g.Context), e.Standstill(g.Context))
}

// start runs the task that has a slot.
func (e *Engine) start(g *schedule.Group, slot *schedule.Slot) {
	p, ctx := e.Log.Head().Plan, slot.Context
	t := &task{e: e, group: g, slot: slot, turnNumber: e.lastTurn.Load(), Work: workspace.Work{Key: slot.Item.Key, Task: slot.Item.Task}}
	if style := e.style(p); t.Key != finalKey {
		t.driver = style.item(t)
	} else if t.driver = style.final(t); t.Ended() {
		t.Task = journal.Task{}
	}
	t.flow = t.driver.flow(p)
	t.Position = t.flow.Enter(t.Position)
	g.Go(func(context.Context) error {
		defer slot.Close()
		err := t.run(ctx)
		if g.Report(ctx, err); err != nil && !errors.Is(err, turn.ErrYield) {
			g.Report(ctx, t.suspend(ctx))
		}
		return nil
	})
}
