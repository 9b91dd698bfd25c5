package fleet

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// refuses checks that a run is turned down in these words, with nothing changed.
func (r *rig) refuses(code int, words string, args ...string) string {
	r.Helper()
	said := r.run(args...).exits(code)
	r.expect(said, words)
	if got := r.sh("git for-each-ref --format='%(refname)'; git status --porcelain; git ls-remote ../remote.git"); got != "refs/heads/main" {
		r.Errorf("after %q there is:\n%s", args, got)
	}
	return said
}

func TestWhatIsMissingIsNamedBeforeAnythingChanges(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1, doItem)
	r.refuses(2, "drop --in-place", "--in-place")
	r.refuses(2, "pass --git-remote", "--git-remote", "")
	r.refuses(2, "name the agent that the workers have", "--agent", "")
	r.refuses(2, `unknown agent "nobody"`, "--agent", "nobody")
	r.refuses(2, "from 1 to 1024", "-j", "1025")
	r.refuses(2, "not the same one", "--gate-queue", "ralph")
	if said := r.refuses(2, "holds a login", "--git-remote", "https://me:hunter2@"+r.address+"/x.git"); strings.Contains(said, "hunter2") {
		t.Errorf("the password is repeated: %s", said)
	}
	noServer := "the Temporal server at " + r.address + " cannot be used"
	r.refuses(1, noServer)
	worker := []string{filepath.Join(bin, "ralph-fleet"), "worker", "--temporal", r.address}
	r.expect(r.start(r.machine("a"), worker...).exits(1), noServer)

	r.serve()
	r.refuses(1, "nowhere is not found", "--namespace", "nowhere")
	r.expect(r.start(append(r.machine("a"), "TEMPORAL_NAMESPACE=nowhere"), worker...).exits(1), "nowhere is not found")
	r.expect(r.start(append(r.machine("a"), "TEMPORAL_TLS=true"), worker...).exits(1), noServer, "tls")
	r.refuses(1, "the git remote "+r.root+"/none.git cannot be used", "--git-remote", r.root+"/none.git")
	r.refuses(1, `no worker is on the task queue "ralph"`)
}

func TestWorkerOfAnotherVersionIsNamed(t *testing.T) {
	t.Parallel()
	const words = "is ralph-fleet v0.0.1, and the coordinator is devel"
	r := newRig(t, 1, "await go; "+doItem).serve()
	other := filepath.Join(r.root, "ralph-fleet")
	must(t, build(other, "-ldflags=-X ralph/internal/cli.version=v0.0.1", "ralph/cmd/ralph-fleet"))
	startOther := func() *process {
		return r.start(r.machine("other"), other, "worker", "--temporal", r.address, "-j", "0", "--gate-jobs", "1")
	}
	r.worker("a", "--gate-jobs", "0")
	old := startOther()
	old.says("is ready")
	r.expect(startOther().exits(2), "another worker serves these queues")
	r.refuses(1, words)
	old.end(syscall.SIGTERM)

	// It may also join a run under way.
	gates := r.worker("gates", "-j", "0", "--gate-jobs", "1")
	run := r.run()
	r.untilJournal("gates_ended")
	gates.end(syscall.SIGTERM)
	old = startOther()
	r.write("out/go", "")
	r.expect(run.exits(1), words)
	old.end(syscall.SIGTERM)
	r.worker("gates", "-j", "0", "--gate-jobs", "1")
	r.run().exits(0)
	r.landedOnce()
	r.expectTurns(1)
}

func TestWorkerThatCannotWorkIsNamed(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1, doItem).serve()
	r.worker("no-agent", "--queue", "one", "PATH="+bin)
	r.expect(r.run("--queue", "one").exits(1), "cannot work: on the worker ", "claude")

	r.write("no-remote/.gitconfig", "[url \""+r.root+"/none.git\"]\n\tinsteadOf = "+r.remote+"\n")
	r.worker("no-remote", "--queue", "two")
	r.expect(r.run("--queue", "two").exits(1), "on the worker ", "the git remote "+r.remote+" cannot be used")

	r.worker("a")
	r.run().exits(0)
	r.landedOnce()
}
