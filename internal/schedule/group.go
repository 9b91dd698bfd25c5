package schedule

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

// ErrHalted unwinds a task that may go no further for now. Its work is kept.
var ErrHalted = errors.New("the run is stopping")

// A Group is the goroutines of one invocation. The first to fail cancels the
// others, and no fault is lost, not even one that comes while they wind down.
type Group struct {
	Context context.Context // done once any has failed
	cancel  context.CancelCauseFunc
	running sync.WaitGroup

	mu     sync.Mutex
	faults []error
}

// NewGroup returns a group with nothing running.
func NewGroup(ctx context.Context) *Group {
	g := &Group{}
	g.Context, g.cancel = context.WithCancelCause(ctx)
	return g
}

// Go runs a job beside the tasks.
func (g *Group) Go(job func(context.Context) error) {
	g.running.Go(func() { g.Report(g.Context, job(g.Context)) })
}

// Report takes the error with which work under ctx has ended.
func (g *Group) Report(ctx context.Context, err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, part := range joined.Unwrap() {
			g.Report(ctx, part)
		}
		return
	}
	cancelled := ctx.Err() != nil && (errors.Is(err, context.Cause(ctx)) || errors.Is(err, ctx.Err()))
	if err == nil || cancelled || errors.Is(err, ErrHalted) || errors.Is(err, runlog.ErrWithdrawn) {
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

// Finish ends what still runs, and returns the faults, or with none, the outcome.
func (g *Group) Finish(outcome error) error {
	g.Report(g.Context, outcome)
	g.cancel(ErrHalted)
	g.running.Wait()
	return cmp.Or(errors.Join(g.faults...), outcome)
}
