// Package experiment finds out what a change's tests show. It runs them on the old code and on
// broken code, and the old tests on the new code. It reads code only to choose what to break,
// and to find code that is written for the tests.
//
// A run that gives no answer never counts for the change, and never against it.
package experiment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"ralph/internal/evidence"
	"ralph/internal/gate"
	"ralph/internal/gatepool"
	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// minBudget is the time that the experiments on a change may take, if one run of its gates takes less.
// It is text so that the linker can raise it: the results of end-to-end tests must not depend on the machine's load.
var minBudget = "30s"

// maxListed bounds each list of tests in a proof.
const maxListed = 25

// A Runner runs trials, as gatepool.Pool does.
type Runner interface {
	Try(context.Context, gatepool.Trial) (gatepool.Outcome, error)
}

// A Change is work in the folder Repo.Prefix.
type Change struct {
	Repo    *git.Repo
	Commit  git.ID       // for the lanes' HEAD
	Base    git.ID       // the tree without the work
	Tree    git.ID       // the tree with it
	Product []git.Change // the work, less its tests and its share of the gates
	Tests   []git.Change // its files of tests, their helpers and their data
	Request string       // the item's text. A constant that it gives is honest
}

// A Work is a change whose product has been read.
type Work struct {
	Change
	files []*file
}

// Without returns the work, less files that turned out to be checks.
func (w *Work) Without(paths []string) *Work {
	return &Work{w.Change, slices.DeleteFunc(slices.Clone(w.files), func(f *file) bool { return slices.Contains(paths, f.Path) })}
}

// A Suite is a command that checks the change, and what the change did to its tests.
// Tests go by their names in the results.
type Suite struct {
	Gate   plan.Gate
	Before gate.Result // without the work; it may have no status
	After  gate.Result // with it
	Builds []plan.Gate // run before it, and may build what it needs

	OldCode  git.ID // Base, with the work's tests and its share of the gate
	OldTests git.ID // Tree, with the tests and the gate as they were
	// Ungrown is Tree, with only the Grown tests as they were. It may build where OldTests does not.
	Ungrown git.ID

	Added     []string // pass now, and were absent or red
	Edited    []string // were there before, and their own text has changed or is gone
	Grown     []string // of Edited, those that only gained text, such as rows of a table
	Rewritten []string // of Added, those that took the place of a test which no longer passes
	Extended  bool     // a helper, data or a script has changed, so any test may now check more
	Reworked  bool     // and not only by additions, so any test may now expect something else
}

var errNoTime = errors.New("out of time")

// Run runs the experiments, the most telling first, for as long as the longer of minBudget and one run
// of the suites. Which trials it makes depends only on their outcomes, so a runner's cache can answer a second call.
func (w *Work) Run(ctx context.Context, runner Runner, suites []Suite) (evidence.Proof, error) {
	l := &lab{Work: w, bench: newBench(runner, w.Change, suites)}
	for _, s := range suites {
		if err := l.add(ctx, s); err != nil {
			return evidence.Proof{}, err
		}
	}
	for _, step := range []struct {
		what string
		run  func(context.Context) error
	}{
		{"the tests on the old code, and the old tests on the new", l.compare},
		{"breaking the code that the new tests need", l.showByBreaking},
		{"the lines that were added to edited tests", l.showByAdditions},
		{"breaking the rest of the changed code", l.findUnnoticed},
	} {
		if err := step.run(ctx); errors.Is(err, errNoTime) {
			l.skipf("%s did not fit in %s", step.what, l.bench.budget.Round(time.Second))
		} else if err != nil {
			return evidence.Proof{}, err
		}
	}
	l.proof.ShownBy = slices.Compact(slices.Sorted(slices.Values(l.proof.ShownBy)))
	l.proof.ShownBy = l.proof.ShownBy[:min(len(l.proof.ShownBy), maxListed)]
	l.proof.Broken = l.proof.Broken[:min(len(l.proof.Broken), maxListed)]
	return l.proof, nil
}

// A lab is the state of one call of Run.
type lab struct {
	*Work
	bench  *bench
	suites []*suite
	proof  evidence.Proof
}

// add puts a suite among those to run. It leaves out one with no passing test, one whose
// tests an earlier suite has too, and one that is no test, such as a linter.
func (l *lab) add(ctx context.Context, given Suite) error {
	s := &suite{Suite: given, passing: []string{given.Gate.Command}}
	if s.byTest() {
		s.passing = s.After.Tests.Passed
	}
	covered := slices.ContainsFunc(l.suites, func(other *suite) bool { return s.byTest() && len(text.Without(s.passing, other.passing)) == 0 })
	if len(s.passing) == 0 || covered || !s.byTest() && s.After.Status != gate.Green {
		return nil
	}
	nature, err := gate.NatureOf(l.Repo.FS(ctx, l.Tree), l.Repo.Prefix, s.Gate.Command)
	// Where only the exit status tells, a linter that turns green would pass for a test.
	if s.byTest() || !s.Gate.Fast && nature.Tests && (!nature.Lints || s.Before.Status == gate.Green) {
		l.suites = append(l.suites, s)
	}
	return err
}

// skipf notes, once, what was not tried and why.
func (l *lab) skipf(format string, args ...any) {
	if what := fmt.Sprintf(format, args...); !slices.Contains(l.proof.NotTried, what) {
		l.proof.NotTried = append(l.proof.NotTried, what)
	}
}

// A suite is a Suite on its way through the experiments.
type suite struct {
	Suite
	passing []string // on Tree; the command itself, if it gives no results test by test
	whole   bool     // its tests pass only in the whole command, after Builds

	concerned []string // the passing tests that the work added or edited
	witnesses []string // of those, the ones that could not run on the old code, and expect nothing else than before
	bent      []string // those that fail on the old code, and whose old version fails on the new
	complaint string   // what the run on the old code said, which names what the witnesses lack there
}

// byTest reports whether the command gives results test by test. If not, it counts as one test.
func (s *suite) byTest() bool { return s.After.Tests != nil }
