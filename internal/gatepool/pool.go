// Package gatepool runs gates on a fixed number of lanes, and returns only
// results that can be believed. It caches them by tree, and repeats a run that
// another lane may have disturbed. A result that stays disturbed is returned as
// gate.TimedOut, with the reason in its Summary.
package gatepool

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/worker"
)

// A Request asks what gates say of a tree.
type Request struct {
	Item, Purpose string // for the record
	Commit, Tree  git.ID // the lane's HEAD, and its files
	Gates         []plan.Gate
	Tolerate      []string // commands whose failure does not end the run
	Exact         bool     // only a result for this very tree will do, plan files included
	Here          bool     // Tree is what the agent's workspace holds now: see worker.Check
	InLane        bool     // run anew, and in a lane even if the checkout holds Tree
}

// Options configure a Pool.
type Options struct {
	Repo         *git.Repo
	Gates        worker.Gates
	Lanes        int
	Setup, JUnit string
	Timeout      time.Duration // for each gate
	// Ignore lists the plan and progress files, from the root. Results are cached
	// by the tree without them.
	Ignore []string
	// InPlace says that gates may see ignored files, so that a failure can end with no change of the tree.
	InPlace bool
	// Store, if set, is a file that keeps the latest trees' results for the next process.
	Store    string
	Recorder Recorder
}

// A Recorder is told of each run, and of what the owner should know. It may be
// called from several goroutines at once.
type Recorder interface {
	// Started returns the run's log file, and the function to call with its
	// results, which are nil if it was called off.
	Started(ctx context.Context, r Request, lane int) (log string, ended func([]gate.Result) error, err error)
	Warn(ctx context.Context, text string) error
	Flaky(ctx context.Context, text string) error
}

// A Pool is safe for concurrent use. It holds no lock while it calls git, the
// worker or the Recorder.
type Pool struct {
	opts      Options
	lanes     *lanes
	cache     *cache
	trials    *lru.Cache[string, Outcome]
	ports     *portHistory
	measuring keyedLock
	saving    sync.Mutex
	shared    atomic.Value // a string
}

// New returns a pool, with the results in o.Store if there are any.
func New(o Options) *Pool {
	p := &Pool{opts: o, lanes: newLanes(max(o.Lanes, 1)), cache: newCache(), ports: newPortHistory()}
	p.trials, _ = lru.New[string, Outcome](cachedTrials) // fails only for a size under 1
	p.load()
	return p
}

// Run runs the gates in order, up to the first failure that is not tolerated, unless all that is known of
// this code. One failure may be a flake, so only a second is known, and none to an agent that asks, as it may
// have mended a cause outside the tree. Concurrent callers share one run.
func (p *Pool) Run(ctx context.Context, r Request) ([]gate.Result, error) {
	j, err := p.newJob(ctx, r)
	if err != nil || len(j.Gates) == 0 {
		return nil, err
	}
	return p.outlastServers(ctx, func() (run, error) {
		unlock, err := p.measuring.lock(ctx, j.lockName())
		if err != nil {
			return run{}, err
		}
		defer unlock()
		if results, ok := p.cache.verdict(j, !p.opts.InPlace && !worker.AgentWaits(ctx)); ok && !j.InLane {
			return run{results: results}, nil
		}
		return p.confirm(ctx, j)
	})
}

// Anticipate runs r just before its gates are to run on candidate, unless they have seen that code
// or it is not that of r.Tree. Green then answers for both trees, and a failure only for r.Tree.
func (p *Pool) Anticipate(ctx context.Context, candidate git.ID, r Request) error {
	r.Exact = true
	j, err := p.newJob(ctx, r)
	code, codeErr := p.codeOf(ctx, candidate)
	if err = cmp.Or(err, codeErr); err != nil || len(j.Gates) == 0 || code != j.code {
		return err
	}
	if _, seen := p.cache.last(key{tree: code}, j.Gates[0].Command); !seen {
		j.anticipated = true
		_, err = p.confirm(ctx, j)
	}
	return err
}

// Forget has the gates run again where they have failed, as the owner may have mended the cause.
func (p *Pool) Forget() { p.cache.forgetFailures() }

// Shared says what the gates were seen to share with any agent beside them, or "".
func (p *Pool) Shared() string {
	why, _ := p.shared.Load().(string)
	return why
}

// MarkShared sets what Shared says, unless it says something already.
func (p *Pool) MarkShared(why string) { p.shared.CompareAndSwap(nil, why) }

// Measure runs every gate, whatever fails, unless all have a result on this
// code. That may be red, or a timeout. Concurrent callers share one run.
func (p *Pool) Measure(ctx context.Context, r Request) ([]gate.Result, error) {
	return p.outlastServers(ctx, func() (run, error) { return p.measure(ctx, r, p.confirm) })
}

// Prefetch is Measure ahead of need. It runs the gates once at most. An agent
// may be at work beside it, so Measure will not reuse a failure that it returns.
func (p *Pool) Prefetch(ctx context.Context, r Request) ([]gate.Result, error) {
	only, err := p.measure(ctx, r, p.prefetch)
	return only.results, err
}

// Last returns the last result of a command on the code of tree, even one that
// Measure would not reuse. It runs nothing.
func (p *Pool) Last(ctx context.Context, tree git.ID, command string) (gate.Result, bool, error) {
	code, err := p.codeOf(ctx, tree)
	if err != nil {
		return gate.Result{}, false, err
	}
	result, ok := p.cache.last(key{tree: code}, command)
	return result, ok, nil
}

// measure calls start unless the results are cached, or about to be.
func (p *Pool) measure(ctx context.Context, r Request, start func(context.Context, job) (run, error)) (run, error) {
	if len(r.Gates) == 0 {
		return run{}, nil
	}
	r.Tolerate = plan.Commands(r.Gates)
	j, err := p.newJob(ctx, r)
	if err != nil {
		return run{}, err
	}
	unlock, err := p.measuring.lock(ctx, j.lockName())
	if err != nil {
		return run{}, err
	}
	defer unlock()
	if results, ok := p.cache.recall(j.key(), j.Gates, ran); ok {
		return run{results: results}, nil
	}
	return start(ctx, j)
}

// A job is a Request with its defaults filled in.
type job struct {
	Request
	code        git.ID        // Tree without the plan files
	timeout     time.Duration // for each gate
	limit       time.Duration // for all of them, or 0
	recorder    Recorder
	anticipated bool // see Anticipate
}

func (p *Pool) newJob(ctx context.Context, r Request) (job, error) {
	r.Gates = slices.Clone(r.Gates)
	for i := range r.Gates {
		r.Gates[i].JUnit = cmp.Or(r.Gates[i].JUnit, p.opts.JUnit)
	}
	code, err := p.codeOf(ctx, r.Tree)
	return job{Request: r, code: code, timeout: p.opts.Timeout, recorder: p.opts.Recorder}, err
}

// question is the same for jobs that run the same gates on the same code.
func (j job) question() string { return fmt.Sprintf("%s %q", j.code, plan.Commands(j.Gates)) }

// lockName is the same for jobs of which one may answer for the other.
func (j job) lockName() string { return string(j.code) + " " + j.Gates[0].Command }

// key is where results that answer the job are cached.
func (j job) key() key {
	if j.Exact {
		return key{tree: j.Tree, exact: true}
	}
	return key{tree: j.code}
}

func (p *Pool) codeOf(ctx context.Context, tree git.ID) (git.ID, error) {
	deletions := make([]git.Change, len(p.opts.Ignore))
	for i, path := range p.opts.Ignore {
		deletions[i].Path = path
	}
	code, err := p.opts.Repo.Edit(ctx, tree, deletions...)
	if err != nil {
		return "", fmt.Errorf("take the plan files out of tree %s: %w", tree.Short(), err)
	}
	return code, nil
}

func green(r gate.Result) bool  { return r.Status == gate.Green }
func failed(r gate.Result) bool { return !green(r) }

// ran reports whether the gate started. What kept it from that may be mended at any time.
// But a detected linter that cannot run stops nothing, and must not have the tests measured again and again.
func ran(r gate.Result) bool {
	return r.Status != gate.SetupFailed && (r.Status != gate.CannotRun || r.Gate.Fast && r.Gate.From != "")
}
