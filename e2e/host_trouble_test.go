package e2e

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// withSlowGate is twoItems with a gate that, while the file slow exists, writes
// to the pipe $OUT/began and then hangs.
func withSlowGate() files {
	content := twoItems()
	content["test.sh"] = `if [ -e slow ]; then echo >"$OUT/began"; exec sleep 600; fi` + "\n"
	content[".gitignore"] = "slow\n"
	return content
}

func (c *chat) awaitPipe(name string) {
	c.t.Helper()
	_, err := os.ReadFile(filepath.Join(c.root, "out", name))
	must(c.t, err)
}

func TestHostedHookThatIsCutOffInAGateIsNoPass(t *testing.T) {
	t.Parallel()
	for name, scene := range map[string]struct {
		cut    func(c *chat, hook *os.Process) error
		stands string
		resume func(c *chat)
	}{
		"killed": {func(_ *chat, hook *os.Process) error { return hook.Kill() }, "interrupted",
			func(c *chat) { c.turn("", "What now?") }},
		"terminated": {func(_ *chat, hook *os.Process) error { return hook.Signal(syscall.SIGTERM) }, "interrupted",
			func(c *chat) { c.start() }},
		"cancelled": {func(c *chat, _ *os.Process) error { c.ralph(0, "cancel"); return nil }, "stopped cancelled",
			func(c *chat) { c.ignored(c.message(saysNext)); c.start() }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := startChat(t, "claude", withSlowGate())
			c.sh(`touch a slow; mkfifo "$OUT/began"`)
			hook := c.hookProcess(c.message(saysNext))
			must(t, hook.Start())
			c.awaitPipe("began")
			must(t, scene.cut(c, hook.Process))
			_ = hook.Wait() // a kill is an error
			c.stands(scene.stands + ", open 0, open 0")

			c.sh("rm slow")
			scene.resume(c)
			c.holds(c.step, "Second thing")
			c.stands("running, done 1, open 0")
		})
	}
}

func TestHostedLoopMovesToAHeadlessRun(t *testing.T) {
	t.Parallel()
	c := startChat(t, "claude", twoItems())
	c.turn("touch a", saysNext)
	c.sh("echo half >half")
	c.ralph(0, "run", "--gate", "sh test.sh", "--agent-cmd", agent("test -e half && touch b; next"))
	c.stands("complete, done 1, done 1")
	c.ignored(c.message(saysNext))
	c.sh("git cat-file -e HEAD:half")
}

func TestHostedLoopTakesOverFromAHeadlessRunOnlyOnceThatHasStopped(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			c := &chat{project: newProject(t, twoItems()), host: "claude", id: "mine"}
			c.sh(`mkfifo "$OUT/began"`)
			run := c.command("ralph", "run", "--no-overlap", "--gate", "sh test.sh", "--agent-cmd",
				agent(`if [ $RALPH_ITEM = B ]; then echo half >half; echo >"$OUT/began"; exec sleep 600; fi; touch a; next`))
			must(t, run.Start())
			defer run.Process.Kill() //nolint:errcheck // it has ended, unless the test failed
			c.awaitPipe("began")
			c.ignored(c.message(saysNext))
			c.ralph(4, "start")
			c.ralph(2, "cancel")
			must(t, run.Process.Signal(signal))
			_ = run.Wait() // it was interrupted

			c.start()
			c.holds(c.step, "Second thing", "refs/ralph/recovery/B-1")
			c.sh("git cat-file -e refs/ralph/recovery/B-1:half")
			c.turn("touch b", saysNext, "validate")
			c.lastTurn("", saysApprove, "Complete")
			c.stands("complete, done 1, done 1")
		})
	}
}

func TestHostedHookLetsGoAndSaysWhy(t *testing.T) {
	t.Parallel()
	letsGo := func(c *chat, a hookAnswer, why string) {
		c.t.Helper()
		if a.Decision != "" {
			c.t.Fatalf("the hook blocked:\n%s", a.raw)
		}
		c.holds(a.Note, why)
	}
	t.Run("bad input", func(t *testing.T) {
		t.Parallel()
		c := startChat(t, "claude", twoItems())
		for input, why := range map[string]string{
			"": "empty", " \n": "empty", `{"session_id": "mi`: "not a host's message", "[1]": "not a host's message", "\x00\xff": "not a host's message",
			"null": "names no conversation", "{}": "names no conversation", `{"session_id": 7}`: "not a host's message",
		} {
			letsGo(c, c.hook(input), why)
		}
		letsGo(c, c.hook(c.message(saysNext), "--no-such-flag"), "unknown flag")
		c.turn("touch a", saysNext, "Second thing")
	})
	for name, scene := range map[string]struct{ damage, why string }{
		"damaged lease":   {"echo '{' >.git/ralph/lease", "ralph start"},
		"damaged journal": {`j=$(echo .git/ralph/runs/*/journal.jsonl); sed '2s/^/x/' $j >"$OUT/j"; cp "$OUT/j" $j`, "is damaged"},
		"no journal":      {"rm -r .git/ralph/runs", "open the journal"},
		"another branch":  {"touch a; git switch -qc elsewhere", "switch back"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := startChat(t, "claude", twoItems())
			c.sh(scene.damage)
			letsGo(c, c.hook(c.message(saysNext)), scene.why)
			c.ignored(c.message(saysNext))
		})
	}
	t.Run("no repository", func(t *testing.T) {
		t.Parallel()
		c := &chat{project: newProject(t, twoItems()), host: "claude", id: "mine"}
		c.sh("rm -rf .git")
		if a := c.hook(c.message(saysNext)); a.Decision+a.Note != "" {
			t.Errorf("the hook said:\n%s", a.raw)
		} else {
			c.holds(a.raw, "no repository")
		}
		c.start("--gate", "sh test.sh")
		c.turn("touch a", saysNext, "Second thing")
		c.turn("touch b", saysNext, "validate")
		c.holds(c.hook(c.message(saysApprove)).Note, "Complete")
	})
}
