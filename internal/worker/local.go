package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"ralph/internal/git"
	"ralph/internal/lane"
	"ralph/internal/secret"
)

// ProtectVariable lists more paths for Options.Protect, as PATH does. With it, a
// program that starts ralph keeps the agents out of its own files.
const ProtectVariable = "RALPH_PROTECT"

// Options configure a Local.
type Options struct {
	Repo    *git.Repo // its Prefix is the workdir
	InPlace bool      // agents work in the user's checkout, and so do gates on what it holds
	Access
	// Jobs and GateJobs are how many lanes Warm makes.
	Jobs, GateJobs int
	Protect        []string // more paths that no agent or gate may write
}

// Access is what the owner lets agents and gates reach.
type Access struct {
	Sandbox    bool     // confine them, where the OS can
	PassEnv    []string // variables to let through, although they look secret
	AllowPaths []string // more paths that they may read and write
	Hidden     string   // a folder of tests that only a Check with Hidden may see
}

// Local serves Agents and Gates from lanes on this machine. It is safe for concurrent use.
type Local struct {
	opts       Options
	lanes      *lane.Cache
	environ    []string
	secrets    *lane.Secrets
	ports      portOwners
	byproducts byproducts
	owner      func() (owner, error)

	warming sync.WaitGroup
	closing context.Context // the life of the work that Warm starts
	cancel  context.CancelFunc

	mu      sync.Mutex
	slots   map[string]*slot
	view    *lane.Snapshotter
	dropped []string // the ignored files that replies have named
}

// NewLocal returns a worker for o.Repo. It makes nothing until it is used.
// What Warm starts ends with ctx.
func NewLocal(ctx context.Context, o Options) (*Local, error) {
	lanes, err := lane.NewCache(ctx, o.Repo)
	if err != nil {
		return nil, err
	}
	o.Protect = slices.Concat(o.Protect, filepath.SplitList(os.Getenv(ProtectVariable)))
	l := &Local{opts: o, lanes: lanes, environ: os.Environ(), slots: map[string]*slot{}}
	l.closing, l.cancel = context.WithCancel(ctx)
	l.owner = sync.OnceValues(func() (owner, error) { return l.findOwner(context.WithoutCancel(ctx)) })
	l.secrets = lanes.Secrets(ctx, l.environ)
	return l, nil
}

// Secrets returns the values that must reach no commit and no log: those of the
// environment, and of the files that lanes get. The list only grows.
func (l *Local) Secrets() []secret.Secret { return l.secrets.All() }

// InPlace reports whether agents work in the user's checkout.
func (l *Local) InPlace() bool { return l.opts.InPlace }

// Warm readies the lanes in the background. It leaves alone one that may hold
// work for Resume. A failure shows when the lane is used.
func (l *Local) Warm(base, tree git.ID, setup string) {
	if l.opts.InPlace {
		return
	}
	// Agents' lanes are filled first, so that the agents are at work while the gates' lanes are filled.
	var agents sync.WaitGroup
	warm := func(s *slot, after func()) func() {
		if !s.busy.TryAcquire(1) { // now, ahead of any turn or check
			return func() {}
		}
		return func() {
			defer s.release()
			if after(); s.lane == nil && l.open(s) == nil && !s.lane.Marked() {
				_ = s.lane.Reset(l.closing, lane.Start{Base: base, Tree: tree, Setup: l.setup(s, setup, warmTimeout, nil)})
			}
		}
	}
	for n := range max(l.opts.Jobs, 1) {
		agents.Go(warm(l.slot(agentLane, n+1), func() {}))
	}
	for n := range max(l.opts.GateJobs, 1) {
		l.warming.Go(warm(l.slot(gateLane, n+1), agents.Wait))
	}
}

// Snapshot stores the user's checkout as it is now, and changes nothing there.
func (l *Local) Snapshot(ctx context.Context) (git.ID, error) {
	view, err := l.checkout()
	if err != nil {
		return "", err
	}
	return view.Snapshot(ctx)
}

func (l *Local) checkout() (_ *lane.Snapshotter, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.view == nil {
		l.view, err = l.lanes.Snapshotter()
	}
	return l.view, err
}

// Close ends what still runs and gives up the lanes. No call may be in progress.
func (l *Local) Close() (err error) {
	l.cancel()
	l.warming.Wait()
	for _, s := range l.slots {
		err = errors.Join(err, s.close())
	}
	if l.view != nil {
		err = errors.Join(err, l.view.Close())
	}
	clear(l.slots)
	l.view = nil
	return errors.Join(err, l.lanes.Close())
}

// Clean removes the lanes of repo, and returns how many bytes they held.
func Clean(ctx context.Context, repo *git.Repo) (freed int64, err error) {
	lanes, err := lane.NewCache(ctx, repo)
	if err != nil {
		return 0, err
	}
	if freed, err = lanes.Remove(ctx); err != nil {
		return 0, fmt.Errorf("remove the lanes: %w", err)
	}
	return freed, nil
}
