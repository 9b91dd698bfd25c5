// Package engine takes a plan's items from agent to verified commit: it
// schedules them, judges what agents leave, gates it in a queue and lands it.
//
// Each item under way is a goroutine that follows its workflow. One mutex
// guards everything; a goroutine gives it up only inside await and outside, that
// is, while it waits for an agent, a gate or another task. Whatever must
// survive a crash is in the journal, so resuming is the same code as running.
package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"ralph/internal/evidence"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/prompt"
	"ralph/internal/worker"
)

// Options say what to run, and how.
type Options struct {
	// Run names the run to open, wherever HEAD is; then Plan needs only its Path.
	// When it is empty, the run is found or made from the plan and the branch.
	Run      string
	Workdir  string
	Format   plan.Format // nil in a loop with no plan
	Plan     *plan.Plan  // as the checkout has it
	Settings Settings
	Command  string // what the owner types to go on
	UserDir  string // holds the user's own prompts folder

	// Observe is called after each event is folded. It must not call the engine.
	Observe func(journal.Event, *journal.State)
	// Serve replaces the lanes of this machine. Either result may be local itself.
	// Agents that are an io.Closer are closed with the engine, under its lock.
	Serve func(repo *git.Repo, local *worker.Local) (worker.Agents, worker.Gates, error)
	// Hosted means that the agent is a conversation of the owner's, which this
	// process joins for one step: see ErrYield.
	Hosted bool
}

// An Engine is one invocation of a run. It holds the checkout's lock until Close.
type Engine struct {
	*Checkout
	opts     Options
	settings Settings
	prompts  *prompt.Set
	local    *worker.Local
	agents   worker.Agents
	gates    worker.Gates
	closers  []io.Closer

	mu      sync.Mutex
	changed *sync.Cond
	abort   context.CancelCauseFunc
	fault   error      // the first error that the run cannot go on from
	halt    *stopError // why nothing new is started

	anchored git.ID // what anchorRef names, once read

	log   *journal.Writer
	state *journal.State
	plan  *plan.Plan     // as state.View has it
	index map[string]int // of plan.Items and state.Items, by key
	graph *plan.Graph
	books []book
	links map[string]string // where the linked ones lead

	detected []plan.Gate
	growing  bool   // the project began empty, so gates are detected on each candidate
	guard    string // the repository's config and hooks, where agents could change them

	tasks    map[*journal.Item]*task
	lanes    lanePool
	queue    []*entry
	retained []evidence.Retained
	bench    bench
	limits   Limits
	streak   streak
}

// Open finds or creates the run for a plan, on its branch. A UsageError or a
// BusyError comes before any change.
func Open(o Options) (_ *Engine, err error) {
	e := &Engine{opts: o, settings: o.Settings, plan: o.Plan, tasks: map[*journal.Item]*task{}, abort: func(error) {}}
	e.changed = sync.NewCond(&e.mu)
	defer func() {
		if err != nil {
			err = errors.Join(err, e.Close())
		}
	}()
	if e.prompts, err = LoadPrompts(o.Workdir, o.UserDir); err != nil {
		return nil, err
	}
	if e.Checkout, err = OpenCheckout(o.Workdir, e.settings.InPlace, e.settings.Commit); err != nil {
		return nil, err
	}
	if err := e.findLinks(); err != nil {
		return nil, err
	}
	open := e.openRun
	if o.Run != "" {
		open = e.reopenRun
	}
	if err := open(); err != nil {
		return nil, err
	}
	s := e.settings
	e.local, err = worker.NewLocal(context.TODO(), worker.Options{
		Repo: e.Repo, InPlace: s.InPlace, Sandbox: s.Sandbox, PassEnv: s.PassEnv, Jobs: s.Jobs, GateJobs: s.GateJobs,
	})
	if err != nil {
		return nil, err
	}
	e.agents, e.gates, e.closers = e.local, e.local, append(e.closers, e.local)
	if o.Serve != nil {
		if e.agents, e.gates, err = o.Serve(e.Repo, e.local); err != nil {
			return nil, err
		}
		if c, ok := e.agents.(io.Closer); ok && c != e.local {
			e.closers = append(e.closers, c)
		}
	}
	e.lanes, e.bench = newLanePool(s.Jobs), newBench(s.GateJobs)
	return e, e.loadPlan()
}

// State returns the run's state. It may be read only while nothing is running.
func (e *Engine) State() *journal.State { return e.state }

// Record adds an event from outside the engine, such as a tracker's failure.
func (e *Engine) Record(event journal.Event) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.emit(event)
}

// Close ends all that the engine started, and gives up the lock.
func (e *Engine) Close() (err error) {
	for _, c := range e.closers {
		err = errors.Join(err, c.Close())
	}
	e.closers = nil
	if e.Checkout != nil {
		err = errors.Join(err, e.Checkout.Close())
		e.Checkout = nil
	}
	return err
}

// emit journals an event. If that fails the run is aborted, so only a caller
// about to act on the event needs to look at e.fault.
func (e *Engine) emit(event journal.Event) {
	err := e.anchor(event)
	if err == nil {
		err = e.log.Append(&event)
	}
	if err != nil {
		e.fail(fmt.Errorf("%w; make room on the disk, or mend it, and run the same command again", err))
		return
	}
	e.reorder(event)
	if e.opts.Observe != nil {
		e.opts.Observe(event, e.state)
	}
	if event.Type != journal.Activity {
		e.changed.Broadcast()
	}
}

func (e *Engine) noticef(format string, args ...any) {
	e.emit(journal.Event{Type: journal.Notice, Text: fmt.Sprintf(format, args...)})
}

// warnf says something once in a run, and again in its summary.
func (e *Engine) warnf(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(e.state.Warnings, text) {
		e.emit(journal.Event{Type: journal.Warned, Text: text})
	}
}

// fail cancels everything under way. A nil error does nothing.
func (e *Engine) fail(err error) {
	if err != nil && e.fault == nil {
		e.fault = err
		e.abort(err)
	}
}

// stop lets what is under way finish, and starts nothing new.
func (e *Engine) stop(why *stopError) {
	if e.halt == nil {
		e.halt = why
		e.changed.Broadcast()
	}
}

// await gives up the mutex until ready reports true, or ctx is done.
func (e *Engine) await(ctx context.Context, ready func() bool) error {
	defer context.AfterFunc(ctx, func() { e.locked(e.changed.Broadcast) })()
	for ctx.Err() == nil && !ready() {
		e.changed.Wait()
	}
	return context.Cause(ctx)
}

// outside gives up the mutex while slow runs.
func (e *Engine) outside(slow func()) {
	e.mu.Unlock()
	defer e.mu.Lock()
	slow()
}

// locked is how another goroutine gets in.
func (e *Engine) locked(f func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	f()
}
