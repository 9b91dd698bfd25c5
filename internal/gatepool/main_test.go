package gatepool_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"ralph/internal/gate"
	"ralph/internal/gatepool"
	"ralph/internal/git"
	"ralph/internal/git/gittest"
	"ralph/internal/plan"
	"ralph/internal/proptest"
	"ralph/internal/worker"
)

func TestMain(m *testing.M) {
	proptest.Init(100)
	gittest.Main(m)
}

// A fixture is a pool on a real repository. It is also the pool's worker and recorder.
type fixture struct {
	*gatepool.Pool
	t       *testing.T
	options gatepool.Options
	// gate gives the result of one command. It may block.
	gate func(ctx context.Context, c worker.Check, command string) gate.Result

	mu       sync.Mutex
	checks   []worker.Check
	recorded [][]gate.Result
	said     []string
}

func newFixture(t *testing.T, lanes int) *fixture {
	t.Parallel()
	repo := must(git.Open(t.Context(), gittest.New(t).Dir))
	t.Cleanup(func() { _ = repo.Close() })
	f := &fixture{t: t}
	f.options = gatepool.Options{Repo: repo, Gates: f, Recorder: f, Lanes: lanes, Ignore: []string{"plan"}}
	f.gate = func(_ context.Context, _ worker.Check, command string) gate.Result {
		return gate.Result{Status: gate.Status(command)}
	}
	f.restart()
	return f
}

// restart replaces the pool, as a new process does, and forgets what was seen.
func (f *fixture) restart() {
	f.Pool, f.checks, f.recorded, f.said = gatepool.New(f.options), nil, nil, nil
}

func (f *fixture) Check(ctx context.Context, c worker.Check) (results []gate.Result, err error) {
	f.mu.Lock()
	f.checks = append(f.checks, c)
	run := f.gate
	f.mu.Unlock()
	for _, g := range c.Gates {
		r := run(ctx, c, g.Command)
		r.Gate = g
		if results = append(results, r); r.Status != gate.Green && !slices.Contains(c.Tolerate, g.Command) {
			break
		}
	}
	return results, nil
}

func (f *fixture) Started(context.Context, gatepool.Request, int) (string, func([]gate.Result) error, error) {
	return "", func(results []gate.Result) error {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.recorded = append(f.recorded, results)
		return nil
	}, nil
}

func (f *fixture) Flaky(ctx context.Context, text string) error { return f.Warn(ctx, text) }

func (f *fixture) Warn(_ context.Context, text string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.said = append(f.said, text)
	return nil
}

func (f *fixture) runs() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.checks)
}

// tree returns a tree of two files, with these contents.
func (f *fixture) tree(code, plan string) git.ID {
	var changes []git.Change
	for path, content := range map[string]string{"code": code, "plan": plan} {
		blob := must(f.options.Repo.WriteBlob(f.t.Context(), []byte(content)))
		changes = append(changes, git.Change{Path: path, New: git.Entry{Mode: git.Regular, ID: blob}})
	}
	return must(f.options.Repo.Edit(f.t.Context(), "", changes...))
}

func (f *fixture) request(code string, commands ...string) gatepool.Request {
	r := gatepool.Request{Tree: f.tree(code, "open")}
	for _, command := range commands {
		r.Gates = append(r.Gates, plan.Gate{Command: command})
	}
	return r
}

type method func(context.Context, gatepool.Request) ([]gate.Result, error)

// want calls the method, and checks its statuses and the number of runs so far.
func (f *fixture) want(call method, r gatepool.Request, want string, runs int) {
	f.t.Helper()
	equal(f.t, "the results", statuses(must(call(f.t.Context(), r))), want)
	equal(f.t, "the runs so far", f.runs(), runs)
}

// wantSaid checks that the owner was told one thing for each phrase, and nothing else.
func (f *fixture) wantSaid(phrases ...string) {
	f.t.Helper()
	if !slices.EqualFunc(f.said, phrases, strings.Contains) {
		f.t.Errorf("the owner was told %q, want %q", f.said, phrases)
	}
}

// together makes the calls at once, and returns the statuses of each.
func (f *fixture) together(call method, requests ...gatepool.Request) string {
	got := make([]string, len(requests))
	var calls sync.WaitGroup
	for i, r := range requests {
		calls.Go(func() { got[i] = statuses(must(call(f.t.Context(), r))) })
	}
	calls.Wait()
	return strings.Join(got, ", ")
}

// meeting returns a function that blocks its first two callers until both have come, and tells them so.
func meeting() func() (met bool) {
	seats, full := make(chan bool, 2), sync.WaitGroup{}
	full.Add(2)
	return func() bool {
		select {
		case seats <- true:
			full.Done()
			full.Wait()
			return true
		default:
			return false
		}
	}
}

func statuses(results []gate.Result) string {
	var words []string
	for _, r := range results {
		words = append(words, fmt.Sprint(r.Status))
	}
	return strings.Join(words, " ")
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[V comparable](t *testing.T, what string, got, want V) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}
