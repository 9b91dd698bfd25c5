package planner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"ralph/internal/format/bundle"
	"ralph/internal/gate"
	"ralph/internal/plan"
	"ralph/internal/rules"
	"ralph/internal/text"
	"ralph/internal/worker"
)

// gatesFor returns the gates for the contract: those of --gate, else own, which the
// agent named, else those of the settings, else the detected ones.
func (s *session) gatesFor(own []plan.Gate) []plan.Gate {
	if s.unbuilt {
		own = nil // nothing could show that they will ever pass; the run finds the real ones
	}
	if gates, declared := s.Settings.DeclaredGates(&plan.Plan{Gates: own}); declared {
		return gates
	}
	return s.detected
}

// gateScripts returns the check scripts that the gates run, for protected_paths. It leaves
// out one that an item is meant to change: the item names that file, or may change gates.
func (s *session) gateScripts(ctx context.Context, gates []plan.Gate, items []plan.Item) (scripts []string, err error) {
	workdir, err := fs.Sub(s.Repo.FS(ctx, s.base), s.InRoot("."))
	if err != nil {
		return nil, err
	}
	for _, g := range gates {
		scripts = append(scripts, gate.CheckScripts(workdir, g.Command)...)
	}
	return slices.DeleteFunc(scripts, func(script string) bool {
		return slices.ContainsFunc(items, func(it plan.Item) bool {
			return slices.Contains(it.AllowedPaths, script) ||
				slices.ContainsFunc(it.Allow, func(allowed string) bool { return allowed == plan.AllowGates || rules.Covers(allowed, script) })
		})
	}), nil
}

// try runs a draft's gates, which must pass, and its verify commands, which must not yet.
func (s *session) try(ctx context.Context, d *draft, written *plan.Plan) (faults []string, err error) {
	c := worker.Check{
		Base: s.head, Tree: d.tree, Lane: lane, Setup: s.Settings.Setup, Timeout: s.Settings.GateTimeout,
		Log: filepath.Join(s.logDir(), "gates.log"),
	}
	if !s.unbuilt {
		c.Gates = slices.Clone(d.plan.Gates)
	}
	gates := len(c.Gates)
	for _, it := range openItems(d.plan) {
		if it.Verify != "" {
			c.Gates, c.Tolerate = append(c.Gates, plan.Gate{Name: it.ID, Command: it.Verify}), append(c.Tolerate, it.Verify)
		}
	}
	if len(c.Gates) > 0 {
		s.sayf("Trying the plan's commands in a clean lane.")
	}
	results, err := s.local.Check(ctx, c)
	if err != nil {
		return nil, err
	}
	ownGates := len(written.Gates) > 0 && len(s.Settings.Gates) == 0
	for i, r := range results {
		switch {
		case r.Status == gate.SetupFailed && s.unbuilt: // it has nothing to install yet
		case r.Status == gate.SetupFailed, r.Status == gate.CannotRun && i < gates && !ownGates:
			s.stranded = d.tree
			return nil, fmt.Errorf("`%s` cannot run: %s", r.Gate.Command, r.Summary)
		case i >= gates:
			// A runner that finds no test of that name may well exit 0. A run does not take that for green.
			if r.Status == gate.Green && (r.Tests == nil || r.Tests.Ran() > 0) {
				faults = append(faults, fmt.Sprintf("The verify command of item %s, `%s`, passes already, so it cannot show that the item was done: "+
					"give one that fails today, or drop it.", r.Gate.Name, r.Gate.Command))
			}
		default:
			if fault, err := s.gateFault(ctx, r); err != nil {
				return nil, err
			} else if fault != "" && !ownGates {
				s.stranded = d.tree
				return nil, stopf("%s\nA plan starts from green gates: mend that one, or name others with --gate.", fault)
			} else if fault != "" {
				return []string{fault + "\nName only gates that pass on the files as they are. A check of work still to come is an item's verify command."}, nil
			}
		}
	}
	return faults, nil
}

// keepStranded saves s.stranded under a recovery ref, so that the owner need not pay for
// the draft again. It returns cause, with the ref's name added.
func (s *session) keepStranded(ctx context.Context, cause error) error {
	if s.stranded == "" || s.head == "" {
		return cause
	}
	var ref string
	commit, err := s.Repo.Scratch(ctx, s.stranded, s.head, "Draft of a plan: "+text.OneLine(s.Goal, 52))
	if err == nil {
		ref, err = s.Keep(ctx, "plan", commit)
	}
	if err != nil {
		return errors.Join(cause, fmt.Errorf("keep the draft: %w", err))
	}
	return fmt.Errorf("%w\nThe draft is kept at %s. To use it as it is: git restore --source %[2]s %s", cause, ref, bundle.Dir)
}

// gateFault says why a run of this plan would not take r for green, or returns "".
func (s *session) gateFault(ctx context.Context, r gate.Result) (string, error) {
	promised, err := gate.PromisesMarker(s.Repo.FS(ctx, s.base), s.InRoot("."), r.Gate.Command)
	switch command := r.Gate.Command; {
	case r.Status != gate.Green:
		return fmt.Sprintf("The gate `%s` fails before any work is done.\n%s", command, r.Summary), nil
	case len(r.Touched) > 0:
		return fmt.Sprintf("The gate `%s` changes tracked files: %s.", command, list(r.Touched)), nil
	case !r.Marker && promised:
		return fmt.Sprintf("The gate `%s` exits 0, but its last line is not ALL GATES PASS.", command), nil
	}
	return "", err
}
