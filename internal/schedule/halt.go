package schedule

import (
	"cmp"
	"context"

	"ralph/internal/control"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/text"
	"ralph/internal/turn"
)

// Halt lets what is under way finish, and starts nothing new. The first reason stands.
func (b *Board) Halt(why *control.Halt) {
	b.mu.Lock()
	b.halt = cmp.Or(b.halt, why)
	b.mu.Unlock()
	b.log.Changed.Broadcast()
}

// Halted returns why nothing new is started, or nil.
func (b *Board) Halted() *control.Halt {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.halt
}

// Admit waits for the end of a pause, and halts the run if a budget is spent. It returns ErrHalted
// unless the next turn of the task with that key may start: a halted run lets an attempt finish, but begins no other.
func (b *Board) Admit(ctx context.Context, key string, t journal.Task) error {
	var spent *control.Halt
	err := b.await(ctx, func(s *journal.State) bool {
		spent = overBudget(s, b.settings, t)
		return !s.Paused || b.halt != nil
	})
	if err != nil {
		return err
	} else if spent != nil {
		b.Halt(spent)
		return ErrHalted
	} else if begins := t.Fresh() || t.Pending == "" && key == FinalKey; begins && b.Halted() != nil {
		return ErrHalted
	}
	return nil
}

// Sleep waits until one of the agents may be free again, or returns ErrHalted.
func (b *Board) Sleep(ctx context.Context, d turn.Delay) error {
	if d.News {
		if err := b.log.Append(ctx, journal.Event{Type: journal.Waiting, Until: d.Until.UTC(), Text: d.Why}); err != nil {
			return err
		}
	}
	nap, cancel := context.WithTimeout(ctx, d.Nap())
	defer cancel()
	if b.await(nap, func(*journal.State) bool { return b.halt != nil }) == nil {
		return ErrHalted
	}
	return context.Cause(ctx)
}

// Standstill says why a run with nothing to start is not complete, or returns nil.
func (b *Board) Standstill(ctx context.Context) error {
	var closed bool
	var rest journal.End
	var waits []Wait
	b.read(func(s *journal.State) { closed, rest, waits = s.Closed(), s.Rest(), b.order.Waits(s) })
	if red := b.log.Item(FinalKey).Task.StillRed; closed && len(red) > 0 { // the next invocation runs the gates again
		halt := control.Haltf(journal.GatesRed, "all items are done, but these tests were red before the run began, and still are: %s", text.Few(red, 10))
		return cmp.Or(b.log.Note(ctx, FinalKey, journal.Event{Type: journal.Stepped, Task: &journal.Task{}}), error(halt))
	} else if closed {
		return nil
	}
	for _, w := range waits {
		if err := b.log.Note(ctx, w.Key, journal.Event{Type: journal.Marked, State: plan.Open, Reason: journal.ItemsBlocked, Text: w.Why}); err != nil {
			return err
		}
	}
	return cmp.Or(b.Halted(), &control.Halt{End: rest})
}
