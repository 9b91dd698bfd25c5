package swarm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/lane"
	"ralph/internal/planner"
	"ralph/internal/proc"
	"ralph/internal/sandbox"
	"ralph/internal/secret"
	"ralph/internal/text"
	"ralph/internal/worker"
)

// ends are the states that ralph's exit codes stand for. Any other is a failure.
var ends = map[int]State{0: Complete, 3: Stopped, 130: Interrupted}

// pursue plans and runs one goal, and copies whatever was committed to the source repository.
func (s *Swarm) pursue(ctx context.Context, session Session) Outcome {
	o, branch := Outcome{ID: session.ID}, "ralph/"+s.id+"-"+session.ID
	clone, err := s.clone(ctx, session.ID, branch)
	if err == nil {
		err = s.work(ctx, clone, session.Goal, &o)
		err = errors.Join(err, s.collect(context.WithoutCancel(ctx), clone, branch, &o), clone.Close())
	}
	switch {
	case ctx.Err() != nil && (err != nil || o.State != Complete):
		o.State, o.Detail = Interrupted, ""
	case err != nil:
		o.State, o.Detail = Failed, err.Error()
	}
	s.opts.Report(o)
	return o
}

// clone makes a goal's repository, on a branch of its own, with the settings and local files that the source has on disk.
func (s *Swarm) clone(ctx context.Context, id, branch string) (*git.Repo, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	// Tools name things after their folder, so the clone's is named as the source's.
	dir := filepath.Join(s.Dir, id, filepath.Base(s.source.Root))
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return nil, err
	}
	clone, err := s.source.Clone(ctx, dir)
	if err != nil {
		return nil, err
	}
	err = errors.Join(clone.Advance(ctx, branch, "", s.base), clone.Switch(ctx, branch), os.MkdirAll(filepath.Join(dir, s.source.Prefix), 0o755), s.provision(ctx, clone))
	for _, name := range []string{config.File, s.source.Prefix + config.File} {
		if settings, readErr := os.ReadFile(filepath.Join(s.source.Root, name)); readErr == nil {
			err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), settings, 0o644))
		} else {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, name)))
		}
	}
	if err != nil {
		return nil, errors.Join(err, clone.Close())
	}
	return clone, nil
}

// provision adds what git does not clone, and a lane needs: submodules, ignored files, and the rules that ignore them.
func (s *Swarm) provision(ctx context.Context, clone *git.Repo) error {
	base, err := s.source.ReadCommit(ctx, s.base)
	if err != nil {
		return err
	}
	lanes, err := lane.NewCache(ctx, s.source)
	if err != nil {
		return err
	}
	if rules, absent := os.ReadFile(filepath.Join(s.source.CommonDir, "info", "exclude")); absent == nil {
		info := filepath.Join(clone.GitDir, "info")
		err = errors.Join(os.MkdirAll(info, 0o755), os.WriteFile(filepath.Join(info, "exclude"), rules, 0o644))
	}
	return errors.Join(err, s.source.CloneSubmodules(ctx, clone, base.Tree), lanes.CopyLocalFiles(clone.Root), lanes.Close())
}

// work runs `ralph plan` and then `ralph run` in the clone, and records in o how they ended.
// A supervisor starts them, so that no process outlives the swarm.
func (s *Swarm) work(ctx context.Context, clone *git.Repo, goal string, o *Outcome) (err error) {
	log, err := proc.NewLog(clone.Root+".log", secret.InEnv(s.env))
	if err != nil {
		return err
	}
	supervisor := proc.NewSupervisor(sandbox.Policy{})
	defer func() { err = errors.Join(err, supervisor.Close(), log.Close()) }()
	for _, step := range []struct {
		state State
		args  []string
	}{
		{Planning, slices.Concat([]string{"plan", "--force"}, s.opts.Flags, []string{"--", goal})},
		// Whatever the settings say, the work is committed and stays here.
		{Running, slices.Concat([]string{"run", planner.ItemsFile, "--commit", "--pr=false", "--dry-run=false", "--json=false"}, s.opts.Flags, s.opts.RunOnly)},
	} {
		s.opts.Report(Outcome{ID: o.ID, State: step.state})
		code, err := supervisor.Run(ctx, proc.Command{
			Argv: append([]string{s.self}, step.args...), Dir: filepath.Join(clone.Root, s.source.Prefix), Env: s.env, Stdout: log, Stderr: log,
		})
		if err != nil {
			return err
		}
		if o.State = ends[code]; o.State != Complete {
			o.Detail = why(clone, log.Tail(), code)
			if o.State == "" {
				o.State = Failed
			}
			return nil
		}
	}
	return nil
}

// why says what ended a goal early: the run's own reason, or else the last error that ralph printed.
func why(clone *git.Repo, output string, code int) string {
	if run, err := journal.HomeIn(clone.GitDir).Latest(); err == nil && run.End.Detail != "" {
		return run.End.Detail
	}
	const mark = "\nralph: "
	if at := strings.LastIndex("\n"+output, mark); at >= 0 {
		return text.Head(output[at+len(mark)-1:], 2000)
	}
	return fmt.Sprintf("exit status %d", code)
}

// collect copies the goal's branch to the source repository, if it has moved.
func (s *Swarm) collect(ctx context.Context, clone *git.Repo, branch string, o *Outcome) error {
	tip, err := clone.Resolve(ctx, "refs/heads/"+branch)
	if err != nil || tip == s.base {
		return err
	}
	ref := resultRef(s.id, o.ID)
	if err := s.source.Fetch(ctx, clone.Root, "refs/heads/"+branch+":"+ref); err != nil {
		return fmt.Errorf("fetch the result from %s: %w", clone.Root, err)
	}
	if o.Ref = ref; o.State == Complete {
		_, _ = worker.Clean(ctx, clone) // its lanes only take up room now
	}
	return nil
}

func resultRef(run, goal string) string { return "refs/ralph/swarm/" + run + "/" + goal }
