package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/lane"
	"ralph/internal/proc"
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
	if c.Hidden {
		return l.checkHidden(ctx, c)
	}
	s, tree, err := l.gateSlot(ctx, c)
	if err != nil {
		return nil, err
	}
	defer s.release()
	log, err := s.openLog(c.Log, l.Secrets())
	if err != nil {
		return nil, err
	}
	defer log.Close()

	if !s.inPlace() {
		err := s.lane.Reset(ctx, lane.Start{Base: c.Base, Tree: c.Tree, Setup: l.setup(s, c.Setup, c.Timeout, log)})
		if failed, ok := errors.AsType[*lane.SetupError](err); ok {
			r := gate.Result{Gate: c.Gates[0], Status: gate.SetupFailed, Exit: failed.Exit, Output: failed.Output}
			r.Summary = failed.Error() + "\n" + text.Tail(failed.Output, summaryLimit)
			l.noteWithheld(&r)
			l.mask(&r.Summary)
			return []gate.Result{r}, nil
		} else if err != nil {
			return nil, err
		}
	} else if err := s.clearHome(); err != nil {
		return nil, err
	}
	job := gate.Job{Dir: s.workdir(l.opts.Repo), Scratch: s.lane.Scratch, Env: l.local(s, l.gateEnv(s)), Timeout: c.Timeout, Log: log, Secrets: l.Secrets()}
	limited, cancel := c.withLimit(ctx)
	defer cancel()
	for i, g := range c.Gates {
		job.Gate = g
		r, cut, err := l.runGate(limited, s, s.supervisor, job)
		r.Displaced = l.opts.InPlace && !s.inPlace()
		last := i == len(c.Gates)-1 || cut || c.stopsAt(r)
		if err == nil && s.inPlace() {
			r.Touched, tree, err = l.touchedInPlace(ctx, tree)
		} else if err == nil {
			r.Touched, err = s.lane.Restore(ctx, last)
		}
		if err != nil {
			s.lane.Abandon()
			return nil, fmt.Errorf("run the gate `%s`: %w", g.Command, err)
		}
		l.noteWithheld(&r)
		l.mask(&r.Summary, &r.Output)
		r.Summary += l.refusalHint(r)
		if results = append(results, r); last {
			break
		}
	}
	return results, nil
}

// An overLimit is the cause with which a check's gates end at its Limit.
type overLimit string

func (e overLimit) Error() string { return string(e) }

// withLimit returns the context in which the check's gates run.
func (c Check) withLimit(ctx context.Context) (context.Context, context.CancelFunc) {
	return proc.WithTimeout(ctx, c.Limit, overLimit(fmt.Sprintf("Timed out: the gates have %s in all.", c.Limit)))
}

// runGate runs one gate at a slot, and notes the ports that it used. cut reports that the check's limit ended it.
func (l *Local) runGate(ctx context.Context, s *slot, supervisor *proc.Supervisor, job gate.Job) (r gate.Result, cut bool, err error) {
	addPorts, started := l.watchPorts(s), time.Now()
	r, err = gate.Run(ctx, supervisor, job)
	if late, ok := errors.AsType[overLimit](err); ok {
		if r.Status == "" { // a red gate that was only going on past its failed tests stays red
			r = gate.Result{Gate: job.Gate, Status: gate.TimedOut, Exit: -1, Summary: string(late)}
		}
		r.Took, cut, err = time.Since(started), true, nil
	}
	addPorts(&r)
	return r, cut, err
}

// refusedPath matches a line in which a tool says that it may not use some path.
var refusedPath = text.Pattern(`(?im)^(?:.*/.*(?:read-only file system|permission denied|operation not permitted)|.*\b(?:EROFS|EACCES|EPERM|Errno (?:1|13|30))\b.*/).*`)

// refusalHint returns a line for a gate that may have failed for its confinement, or "".
func (l *Local) refusalHint(r gate.Result) string {
	o, _ := l.owner()
	if r.Status == gate.Green || o.Means == "" || o.Home == "" {
		return ""
	}
	for _, line := range refusedPath().FindAllString(r.Output, -1) {
		if strings.Contains(line, o.Home+"/.") || strings.Contains(line, ".home/home/") || strings.Contains(strings.ToLower(line), "read-only") {
			return "\nGates are confined: if this one needs a path outside its lane, the owner can pass --allow-path PATH."
		}
	}
	return ""
}

// stopsAt reports whether no gate runs after the one that gave r.
func (c Check) stopsAt(r gate.Result) bool {
	return r.Status != gate.Green && !slices.Contains(c.Tolerate, r.Gate.Command)
}

// gateSlot picks the user's checkout if that holds the tree to check, and else
// a lane. It returns the tree that the gates will see.
func (l *Local) gateSlot(ctx context.Context, c Check) (*slot, git.ID, error) {
	where, tree := gateLane, c.Tree
	if l.opts.InPlace && !c.InLane {
		now, changes, err := l.changesSince(ctx, c.Tree)
		if err != nil {
			return nil, "", err
		}
		if len(changes) == 0 || c.Here && l.byproducts.explain(changes, c.Ignore) {
			where, tree = gateInPlace, now
		}
	}
	s, err := l.take(ctx, where, c.Lane)
	return s, tree, err
}

// changesSince snapshots the checkout, and compares it with tree.
func (l *Local) changesSince(ctx context.Context, tree git.ID) (now git.ID, changes []git.Change, err error) {
	if now, err = l.Snapshot(ctx); err == nil {
		changes, err = l.opts.Repo.Diff(ctx, tree, now)
	}
	return now, changes, err
}

// touchedInPlace names the files of before that a gate has changed in the
// checkout, and notes the files that it added.
func (l *Local) touchedInPlace(ctx context.Context, before git.ID) (touched []string, after git.ID, err error) {
	after, changes, err := l.changesSince(ctx, before)
	l.byproducts.note(changes)
	for _, c := range changes {
		if !c.Old.IsZero() {
			touched = append(touched, c.Path)
		}
	}
	return touched, after, err
}
