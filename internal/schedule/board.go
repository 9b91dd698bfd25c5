package schedule

import (
	"context"
	"maps"
	"slices"
	"sync"

	"ralph/internal/config"
	"ralph/internal/control"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/queue"
	"ralph/internal/runlog"
	"ralph/internal/turn"
)

// FinalKey is the key of the task that is about the plan as a whole.
const FinalKey = ""

// A Board knows which tasks of an invocation are under way, and decides when each may start and go on.
// It is safe for concurrent use.
type Board struct {
	Queue *queue.Queue

	log      *runlog.Log
	settings config.Settings
	lanes    *turn.Lanes
	shared   func() string

	// mu is taken before the log's own lock, and is never held during a git call.
	mu      sync.Mutex
	order   Order
	slots   map[string]*Slot // by item key
	replans int              // State.Replans, as last followed
	halt    *control.Halt    // why nothing new is started
}

// NewBoard returns a board with no task. shared says what the gates would share with an agent beside them, or "".
func NewBoard(log *runlog.Log, s config.Settings, shared func() string) *Board {
	return &Board{
		Queue: queue.New(&log.Changed, s.OverlapAfter), log: log, settings: s, lanes: turn.NewLanes(s.Jobs, &log.Changed), shared: shared,
		order: Order{Parallel: s.Jobs > 1}, slots: map[string]*Slot{},
	}
}

// Await returns when no task is working on the item with that key.
func (b *Board) Await(ctx context.Context, key string) error {
	return b.await(ctx, func(*journal.State) bool { return b.slots[key] == nil })
}

// Idle returns the unsettled items that wanted accepts and no task is working on,
// and whether no task at all is under way.
func (b *Board) Idle(ctx context.Context, wanted func(*journal.Item) bool) (items []journal.Item, all bool, err error) {
	err = b.await(ctx, func(s *journal.State) bool {
		items, all = nil, len(b.slots) == 0
		for _, it := range s.Items {
			switch busy := b.slots[it.Key] != nil; {
			case !wanted(it) || it.State.Settled():
			case busy && it.State != plan.Open: // it is parked just before its task is over
				return false
			case !busy && it.Turn == nil:
				items = append(items, *it)
			}
		}
		return true
	})
	return items, all, err
}

// Unstarted reports whether the item with that key is open, and no task is working on it.
func (b *Board) Unstarted(key string) (ok bool) {
	b.read(func(s *journal.State) {
		it := s.Keyed(key)
		ok = it != nil && it.State == plan.Open && b.slots[key] == nil
	})
	return ok
}

// followPlan calls off what a change by the owner has made pointless.
func (b *Board) followPlan(s *journal.State) {
	if b.replans == s.Replans {
		return
	}
	b.replans = s.Replans
	b.Queue.Invalidate()
	for key, slot := range b.slots {
		if it := s.Keyed(key); it == nil || !it.Workable() {
			slot.cancel(runlog.ErrWithdrawn)
		}
	}
}

func (b *Board) busy() []string { return slices.Sorted(maps.Keys(b.slots)) }

// read calls f with the board's and the run's state locked.
func (b *Board) read(f func(*journal.State)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.log.Read(f)
}

// await returns when ready, which is called as by read, reports true.
func (b *Board) await(ctx context.Context, ready func(*journal.State) bool) error {
	return b.log.Changed.Wait(ctx, func() (ok bool) {
		b.read(func(s *journal.State) { ok = ready(s) })
		return ok
	})
}
