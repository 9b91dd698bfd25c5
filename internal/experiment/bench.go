package experiment

import (
	"context"
	"fmt"
	"slices"
	"time"

	"ralph/internal/gate"
	"ralph/internal/gatepool"
	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// A bench runs tests within the budget.
type bench struct {
	runner Runner
	change Change
	known  map[string]gate.Result

	budget, spent time.Duration
	took          map[string]time.Duration // by command, its last run that ended by itself
	slowest       time.Duration            // of the runs that did
	grace         time.Duration            // what a run of broken code gets on top of three times that, before it counts as endless
}

func newBench(runner Runner, c Change, suites []Suite) *bench {
	floor, _ := time.ParseDuration(minBudget) // a test holds that it is one
	b := &bench{runner: runner, change: c, grace: floor / 6, known: map[string]gate.Result{}, took: map[string]time.Duration{}}
	for _, s := range suites {
		b.took[s.Gate.Command], b.slowest = s.After.Took, max(b.slowest, s.After.Took)
	}
	for _, took := range b.took {
		b.budget += took
	}
	b.budget = max(b.budget, floor)
	return b
}

// A trial is a run of a suite's tests on a tree.
type trial struct {
	tree   git.ID
	tests  []string // nil: all
	again  bool     // run it anew, to tell a flake
	broken bool     // the tree's code was broken on purpose, and so may never end
}

// run returns the result of a trial, and charges its time to the budget. It returns errNoTime if the trial is not expected to fit, or did not.
func (b *bench) run(ctx context.Context, s *suite, t trial) (gate.Result, error) {
	request := gatepool.Trial{Commit: b.change.Commit, Tree: t.tree, Gates: []plan.Gate{s.Gate}}
	if t.again {
		request.Round = 1
	}
	if s.whole {
		request.Gates = append(slices.Clone(s.Builds), s.Gate)
	} else if t.tests != nil && s.byTest() {
		command, err := gate.Narrow(b.change.Repo.FS(ctx, b.change.Tree), b.change.Repo.Prefix, s.Gate.Command, t.tests)
		if err != nil {
			return gate.Result{}, err
		}
		request.Gates[0].Command = command
	}
	key, command := fmt.Sprint(request), request.Gates[len(request.Gates)-1].Command
	if r, ok := b.known[key]; ok {
		return r, nil
	}
	var expected, longest time.Duration
	for _, g := range request.Gates {
		expected, longest = expected+b.took[g.Command], max(longest, b.took[g.Command])
	}
	left := b.budget - b.spent
	if left < max(expected, time.Second) {
		return gate.Result{}, errNoTime
	}
	// The limit is for each gate, so it leaves room for the others.
	room := left - (expected - longest)
	request.Limit = room
	if t.broken {
		request.Limit = min(room, b.grace+3*b.slowest)
	}
	o, err := b.runner.Try(ctx, request)
	if err != nil {
		return gate.Result{}, fmt.Errorf("run an experiment: %w", err)
	}
	b.spent += o.Cost
	if o.Status != gate.TimedOut {
		b.took[command], b.slowest = o.Took, max(b.slowest, o.Took)
	} else if request.Limit == room || b.spent >= b.budget {
		return gate.Result{}, errNoTime
	}
	b.known[key] = o.Result
	return o.Result, nil
}

// try runs a trial, and returns what became of the tests that pass on the change's own tree.
// A test counts as failed only if it passes there when it is run in the same way.
func (l *lab) try(ctx context.Context, s *suite, t trial) (outcome, error) {
	r, err := l.bench.run(ctx, s, t)
	if err != nil {
		return outcome{}, err
	}
	o := l.read(ctx, s, t, r)
	asGated := r.Gate.Command == s.Gate.Command && (s.whole || len(s.Builds) == 0) && !r.Displaced
	if !o.answered || len(o.failed)+len(o.absent) == 0 || asGated {
		return o, nil
	}
	control, err := l.bench.run(ctx, s, trial{tree: l.Tree, tests: t.tests})
	if err != nil {
		return outcome{}, err
	}
	passed := s.read(control, s.passing, t.tests).passed
	o.failed, o.absent = text.Within(o.failed, passed), text.Within(o.absent, passed)
	switch {
	case len(o.failed)+len(o.absent) > 0:
		return o, nil
	case len(passed) > 0 && r.Status == gate.Green:
		return o, nil // the names of some tests differ from run to run
	case !s.whole:
		s.whole = true
		return l.try(ctx, s, t)
	}
	l.skipf("`%s` does not pass when it is run again in a lane", s.Gate.Command)
	return outcome{Result: r}, nil
}
