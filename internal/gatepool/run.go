package gatepool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"ralph/internal/gate"
	"ralph/internal/worker"
)

const (
	// maxTries bounds the tries for a run that no agent's server disturbs.
	maxTries = 6
	// defaultPortWait bounds one wait for such a server to end, where gates have no timeout.
	defaultPortWait = 30 * time.Minute

	flakyText    = "The gate `%s` is flaky: it was both red and green on the same code."
	serialText   = ", so gates now run one at a time."
	serialAdvice = serialText + " Give each lane its own port or database, by RALPH_LANE, to get the speed back."
)

// A run is one call of the worker, or results from the cache.
type run struct {
	raw     []gate.Result // as the worker gave them
	results []gate.Result // the same, with those that do not count made void
	voided  []string      // the commands of those
	clashes []gate.Port   // the reasons
	lane    int
	crowded bool // another run overlapped it
	blind   bool // the worker could not see the ports
}

func (r run) clashedWithAgent() bool {
	return slices.ContainsFunc(r.clashes, func(p gate.Port) bool { return p.Holder == gate.Agent })
}

// swayed reports whether another gate may have decided the results.
func (r run) swayed() bool {
	return r.crowded && (r.blind || slices.ContainsFunc(r.results, failed)) && !r.clashedWithAgent()
}

// outlastServers repeats try while another lane's server makes its results void.
// The second try comes at once, since the gates may have no use for that server;
// later ones wait for it to end. Nothing waits for an agent that waits for us.
func (p *Pool) outlastServers(ctx context.Context, try func() (run, error)) ([]gate.Result, error) {
	for n := 1; ; n++ {
		r, err := try()
		if err != nil {
			return nil, err
		}
		if len(r.clashes) == 0 || n == maxTries || worker.AgentWaits(ctx) {
			return r.results, nil
		}
		if n > 1 && !awaitPorts(ctx, numbers(r.clashes), cmp.Or(p.opts.Timeout, defaultPortWait)) {
			return r.results, context.Cause(ctx)
		}
	}
}

// confirm runs j, and runs it again alone if another gate may have swayed the results.
func (p *Pool) confirm(ctx context.Context, j job) (run, error) {
	r, prefetched := p.cache.takeSwayed(j)
	var err error
	if !prefetched {
		r, err = p.run(ctx, j, anyLane)
	}
	if err == nil && r.swayed() {
		crowded := r
		if r, err = p.run(ctx, j, crowded.lane); err == nil {
			err = p.compare(ctx, crowded, r)
		}
	}
	if err != nil {
		return run{}, err
	}
	return r, p.keep(ctx, j, r, func(gate.Result) bool { return true })
}

// compare learns from two runs of one job whether its gates can overlap.
func (p *Pool) compare(ctx context.Context, crowded, alone run) error {
	own := numbers(ownPorts(alone.raw...))
	for _, clash := range crowded.clashes {
		if slices.Contains(own, clash.Number) {
			return p.serialize(ctx, fmt.Sprintf("Gates in two lanes use port %d", clash.Number)+serialAdvice)
		}
	}
	for i := range min(len(crowded.raw), len(alone.raw)) {
		if failed(crowded.raw[i]) && green(alone.raw[i]) {
			return p.serialize(ctx, "A gate that was red beside another is green alone"+serialAdvice)
		}
	}
	return nil
}

func (p *Pool) prefetch(ctx context.Context, j job) (run, error) {
	r, err := p.run(ctx, j, anyLane)
	if err != nil {
		return run{}, err
	}
	if r.swayed() {
		p.cache.addSwayed(j, r)
	}
	return r, p.keep(ctx, j, r, green)
}

// run calls the worker once. See lanes.acquire for lane.
func (p *Pool) run(ctx context.Context, j job, lane int) (run, error) {
	lease, err := p.lanes.acquire(ctx, lane)
	if err != nil {
		return run{}, err
	}
	defer p.lanes.release(lease)
	log, ended, err := j.recorder.Started(ctx, j.Request, lease.lane)
	if err != nil {
		return run{}, fmt.Errorf("record the start of the gates: %w", err)
	}
	expected := p.ports.expected(j, lease.lane) // now, so that no port counts as seen twice for one neighbour
	results, err := p.opts.Gates.Check(ctx, worker.Check{
		Base: j.Commit, Tree: j.Tree, Lane: lease.lane, Here: j.Here, InLane: j.InLane, Ignore: p.opts.Ignore,
		Gates: j.Gates, Tolerate: j.Tolerate, Setup: p.opts.Setup, Timeout: j.timeout, Limit: j.limit, Log: log,
	})
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return run{}, errors.Join(fmt.Errorf("run the gates: %w", err), ended(nil))
	}
	r := run{raw: results, lane: lease.lane, crowded: lease.crowded.Load()}
	p.screen(&r, j, expected)
	if err := ended(r.results); err != nil {
		return run{}, fmt.Errorf("record the gates' results: %w", err)
	}
	if r.blind {
		err = p.serialize(ctx, "This system does not show which ports a gate uses"+serialText)
	}
	return r, err
}

// screen fills in r from its raw results. It makes void each one that a neighbour's server may have swayed.
func (p *Pool) screen(r *run, j job, expected map[string][]int) {
	for _, result := range r.raw {
		command := result.Gate.Command
		if r.blind = r.blind || result.PortsUnknown; sharing(result) != "" {
			p.MarkShared(sharing(result))
		}
		if clashes := p.ports.clashes(result, expected[command]); len(clashes) > 0 {
			result = void(result, clashes[0])
			r.voided, r.clashes = append(r.voided, command), append(r.clashes, clashes...)
		} else {
			p.ports.learn(result, r.lane)
		}
		result.Ports = nil // there may be thousands
		if r.results = append(r.results, result); failed(result) && !slices.Contains(j.Tolerate, command) {
			return
		}
	}
}

// keep caches a run's results. Those that are not void and that believe takes may be reused.
func (p *Pool) keep(ctx context.Context, j job, r run, believe func(gate.Result) bool) error {
	if j.InLane { // the checkout's own results are the ones to compare later work with
		return nil
	}
	// Unseen, another gate or the agent that asked may have had a server up.
	doubtful := r.blind && (r.crowded || worker.AgentWaits(ctx))
	for _, result := range r.results {
		command := result.Gate.Command
		believed := believe(result) && !doubtful && !slices.Contains(r.voided, command)
		if p.cache.add(j, result, believed) {
			if err := p.opts.Recorder.Flaky(ctx, fmt.Sprintf(flakyText, command)); err != nil {
				return fmt.Errorf("record a flaky gate: %w", err)
			}
		}
	}
	return p.save()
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
