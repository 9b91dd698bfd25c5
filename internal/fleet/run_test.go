package fleet

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"ralph/internal/mockmodel"
)

const doItem = `echo "work of $WORKER" >> "$RALPH_ITEM.txt"` + "\n"

func TestPlanRunsOnTwoWorkersWithGatesOnAThird(t *testing.T) {
	t.Parallel()
	r := newRig(t, 6, `tool "make $RALPH_ITEM"; await go; `+doItem).serve()
	r.worker("a", "--gate-jobs", "0")
	r.worker("b", "--gate-jobs", "0")
	r.worker("c", "--jobs", "0", "--gate-jobs", "2", "--gate-queue", "builders")
	r.sh("git remote add pool ../remote.git")
	run := r.run("-j", "40", "--gate-queue", "builders", "--git-remote", "pool")
	r.untilTurns(2)
	r.untilJournal("Bash: make I-")
	r.write("out/go", "")
	run.exits(0)
	r.landedOnce()
	r.expect(r.sh("cat I-*.txt"), "work of a", "work of b")
	r.expect(r.sh("ralph log I-3"), "on the worker ", "make I-3", "gated on c")
	if turns := r.turns(); len(turns) != 6 || slices.ContainsFunc(turns, func(turn []string) bool { return turn[2] != "1" }) {
		t.Errorf("turns %q, want six, each in the one lane of its worker", turns)
	}
}

func TestCorrectionReturnsToItsConversation(t *testing.T) {
	t.Parallel()
	r := newRig(t, 4, `if [ -n "$resumed" ]; then rm bad; else touch bad; `+doItem+`fi`).serve()
	r.worker("a", "-j", "2")
	r.worker("b", "-j", "2")
	r.run("-j", "4").exits(0)
	r.landedOnce()
	byItem := map[string][]string{}
	for _, turn := range r.turns() {
		byItem[turn[0]] = append(byItem[turn[0]], strings.Join(turn[1:], " "))
	}
	for item, turns := range byItem {
		if place := strings.TrimSuffix(turns[0], " no"); !slices.Equal(turns, []string{place + " no", place + " yes"}) {
			t.Errorf("%s: turns %q, want the second to resume the first, on its worker and lane", item, turns)
		}
	}
}

func TestRealAgentIsCorrectedInItsConversation(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1, "")
	const first, done = "echo work > I-1.txt; touch bad # of the first turn", "<promise>NEXT</promise>"
	script := mockmodel.Script(mockmodel.Step{Shell: first}, mockmodel.Step{Text: done}, mockmodel.Step{Shell: "rm bad"}, mockmodel.Step{Text: done})
	correction := make(chan string, 1)
	model := mockmodel.Start(t, func(request mockmodel.Request) mockmodel.Step {
		if request.Index == 2 {
			correction <- request.Text
		}
		return script(request)
	})
	a, b := model.CLI(t, "claude"), model.CLI(t, "claude")
	r.serve()
	for _, agent := range []mockmodel.CLI{a, b} {
		r.start(agent.Env, filepath.Join(bin, "ralph-fleet"), "worker", "--temporal", r.address).says("is ready")
	}
	r.run("--model", a.Model).exits(0)
	r.landedOnce()
	r.expect(<-correction, "of the first turn", "`sh test.sh` failed")
}

func TestRalphGateInARemoteLaneAsksTheCoordinator(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1, doItem+`ask() { ralph gate >> "$OUT/gate" 2>&1; echo "exit $?" >> "$OUT/gate"; }
touch bad; ask; mv bad ralph.toml; ask; rm ralph.toml; ask`).serve()
	r.worker("a")
	r.run().exits(0)
	r.landedOnce()
	answers := strings.SplitAfter(r.note("gate"), "exit ")
	if len(answers) != 4 {
		t.Fatalf("answers: %q", answers)
	}
	r.expect(answers[0], "`sh test.sh` failed")
	r.expect(answers[1], "3\n", "ralph.toml")
	r.expect(answers[2]+answers[3], "3\n", "All gates pass", "exit 0")
	if journal := r.journal(); !strings.Contains(journal, `"asked"`) || strings.Contains(journal, `"candidate"`) {
		t.Errorf("the pass was not remembered for the landing:\n%s", journal)
	}
}

func TestWorkThatConflictsCanBeSeenOnAnyWorker(t *testing.T) {
	t.Parallel()
	r := newRig(t, 2, doItem+`echo "$RALPH_ITEM" >> shared; await go
kept=$(printf '%s\n' "$prompt" | sed -n 's/.*git show \([0-9a-f]*\).*/\1/p')
[ -z "$kept" ] || git show "$kept" > "$OUT/kept" 2>&1`).serve()
	r.worker("a", "-j", "2")
	run := r.run("-j", "2")
	r.untilTurns(2)
	r.write("out/go", "")
	run.exits(0)
	r.expect(r.sh("cat shared"), "I-1", "I-2")
	r.expect(r.note("kept"), "+++ b/shared")
}

func TestPlanInAFolderOfASHA256Repository(t *testing.T) {
	t.Parallel()
	r := newRig(t, 1, doItem).serve()
	r.sh(`rm -rf .git ../remote.git; mkdir app; mv prd.json test.sh app; git init -q --bare --object-format=sha256 ../remote.git
git init -q -b main --object-format=sha256; git add -A; git commit -q -m start`)
	r.dir += "/app"
	r.worker("a")
	r.run().exits(0)
	r.landedOnce()
}

func TestSecretOfAWorkerGoesNowhere(t *testing.T) {
	t.Parallel()
	const secret, ours = "sk-ant-only-the-worker-has-1234", "ghp_only0the0coordinator0has0123"
	r := newRig(t, 1, `if [ -n "$resumed" ]; then printf %s "$prompt" > "$OUT/correction"; ls > "$OUT/files"; else
`+doItem+`tool "echo $ANTHROPIC_API_KEY `+ours+`"; echo "$ANTHROPIC_API_KEY" > key.txt; touch "$ANTHROPIC_API_KEY"
git add -A; git commit -qm "Use $ANTHROPIC_API_KEY"; ralph gate > "$OUT/gate"; fi`).serve()
	r.worker("a", "ANTHROPIC_API_KEY="+secret)
	r.env = append(r.env, "GITHUB_TOKEN="+ours)
	r.run().exits(0)
	r.landedOnce()
	r.expect(r.note("gate"), "key.txt", "ANTHROPIC_API_KEY")
	r.expect(r.note("correction"), "key.txt", "ANTHROPIC_API_KEY")
	r.expect(r.note("files"), "I-1.txt")
	const objects = " cat-file --batch-all-objects --batch"
	remote, history := r.sh("git -C ../remote.git"+objects), r.history()
	here := r.sh("ralph log; git log -p; cat .git/ralph/*/*/journal*")
	r.expect(remote, "Quaint title", "work of a")
	r.expect(history, jobActivity, r.remote)
	for _, c := range []struct {
		where, content string
		never          []string
	}{
		{"the remote", remote, []string{secret}},
		{"the coordinator's objects", r.sh("git" + objects), []string{secret}},
		{"logs, commits and journal", here, []string{secret, ours}},
		{"Temporal's history", history, []string{secret, ours, "Quaint title", "Said on", "gated on", "test.sh"}},
	} {
		for _, never := range c.never {
			if strings.Contains(c.content, never) {
				t.Errorf("%q is in %s", never, c.where)
			}
		}
	}
}

func TestProjectCrossesEachLinkOnce(t *testing.T) {
	t.Parallel()
	const items, bulk = pruneEvery/2 + 2, 1 << 20 // a turn and a check each, so the remote is pruned on the way
	r := newRig(t, items, doItem).serve()
	noise := make([]byte, bulk)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	r.write("project/assets/noise", string(noise))
	// Each transfer then stays a pack of its own, with all that was sent.
	r.write("a/.gitconfig", "[transfer]\n\tunpackLimit = 1\n")
	r.sh(`git add -A; git commit -qm 'Add noise'; git config transfer.unpackLimit 1
git -C ../remote.git config transfer.unpackLimit 1; git -C ../remote.git config receive.autogc false`)
	r.worker("a", "-j", "2")
	r.run("-j", "2").exits(0)
	r.landedOnce()
	cache := "a/.cache"
	if runtime.GOOS == "darwin" {
		cache = "a/Library/Caches"
	}
	for gitDir, copies := range map[string]int64{"remote.git": 1, cache + "/ralph/fleet/*/projects/*/*/.git": 1, "project/.git": 0} {
		packs, err := filepath.Glob(filepath.Join(r.root, gitDir, "objects/pack/*.pack"))
		must(t, err)
		var received int64
		for _, pack := range packs {
			info, err := os.Stat(pack)
			must(t, err)
			received += info.Size()
		}
		if t.Logf("%s: %d bytes in %d packs", gitDir, received, len(packs)); len(packs) < items || received/bulk != copies {
			t.Errorf("%s: want the noise %d times", gitDir, copies)
		}
	}
}
