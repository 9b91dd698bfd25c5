package schedule

import (
	"context"
	"slices"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/queue"
	"ralph/internal/turn"
)

// A Slot is one task's place on the board. Only that task's goroutine calls it.
//
// Several methods take after: the keys of the items whose unlanded work the task's files hold.
// A task that has to wait for another gives up its lane.
type Slot struct {
	Context context.Context // cancelled if the owner withdraws the item
	Item    journal.Item    // as it was when the task started
	Seat    *turn.Seat

	board      *Board
	cancel     context.CancelCauseFunc
	key        string
	after      []string // see Behind
	waiting    bool     // for other tasks, so none of them may wait for it
	conflicted bool
}

func (b *Board) add(ctx context.Context, s *journal.State, key string) *Slot {
	it := *s.Keyed(key)
	slot := &Slot{Item: it, Seat: b.lanes.Seat(it.Task.Lane(it.Turn)), board: b, key: key}
	slot.Context, slot.cancel = context.WithCancelCause(ctx)
	b.slots[key] = slot
	return slot
}

// Close takes the task off the board.
func (me *Slot) Close() {
	me.board.read(func(*journal.State) { delete(me.board.slots, me.key) })
	me.Seat.Close() // which wakes the scheduler
	me.cancel(nil)
}

// Behind makes the task's next attempt start from the work of the items with those keys, if they are still under way.
func (me *Slot) Behind(keys []string) { me.board.read(func(*journal.State) { me.after = keys }) }

// Conflicted notes that the task's work has lost a race. From now on it takes turns with others that have.
func (me *Slot) Conflicted() { me.board.read(func(*journal.State) { me.conflicted = true }) }

// AwaitBase waits until a new attempt has all that it needs to start from, or the run is halted.
// It returns ErrHalted if the item has to be started again later.
func (me *Slot) AwaitBase(ctx context.Context, after []string) (err error) {
	waitErr := me.wait(ctx, func(s *journal.State) bool {
		_, ok := me.base(s, after)
		if ok {
			_, _, err = me.sort(s, slices.Concat(me.after, after))
		}
		return ok || me.board.halt != nil
	})
	if waitErr != nil {
		return waitErr
	}
	return err
}

// Base returns the waiting work that a new attempt starts from, which is none for the verified tree.
// It reports false if AwaitBase has to be called again.
func (me *Slot) Base(after []string) (tail queue.Tail, ok bool) {
	me.board.read(func(s *journal.State) {
		if tail, ok = me.base(s, after); ok {
			_, _, err := me.sort(s, slices.Concat(me.after, after))
			ok = err == nil
		}
		if ok {
			me.after = nil
		}
	})
	return tail, ok
}

func (me *Slot) base(s *journal.State, after []string) (queue.Tail, bool) {
	b := me.board
	needs := b.running(slices.Concat(me.after, after))
	for key, other := range b.slots {
		if other != me && !other.waiting && (takeTurns(s) || me.conflicted && other.conflicted) {
			needs = append(needs, key)
		}
	}
	if needs = slices.DeleteFunc(needs, s.Landed); len(needs) == 0 {
		return queue.Tail{}, true
	}
	tail, _ := b.tail(s)
	return tail, tail.Holds(needs)
}

// Follow waits until each item in after has landed, has dropped out, or is one that goOn, which may be nil, accepts. It returns the keys of
// the last two kinds, or ErrHalted if the item has to be started again later, as after one that it depends on.
func (me *Slot) Follow(ctx context.Context, after []string, goOn func(key string) bool) (unlanded, dropped []string, err error) {
	waitErr := me.wait(ctx, func(s *journal.State) bool {
		unlanded, dropped, err = me.sort(s, after)
		return !slices.ContainsFunc(unlanded, func(key string) bool { return goOn == nil || !goOn(key) })
	})
	if waitErr != nil {
		return nil, nil, waitErr
	}
	return unlanded, dropped, err
}

// sort returns those of the keys whose items have not landed: with a task, and without. If there
// are any of the latter, it returns ErrHalted unless the scheduler would start this item now.
func (me *Slot) sort(s *journal.State, keys []string) (unlanded, dropped []string, err error) {
	b := me.board
	for _, key := range slices.DeleteFunc(slices.Clone(keys), s.Landed) {
		if b.slots[key] != nil {
			unlanded = append(unlanded, key)
		} else {
			dropped = append(dropped, key)
		}
	}
	if len(dropped) > 0 {
		others := slices.DeleteFunc(b.busy(), func(key string) bool { return key == me.key })
		ready := b.order.Ready(s, others, unlanded)
		if b.halt != nil || !ready[me.key] || slices.ContainsFunc(dropped, func(key string) bool { return b.order.due(s, key, others) }) {
			err = ErrHalted
		}
	}
	return unlanded, dropped, err
}

// Earlier returns the keys of the items before the task's in the plan that are under way, and not in after.
func (me *Slot) Earlier(after []string) (keys []string) {
	me.board.read(func(s *journal.State) {
		for key := range me.board.slots {
			if s.Position(key) < s.Position(me.key) && !slices.Contains(after, key) {
				keys = append(keys, key)
			}
		}
	})
	return keys
}

// AwaitEarlier waits for the tasks with those keys, and reports whether any of their items is done.
func (me *Slot) AwaitEarlier(ctx context.Context, keys []string) (done bool, err error) {
	err = me.wait(ctx, func(s *journal.State) bool {
		done = slices.ContainsFunc(keys, func(key string) bool { return s.Keyed(key) != nil && s.Keyed(key).State == plan.Done })
		return !slices.ContainsFunc(me.board.running(keys), func(key string) bool { return !me.board.slots[key].waiting })
	})
	return done, err
}

// wait is Board.await for a condition on other tasks.
func (me *Slot) wait(ctx context.Context, ready func(*journal.State) bool) error {
	return me.board.await(ctx, func(s *journal.State) bool {
		was := me.waiting
		if me.waiting = !ready(s); me.waiting && !was {
			me.Seat.Leave() // which wakes those that wait for it
		}
		return !me.waiting
	})
}

// LacksDependency reports whether an item that the task's declares that it needs is still to be done, as when it was reopened.
func (me *Slot) LacksDependency() (lacks bool) {
	me.board.read(func(s *journal.State) {
		if i := s.Position(me.key); i >= 0 {
			lacks = slices.ContainsFunc(me.board.order.graphOf(s).Needs(i), func(need int) bool {
				return unmet(s.Items[need]) && slices.Contains(s.Plan.Items[i].DependsOn, s.Items[need].ID)
			})
		}
	})
	return lacks
}

// Ready returns the keys of the items that the task could turn to.
func (me *Slot) Ready(after []string) (keys map[string]bool) {
	me.board.read(func(s *journal.State) { keys = me.board.order.Ready(s, me.board.busy(), after) })
	return keys
}

// Retarget makes this the slot of another item, if that is ready. It holds both while release runs.
func (me *Slot) Retarget(key string, after []string, release func()) (ok bool) {
	b := me.board
	b.read(func(s *journal.State) {
		if ok = b.order.Ready(s, b.busy(), after)[key]; ok {
			b.slots[key] = me
		}
	})
	if ok {
		release()
		b.read(func(*journal.State) {
			delete(b.slots, me.key)
			me.key = key
		})
	}
	return ok
}

// Stall judges one more attempt that changed nothing, as Order.Stall does.
func (me *Slot) Stall() (hopeless, stalled bool) {
	me.board.read(func(s *journal.State) { hopeless, stalled = me.board.order.Stall(s, me.key, me.board.busy()) })
	return hopeless, stalled
}
