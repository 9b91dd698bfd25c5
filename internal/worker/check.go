package worker

import (
	"context"
	"errors"
	"slices"

	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/lane"
	"ralph/internal/text"
)

// summaryLimit bounds what a result quotes of a failed setup.
const summaryLimit = 2400

// Check implements Gates. Each gate sees the tracked files exactly as they are
// in the tree, and the untracked output of the gates before it in this check.
func (l *Local) Check(ctx context.Context, c Check) (results []gate.Result, err error) {
	if len(c.Gates) == 0 {
		return nil, nil
	}
	s, err := l.gateStation(ctx, c)
	if err != nil {
		return nil, err
	}
	defer s.release()
	log, err := l.openLog(s, c.Log)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	if !s.inPlace() {
		err := s.lane.Reset(ctx, lane.Start{Base: c.Base, Tree: c.Tree, Setup: l.setup(s, c.Setup, c.Timeout, log)})
		if failed, ok := errors.AsType[*lane.SetupError](err); ok {
			r := gate.Result{Gate: c.Gates[0], Status: gate.SetupFailed, Exit: failed.Exit, Output: failed.Output}
			r.Summary = failed.Error() + "\n" + text.Tail(failed.Output, summaryLimit)
			l.mask(&r.Summary)
			return []gate.Result{r}, nil
		} else if err != nil {
			return nil, err
		}
	}
	job := gate.Job{Dir: l.workdir(s), Scratch: s.lane.Scratch, Env: l.local(s, l.gateEnv(s)), Timeout: c.Timeout, Log: log, Secrets: l.Secrets()}
	for i, g := range c.Gates {
		job.Gate = g
		r, err := gate.Run(ctx, s.keeper, job)
		last := i == len(c.Gates)-1 || r.Status != gate.Green && !slices.Contains(c.Tolerate, g.Command)
		if err == nil && s.inPlace() {
			r.Touched, c.Tree, err = l.touchedInPlace(ctx, c.Tree)
		} else if err == nil {
			r.Touched, err = s.lane.Restore(ctx, last)
		}
		if err != nil {
			s.lane.Abandon()
			return nil, err
		}
		l.mask(&r.Summary, &r.Output)
		if results = append(results, r); last {
			break
		}
	}
	return results, nil
}

// gateStation picks the user's checkout only if that holds the very tree to check.
func (l *Local) gateStation(ctx context.Context, c Check) (*station, error) {
	if l.opts.InPlace {
		now, err := l.Snapshot(ctx)
		if err != nil {
			return nil, err
		} else if now == c.Tree {
			return l.take(ctx, gateInPlace, c.Lane)
		}
	}
	return l.take(ctx, gateLane, c.Lane)
}

// touchedInPlace names the files of before that the checkout no longer holds as they were.
func (l *Local) touchedInPlace(ctx context.Context, before git.ID) (touched []string, after git.ID, err error) {
	if after, err = l.Snapshot(ctx); err != nil {
		return nil, "", err
	}
	changes, err := l.opts.Repo.Diff(ctx, before, after)
	for _, c := range changes {
		if !c.Old.IsZero() {
			touched = append(touched, c.Path)
		}
	}
	return touched, after, err
}
