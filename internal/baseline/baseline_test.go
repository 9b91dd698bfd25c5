package baseline_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"ralph/internal/baseline"
	"ralph/internal/gate"
	"ralph/internal/gatepool"
	"ralph/internal/git"
	"ralph/internal/git/gittest"
	"ralph/internal/integrate"
	"ralph/internal/plan"
	"ralph/internal/runlog"
	"ralph/internal/runlog/runtest"
	"ralph/internal/worker"
	"ralph/internal/workspace"
)

func TestMain(m *testing.M) { gittest.Main(m) }

// probe stands for the command with which Ready looks for the gates' programs.
const probe = "probe"

// A fixture is a run on the tree of its first commit. It implements worker.Gates.
type fixture struct {
	*runtest.Run
	baseline *baseline.Baseline
	tree     git.ID
	results  map[string]gate.Result // by command; any other is green
	ran      []string
}

func open(t *testing.T, results map[string]gate.Result, gates ...plan.Gate) *fixture {
	f := &fixture{Run: runtest.New(t, "prd.json", runtest.Plan), results: results}
	head, err := integrate.New(integrate.Options{Checkout: f.Checkout, Log: f.Log, Source: f.Source, Commit: true}).Sync(t.Context())
	f.Must(err)
	pool := gatepool.New(gatepool.Options{Repo: f.Checkout.Repo, Gates: f, Recorder: runlog.Gates{Log: f.Log}})
	f.tree, f.baseline = head.Verified, &baseline.Baseline{Log: f.Log, Pool: pool, Repo: f.Checkout.Repo, Gates: func() []plan.Gate { return gates }}
	return f
}

func (f *fixture) Check(_ context.Context, c worker.Check) (results []gate.Result, _ error) {
	for _, g := range c.Gates {
		command := g.Command
		if g.Name == "setup" {
			command = probe
		}
		r, ok := f.results[command]
		if !ok {
			r.Status = gate.Green
		}
		r.Gate = g
		results, f.ran = append(results, r), append(f.ran, command)
	}
	return results, nil
}

// attempt returns the measurer for an item with that verify command. Its background jobs run at once.
func (f *fixture) attempt(verify string) workspace.Measurer {
	return f.baseline.Of(plan.Item{ID: "A", Verify: verify}, func(job func(context.Context) error) { f.Must(job(f.T.Context())) })
}

func (f *fixture) wantRan(commands ...string) {
	f.T.Helper()
	if !slices.Equal(f.ran, commands) {
		f.T.Errorf("ran %q, want %q", f.ran, commands)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want %q", err, want)
	}
}

func TestReadyLooksOnceForTheProgramsOfTheGates(t *testing.T) {
	const tool = "no-such-tool check"
	found := gate.Result{Status: gate.Green, Output: "all found\n"}
	for name, tt := range map[string]struct {
		command, setup string
		results        map[string]gate.Result
		ran            []string
		err            string
	}{
		"nothing to look for":        {command: "true"},
		"all are found":              {command: tool, results: map[string]gate.Result{probe: found}, ran: []string{probe}},
		"only a setup to try":        {command: "true", setup: "make deps", results: map[string]gate.Result{probe: found}, ran: []string{probe}},
		"the gate runs all the same": {command: tool, ran: []string{probe, tool}},
		"one is missing": {command: tool, results: map[string]gate.Result{tool: {Status: gate.CannotRun, Summary: "install it"}},
			ran: []string{probe, tool}, err: "`no-such-tool check` cannot run: install it"},
		"setup fails": {command: "true", setup: "make deps", results: map[string]gate.Result{probe: {Status: gate.SetupFailed, Summary: "no network"}},
			ran: []string{probe}, err: "`true` cannot run: no network"},
	} {
		t.Run(name, func(t *testing.T) {
			f := open(t, tt.results, plan.Gate{Command: tt.command})
			f.baseline.Setup = tt.setup
			if wantError(t, f.baseline.Ready(t.Context(), f.tree), tt.err); tt.err == "" {
				f.Must(f.baseline.Ready(t.Context(), f.With(f.tree, "later.txt", "work\n")))
			}
			f.wantRan(tt.ran...)
		})
	}
}

func TestSoonRunsTheGatesOnceAndEachVerifyCommand(t *testing.T) {
	f := open(t, nil, plan.Gate{Command: "make test"})
	f.attempt("test -e a").Soon(f.tree, f.tree)
	later := f.With(f.tree, "a", "work\n")
	f.attempt("test -e b").Soon(later, later)
	f.attempt("make test").Soon(later, later) // which is a gate already
	f.wantRan("make test", "test -e a", "test -e b")
}

func TestWhatComesOfAGateThatIsNotGreen(t *testing.T) {
	tests := plan.Gate{Name: "test", Command: "make test", From: "Makefile"}
	own, detected := plan.Gate{Name: "lint", Command: "make lint", Fast: true}, plan.Gate{Name: "lint", Command: "make lint", Fast: true, From: "Makefile"}
	for name, tt := range map[string]struct {
		gate     plan.Gate
		result   gate.Result
		notices  int
		red, err string
	}{
		"green":                      {gate: own, result: gate.Result{Status: gate.Green}},
		"red":                        {gate: own, result: gate.Result{Status: gate.Red}, notices: 1, red: "make lint"},
		"red, test by test":          {gate: own, result: gate.Result{Status: gate.Red, Tests: &gate.Tests{Failed: []string{"a"}}}, notices: 1},
		"red, and only detected":     {gate: detected, result: gate.Result{Status: gate.Red}, notices: 1},
		"missing":                    {gate: own, result: gate.Result{Status: gate.CannotRun}, red: "make lint", err: "`make lint` cannot run"},
		"missing, and only detected": {gate: detected, result: gate.Result{Status: gate.CannotRun}},
	} {
		t.Run(name, func(t *testing.T) {
			f := open(t, map[string]gate.Result{tt.gate.Command: tt.result}, tt.gate, tests)
			for range 2 { // the owner is told once
				wantError(t, f.attempt("").Now(t.Context(), f.tree), tt.err)
			}
			if notices := f.Log.State().RedGates; len(notices) != tt.notices {
				t.Errorf("the notices are %q, want %d", notices, tt.notices)
			}
			if red, err := f.baseline.Red(t.Context(), f.baseline.Gates()); red != tt.red || err != nil {
				t.Errorf("Red = %q, %v; want %q", red, err, tt.red)
			}
		})
	}
}
