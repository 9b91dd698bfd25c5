package worker_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"ralph/internal/gate"
	"ralph/internal/git/gittest"
	"ralph/internal/plan"
	"ralph/internal/worker"
)

func TestAGateSeesOnlyItsTree(t *testing.T) {
	t.Parallel()
	b := newFixture(t, "a", "one\n", "dir/b", "two\n", ".gitignore", "out\n.env\ncerts/\nother\n", ".worktreeinclude", "certs/*.pem\n")
	b.Write(".env", "A=1\n", "certs/dev.pem", "pem\n", "other", "x\n", "untracked", "x\n")
	const pristine = `test "$(find . -name .git -prune -o -print | LC_ALL=C sort | xargs)" = ". ./.env ./.gitignore ./.worktreeinclude ./a ./certs ./certs/dev.pem ./dir ./dir/b" && test "$(cat a .env | xargs)" = "one A=1"`
	b.wantGate(b.turn(b.tree, "touch out").Tree, gate.Green, pristine)
	for _, mess := range []string{
		"mkdir -p out/x empty dir/__pycache__ node_modules; touch out/x/f dir/new certs/new; chmod 0 out/x",
		"echo two >a; echo A=2 >.env; rm -r certs",
		"mv dir real; ln -s real dir; git init -q nested",
		`rm -rf "$PWD"`,
	} {
		b.wantGate(b.tree, gate.Green, mess)
		b.wantGate(b.tree, gate.Green, pristine)
	}
}

func TestGatesRunInOrder(t *testing.T) {
	t.Parallel()
	b := newFixture(t, "a", "one\n")
	results, err := b.Check(t.Context(), worker.Check{
		Base: b.base, Tree: b.tree, Lane: 1, Tolerate: []string{"exit 3"},
		Gates: []plan.Gate{{Command: "touch built; echo fixed >a"}, {Command: "exit 3"}, {Command: "test -f built && grep one a"}, {Command: "exit 4"}, {Command: "true"}},
	})
	b.must(err)
	var got []string
	for _, r := range results {
		got = append(got, fmt.Sprint(r.Exit, r.Touched))
	}
	equal(t, "the results", strings.Join(got, ", "), "0 [a], 3 [], 0 [], 4 []")
}

func TestALimitEndsTheWholeCheck(t *testing.T) {
	t.Parallel()
	b := newFixture(t, "a", "one\n")
	const hangs = "echo changed >a; sleep 1000"
	results, err := b.Check(t.Context(), worker.Check{
		Base: b.base, Tree: b.tree, Lane: 1, Timeout: time.Hour, Limit: 100 * time.Millisecond,
		Gates: []plan.Gate{{Command: hangs}, {Command: "true"}}, Tolerate: []string{hangs},
	})
	b.must(err)
	if len(results) != 1 || results[0].Status != gate.TimedOut || results[0].Gate.Command != hangs {
		t.Errorf("results = %+v, want only the first gate, timed out", results)
	}
	b.wantGate(b.tree, gate.Green, "grep one a")
}

func TestCargoKeepsItsCacheButNotItsPrograms(t *testing.T) {
	t.Parallel()
	b := newFixture(t, "Cargo.toml", "[package]\n")
	b.wantGate(b.tree, gate.Green, "mkdir -p target/debug/deps && touch target/.rustc_info.json target/debug/app target/debug/deps/lib.rlib")
	b.wantGate(b.tree, gate.Green, "test -f target/debug/deps/lib.rlib && test ! -e target/debug/app")
}

func TestSetupRunsAgainOnlyWhenItsOutputIsStale(t *testing.T) {
	t.Parallel()
	b := newFixture(t, "schema", "v1\n", "parts/a", "a\n", "code", "one\n", "go.mod", "module m\n")
	count := filepath.Join(t.TempDir(), "count")
	b.setup = "printf . >>" + count + "; mkdir -p gen tmp node_modules/p; cat schema parts/* >gen/out; touch node_modules/p/i; echo rewritten >code"
	tree := b.tree
	for _, step := range []struct {
		name  string
		files []string
		gate  string
		runs  int
	}{
		{"at first", nil, "grep v1 gen/out && grep one code && touch gen/junk tmp/junk && mkdir node_modules/.cache", 1},
		{"other files", []string{"code", "two\n", "new/file", "x\n"}, "test -d tmp && test -f node_modules/p/i && test ! -e gen/junk && test ! -e tmp/junk && test ! -e node_modules/.cache", 1},
		{"a file that it read", []string{"schema", "v2\n"}, "grep v2 gen/out", 2},
		{"a folder that it listed", []string{"parts/b", "bee\n"}, "grep bee gen/out", 3},
		{"a manifest", []string{"go.mod", "module n\n"}, "echo x >node_modules/p/i", 4},
		{"a gate's write", nil, "test ! -s node_modules/p/i", 5},
	} {
		tree = b.with(tree, step.files...)
		b.wantGate(tree, gate.Green, step.gate)
		runs, _ := os.ReadFile(count)
		equal(t, "runs after "+step.name, len(runs), step.runs)
		b.restart()
	}
	b.wantDiff(tree, b.turn(tree, `test -z "$(git status --porcelain gen)"; echo x >gen/mine`).Tree, "+gen/mine")
}

func TestCleaningAnotherProjectIsNoReadOfSetups(t *testing.T) {
	t.Parallel()
	b, other := newFixture(t, "a", "one\n"), newFixture(t, "b", "two\n")
	dir := t.TempDir()
	count, pipe := filepath.Join(dir, "count"), filepath.Join(dir, "pipe")
	b.must(syscall.Mkfifo(pipe, 0o600))
	b.setup = "test -e " + count + " || cat " + pipe + "; printf . >>" + count + "; touch generated"
	cleaned := make(chan error, 1)
	go func() {
		during, err := os.OpenFile(pipe, os.O_WRONLY, 0) // setup has begun, and lasts until this is closed
		if err == nil {
			_, err = worker.Clean(t.Context(), other.repo)
			err = errors.Join(err, during.Close())
		}
		cleaned <- err
	}()
	b.wantGate(b.tree, gate.Green, "true")
	b.wantGate(b.with(b.tree, "new", "x\n"), gate.Green, "true")
	runs, _ := os.ReadFile(count)
	equal(t, "runs", len(runs), 1)
	b.must(<-cleaned)
}

func TestAFailedSetup(t *testing.T) {
	t.Parallel()
	b := newFixture(t, "a", "one\n")
	b.setup = "touch half; echo no registry >&2; exit 7"
	if results := b.check(b.tree, "true", "true"); len(results) != 1 || results[0].Status != gate.SetupFailed || !strings.HasSuffix(strings.TrimSpace(results[0].Summary), "\nno registry") {
		t.Errorf("the results are %+v", results)
	}
	b.wantDiff(b.tree, b.turn(b.tree, "echo x >a").Tree, "~a")
	if !strings.Contains(b.logged(), "failed with exit status 7; the agent goes on") {
		t.Errorf("the log is %q", b.logged())
	}
}

func TestInPlaceAGateRunsInTheCheckoutOnlyWhileThatHoldsItsTree(t *testing.T) {
	t.Parallel()
	user := gittest.New(t)
	user.Commit("Start", "code", "one\n", "plan", "open\n")
	b := fixtureOn(user, worker.Options{InPlace: true})
	inCheckout := func(here bool, script string) bool {
		t.Helper()
		results, err := b.Check(t.Context(), worker.Check{
			Base: b.base, Tree: b.tree, Lane: 1, Here: here, Ignore: []string{"plan"},
			Gates: []plan.Gate{{Command: "grep -q one code && test ! -e mine && pwd && " + script}},
		})
		b.must(err)
		equal(t, "the status", results[0].Status, gate.Green)
		return strings.TrimSpace(results[0].Output) == user.Dir
	}
	equal(t, "on the same tree", inCheckout(false, "echo 1 >report"), true)
	user.Write("plan", "done\n")
	equal(t, "beside the plan and a gate's file", inCheckout(true, "echo 2 >report"), true)
	equal(t, "after a gate rewrote its file", inCheckout(true, "true"), true)
	equal(t, "without Here", inCheckout(false, "true"), false)
	for _, edit := range [][]string{{"code", "two\n", "one\n"}, {"report", "edited\n", "2\n"}} {
		user.Write(edit[0], edit[1])
		equal(t, "after an edit of "+edit[0], inCheckout(true, "true"), false)
		user.Write(edit[0], edit[2])
	}
	user.Write("mine", "new\n")
	equal(t, "beside a file that no gate wrote", inCheckout(true, "true"), false)
}
