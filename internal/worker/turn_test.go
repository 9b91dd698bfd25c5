package worker_test

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"ralph/internal/agent"
	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/git/gittest"
	"ralph/internal/proc"
	"ralph/internal/worker"
)

func TestEnvironment(t *testing.T) {
	user := gittest.New(t)
	user.Commit("Start", "bin/tool", "#!/bin/sh\necho the checkout\n", ".gitignore", ".env\n", ".env.example", "SHARED_TOKEN=for-everyone-1\n")
	user.Write(".env", "export STRIPE_KEY=\"From-the-file-42\" # live\r\nSHARED_TOKEN=for-everyone-1\nPORT=3000\n")
	t.Setenv("PATH", user.Path("bin")+":"+os.Getenv("PATH"))
	t.Setenv("PYTHONPATH", user.Dir)
	t.Setenv("DEPLOY_TOKEN", "Withheld-1234")
	t.Setenv("PASSED_TOKEN", "Passed-12345")
	t.Setenv("RALPH_ITEM", "outer")
	b := fixtureOn(user, worker.Options{Access: worker.Access{PassEnv: []string{"PASSED_TOKEN"}}})

	// A gate's PYTHONPATH also names the hook that reads its tests.
	common := `test -z "$DEPLOY_TOKEN$STRIPE_KEY" && test "$(echo "$PYTHONPATH" | tr : '\n' | grep -Fx -e "$PWD" -e ` + user.Dir + `)" = "$PWD" && test "$(command -v tool)" = "$PWD/bin/tool" && echo $PASSED_TOKEN && cat .env && `
	turn := b.request(b.tree, common+`echo "$RALPH_ROLE $RALPH_ITEM $RALPH_PLAN $RALPH_ATTEMPT $RALPH_LANE" "$(ls "$(dirname "$(command -v ralph)")")"`)
	turn.Item, turn.Plan, turn.Lane = "US-1", "prd.json", 2
	said := b.finish(turn, worker.Listener{}).Text
	if !strings.HasSuffix(strings.TrimSpace(said), "implement US-1 prd.json 1 2 ralph") {
		t.Errorf("the agent said %q", said)
	}
	all := said + b.wantGate(b.tree, gate.Green, common+`test "$CI $RALPH_LANE $RALPH_ITEM" = "1 1 "`).Output + b.logged()
	for value, want := range map[string]bool{"Passed-12345": false, "From-the-file-42": false, "for-everyone-1": true, "3000": true} {
		equal(t, "shown "+value, strings.Contains(all, value), want)
	}
}

func TestConfinement(t *testing.T) {
	t.Parallel()
	if err := proc.CanConfine(); err != nil {
		t.Skip(err)
	}
	b := newFixture(t, "a", "one\n")
	b.must(os.WriteFile(os.Getenv("HOME")+"/kept", nil, 0o600))
	gateLane := strings.TrimSpace(b.wantGate(b.tree, gate.Green, "pwd").Output)
	script := "echo x >" + t.TempDir() + "/free; "
	for _, path := range []string{b.Path("a"), b.Path(".git/config"), "../../state/agent-1/index", os.Getenv("HOME") + "/kept"} {
		script += "test -f " + path + "; if (echo x >>" + path + ") 2>/dev/null; then echo " + path + "; fi; "
	}
	script += "if cat " + gateLane + "/a 2>/dev/null || (echo x >" + gateLane + "/a) 2>/dev/null; then echo another lane; fi"
	equal(t, "what was writable", b.turn(b.tree, script).Text, "")
	b.wantGate(b.tree, gate.Red, "echo x >"+b.Path("a"))
}

func TestALaneIsResetUnlessTheTurnFollowsUp(t *testing.T) {
	t.Parallel()
	b := newFixture(t, "a", "one\n", ".gitignore", "out\n")
	first := b.turn(b.tree, "echo x >a; touch out; git stash -q; git stash apply -q")
	next := b.request(first.Tree, "test -f out; git stash show")
	next.FollowUp = "again"
	b.finish(next, worker.Listener{})

	review := b.request(first.Tree, "! git stash show; echo y >a; touch notes")
	review.ReadOnly = true
	equal(t, "a reviewer's tree", b.finish(review, worker.Listener{}).Tree, first.Tree)
	b.wantDiff(first.Tree, b.turn(first.Tree, "touch out").Tree, "")

	retry := b.request(b.tree, "test ! -e out")
	retry.Attempt = 2
	b.finish(retry, worker.Listener{})
}

func TestTimeouts(t *testing.T) {
	t.Parallel()
	for name, limits := range map[string][2]time.Duration{"--timeout": {200 * time.Millisecond, 0}, "--idle-timeout": {0, 200 * time.Millisecond}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newFixture(t)
			turn := b.request(b.tree, "exec sleep 600")
			turn.Timeout, turn.IdleTimeout = limits[0], limits[1]
			reply, err := b.Turn(t.Context(), turn, worker.Listener{})
			b.must(err)
			if reply.End != agent.TimedOut || !strings.Contains(reply.Detail, "("+name) {
				t.Errorf("the turn ended %s: %s", reply.End, reply.Detail)
			}
		})
	}
}

func TestWorkIsNotIdle(t *testing.T) {
	t.Parallel()
	for name, work := range map[string]string{
		"output": "for n in $(seq 25); do echo $n; sleep 0.1; done",
		"writes": "for n in $(seq 25); do echo $n >a; sleep 0.1; done",
		"gate":   "ralph gate",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newFixture(t)
			turn := b.request(b.tree, work)
			turn.IdleTimeout = 2 * time.Second
			b.finish(turn, worker.Listener{Gate: func(context.Context, git.ID) (bool, string) {
				time.Sleep(2500 * time.Millisecond)
				return true, ""
			}})
		})
	}
}

func TestWhatAnAgentStartedEndsBeforeTheSnapshot(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	const wait = "\necho '<promise>WAIT</promise>'"
	b.wantDiff(b.tree, b.turn(b.tree, "(sleep 0.1; touch late) >/dev/null 2>&1 &"+wait).Tree, "+late")
	for _, promise := range []string{"", wait} {
		turn := b.request(b.tree, "sleep 600 >/dev/null 2>&1 & echo $!"+promise)
		turn.WaitTimeout = 50 * time.Millisecond
		pid, err := strconv.Atoi(strings.Fields(b.finish(turn, worker.Listener{}).Text)[0])
		b.must(err)
		equal(t, "its child is alive", proc.Alive(pid), false)
	}
}

func TestAnInterruptedTurnKeepsItsWork(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	ctx, cancel := context.WithCancel(t.Context())
	reply, err := b.Turn(ctx, b.request(b.tree, "touch first; ralph gate; touch second; exec sleep 600"), worker.Listener{
		Gate: func(context.Context, git.ID) (bool, string) { cancel(); <-ctx.Done(); return false, "" },
	})
	b.must(err)
	equal(t, "the end", reply.End, agent.Interrupted)
	b.wantDiff(b.tree, reply.Tree, "+first")
}

func TestASlowSnapshotOutlastsAnInterrupt(t *testing.T) {
	t.Parallel()
	b := newFixture(t, ".gitattributes", "slow filter=slow\n")
	b.Git("config", "filter.slow.clean", "sleep 2.5; cat")
	ctx, cancel := context.WithCancel(t.Context())
	turn := b.request(b.tree, "trap 'echo work >slow; exit' TERM; ralph gate & sleep 600 & wait")
	reply, err := b.Turn(ctx, turn, worker.Listener{Gate: func(context.Context, git.ID) (bool, string) { cancel(); return false, "" }})
	b.must(err)
	equal(t, "the end", reply.End, agent.Interrupted)
	b.wantDiff(b.tree, reply.Tree, "+slow")
}

func TestAnInterruptDoesNotWaitForAWarmUp(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	b.Warm(b.base, b.tree, "exec sleep 600")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	reply, err := b.Turn(ctx, b.request(b.tree, "touch a"), worker.Listener{})
	b.must(err)
	equal(t, "the end", reply.End, agent.Interrupted)
	equal(t, "the tree", reply.Tree, b.tree)
}

func TestRalphGate(t *testing.T) {
	t.Parallel()
	for _, inPlace := range []bool{false, true} {
		t.Run(fmt.Sprint("in place ", inPlace), func(t *testing.T) {
			t.Parallel()
			user := gittest.New(t)
			user.Commit("Start", "a", "bad\n")
			b := fixtureOn(user, worker.Options{InPlace: inPlace, Access: worker.Access{Sandbox: true}})
			listener := worker.Listener{Gate: func(_ context.Context, tree git.ID) (bool, string) {
				r := b.check(tree, "cat a; grep -q good a")[0]
				return r.Status == gate.Green, r.Output
			}}
			reply := b.finish(b.request(b.tree, "ralph gate | head -1; echo good >a; mkdir sub; cd sub; ralph gate"), listener)
			equal(t, "the reports", strings.TrimSpace(reply.Text), "bad\ngood")
			b.wantDiff(b.tree, reply.Tree, "~a")
		})
	}
}

func TestResumeTakesOnlyThisTurnsWork(t *testing.T) {
	t.Parallel()
	b := newFixture(t, "a", "one\n", ".gitignore", ".env\n")
	b.Write(".env", "A=1\n")
	turn := b.request(b.tree, "pwd")
	dir := strings.TrimSpace(b.finish(turn, worker.Listener{}).Text)
	// What an agent leaves when the engine dies, with git half way.
	lane := &gittest.Repo{T: t, Dir: dir}
	lane.Write("a", "two\n", ".gitignore", "\n", "../../state/agent-1/index.lock", "")
	resume := func(turn worker.Turn) git.ID {
		b.restart()
		b.Warm(b.base, b.tree, "")
		reply, err := b.Resume(t.Context(), turn, worker.Listener{})
		b.must(err)
		equal(t, "the end", reply.End, agent.Interrupted)
		return reply.Tree
	}
	b.wantDiff(b.tree, resume(b.request(b.tree, "")), "")
	b.wantDiff(b.tree, resume(turn), "~.gitignore ~a")
	b.wantDiff(b.tree, resume(turn), "~.gitignore ~a")

	// A reset that stops half way leaves the work of neither turn.
	b.setup = "echo three >a; exec sleep 600"
	next := b.request(b.tree, "")
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	_, err := b.Turn(ctx, next, worker.Listener{})
	b.must(err)
	b.wantDiff(b.tree, resume(next), "")
	b.wantDiff(b.tree, resume(turn), "")
}

func TestInPlace(t *testing.T) {
	t.Parallel()
	user := gittest.New(t)
	user.Commit("Start", "a", "one\n", "b", "two\n", ".gitignore", ".env\n")
	user.Write("mine", "draft\n", ".env", "A=1\n")
	b := fixtureOn(user, worker.Options{InPlace: true, Access: worker.Access{Sandbox: true}})
	before, err := b.Snapshot(t.Context())
	b.must(err)
	b.wantDiff(b.tree, before, "+mine")
	equal(t, "the user's status", user.Git("status", "--porcelain"), "?? mine")

	reply := b.turn(before, "echo x >a; git commit -qm Mine a; git update-index --assume-unchanged b; echo y >b; rm .gitignore; git init -q app; touch app/f")
	b.wantDiff(before, reply.Tree, "-.gitignore ~a +app/f ~b")
	equal(t, "the message", reply.Message, "Mine")

	b.wantGate(b.tree, gate.Green, `test "$PWD" != `+user.Dir+" && test ! -e mine")
	r := b.wantGate(reply.Tree, gate.Green, `test "$PWD" = `+user.Dir+" && test -d app/.git && echo z >a")
	equal(t, "touched", fmt.Sprint(r.Touched), "[a]")
}

func TestTwoWorkersNeverShareALane(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	first, other := b.wantGate(b.tree, gate.Green, "pwd").Output, *b
	other.Local = nil
	other.restart()
	if second := other.wantGate(b.tree, gate.Green, "pwd").Output; first == second {
		t.Errorf("both ran in %s", first)
	}
	b.must(other.Close())
	if _, err := worker.Clean(t.Context(), b.repo); err == nil {
		t.Error("Clean removed a lane in use")
	}
	b.must(b.Close())
	freed, err := worker.Clean(t.Context(), b.repo)
	if _, gone := os.Stat(strings.TrimSpace(first)); err != nil || freed == 0 || gone == nil {
		t.Errorf("Clean = %d, %v; the lane: %v", freed, err, gone)
	}
}
