// Package hidden runs the owner's tests that no agent may read, and says only which of them fail.
package hidden

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"ralph/internal/gate"
	"ralph/internal/gatepool"
	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/text"
	"ralph/internal/usage"
	"ralph/internal/worker"
	"ralph/internal/workflow"
)

// Folder returns the real path of a folder of hidden tests for the checkout at root, or a usage error.
func Folder(dir, root string) (string, error) {
	abs, err := filepath.Abs(dir)
	if err == nil {
		abs, err = filepath.EvalSymlinks(abs)
	}
	var names []string
	if err == nil && !within(abs, root) && !within(root, abs) {
		names, err = files(abs)
	} else if err == nil {
		return "", usage.Errorf("--hidden %s overlaps the repository, where every agent could read it: move it to a folder of its own outside", dir)
	}
	if err != nil {
		return "", usage.Errorf("--hidden %s cannot be read: %w", dir, err)
	} else if len(names) == 0 {
		return "", usage.Errorf("--hidden %s holds no file: put the tests there, at the paths that they would have in the project", dir)
	}
	return abs, nil
}

func within(name, dir string) bool {
	rel, err := filepath.Rel(dir, name)
	return err == nil && filepath.IsLocal(rel)
}

func files(dir string) (names []string, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && d.Name() == ".git" && d.IsDir() {
			return fs.SkipDir
		} else if err == nil && !d.IsDir() {
			names = append(names, name)
		}
		return err
	})
	return names, err
}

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
	named, gained := len(with) > 0, false
	for i, now := range with[:min(len(with), len(open))] {
		failing = append(failing, failures(open[i], now)...)
		named = named && now.Tests != nil
		gained = gained || len(gate.Index(now.Tests).NewSince(gate.Index(open[i].Tests))) > 0
	}
	if failing = slices.Compact(slices.Sorted(slices.Values(failing))); len(failing) > 0 {
		return failing, workflow.Verdictf(workflow.Fault, "These hidden tests fail: %s.\n\n"+
			"They are the owner's, and you cannot see them. Read the plan again for what the work lacks, and test that yourself.", text.Few(failing, 20)), nil
	}
	if !gained {
		gained, err = t.noticed(ctx, r, open, named)
	}
	if err != nil || gained {
		return nil, workflow.Passed, err
	}
	return nil, workflow.Verdictf(workflow.GiveUp, "No gate was seen to run the hidden tests in %s: give them the paths and names of the project's own tests, or add a gate that runs them.", t.Dir), nil
}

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

// noticed reports whether a gate reads the hidden files, although no new test was seen to pass:
// it turns red when they hold nonsense. Where the gates name their tests, only files that replace others can be like that.
func (t *Tests) noticed(ctx context.Context, r gatepool.Request, open []gate.Result, named bool) (bool, error) {
	names, err := files(t.Dir)
	if err != nil {
		return false, err
	}
	nonsense, err := t.Repo.WriteBlob(ctx, []byte("exit 1 )}] not a test\n"))
	if err != nil {
		return false, err
	}
	var changes []git.Change
	for _, name := range names {
		c := git.Change{Path: path.Join(t.Repo.Prefix, name), New: git.Entry{Mode: git.Executable, ID: nonsense}}
		if c.Old, err = t.Repo.Lookup(ctx, r.Tree, c.Path); err != nil {
			return false, err
		} else if !named || !c.Old.IsZero() {
			changes = append(changes, c)
		}
	}
	if r.Tree, err = t.Repo.Edit(ctx, r.Tree, changes...); err != nil || len(changes) == 0 {
		return false, err
	}
	r.Purpose, r.Here = "control of the hidden tests", false
	results, err := t.Pool.Measure(ctx, r)
	for i, now := range results[:min(len(results), len(open))] {
		if now.Status == gate.Red && len(failures(open[i], now)) > 0 {
			return true, err
		}
	}
	return false, err
}
