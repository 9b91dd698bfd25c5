// Package swarm takes several goals at once, each through `ralph plan` and
// `ralph run` in a clone of its own. It judges nothing itself, and changes
// nothing in the source repository but the refs that hold the results.
package swarm

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"ralph/internal/git"
	"ralph/internal/usage"
	"ralph/internal/worker"
)

// Options say what to run, and how.
type Options struct {
	Manifest
	Workdir string
	Login   []string // the variables that the agents log in with
	Flags   []string // for both plan and run
	RunOnly []string
	// Report is told each time that a goal's state changes, from any goroutine.
	Report func(Outcome)
}

// State is where a goal stands.
type State string

// The states. A goal ends in one of the last four.
const (
	Planning    State = "planning"
	Running     State = "running"
	Complete    State = "complete"
	Stopped     State = "stopped" // with work left
	Failed      State = "failed"
	Interrupted State = "interrupted"
)

// An Outcome is what has become of a goal.
type Outcome struct {
	ID     string
	State  State
	Ref    string // in the source repository; empty if nothing was committed
	Detail string // why it is not complete
}

// A Swarm is one run of a manifest.
type Swarm struct {
	// Dir holds each goal's clone in <id>/, with its log beside it.
	Dir string

	opts   Options
	id     string
	source *git.Repo
	base   git.ID
	self   string
	env    []string
}

// Open pins the commit that every goal starts from. It makes nothing yet.
func Open(ctx context.Context, o Options) (_ *Swarm, err error) {
	s := &Swarm{opts: o, id: time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:4])}
	all, err := folder()
	if err != nil {
		return nil, err
	}
	if s.self, err = os.Executable(); err != nil {
		return nil, err
	}
	if s.source, err = git.Open(ctx, o.Workdir); errors.Is(err, git.ErrNoRepo) {
		return nil, usage.Errorf("%s is not in a git repository, so there is nothing to clone: run `git init` and commit", o.Workdir)
	} else if err != nil {
		return nil, err
	}
	if _, s.base, err = s.source.Head(ctx); err == nil && s.base == "" {
		err = usage.Errorf("the repository has no commit to start from: make one")
	} else if err == nil {
		if err = s.source.CheckIdentity(ctx); err != nil {
			err = usage.Wrap(err)
		}
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.Dir = filepath.Join(all, s.id)
	protected := strings.Join([]string{s.source.Root, s.source.GitDir, s.source.CommonDir, all}, string(os.PathListSeparator))
	s.env = append(environment(os.Environ(), slices.Concat(o.Login, o.PassEnv)), worker.ProtectVariable+"="+protected)
	for _, name := range o.PassEnv {
		s.opts.Flags = append(s.opts.Flags, "--pass-env", name)
	}
	if o.MaxIterations > 0 {
		s.opts.RunOnly = append(s.opts.RunOnly, "--max-iterations", strconv.Itoa(o.MaxIterations))
	}
	return s, nil
}

// Close lets go of the source repository.
func (s *Swarm) Close() error { return s.source.Close() }

// Base returns the commit that the goals start from.
func (s *Swarm) Base() git.ID { return s.base }

// Run takes every goal as far as it goes, and returns the outcomes in the manifest's order.
func (s *Swarm) Run(ctx context.Context) []Outcome {
	// If the folder cannot be made, each goal says so.
	if os.MkdirAll(s.Dir, 0o700) == nil {
		lock := ownerLock(s.Dir, s.source)
		_ = lock.Lock()
		defer lock.Close()
	}
	outcomes := make([]Outcome, len(s.opts.Sessions))
	var goals errgroup.Group
	goals.SetLimit(s.opts.Jobs)
	for i, session := range s.opts.Sessions {
		goals.Go(func() error {
			outcomes[i] = s.pursue(ctx, session)
			return nil
		})
	}
	_ = goals.Wait() // a failure is an outcome
	return outcomes
}
