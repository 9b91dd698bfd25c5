package worker

import (
	"context"
	"errors"
	"fmt"
	"os"

	"ralph/internal/gate"
	"ralph/internal/lane"
	"ralph/internal/proc"
	"ralph/internal/sandbox"
)

// CanHide returns nil if no agent, setup or ordinary gate can read Access.Hidden, else the reason.
func (l *Local) CanHide() error {
	if !l.opts.Sandbox {
		return errors.New("confinement is turned off")
	}
	if err := proc.CanConfine(); err != nil || l.opts.Hidden == "" {
		return err
	}
	hidden, repo := proc.RealPath(l.opts.Hidden), l.opts.Repo
	for _, dir := range append(repo.Checkouts(), repo.Root, repo.CommonDir) {
		if sandbox.Within(dir, hidden) {
			return fmt.Errorf("they lie in %s, whose files and history agents can read", dir)
		} else if sandbox.Within(hidden, dir) {
			return fmt.Errorf("their folder holds %s, which agents need", dir)
		}
	}
	if sandbox.Within(hidden, l.lanes.Shared) {
		return fmt.Errorf("their folder holds %s, which agents need", l.lanes.Shared)
	}
	return nil
}

// checkHidden runs a check in a lane that is made for it, and erased after it.
func (l *Local) checkHidden(ctx context.Context, c Check) (results []gate.Result, err error) {
	if info, err := os.Stat(l.opts.Hidden); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("this machine has no folder of hidden tests at %q", l.opts.Hidden)
	}
	s, err := l.take(ctx, hiddenLane, c.Lane)
	if err != nil {
		return nil, err
	}
	defer func() {
		err = errors.Join(err, s.supervisor.Close(), s.lane.Erase(), s.lane.Close())
		s.lane = nil
		s.release()
	}()
	if err := s.lane.Erase(); err != nil { // a run may have been killed here
		return nil, err
	}
	err = s.lane.Reset(ctx, lane.Start{Base: c.Base, Tree: c.Tree, Setup: l.setup(s, c.Setup, c.Timeout, nil)})
	if failed, ok := errors.AsType[*lane.SetupError](err); ok {
		return []gate.Result{{Gate: c.Gates[0], Status: gate.SetupFailed, Exit: failed.Exit}}, nil
	} else if err != nil {
		return nil, err
	}
	supervisor := s.supervisor.With(l.policy(s, forHidden))
	job := gate.Job{Dir: s.workdir(l.opts.Repo), Scratch: s.lane.Scratch, Env: l.local(s, l.gateEnv(s)), Timeout: c.Timeout, Secrets: l.Secrets()}
	limited, cancel := c.withLimit(ctx)
	defer cancel()
	for _, job.Gate = range c.Gates {
		if err := s.lane.Lay(l.opts.Hidden); err != nil { // each time, as a gate may have changed them
			return nil, err
		}
		r, cut, err := l.runGate(limited, s, supervisor, job)
		if err != nil {
			return nil, err
		}
		results = append(results, withoutWords(r))
		if cut || c.stopsAt(r) {
			break
		}
	}
	return results, nil
}

// withoutWords copies only the fields that cannot quote a test, so that a new one is left out.
func withoutWords(r gate.Result) gate.Result {
	bare := gate.Result{Gate: r.Gate, Status: r.Status, Exit: r.Exit, Marker: r.Marker, Took: r.Took, Ports: r.Ports, PortsUnknown: r.PortsUnknown}
	if t := r.Tests; t != nil {
		bare.Tests = &gate.Tests{Passed: t.Passed, Failed: t.Failed, Skipped: t.Skipped, Broken: t.Broken}
	}
	return bare
}
