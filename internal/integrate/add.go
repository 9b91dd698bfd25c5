package integrate

import (
	"context"
	"errors"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/runlog"
	"ralph/internal/source"
	"ralph/internal/usage"
)

// Add puts a new item at the end of the plan.
func (b *Branch) Add(ctx context.Context, item plan.AddItem) error {
	return b.alone(ctx, func() error {
		if err := b.sync(ctx); err != nil {
			return err
		}
		return b.update(ctx, "chore(ralph): add "+commitText(item.Title, 60), source.Update{Add: &item})
	})
}

// JoinFound makes items of the waiting proposals, until limit of them have joined the run by themselves.
func (b *Branch) JoinFound(ctx context.Context, limit int) error {
	for _, p := range runlog.Get(b.Log, func(s *journal.State) []journal.Proposal {
		return s.Proposals[:max(min(len(s.Proposals), limit-s.Joined), 0)]
	}) {
		err := b.Add(ctx, p.Item())
		if err == nil || errors.Is(err, plan.ErrDuplicate) { // as after a crash between the two steps
			err = b.Log.Append(ctx, journal.Event{Type: journal.Decided, Proposal: &p, Reason: journal.Joined})
		}
		if refused, ok := errors.AsType[*usage.Error](err); ok {
			err = b.Log.Warnf(ctx, "%s could not join the plan: %v", p.ID, refused)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
