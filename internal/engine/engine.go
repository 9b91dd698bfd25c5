// Package engine takes a plan's items from agent to verified commit. It starts a
// task for each item that is ready, and last a final task for the plan as a whole.
//
// A task is a goroutine that follows its workflow, step by step. It owns its work,
// reads the run's state from the log, and has the other parts do the rest. Each step
// ends with the whole task in the journal, so resuming is the same code as running.
package engine

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"ralph/internal/baseline"
	"ralph/internal/checkout"
	"ralph/internal/config"
	"ralph/internal/control"
	"ralph/internal/gatepool"
	"ralph/internal/hidden"
	"ralph/internal/integrate"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/prompt"
	"ralph/internal/queue"
	"ralph/internal/runlog"
	"ralph/internal/schedule"
	"ralph/internal/source"
	"ralph/internal/turn"
	"ralph/internal/verify"
	"ralph/internal/worker"
	"ralph/internal/workspace"
)

// Parts are what an Engine works with.
type Parts struct {
	Settings  config.Settings
	Checkout  *checkout.Checkout
	Log       *runlog.Log
	Source    *source.Source
	Branch    *integrate.Branch
	Workspace workspace.Workspace
	Agents    worker.Agents
	Gates     *gatepool.Pool
	Verifier  *verify.Verifier
	Hidden    *hidden.Tests // or nil
	Prompts   *prompt.Set
	Installed func(program string) bool // for detecting the gates of a project that grows
	// Guard comes after each turn and before each landing. Its error ends the run.
	Guard func() error
}

// An Engine is one invocation of a run. Halt and Idle may be called while it runs.
type Engine struct {
	Parts
	turns    turn.Runner
	lanes    *turn.Lanes
	queue    queue.Queue
	lastTurn atomic.Int64
	baseline *baseline.Baseline

	// mu is taken before the log's own lock, and is never held during a git call.
	mu      sync.Mutex
	order   schedule.Order
	tasks   map[string]context.CancelCauseFunc // by item key
	waiting map[string]bool                    // the tasks that wait for earlier ones
	replans int                                // State.Replans, as last followed
	halt    *control.Halt                      // why nothing new is started
}

// New returns an engine that has started nothing.
func New(p Parts) *Engine {
	e := &Engine{Parts: p, lanes: turn.NewLanes(p.Settings.Jobs, &p.Log.Changed), tasks: map[string]context.CancelCauseFunc{}, waiting: map[string]bool{}}
	e.baseline = &baseline.Baseline{Log: p.Log, Pool: p.Gates, Gates: e.allGates, Repo: p.Checkout.Repo, Setup: p.Settings.Setup}
	e.turns.Settings, e.order.Parallel = p.Settings, p.Settings.Jobs > 1
	p.Log.Read(func(s *journal.State) { e.lastTurn.Store(int64(s.Turns)) })
	return e
}

// Run works through the plan. It returns nil only when every item is settled and the
// final task has passed on the verified tree; a *control.Halt says why it stopped short.
func (e *Engine) Run(ctx context.Context) error {
	g := schedule.NewGroup(ctx)
	return g.Finish(e.schedule(g))
}

// Finish takes the tasks with those keys, one after another, as far as they get with no new attempt.
func (e *Engine) Finish(ctx context.Context, why *control.Halt, keys ...string) error {
	e.Halt(why)
	g := schedule.NewGroup(ctx)
	for _, key := range keys {
		e.read(func(s *journal.State) { e.start(g, s, key) })
		if err := e.await(g.Context, func(*journal.State) bool { return len(e.tasks) == 0 }); err != nil {
			return g.Finish(err)
		}
	}
	return g.Finish(e.Halted())
}

// LandAccepted verifies and lands the work that the owner has accepted, also while it does so. It starts no agent.
func (e *Engine) LandAccepted(ctx context.Context, first ...string) error {
	why := control.Haltf(journal.Ready, "it is ready to go on")
	for keys := first; ; {
		if err := e.Finish(ctx, why, keys...); !errors.Is(err, e.Halted()) || ctx.Err() != nil {
			return err
		}
		if keys = runlog.Get(e.Log, (*journal.State).Accepted); len(keys) == 0 {
			return &control.Halt{End: runlog.Get(e.Log, (*journal.State).Rest)}
		}
	}
}

// Halt lets what is under way finish, and starts nothing new. The first reason stands.
func (e *Engine) Halt(why *control.Halt) {
	e.mu.Lock()
	e.halt = cmp.Or(e.halt, why)
	e.mu.Unlock()
	e.Log.Changed.Broadcast()
}

// Halted returns why nothing new is started, or nil.
func (e *Engine) Halted() *control.Halt {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.halt
}

// Idle returns the unsettled items that wanted accepts and no task is working on,
// and whether no task at all is under way.
func (e *Engine) Idle(ctx context.Context, wanted func(*journal.Item) bool) (items []journal.Item, all bool, err error) {
	err = e.await(ctx, func(s *journal.State) bool {
		items, all = nil, len(e.tasks) == 0
		for _, it := range s.Items {
			switch busy := e.tasks[it.Key] != nil; {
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

// Await returns when no task is working on the item with that key.
func (e *Engine) Await(ctx context.Context, key string) error {
	return e.await(ctx, func(*journal.State) bool { return e.tasks[key] == nil })
}

// read calls f with the engine's and the run's state locked.
func (e *Engine) read(f func(*journal.State)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.Log.Read(f)
}

// await returns when ready, which is called as by read, reports true.
func (e *Engine) await(ctx context.Context, ready func(*journal.State) bool) error {
	return e.Log.Changed.Wait(ctx, func() (ok bool) {
		e.read(func(s *journal.State) { ok = ready(s) })
		return ok
	})
}

// allGates returns the gates that the final tree must pass: those that the owner
// declares now, or else those that the invocation has found.
func (e *Engine) allGates() (gates []plan.Gate) {
	e.Log.Read(func(s *journal.State) {
		var declared bool
		if gates, declared = e.Settings.DeclaredGates(s.Plan); !declared {
			gates = s.Start.Gates
		}
	})
	return gates
}
