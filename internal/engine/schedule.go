package engine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"ralph/internal/control"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/runlog"
	"ralph/internal/schedule"
	"ralph/internal/text"
	"ralph/internal/turn"
	"ralph/internal/workspace"
)

// schedule starts tasks until none is left to start, and returns how the run ends.
func (e *Engine) schedule(g *schedule.Group) error {
	for idle := false; !idle; {
		err := e.await(g.Context, func(s *journal.State) bool {
			e.followPlan(s)
			_, ok := e.next(s)
			return ok || len(e.tasks) == 0
		})
		if err == nil { // the owner's latest word counts before anything starts, and before the end
			_, err = e.Branch.Sync(g.Context)
		}
		if err == nil && e.Halted() == nil {
			err = e.Branch.JoinFound(g.Context, e.Settings.MaxFound)
		}
		if err != nil {
			return err
		}
		e.read(func(s *journal.State) {
			e.followPlan(s)
			if key, ok := e.next(s); ok && g.Context.Err() == nil {
				e.start(g, s, key)
			}
			idle = len(e.tasks) == 0
		})
	}
	return cmp.Or(context.Cause(g.Context), e.standstill(g.Context))
}

// followPlan calls off what a change by the owner has made pointless.
func (e *Engine) followPlan(s *journal.State) {
	if e.replans == s.Replans {
		return
	}
	e.replans = s.Replans
	e.queue.Invalidate()
	for key, cancel := range e.tasks {
		if it := s.Keyed(key); it == nil || !it.Workable() {
			cancel(runlog.ErrWithdrawn)
		}
	}
}

// next returns the key of the task to start now, if there is one.
func (e *Engine) next(s *journal.State) (key string, ok bool) {
	jobs, running := e.Settings.Jobs, len(e.tasks)
	// One lane is strictly serial. With more, a lane takes one more item while its last is gated.
	room := running == 0 || jobs > 1 && running < 2*jobs && e.tasks[finalKey] == nil && e.lanes.Spare()
	if !room || e.halt != nil {
		return "", false
	}
	if s.Final.Turn != nil {
		return finalKey, running == 0
	}
	if e.style(s.Plan).item != nil {
		if key, ok := e.order.Next(s, e.busy()); ok {
			return key, true
		}
	}
	return finalKey, running == 0 && !s.Closed() && s.Count(plan.Blocked)+s.Count(plan.Held) == 0
}

func (e *Engine) busy() []string { return slices.Collect(maps.Keys(e.tasks)) }

// start starts the task with that key. It is called as by read.
func (e *Engine) start(g *schedule.Group, s *journal.State, key string) {
	it := s.Keyed(key)
	t := &task{e: e, group: g, Work: workspace.Work{Key: key, Task: it.Task}}
	if style := e.style(s.Plan); key != finalKey {
		t.driver = style.item(t)
	} else if t.driver = style.final(t); t.Ended() {
		t.Task = journal.Task{}
	}
	t.flow = t.driver.flow(s.Plan)
	t.Position = t.flow.Enter(t.Position)
	t.seat = e.lanes.Seat(t.wantedLane(it.Turn))
	ctx, cancel := context.WithCancelCause(g.Context)
	e.tasks[key] = cancel
	g.Go(func(context.Context) error {
		defer cancel(nil)
		err := t.run(ctx)
		if g.Report(ctx, err); err != nil && !errors.Is(err, turn.ErrYield) {
			g.Report(ctx, t.suspend(ctx))
		}
		e.read(func(*journal.State) { delete(e.tasks, t.Key) })
		t.seat.Close() // which wakes the scheduler
		return nil
	})
}

// standstill says why a run with nothing to start is not complete, or returns nil.
func (e *Engine) standstill(ctx context.Context) error {
	var closed bool
	var rest journal.End
	var waits []schedule.Wait
	e.read(func(s *journal.State) {
		closed, rest, waits = s.Closed(), s.Rest(), e.order.Waits(s)
	})
	if red := e.Log.Item(finalKey).Task.StillRed; closed && len(red) > 0 { // the next invocation runs the gates again
		halt := control.Haltf(journal.GatesRed, "all items are done, but these tests were red before the run began, and still are: %s", text.Few(red, 10))
		return cmp.Or(e.Log.Note(ctx, finalKey, journal.Event{Type: journal.Stepped, Task: &journal.Task{}}), error(halt))
	} else if closed {
		return nil
	}
	for _, w := range waits {
		if err := e.Log.Note(ctx, w.Key, journal.Event{Type: journal.Marked, State: plan.Open, Reason: journal.ItemsBlocked, Text: w.Why}); err != nil {
			return err
		}
	}
	return cmp.Or(e.Halted(), &control.Halt{End: rest})
}
