package gatepool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"ralph/internal/gate"
	"ralph/internal/worker"
)

const (
	flakyText    = "The gate `%s` is flaky: it was both red and green on the same code."
	serialAdvice = ", so gates now run one at a time. Give each lane its own port or database, by RALPH_LANE, to get the speed back."
)

// A run is one call of the worker.
type run struct {
	results []gate.Result
	lane    int
	crowded bool // another run overlapped it
}

// confirm runs j. If a gate fails beside another run, it runs j again alone.
func (p *Pool) confirm(ctx context.Context, j job) ([]gate.Result, error) {
	first, err := p.run(ctx, j, anyLane)
	if err != nil {
		return nil, err
	}
	last := first
	if first.crowded && slices.ContainsFunc(first.results, failed) {
		if last, err = p.run(ctx, j, first.lane); err != nil {
			return nil, err
		}
		if recovered(first, last) {
			if err := p.serialize(ctx, "A gate that was red beside another is green alone"+serialAdvice); err != nil {
				return nil, err
			}
		}
	}
	return p.keep(ctx, j, last.results, func(gate.Result) bool { return true })
}

// recovered reports whether a gate that failed in one run was green in the next.
func recovered(before, after run) bool {
	for i := range min(len(before.results), len(after.results)) {
		if failed(before.results[i]) && green(after.results[i]) {
			return true
		}
	}
	return false
}

func (p *Pool) prefetch(ctx context.Context, j job) ([]gate.Result, error) {
	only, err := p.run(ctx, j, anyLane)
	if err != nil {
		return nil, err
	}
	return p.keep(ctx, j, only.results, green)
}

// run calls the worker once. See lanes.acquire for lane.
func (p *Pool) run(ctx context.Context, j job, lane int) (run, error) {
	lease, err := p.lanes.acquire(ctx, lane)
	if err != nil {
		return run{}, err
	}
	defer p.lanes.release(lease)
	log, ended, err := p.opts.Recorder.Started(ctx, j.Request, lease.lane)
	if err != nil {
		return run{}, fmt.Errorf("record the start of the gates: %w", err)
	}
	results, err := p.opts.Gates.Check(ctx, worker.Check{
		Base: j.Commit, Tree: j.Tree, Lane: lease.lane, Here: j.Here, Ignore: p.opts.Ignore,
		Gates: j.Gates, Tolerate: j.Tolerate, Setup: p.opts.Setup, Timeout: p.opts.Timeout, Log: log,
	})
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return run{}, errors.Join(fmt.Errorf("run the gates: %w", err), ended(nil))
	}
	r := run{results: results, lane: lease.lane, crowded: lease.crowded.Load()}
	if err := ended(r.results); err != nil {
		return run{}, fmt.Errorf("record the gates' results: %w", err)
	}
	return r, nil
}

// keep caches results and returns them. Only those that believe takes may be reused.
func (p *Pool) keep(ctx context.Context, j job, results []gate.Result, believe func(gate.Result) bool) ([]gate.Result, error) {
	for _, r := range results {
		if p.cache.add(j, r, believe(r)) {
			if err := p.opts.Recorder.Flaky(ctx, fmt.Sprintf(flakyText, r.Gate.Command)); err != nil {
				return nil, fmt.Errorf("record a flaky gate: %w", err)
			}
		}
	}
	return results, p.save()
}

// serialize makes every later run wait until it is alone, and tells the owner once.
func (p *Pool) serialize(ctx context.Context, warning string) error {
	if p.opts.Lanes <= 1 || p.lanes.serial.Swap(true) {
		return nil
	}
	if err := p.opts.Recorder.Warn(ctx, warning); err != nil {
		return fmt.Errorf("record a warning: %w", err)
	}
	return nil
}
