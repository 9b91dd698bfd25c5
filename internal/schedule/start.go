package schedule

import (
	"cmp"
	"context"
	"slices"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/queue"
	"ralph/internal/text"
)

// minBacklog is how many items may wait to land, at least, before the agents wait too.
// It evens out checks of different lengths, and bounds what one that drops out can waste.
const minBacklog = 3

// A choice is the task to start now, or why a free lane gets none.
type choice struct {
	ok    bool
	key   string
	after []string // the keys of the waiting work that it needs in its files
	idle  string   // for the owner; "" if there is nothing to explain
}

// AwaitNext returns when a task can start, or none is under way. Meanwhile it journals what holds a lane idle.
func (b *Board) AwaitNext(ctx context.Context) error {
	for {
		var c choice
		var due bool
		err := b.await(ctx, func(s *journal.State) bool {
			b.followPlan(s)
			c = b.next(s)
			due = c.ok || len(b.slots) == 0
			return due || c.idle != "" && c.idle != s.Idle
		})
		if err != nil || due {
			return err
		}
		if err := b.log.Append(ctx, journal.Event{Type: journal.LaneIdle, Text: c.idle}); err != nil {
			return err
		}
	}
}

// StartNext returns a slot for the task that is due, or nil, and whether any task is then under way.
func (b *Board) StartNext(ctx context.Context) (slot *Slot, busy bool) {
	b.read(func(s *journal.State) {
		b.followPlan(s)
		if c := b.next(s); c.ok && ctx.Err() == nil {
			slot = b.add(ctx, s, c.key)
			slot.after = c.after
		}
		busy = len(b.slots) > 0
	})
	return slot, busy
}

// Start returns a slot for the task with that key, whether or not it is due.
func (b *Board) Start(ctx context.Context, key string) (slot *Slot) {
	b.read(func(s *journal.State) { slot = b.add(ctx, s, key) })
	return slot
}

func (b *Board) next(s *journal.State) choice {
	alone := len(b.slots) == 0
	switch {
	case b.halt != nil || b.slots[FinalKey] != nil || !b.lanes.Spare():
		return choice{}
	case s.Final.Turn != nil:
		return choice{ok: alone, key: FinalKey}
	case b.settings.Pick(s.Plan) != plan.SinglePass:
		if c := b.nextItem(s); c.ok || !alone {
			return c
		}
	}
	return choice{ok: alone && !s.Closed() && s.Count(plan.Blocked)+s.Count(plan.Held) == 0, key: FinalKey}
}

// nextItem prefers an item that needs only what has landed, to one that needs work which is still being checked.
func (b *Board) nextItem(s *journal.State) (c choice) {
	jobs, busy := b.settings.Jobs, b.busy()
	if len(busy) >= jobs+max(jobs, minBacklog) {
		return choice{idle: text.Plural(len(busy), "item") + " have yet to land, and the checks are behind the agents"}
	}
	serial := jobs == 1 || takeTurns(s)
	if !serial || len(busy) == 0 {
		if c.key, c.ok = b.order.Next(s, busy, nil); c.ok {
			return c
		}
	}
	tail, off := b.tail(s)
	if len(tail.Work) > 0 && (!serial || tail.Holds(busy)) {
		switch key, ok := b.order.Next(s, busy, tail.Keys()); {
		case !ok:
		case s.Keyed(key).Turn == nil && s.Keyed(key).Task.Fresh():
			return choice{ok: true, key: key, after: tail.Keys()}
		case !slices.ContainsFunc(tail.Keys(), func(waiting string) bool { return s.Keyed(key).Task.After[waiting] == "" }):
			return choice{ok: true, key: key} // an earlier invocation left it on that very work
		}
	}
	switch {
	case s.Count(plan.Open) <= len(busy):
	case jobs == 1:
		c.idle = off
	case serial:
		c.idle = "items take turns, as conflicts have wasted over a tenth of the turns"
	default:
		c.idle = cmp.Or(b.order.Obstacle(s, busy), off)
	}
	return c
}

// tail returns the waiting work that an attempt may start from. If the run has turned that off, it says why.
func (b *Board) tail(s *journal.State) (tail queue.Tail, off string) {
	switch {
	case b.settings.InPlace || b.settings.NoOverlap || !gatesWork(s):
		return tail, ""
	case wasteful(s, s.Wasted.Overlap):
		return tail, "the next item waits for the checks, as starting early has wasted over a tenth of the turns"
	case b.settings.Jobs == 1 && b.shared() != "": // with more lanes, the owner has asked for agents beside the gates
		return tail, "the next item waits for the checks, as " + b.shared()
	}
	if tail = b.Queue.Tail(); !tail.Slow {
		return queue.Tail{}, ""
	}
	return tail, ""
}

// gatesWork reports whether work has landed, or else the gates are known to pass without any.
func gatesWork(s *journal.State) bool {
	measuring := slices.ContainsFunc(s.Checks, func(c journal.RunningCheck) bool { return c.Purpose == "baseline" })
	return !measuring && !s.RedBaseline || slices.ContainsFunc(s.Items, func(it *journal.Item) bool { return it.Work != "" })
}

// takeTurns reports whether conflicts have cost so much that one agent should write at a time.
func takeTurns(s *journal.State) bool { return wasteful(s, s.Wasted.Conflicts) }

// wasteful reports whether so many turns are over a tenth of the invocation's.
func wasteful(s *journal.State, wasted int) bool { return wasted*10 > s.Iterations }

// running returns those of the keys that have a task.
func (b *Board) running(keys []string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return b.slots[key] == nil })
}
