package runs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"ralph/internal/control"
	"ralph/internal/journal"
	"ralph/internal/turn"
)

// A hosted invocation is many processes, one for each turn of a conversation.
// Each but the last ends in turn.ErrYield, and the next goes on from the journal.

// rejoins reports whether this process goes on with the journal's invocation, rather than starting one.
func (r *Run) rejoins() bool {
	s := r.State()
	return r.opts.Settings.Hosted && r.opts.Run != "" && s.End.Status == journal.Running && s.Start.Hosted && s.Start.MaxIterations == r.opts.Settings.MaxIterations
}

// takeOver cleans up after the last process. A headless run takes the lease from any conversation.
// A new invocation closes the old one, and one that rejoins closes the checks that a kill left open.
func (r *Run) takeOver(ctx context.Context, rejoins bool) error {
	if !r.opts.Settings.Hosted {
		if err := os.RemoveAll(r.Home.Lease()); err != nil {
			return fmt.Errorf("take the loop over from its conversation: %w", err)
		}
	}
	if !rejoins {
		return r.noteAbandoned(ctx)
	}
	for _, dead := range slices.Clone(r.State().Checks) {
		if err := r.log.Append(ctx, journal.Event{Type: journal.GatesEnded, Item: dead.Item, Check: &dead.Check}); err != nil {
			return err
		}
	}
	return nil
}

// goesOn reports whether the invocation outlives a process that ends for cause.
// A host may cancel its hook at any time, which is no more the end than a kill is.
func (r *Run) goesOn(cause error) bool {
	return r.engine.Halted() == nil && (errors.Is(cause, turn.ErrYield) || r.opts.Settings.Hosted && errors.Is(cause, context.Canceled))
}

// Dismiss stops a run that waits for its conversation, as verb says. What the
// open turn has left stays in the checkout and under a ref, and is not charged.
func (r *Run) Dismiss(ctx context.Context, verb control.Verb) error {
	var keys []string
	if it := r.State().Hosted(); it != nil {
		keys = append(keys, it.Key)
	}
	return r.invoke(ctx, func(ctx context.Context) error { return r.engine.Finish(ctx, verb.Halt(), keys...) })
}
