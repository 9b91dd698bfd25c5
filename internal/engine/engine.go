// Package engine takes a plan's items from agent to verified commit. It starts a
// task for each item that is ready, and last a final task for the plan as a whole.
//
// A task is a goroutine that follows its workflow, step by step. It owns its work,
// reads the run's state from the log, and has the other parts do the rest. Each step
// ends with the whole task in the journal, so resuming is the same code as running.
package engine

import (
	"context"
	"errors"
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

// An Engine is one invocation of a run. Its board may be called while it runs.
type Engine struct {
	Parts
	*schedule.Board
	turns    turn.Runner
	lastTurn atomic.Int64
	baseline *baseline.Baseline
}

// New returns an engine that has started nothing.
func New(p Parts) *Engine {
	e := &Engine{Parts: p, Board: schedule.NewBoard(p.Log, p.Settings, p.Gates.Shared)}
	e.baseline = &baseline.Baseline{Log: p.Log, Pool: p.Gates, Gates: e.allGates, Repo: p.Checkout.Repo, Setup: p.Settings.Setup}
	e.turns.Settings = p.Settings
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
		e.start(g, e.Start(g.Context, key))
		if err := e.AwaitNext(g.Context); err != nil {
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
