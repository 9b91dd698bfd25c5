package worker_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/git/gittest"
	"ralph/internal/plan"
	"ralph/internal/proc"
	"ralph/internal/proc/proctest"
	"ralph/internal/worker"
)

const hiddenText = "the-answer-is-42"

// hiddenTest reports one test as TAP and JUnit do, with its own text in every message.
const hiddenTest = `echo ` + hiddenText + `; . ./app.sh
if [ "$answer" = 42 ]; then failure=; else failure='<failure message="` + hiddenText + `"/>'; fi
echo "<testsuite><testcase classname='app' name='answers'>$failure</testcase></testsuite>" >report.xml; [ -z "$failure" ]`

func withHidden(t *testing.T, access worker.Access) (*fixture, *gittest.Repo) {
	if err := proc.CanConfine(); err != nil {
		t.Skip(err)
	}
	user, hidden := gittest.New(t), gittest.New(t)
	user.Commit("Start", "app.sh", "answer=1\n", "tests/answer.sh", "true\n", "go.mod", "module m\n")
	hidden.Commit("Hide", "held/tests/answer.sh", hiddenTest)
	access.Sandbox, access.Hidden = true, hidden.Path("held")
	return fixtureOn(user, worker.Options{Access: access}), hidden
}

func (b *fixture) checkHidden(tree git.ID) gate.Result {
	b.T.Helper()
	results, err := b.Check(b.T.Context(), worker.Check{
		Base: b.base, Tree: tree, Lane: 1, Log: b.log, Hidden: true, Setup: b.setup,
		Gates: []plan.Gate{{Command: "sh tests/answer.sh", JUnit: "report.xml"}},
	})
	b.must(err)
	return results[0]
}

func TestHiddenTestsJudgeAndLeaveNothing(t *testing.T) {
	proctest.InEachMode(t, func(t *testing.T, m proctest.Mode) {
		shared, cache := t.TempDir(), t.TempDir()
		t.Setenv("GOCACHE", cache)
		b, hidden := withHidden(t, worker.Access{AllowPaths: []string{shared}})
		b.must(b.CanHide())
		peek := fmt.Sprintf("if cat %s || git -C %s show HEAD; then exit 1; fi", hidden.Path("held/tests/answer.sh"), hidden.Dir)
		b.setup = peek
		b.turn(b.tree, peek)
		b.wantGate(b.tree, gate.Green, peek)

		// The code under test copies its test wherever it can. Its temporary folder and its cache must work.
		thief := fmt.Sprintf(`for to in %s %s ~ ~/.cache ~/go/pkg/mod /dev/shm . .git ..; do mkdir -p $to; cp tests/answer.sh $to/ralph-stolen; done
			cp tests/answer.sh "$(mktemp)" && mkdir -p "$GOCACHE" && cp tests/answer.sh "$GOCACHE/stolen" && answer=`, shared, cache)
		wrong := b.checkHidden(b.with(b.tree, "app.sh", thief+"41"))
		equal(t, "a wrong answer", fmt.Sprint(wrong.Status, " ", wrong.Tests.Failed), "red [app::answers]")
		equal(t, "its words", wrong.Summary+wrong.Output, "")
		equal(t, "a right answer", b.checkHidden(b.with(b.tree, "app.sh", thief+"42")).Status, gate.Green)

		b.must(os.WriteFile(cache+"/warm", nil, 0o600))
		warm := b.checkHidden(b.with(b.tree, "app.sh", `[ -e "$GOCACHE/warm" ] && answer=42`))
		equal(t, "they build on what is cached", warm.Status == gate.Green, !m.Landlock)

		// A link in the place of their folder does not lead them out of the lane.
		linked := b.turn(b.tree, "rm -r tests; ln -s "+shared+" tests").Tree
		equal(t, "behind a link", fmt.Sprint(b.checkHidden(linked).Tests.Failed), "[app::answers]")

		if _, err := os.Stat("/dev/shm/ralph-stolen"); err == nil {
			t.Error("a copy is left in /dev/shm", os.Remove("/dev/shm/ralph-stolen"))
		}
		for _, top := range []string{os.Getenv("HOME"), filepath.Dir(shared)} {
			b.must(filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
				if err == nil && entry.Type().IsRegular() && !strings.HasPrefix(path, hidden.Dir) {
					if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(hiddenText)) {
						t.Errorf("%s holds their text", path)
					}
				}
				return err
			}))
		}
		if _, err := b.Try("", "cat-file", "-e", hidden.Git("rev-parse", "HEAD:held/tests/answer.sh")); err == nil {
			t.Error("the repository holds their text")
		}
	})
}

func TestAnAgentCannotReadTheLaneOfHiddenTestsWhileTheyRun(t *testing.T) {
	proctest.InEachMode(t, func(t *testing.T, _ proctest.Mode) {
		b, _ := withHidden(t, worker.Access{})
		waiting := b.with(b.tree, "app.sh", "answer=42; echo $$ >pid; until [ -e done ]; do sleep 0.02; done")
		result := make(chan gate.Status, 1)
		go func() { result <- b.checkHidden(waiting).Status }()
		var found []string
		for len(found) == 0 && len(result) == 0 {
			time.Sleep(10 * time.Millisecond)
			found, _ = filepath.Glob(os.Getenv("HOME") + "/ralph-lanes/*/hidden-1/*/pid")
		}
		for _, pid := range found {
			lane := filepath.Dir(pid)
			process := "/proc/" + strings.TrimSpace((&gittest.Repo{T: t, Dir: lane}).Read("pid"))
			reply := b.turn(b.tree, fmt.Sprintf("cat {%s,%s/cwd,%[2]s/root%[1]s}/tests/answer.sh 2>/dev/null || true", lane, process))
			equal(t, "what the agent read", reply.Text, "")
			b.must(os.WriteFile(lane+"/done", nil, 0o600))
		}
		equal(t, "the check", <-result, gate.Green)
		equal(t, "lanes found", len(found), 1)
	})
}

func TestCanHideSaysWhyNot(t *testing.T) {
	t.Parallel()
	user := gittest.New(t)
	user.Commit("Start", "tests/a", "a")
	for want, access := range map[string]worker.Access{
		"turned off":   {Hidden: t.TempDir()},
		"they lie in":  {Sandbox: true, Hidden: user.Path("tests")},
		"folder holds": {Sandbox: true, Hidden: filepath.Dir(user.Dir)},
	} {
		if err := fixtureOn(user, worker.Options{Access: access}).CanHide(); err == nil || !strings.Contains(err.Error(), want) && proc.CanConfine() == nil {
			t.Errorf("CanHide = %v, want %q", err, want)
		}
	}
}
