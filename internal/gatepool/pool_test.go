package gatepool_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"ralph/internal/gate"
	"ralph/internal/gatepool"
	"ralph/internal/worker"
)

func TestRunReusesOnlyGreen(t *testing.T) {
	f := newFixture(t, 1)
	f.want(f.Run, f.request("a", "green"), "green", 1)
	f.want(f.Run, f.request("a", "green"), "green", 1)
	f.want(f.Run, f.request("b", "green"), "green", 2)
	f.want(f.Run, f.request("a", "red", "green"), "red", 3)
	f.want(f.Run, f.request("a", "red"), "red", 4)
	f.want(f.Run, f.request("a"), "", 4)
	f.wantSaid()
}

func TestOnlyAnExactRequestSeesThePlanFiles(t *testing.T) {
	f := newFixture(t, 1)
	r := f.request("a", "green")
	f.want(f.Run, r, "green", 1)
	r.Tree = f.tree("a", "done")
	f.want(f.Run, r, "green", 1)
	r.Exact = true
	f.want(f.Run, r, "green", 2)
	f.want(f.Run, r, "green", 2)
}

func TestTheWorkerGetsTheRequestAndTheOptions(t *testing.T) {
	f := newFixture(t, 1)
	f.options.Setup, f.options.JUnit, f.options.Timeout = "make deps", "out.xml", time.Minute
	f.restart()
	r := f.request("a", "green", "red")
	r.Commit, r.Here, r.Tolerate, r.Gates[1].JUnit = "tip", true, []string{"red"}, "own.xml"
	f.want(f.Run, r, "green red", 1)
	c := f.checks[0]
	equal(t, "the check", fmt.Sprintln(c.Base, c.Tree == r.Tree, c.Lane, c.Here, c.Ignore, c.Tolerate, c.Setup, c.Timeout, c.Gates[0].JUnit, c.Gates[1].JUnit),
		"tip true 1 true [plan] [red] make deps 1m0s out.xml own.xml\n")
	equal(t, "the caller's gate", r.Gates[0].JUnit, "")
}

func TestMeasureReusesWhateverRan(t *testing.T) {
	f := newFixture(t, 1)
	for range 2 {
		f.want(f.Measure, f.request("a", "red", "timed_out", "green"), "red timed_out green", 1)
	}
	f.want(f.Measure, f.request("a", "cannot_run"), "cannot_run", 2)
	f.want(f.Measure, f.request("a", "cannot_run"), "cannot_run", 3)
}

func TestConcurrentMeasuresShareARun(t *testing.T) {
	f := newFixture(t, 3)
	f.gate = func(context.Context, worker.Check, string) gate.Result {
		time.Sleep(50 * time.Millisecond) // for the others to arrive
		return gate.Result{Status: gate.Red}
	}
	r := f.request("a", "test")
	equal(t, "the results", f.together(f.Measure, r, r, r), "red, red, red")
	equal(t, "the runs", f.runs(), 1)
}

func TestAPrefetchedFailureIsSeenButNotBelieved(t *testing.T) {
	f := newFixture(t, 1)
	r, status := f.request("a", "test"), gate.Red
	f.gate = func(context.Context, worker.Check, string) gate.Result { return gate.Result{Status: status} }
	last := func() string {
		result, ok, err := f.Last(t.Context(), f.tree("a", "done"), "test")
		return fmt.Sprintf("%s %v %v", result.Status, ok, err)
	}
	equal(t, "before any run", last(), " false <nil>")
	f.want(f.Prefetch, r, "red", 1)
	equal(t, "after the prefetch", last(), "red true <nil>")
	status = gate.Green
	f.want(f.Measure, r, "green", 2)
	f.want(f.Prefetch, f.request("b", "test"), "green", 3)
	f.want(f.Run, f.request("b", "test"), "green", 3)
	f.wantSaid()
}

func TestAFlakyGateIsReportedOnce(t *testing.T) {
	f := newFixture(t, 1)
	f.gate = func(context.Context, worker.Check, string) gate.Result {
		return gate.Result{Status: []gate.Status{gate.Green, gate.Red}[f.runs()%2]}
	}
	for i, code := range []string{"a", "b"} {
		f.want(f.Run, f.request(code, "test"), "red", 2*i+1)
		f.want(f.Run, f.request(code, "test"), "green", 2*i+2)
	}
	f.wantSaid("The gate `test` is flaky: it was both red and green on the same code.")
}

// wantSerial checks that runs no longer overlap.
func (f *fixture) wantSerial() {
	f.t.Helper()
	var running atomic.Int32
	f.gate = func(context.Context, worker.Check, string) gate.Result {
		defer running.Add(-1)
		equal(f.t, "gates running", running.Add(1), 1)
		time.Sleep(20 * time.Millisecond) // for the other to arrive
		return gate.Result{Status: gate.Green}
	}
	equal(f.t, "the results", f.together(f.Run, f.request("x", "test"), f.request("y", "test")), "green, green")
}

// wantParallel checks that two runs overlap. It hangs if they do not.
func (f *fixture) wantParallel() {
	f.t.Helper()
	meet := meeting()
	f.gate = func(context.Context, worker.Check, string) gate.Result {
		meet()
		return gate.Result{Status: gate.Green}
	}
	equal(f.t, "the results", f.together(f.Run, f.request("x", "test"), f.request("y", "test")), "green, green")
}

func TestARedBesideAnotherRunIsConfirmedAlone(t *testing.T) {
	for _, alone := range []gate.Status{gate.Green, gate.Red} {
		t.Run(string(alone), func(t *testing.T) {
			f, meet := newFixture(t, 2), meeting()
			f.gate = func(context.Context, worker.Check, string) gate.Result {
				if meet() {
					return gate.Result{Status: gate.Red}
				}
				return gate.Result{Status: alone}
			}
			equal(t, "the results", f.together(f.Measure, f.request("a", "test"), f.request("b", "test")), fmt.Sprintf("%s, %[1]s", alone))
			equal(t, "the runs", f.runs(), 4)
			if alone == gate.Green {
				f.wantSaid("A gate that was red beside another is green alone, so gates now run one at a time.")
				f.wantSerial()
			} else {
				f.wantSaid()
				f.wantParallel()
			}
		})
	}
}

func TestACancelledRunLeavesNothingBehind(t *testing.T) {
	f := newFixture(t, 1)
	errStopped := errors.New("stopped")
	ctx, cancel := context.WithCancelCause(t.Context())
	r, usual := f.request("a", "green"), f.gate
	var waiters sync.WaitGroup
	wantStopped := func(call method) {
		if results, err := call(ctx, r); results != nil || !errors.Is(err, errStopped) {
			t.Errorf("got %v, %v, want the context's cause", results, err)
		}
	}
	f.gate = func(context.Context, worker.Check, string) gate.Result {
		waiters.Go(func() { wantStopped(f.Run) })     // for the lane
		waiters.Go(func() { wantStopped(f.Measure) }) // for this run
		cancel(errStopped)
		waiters.Wait()
		return gate.Result{Status: gate.Green}
	}
	wantStopped(f.Measure)
	equal(t, "the record", fmt.Sprint(f.recorded), "[[]]")
	f.gate = usual
	f.want(f.Measure, r, "green", 2)
}

func TestOldTreesAreForgotten(t *testing.T) {
	f := newFixture(t, 1)
	const trees = 200
	for n := range trees {
		f.want(f.Run, f.request(fmt.Sprint(n), "green"), "green", n+1)
		f.want(f.Run, f.request("0", "green"), "green", n+1)
	}
	f.want(f.Run, f.request("1", "green"), "green", trees+1)
}

func TestTheStoreServesTheNextProcess(t *testing.T) {
	for name, c := range map[string]struct {
		change        func(*gatepool.Options)
		red, timedOut int // the runs after each is asked for
	}{
		"same":            {func(*gatepool.Options) {}, 0, 0},
		"another timeout": {func(o *gatepool.Options) { o.Timeout = time.Hour }, 0, 1},
		"another setup":   {func(o *gatepool.Options) { o.Setup = "make" }, 1, 2},
		"torn":            {func(o *gatepool.Options) { _ = os.Truncate(o.Store, 30) }, 1, 2},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, 1)
			f.options.Store = filepath.Join(t.TempDir(), "results.json")
			f.restart()
			f.want(f.Measure, f.request("a", "red", "timed_out"), "red timed_out", 1)
			f.want(f.Prefetch, f.request("b", "red"), "red", 2)
			c.change(&f.options)
			f.restart()
			f.want(f.Measure, f.request("a", "red"), "red", c.red)
			f.want(f.Measure, f.request("a", "timed_out"), "timed_out", c.timedOut)
			f.want(f.Measure, f.request("b", "red"), "red", c.timedOut+1)
		})
	}
}
