// Package hidden runs the owner's tests that no agent may read, and says only which of them fail.
package hidden

import (
	"context"
	"errors"
	"os"
	"path"
	"slices"
	"time"

	"ralph/internal/gate"
	"ralph/internal/gatepool"
	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/text"
	"ralph/internal/worker"
	"ralph/internal/workflow"
)

// Tests are the files of a folder, which a worker lays over a tree for its gates alone.
type Tests struct {
	Dir      string
	Repo     *git.Repo
	Worker   worker.Gates
	Pool     *gatepool.Pool // for what the gates say without them
	Recorder gatepool.Recorder
	Setup    string
	Timeout  time.Duration
}

// Judge runs the gates of r with the hidden tests. It returns the names of those that fail, and a
// Fault that gives no more than that. If no gate runs them, no agent can help, and it gives up.
func (t *Tests) Judge(ctx context.Context, r gatepool.Request) (failing []string, v workflow.Verdict, err error) {
	open, err := t.Pool.Measure(ctx, r)
	if err != nil {
		return nil, v, err
	}
	r.Purpose = "hidden tests"
	with, err := t.run(ctx, r)
	if err != nil {
		return nil, v, err
	}
	var passed []string
	for i, now := range with[:min(len(with), len(open))] {
		failing, passed = append(failing, failures(open[i], now)...), append(passed, gate.Index(now.Tests).Passed...)
	}
	if failing = slices.Compact(slices.Sorted(slices.Values(failing))); len(failing) > 0 {
		return failing, workflow.Verdictf(workflow.Fault, "These hidden tests fail: %s.\n\n"+
			"They are the owner's, and you cannot see them. Read the plan again for what the work lacks, and test that yourself.", text.Few(failing, 20)), nil
	}
	named := !slices.ContainsFunc(with, func(r gate.Result) bool { return r.Tests == nil })
	unrun, err := t.unrun(ctx, r, open, passed, named)
	if err != nil || len(unrun) == 0 {
		return nil, workflow.Passed, err
	}
	return nil, workflow.Verdictf(workflow.GiveUp, "No gate was seen to run the hidden tests in %s: give them the paths and names of the project's own tests, or add a gate that runs them.", text.Few(unrun, 5)), nil
}

// run runs the gates with the hidden tests laid over the tree, and keeps none of their output.
func (t *Tests) run(ctx context.Context, r gatepool.Request) ([]gate.Result, error) {
	log, ended, err := t.Recorder.Started(ctx, r, 1)
	if err != nil {
		return nil, err
	}
	results, err := t.Worker.Check(ctx, worker.Check{
		Base: r.Commit, Tree: r.Tree, Lane: 1, Gates: r.Gates, Tolerate: plan.Commands(r.Gates), Setup: t.Setup, Timeout: t.Timeout, Hidden: true,
	})
	return results, errors.Join(err, ended(results), os.WriteFile(log, []byte("The output of hidden tests is not kept.\n"), 0o600))
}

// failures names what fails with the hidden tests and not without. The code under test can
// print any name, and a subtest's may hold its input, so each is cut short.
func failures(without, with gate.Result) (names []string) {
	was, now := gate.Index(without.Tests), gate.Index(with.Tests)
	for _, name := range now.Failed {
		if !slices.Contains(was.Failed, name) {
			names = append(names, text.OneLine(gate.TopLevel(name), 80))
		}
	}
	for _, name := range now.Skipped {
		if !slices.Contains(was.Skipped, name) {
			names = append(names, text.OneLine(gate.TopLevel(name), 80)+" (skipped)")
		}
	}
	for _, unit := range now.Broken {
		if !slices.Contains(was.Broken, unit) {
			names = append(names, text.OneLine(unit, 80)+" (does not build or load)")
		}
	}
	excused := with.Status == gate.Red && without.Status == gate.Red && len(now.Failed)+len(now.Broken) > 0
	if len(names) == 0 && with.Status != gate.Green && !excused {
		names = []string{"those of `" + with.Gate.Command + "`"}
	}
	return names
}

// unrun returns the files of tests that no gate was seen to run. A file ran if one of the tests that passed
// is its own, or else, unless all gates name their tests, if a gate turns red when it holds nonsense.
func (t *Tests) unrun(ctx context.Context, r gatepool.Request, open []gate.Result, passed []string, named bool) (names []string, err error) {
	all, err := read(t.Dir)
	if err != nil {
		return nil, err
	}
	var groups [][]file // of which a gate has to run something
	for _, f := range all {
		if f.holdsTests() {
			groups = append(groups, []file{f})
		}
	}
	if len(groups) == 0 {
		groups, passed, named = [][]file{all}, nil, false
	}
	for _, group := range groups {
		ran := slices.ContainsFunc(passed, func(test string) bool { return group[0].holds(test, all) })
		if !ran && !named {
			if ran, err = t.noticed(ctx, r, open, group); err != nil {
				return nil, err
			}
		}
		if !ran {
			names = append(names, group[0].name)
		}
	}
	return names, nil
}

// noticed reports whether a gate turns red when the files hold nonsense.
func (t *Tests) noticed(ctx context.Context, r gatepool.Request, open []gate.Result, files []file) (bool, error) {
	nonsense, err := t.Repo.WriteBlob(ctx, []byte("exit 1 )}] not a test\n"))
	if err != nil {
		return false, err
	}
	var changes []git.Change
	for _, f := range files {
		changes = append(changes, git.Change{Path: path.Join(t.Repo.Prefix, f.name), New: git.Entry{Mode: git.Executable, ID: nonsense}})
	}
	if r.Tree, err = t.Repo.Edit(ctx, r.Tree, changes...); err != nil {
		return false, err
	}
	r.Purpose = "control of the hidden tests"
	results, err := t.Pool.Measure(ctx, r)
	for i, now := range results[:min(len(results), len(open))] {
		if now.Status == gate.Red && len(failures(open[i], now)) > 0 {
			return true, err
		}
	}
	return false, err
}
