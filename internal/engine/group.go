package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"ralph/internal/control"
	"ralph/internal/runlog"
	"ralph/internal/turn"
)

// errHalted unwinds a task that may go no further in this invocation.
var errHalted = errors.New("the run is stopping")

// A group is the goroutines of one invocation. The first to fail cancels the
// others, and no fault is lost, not even one that comes while they wind down.
type group struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	running sync.WaitGroup

	mu     sync.Mutex
	faults []error
}

func newGroup(ctx context.Context) *group {
	g := &group{}
	g.ctx, g.cancel = context.WithCancelCause(ctx)
	return g
}

// background runs a job beside the tasks.
func (g *group) background(job func(context.Context) error) {
	g.running.Go(func() { g.report(g.ctx, job(g.ctx)) })
}

// report takes the error with which work under ctx has ended.
func (g *group) report(ctx context.Context, err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, part := range joined.Unwrap() {
			g.report(ctx, part)
		}
		return
	}
	cancelled := ctx.Err() != nil && (errors.Is(err, context.Cause(ctx)) || errors.Is(err, ctx.Err()))
	if err == nil || cancelled || errors.Is(err, errHalted) || errors.Is(err, runlog.ErrWithdrawn) {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	_, halts := errors.AsType[*control.Halt](err)
	known := slices.ContainsFunc(g.faults, func(fault error) bool { return fault.Error() == err.Error() })
	if !halts && !known && !errors.Is(err, turn.ErrYield) {
		g.faults = append(g.faults, err)
	}
	g.cancel(err)
}

// finish ends what still runs, and returns the faults, or with none, the outcome.
func (g *group) finish(outcome error) error {
	g.report(g.ctx, outcome)
	g.cancel(errHalted)
	g.running.Wait()
	return cmp.Or(errors.Join(g.faults...), outcome)
}
