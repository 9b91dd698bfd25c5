package fleet

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A frozen worker is as good as dead, and then wakes up with a result of its own.
func TestWorkOfAKilledAndOfAFrozenWorkerGoesElsewhere(t *testing.T) {
	t.Parallel()
	r := newRig(t, 4, `tool "busy on $WORKER"; await "$WORKER"; `+doItem).serve()
	killed, frozen := r.worker("killed", "--gate-jobs", "0"), r.worker("frozen", "--gate-jobs", "0")
	r.worker("gates", "-j", "0", "--gate-jobs", "2")
	run := r.run("-j", "2")
	r.untilJournal("busy on killed")
	r.untilJournal("busy on frozen")
	died := time.Now()
	killed.end(syscall.SIGKILL)
	must(t, frozen.cmd.Process.Signal(syscall.SIGSTOP))
	r.write("out/frozen", "")
	r.worker("spare", "-j", "2")
	r.untilTurns(4)
	t.Logf("both turns began again after %s", time.Since(died).Round(100*time.Millisecond))
	must(t, frozen.cmd.Process.Signal(syscall.SIGCONT))
	r.until("the late result", func() bool { return strings.Count(frozen.said(), "-implement: ") > 1 })
	frozen.end(syscall.SIGTERM)
	r.write("out/spare", "")
	run.exits(0)
	r.landedOnce()
	if got := r.sh("cat I-*.txt"); got+"\n" != strings.Repeat("work of spare\n", 4) {
		t.Errorf("landed:\n%s", got)
	}
	r.expect(r.sh("ralph status --json"), `"iterations": 4`)
}

func TestCorrectionGoesElsewhereWhenItsWorkerDiesOfIt(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1, `if [ -n "$resumed" ]; then tool "curl -u unlisted-password"; await never; elif [ -e bad ]; then rm bad; else touch bad; `+doItem+`fi`).serve()
	a := r.worker("a")
	run := r.run()
	r.untilJournal("unlisted-password")
	a.end(syscall.SIGKILL)
	r.worker("b")
	run.exits(0)
	r.landedOnce()
	if got := fmt.Sprint(r.turns()); got != "[[I-1 a 1 no] [I-1 a 1 yes] [I-1 b 1 no]]" {
		t.Errorf("turns %s", got)
	}
	// This is where Temporal records a heartbeat.
	if history := r.history(); !strings.Contains(history, `{"activity":"`) || strings.Contains(history, "unlisted-password") {
		t.Errorf("want the last heartbeat in the history, sealed: %q", history)
	}
}

func TestCorrectionStartsAfreshWhenItsWorkerIsGone(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1, `if [ -e bad ]; then rm bad; printf %s "$prompt" > "$OUT/prompt"; else touch bad; `+doItem+`fi`).serve()
	r.write("project/test.sh", `[ -e bad ] || exit 0; echo > "$OUT/gating"; until [ -e "$OUT/go" ]; do sleep 0.05; done; exit 1`)
	r.sh("git commit -qam 'Wait in the gate'")
	a := r.worker("a", "--gate-jobs", "0")
	r.worker("gates", "-j", "0", "--gate-jobs", "1")
	run := r.run()
	r.until("the gate", func() bool { return r.note("gating") != "" })
	a.end(syscall.SIGKILL)
	r.worker("b")
	r.write("out/go", "")
	run.exits(0)
	r.landedOnce()
	if got := fmt.Sprint(r.turns()); got != "[[I-1 a 1 no] [I-1 b 1 no]]" {
		t.Errorf("turns %s", got)
	}
	r.expect(r.note("prompt"), "Quaint title 1", "`sh test.sh` failed")
}

func TestRunOutlivesItsServer(t *testing.T) {
	t.Parallel()
	r := newRig(t, 4, `await go; `+doItem).serve()
	a, b := r.worker("a"), r.worker("b")
	run := r.run("-j", "2")
	r.untilTurns(2)
	r.server.end(syscall.SIGKILL)
	r.write("out/go", "")
	for _, turn := range r.turns() {
		map[string]*process{"a": a, "b": b}[turn[1]].says(turn[0] + "-implement: answered")
	}
	a.end(syscall.SIGKILL) // so its answer is in the remote, and Temporal never hears of it
	run.says("the Temporal server at " + r.address + " cannot be used")
	r.serve()
	run.exits(0)
	r.landedOnce()
	r.expectTurns(4)
}

func TestRestartedCoordinatorPicksUpRunningAndFinishedTurns(t *testing.T) {
	t.Parallel()
	r := newRig(t, 4, `tool "on $RALPH_ITEM"; case $RALPH_ITEM in I-1|I-2) await "$RALPH_ITEM"; esac; `+doItem+`
if [ $RALPH_ITEM = I-2 ]; then tool "after the restart"; await seen; ralph gate > "$OUT/gate"; fi`).serve()
	a := r.worker("a", "-j", "2")
	run := r.run("-j", "2")
	r.untilTurns(2)
	run.end(syscall.SIGKILL)
	r.write("out/I-1", "")
	a.says("I-1-implement: answered")
	run = r.run("-j", "2")
	r.write("out/I-2", "")
	r.untilJournal("after the restart")
	r.write("out/seen", "")
	run.exits(0)
	r.landedOnce()
	r.expectTurns(4)
	r.expect(r.note("gate"), "All gates pass")
	r.expect(r.sh("ralph log I-1"), "on I-1")
}

func TestFinishedTurnIsFoundWhenTheServerHasForgottenIt(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1, `await go; `+doItem).serve()
	a := r.worker("a")
	run := r.run()
	r.untilTurns(1)
	run.end(syscall.SIGKILL)
	r.write("out/go", "")
	a.says("I-1-implement: answered")
	a.end(syscall.SIGTERM)
	r.server.end(syscall.SIGKILL)
	r.sh("rm ../temporal.db*")
	r.serve().worker("b")
	r.run().exits(0)
	r.landedOnce()
	r.expectTurns(1)
}

// halfThenWait leaves half of the work, and finishes only in a turn that finds that half.
const halfThenWait = `if [ -e half ]; then mv half "$RALPH_ITEM.txt"; else echo "half of $WORKER" > half; echo $$ > "$OUT/pid"; await never; fi`

func TestStoppingEndsTheRemoteAgentAndKeepsItsWork(t *testing.T) {
	t.Parallel()
	r := newRig(t, 2, halfThenWait).serve()
	r.worker("a")
	run := r.run("-j", "2") // so one turn waits for a worker
	r.until("half of the work", func() bool { return r.note("pid") != "" })
	must(t, run.cmd.Process.Signal(syscall.SIGINT))
	run.exits(130)
	r.sh("! kill -0 " + r.note("pid"))
	r.expect(r.sh(`git show $(git for-each-ref --format='%(refname)' refs/ralph/recovery):half`), "half of a")
	if left := r.sh("git ls-remote ../remote.git"); left != "" {
		t.Errorf("refs are left:\n%s", left)
	}
	r.write("out/agent.sh", `if [ -e half ]; then mv half "$RALPH_ITEM.txt"; else `+doItem+`fi`)
	r.run("-j", "2").exits(0)
	r.landedOnce()
	r.expect(r.sh("cat I-*.txt"), "half of a", "work of a")
}

func TestStoppedWorkerHandsInItsWork(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1, halfThenWait).serve()
	a := r.worker("a")
	run := r.run()
	r.until("half of the work", func() bool { return r.note("pid") != "" })
	a.end(syscall.SIGTERM)
	a.exits(0)
	r.worker("b")
	run.exits(0)
	r.landedOnce()
	r.expect(r.sh("cat I-1.txt"), "half of a")
}

func TestFinishedTurnWaitsForTheRemote(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1, `await go; `+doItem).serve()
	a := r.worker("a")
	run := r.run()
	r.untilTurns(1)
	r.untilJournal("gates_ended")
	must(t, os.Rename(r.remote, r.remote+".away"))
	r.write("out/go", "")
	a.says("waiting, as the git remote")
	must(t, os.Rename(r.remote+".away", r.remote))
	run.exits(0)
	r.landedOnce()
	r.expectTurns(1)
}

func TestRunEndsWhenEveryWorkerStaysAway(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1, `await go; `+doItem).serve()
	r.worker("a", "--gate-jobs", "0")
	gates := r.worker("gates", "-j", "0", "--gate-jobs", "1")
	run := r.run("--patience", "1s")
	r.untilTurns(1)
	r.untilJournal("gates_ended")
	gates.end(syscall.SIGTERM)
	r.write("out/go", "")
	r.expect(run.exits(1), `no worker is on the task queue "ralph-gates"`)
	r.worker("gates", "-j", "0", "--gate-jobs", "1")
	r.run().exits(0)
	r.landedOnce()
	r.expectTurns(1)
}
