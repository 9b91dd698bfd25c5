// Package runs opens a run and frames each invocation of it. It is the one place
// that turns settings into parts: it chooses the workspace, the agents and the
// gates, and hands them to the engine.
package runs

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"ralph/internal/checkout"
	"ralph/internal/config"
	"ralph/internal/engine"
	"ralph/internal/evidence"
	"ralph/internal/gatepool"
	"ralph/internal/git"
	"ralph/internal/hidden"
	"ralph/internal/integrate"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/precommit"
	"ralph/internal/prompt"
	"ralph/internal/runlog"
	"ralph/internal/source"
	"ralph/internal/turn"
	"ralph/internal/usage"
	"ralph/internal/verify"
	"ralph/internal/worker"
	"ralph/internal/workspace"
)

// Options say what to run, and how.
type Options struct {
	// Run names the run to open, wherever HEAD is; then Plan needs only its Path.
	// When it is empty, the run is found or made from the plan and the branch.
	Run      string
	Workdir  string
	Format   plan.Format // nil in a loop with no plan
	Plan     *plan.Plan  // as the checkout has it
	Settings config.Settings
	Command  string   // what the owner types to go on
	Protect  []string // paths outside the checkout that no agent or gate may write

	// Observe is called after each event is folded. It must not call the run.
	Observe func(journal.Event, *journal.State)
	// Aborting, if set, is called when the run has to stop at once.
	Aborting func()
	// Serve replaces the lanes of this machine. Either result may be local itself.
	// Agents that are an io.Closer are closed with the run.
	Serve func(repo *git.Repo, local *worker.Local) (worker.Agents, worker.Gates, error)
}

// A Run is open for one invocation. It holds the checkout's lock until Close.
type Run struct {
	*checkout.Checkout
	opts   Options
	opened time.Time

	log     *runlog.Log
	source  *source.Source
	branch  *integrate.Branch
	local   *worker.Local
	engine  *engine.Engine
	closers []io.Closer

	policy    plan.Policy // of the run's plan
	detected  []plan.Gate
	gateNotes []string // on checks that detection left out or replaced
	growing   bool     // the project began empty, so gates are detected on each candidate
	guard     string   // a digest of the repository's config and hooks, where agents could change them
}

// Open finds or creates the run for a plan, on its branch. A usage error or a
// checkout.BusyError comes before any change.
func Open(ctx context.Context, o Options) (_ *Run, err error) {
	r := &Run{opts: o, opened: time.Now()}
	ctx, cancel := r.withMaxTime(ctx, r.opened)
	defer cancel()
	prompts, err := turn.LoadPrompts(o.Workdir)
	if err != nil {
		return nil, err
	}
	if o.Serve != nil && !o.Settings.InPlace && !o.Settings.Commit {
		return nil, usage.Errorf("work that is not committed needs this very checkout, which no worker has: pass --commit, or use `ralph run`")
	}
	r.policy = o.Plan.Policy
	if r.Checkout, err = checkout.Open(ctx, o.Workdir, r.followsCheckout(), o.Settings.Commit); err != nil {
		return nil, err
	}
	r.opts.Settings.Commit = o.Settings.Commit && !r.Private
	open := r.openByPlan
	if o.Run != "" {
		open = r.openByName
	}
	if err = open(ctx); err == nil {
		if s := &r.opts.Settings; leftInPlace(r.State()) { // such work can only be finished there
			s.InPlace, s.Jobs, s.GateJobs = true, 1, 1
		}
		err = r.assemble(ctx, prompts)
	}
	if err == nil {
		err = r.checkComplete(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// followsCheckout reports whether the work starts from the owner's files as they are, rather than from a commit.
// A plan that by default commits nothing does so even with --commit, unless other machines serve the run.
func (r *Run) followsCheckout() bool {
	s := r.opts.Settings
	return s.InPlace || !s.Commit || r.policy.NoCommit && r.opts.Serve == nil
}

// assemble makes the engine's parts.
func (r *Run) assemble(ctx context.Context, prompts *prompt.Set) (err error) {
	s, state := r.opts.Settings, r.State()
	r.local, err = worker.NewLocal(ctx, worker.Options{Repo: r.Repo, InPlace: s.InPlace, Access: s.Access(), Jobs: s.Jobs, GateJobs: s.GateJobs, Protect: r.opts.Protect})
	if err != nil {
		return err
	}
	r.closers = append(r.closers, r.local)
	agents, gates := worker.Agents(r.local), worker.Gates(r.local)
	if r.opts.Serve != nil {
		if agents, gates, err = r.opts.Serve(r.Repo, r.local); err != nil {
			return err
		}
		if c, ok := agents.(io.Closer); ok && c != r.local {
			r.closers = append(r.closers, c)
		}
	}
	pool := gatepool.Options{
		Repo: r.Repo, Gates: gates, Lanes: s.GateJobs, Setup: s.Setup, JUnit: s.JUnit, Timeout: s.GateTimeout,
		Ignore: r.source.Outputs(), InPlace: s.InPlace, Recorder: runlog.Gates{Log: r.log},
	}
	branch := integrate.Options{Checkout: r.Checkout, Log: r.log, Source: r.source, Commit: s.Commit}
	parts := workspace.Parts{Checkout: r.Checkout, Log: r.log, Source: r.source, Merger: newMerger(r)}
	if r.followsCheckout() {
		branch.Snapshot = r.local.Snapshot
	}
	if s.InPlace {
		// The tree that work started from cannot be measured again once an agent has been at it.
		pool.Store = r.log.Path("bar.json")
		if !leftInPlace(state) {
			if err := os.RemoveAll(pool.Store); err != nil {
				return err
			}
		}
	}
	runner := gatepool.New(pool)
	verifier := &verify.Verifier{Repo: r.Repo, Runner: runner, Secrets: r.local.Secrets}
	branch.Retain = func(ctx context.Context, from, to git.ID, changes []git.Change) ([]evidence.Retained, error) {
		return verifier.Retain(ctx, from, to, changes, runlog.Get(r.log, func(s *journal.State) []plan.Gate { return s.Start.Gates }))
	}
	space := workspace.Lanes(parts)
	if r.branch = integrate.New(branch); s.InPlace {
		space = workspace.InPlace(parts, r.branch, r.local.Snapshot)
	} else if r.followsCheckout() {
		space = workspace.OverCheckout(parts, r.branch)
	}
	if s.Commit && !s.NoGates && !s.NoCommitChecks {
		verifier.Hooks = precommit.New(r.Repo, runner)
	}
	r.engine = engine.New(engine.Parts{
		Settings: s, Checkout: r.Checkout, Log: r.log, Source: r.source, Branch: r.branch, Workspace: space, Agents: agents, Gates: runner,
		Verifier: verifier, Prompts: prompts, Guard: r.checkGuard, Installed: r.installed(),
	})
	if s.Hidden != "" {
		r.engine.Hidden = &hidden.Tests{Dir: s.Hidden, Repo: r.Repo, Worker: r.local, Pool: runner, Recorder: pool.Recorder, Setup: s.Setup, Timeout: s.GateTimeout}
	}
	return r.branch.Load(ctx)
}

// State returns the run's state. It may be read only while nothing is running.
func (r *Run) State() *journal.State { return r.log.State() }

// Away returns an *integrate.AwayError if the run needs the checkout, and that has left its branch.
func (r *Run) Away(ctx context.Context) error { return r.branch.Away(ctx) }

// Record adds an event from outside the engine, such as a tracker's failure. It must name no tree.
func (r *Run) Record(e journal.Event) error { return r.log.Append(context.Background(), e) }

// Close ends all that the run started, and gives up the lock.
func (r *Run) Close() (err error) {
	for _, c := range r.closers {
		err = errors.Join(err, c.Close())
	}
	return errors.Join(err, r.Checkout.Close())
}
