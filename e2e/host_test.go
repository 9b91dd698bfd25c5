package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestHostedPlanCompletesAndAFalseCompletionIsRefused(t *testing.T) {
	t.Parallel()
	for _, host := range []string{"claude", "codex", "gemini", "gemini with no transcript", "cursor"} {
		t.Run(host, func(t *testing.T) {
			t.Parallel()
			c := startChat(t, host, twoItems())
			c.holds(c.step, "iteration 1 of 50", "First thing", "fresh sub-agent")
			c.turn("touch a bad", saysDone, "`sh test.sh` failed")
			c.stands("running, open 0, open 0")
			c.turn("rm bad", "Still at it.", "did not end with a promise")
			c.turn("", saysDone, "iteration 2 of 50", "Second thing")
			c.stands("running, done 1, open 0")
			c.turn("touch b; git add b; git commit -qm 'Add the file b'", saysNext, "validate")
			c.lastTurn("", saysApprove, "Complete")
			c.stands("complete, done 1, done 1")
			if got, want := c.sh("git status --porcelain; git log --format='%(trailers:key=Ralph-Item,valueonly,separator=)' main..ralph/demo"), "B\nA"; got != want {
				t.Errorf("the branch has %q, want %q", got, want)
			}
		})
	}
}

func TestHostedSetupStartsNothing(t *testing.T) {
	t.Parallel()
	c := &chat{project: newProject(t, twoItems()), host: "claude", id: "mine"}
	c.holds(c.ralph(0, "setup", "--gate", `touch "$OUT/ran"`), "First thing", "ralph/demo", "50 iterations", "ralph start")
	c.stands("stopped not_started, open 0, open 0")
	c.ignored(c.message(saysDone))
	c.sh(`test ! -e "$OUT/ran"`)
	c.ralph(0, "cancel")
	c.stands("stopped cancelled, open 0, open 0")
}

func TestHostedEpicGoesThroughReviewAndFix(t *testing.T) {
	t.Parallel()
	c := startChat(t, "gemini with no transcript", files{
		"test.sh": "true\n", "docs/work/cart/tasks.md": "# Cart\n\n- [ ] **[CART-01]** Totals\n  - **Status:** not started\n",
	}, "cart")
	c.turn("echo 1 >total", saysNext, "review CART-01", "+1")
	c.turn("echo mine >scribble", "[blocking] CART-01: the tax is missing\n<promise>REJECT</promise>", "review_fix", "the tax is missing")
	c.turn("test ! -e scribble; echo 2 >total", saysNext, "review CART-01", "+2")
	c.holds(c.ralph(0, "status"), "reviews/", "CART-01-review.md")
	c.turn("", saysApprove, "branch_review")
	c.turn("", saysApprove, "validate")
	c.lastTurn("", saysApprove, "Complete", "reviewed")
	c.holds(c.sh("git show HEAD:total HEAD:docs/work/cart/tasks.md"), "2\n", "[x]")
}

func TestHostedBundleLetsTheAgentChoose(t *testing.T) {
	t.Parallel()
	const items = `{"version": 1, "items": [{"description": "One", "passes": false}, {"description": "Two", "passes": %t}]}`
	c := startChat(t, "claude", files{
		"test.sh": "true\n", ".ralph/plan.md": "# Plan\n", ".ralph/prompt.md": "Pick one.\n", ".ralph/progress.md": "", ".ralph/items.json": fmt.Sprintf(items, false),
	}, "@.ralph/prompt.md")
	c.holds(c.step, "the agent's choice", "Pick one.")
	c.turn("", "<promise>WAIT</promise>", "Wait for it yourself")
	c.write(files{"two": "2\n", ".ralph/items.json": fmt.Sprintf(items, true), ".ralph/progress.md": "Did two.\n"})
	c.turn("", saysNext, "iteration 2", "Did two.")
	c.stands("running, open 0, done 1")
}

func TestHostedChecklistIsTickedAndNotCommitted(t *testing.T) {
	t.Parallel()
	c := startChat(t, "cursor", files{
		"test.sh": "true\n", "plans/search.md": "# Search\n\n## Implementation\n- [ ] Index\n- [ ] Box\n\n## Validation\n- [ ] Unit: `grep -q right box`\n",
	}, "plans/search.md", "--no-validate")
	tick := func(item string) string {
		return fmt.Sprintf(`sed 's/\[ \] %s/[x] %[1]s/' plans/search.md >"$OUT/plan"; cp "$OUT/plan" plans/search.md; `, item)
	}
	c.turn(tick("Index")+"touch index", saysDone, "not ticked")
	c.turn(tick("Box")+"echo wrong >box", saysDone, "`grep -q right box` failed")
	c.lastTurn("echo right >box", saysNext, "Complete")
	c.holds(c.sh("git branch --show-current; git rev-list --count HEAD; cat plans/search.md"), "main\n1\n", "status: done", "iteration: 2", "[x] Unit")
}

func TestHostedPromptLoopEndsOnItsOwnPromiseWithGreenGates(t *testing.T) {
	t.Parallel()
	c := &chat{project: newProject(t, twoItems()), host: "codex", id: "mine"}
	c.start("--prompt", "Tidy the shed", "--promise", "TIDY", "--gate", "sh test.sh")
	c.turn("echo 1 >shed", saysDone, "iteration 2", "Tidy the shed")
	c.turn("touch bad", "<promise>TIDY</promise>", "failed")
	c.lastTurn("rm bad; echo 2 >shed", "<promise>TIDY</promise>", "Complete")
}

func TestHostedLoopIsBounded(t *testing.T) {
	t.Parallel()
	t.Run("iterations", func(t *testing.T) {
		t.Parallel()
		c := startChat(t, "claude", twoItems(), "--prompt", "Go on for ever", "--max-iterations", "2")
		c.turn("echo 1 >n", saysNext, "iteration 2 of 2")
		c.lastTurn("echo 2 >n", saysNext, "out of iterations", "ralph start")
		c.start("--max-iterations", "7")
		c.holds(c.step, "iteration 1 of 7")
	})
	t.Run("idle attempts", func(t *testing.T) {
		t.Parallel()
		c := startChat(t, "claude", twoItems(), "--max-attempts", "9")
		c.turn("", "Working.")
		c.turn("", "Working.")
		c.lastTurn("", "Working.", "3 turns in a row changed nothing")
		c.stands("stopped stalled, open 3, open 0")
	})
	t.Run("idle corrections", func(t *testing.T) {
		t.Parallel()
		c := startChat(t, "claude", twoItems())
		c.turn("", "Working.")
		c.turn("touch a bad", saysNext)
		c.turn("", saysNext)
		c.turn("", saysNext)
		c.lastTurn("", saysNext, "3 turns in a row changed nothing")
	})
	t.Run("time", func(t *testing.T) {
		t.Parallel()
		c := startChat(t, "claude", withSlowGate())
		c.sh(`touch a slow; mkfifo "$OUT/began"`)
		a := c.hook(c.message(saysNext), "--within", "300ms")
		c.holds(a.Note, "outlasted", "not passed")
		c.stands("stopped max_time, open 0, open 0")
	})
}

func TestHostedLoopLeavesOthersAlone(t *testing.T) {
	t.Parallel()
	c := startChat(t, "claude", twoItems())
	c.sh("touch a")
	c.ignored(c.other("theirs").message(saysNext))
	for key, value := range map[string]string{"hook_event_name": "SubagentStop", "agent_id": "helper"} {
		m := c.message(saysNext)
		m[key] = value
		c.ignored(m)
	}
	env := c.env
	c.env = append(slices.Clone(env), "RALPH_ROLE=implement")
	c.ignored(c.message(saysNext))
	c.env = env

	// Neither a turn that the person cut short nor one that waits for a sub-agent is an answer.
	for key, value := range map[string]any{"status": "aborted", "background_tasks": []any{map[string]string{"id": "1"}}} {
		m := c.message("It is under way.")
		m[key] = value
		if a := c.hook(m); a.Decision != "" || a.Note == "" {
			t.Errorf("with %s the hook said:\n%s", key, a.raw)
		}
	}
	c.holds(c.ralph(0, "status")+c.ralph(0, "status", "--json"), "Waiting for its conversation", "ralph cancel", `"waiting_for": "conversation"`)
	c.turn("", saysNext, "iteration 2", "Second thing")
}

func TestHostedLoopFindsTheConversationThatStartedIt(t *testing.T) {
	t.Parallel()
	for name, scene := range map[string]struct {
		host, variable string
		show           func(c *chat, printed string) (said string)
	}{
		"by its variable":   {"codex", "CODEX_THREAD_ID=mine", func(*chat, string) string { return saysNext }},
		"by its transcript": {"gemini", "CLAUDE_CODE_SESSION_ID=outer", func(c *chat, printed string) string { c.record(printed); return saysNext }},
		"by its reply": {"cursor", "A=b", func(_ *chat, printed string) string {
			line, _, _ := strings.Cut(printed, "\n")
			return line[strings.LastIndex(line, " "):] + "\n" + saysNext
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := &chat{project: newProject(t, twoItems()), host: scene.host, id: "mine"}
			c.env = append(c.env, scene.variable)
			printed := c.ralph(0, "start", "--gate", "true")
			c.ignored(c.other("theirs").message(saysNext))
			c.turn("touch a", scene.show(c, printed), "Second thing")
			c.ignored(c.other("outer").message(printed + saysNext))
			c.turn("touch b", saysNext, "validate")
			c.lastTurn("", saysApprove, "Complete")
		})
	}
}

func TestHostedLoopTakesTheOwnersWord(t *testing.T) {
	t.Parallel()
	for verb, reason := range map[string]string{"stop": "stop_requested", "cancel": "cancelled"} {
		t.Run(verb, func(t *testing.T) {
			t.Parallel()
			c := startChat(t, "claude", twoItems())
			c.ralph(0, "steer", "Mind the gap")
			c.turn("touch a", saysNext, "Mind the gap")
			c.sh("echo half >b")
			c.holds(c.ralph(0, verb), "Stopped", "refs/ralph/recovery/B-1")
			c.ignored(c.message(saysNext))
			c.stands("stopped " + reason + ", done 1, open 0")

			c.sh("echo mine >own; git add own; git commit -qm 'My own work'")
			c = c.other("later")
			c.start()
			c.turn("", saysNext, "validate")
			c.lastTurn("", saysApprove, "Complete")
			c.holds(c.sh("git log --format=%s -2; git show HEAD:b"), "Second thing\nMy own work\nhalf")
		})
	}
	t.Run("retry", func(t *testing.T) {
		t.Parallel()
		c := startChat(t, "claude", twoItems())
		c.turn("", "I need a key.\n<promise>BLOCKED</promise>", "Second thing")
		c.holds(c.ralph(0, "retry"), "loop was stopped", "ralph start")
		c.start()
		c.turn("touch a", saysNext, "Second thing")
	})
}

func TestHostedGateRunsTheLoopsOwnGatesAndRecordsNothing(t *testing.T) {
	t.Parallel()
	c := startChat(t, "claude", twoItems())
	c.holds(c.ralph(3, "gate"), "pass  sh test.sh", "FAIL  test -e a")
	c.sh("touch a")
	c.ralph(0, "gate")
	c.stands("running, open 0, open 0")
}

func TestHostedLoopTellsTheOutsideAsItWasSetUp(t *testing.T) {
	t.Parallel()
	content := twoItems()
	content["ralph.toml"] = `[tracker]
command = 'cat >>"$OUT/told"'
timeout = "1m"
[notify]
command = 'cat >>"$OUT/notified"'
`
	c := &chat{project: newProject(t, content), host: "claude", id: "mine"}
	c.write(files{"../tools/gh": scriptedGH})
	c.env = append(c.env, "PATH="+bin+":"+filepath.Join(c.root, "tools"))
	c.sh("git init -q --bare ../remote; " + forgeRemote("file://$OUT/../remote") + "; git push -q origin main")
	c.ralph(0, "setup", "--gate", "sh test.sh", "--pr")
	c.start()
	c.turn("touch a; echo broken >ralph.toml", saysNext, "ralph.toml")
	c.turn("git checkout ralph.toml", saysNext, "Second thing")
	c.sh(`test ! -e "$OUT/notified"; test "$(git -C ../remote branch)" = "* main"`)
	c.turn("touch b", saysNext, "validate")
	c.lastTurn("", saysApprove, "Complete", "https://forge.example/7")
	c.holds(c.sh(`cat "$OUT/notified"; git -C ../remote branch`), "complete", "ralph/demo")
	if told := c.sh(`cat "$OUT/told"`); strings.Count(told, `"event":"started"`) != 2 || strings.Count(told, `"event":"landed"`) != 2 {
		t.Errorf("the tracker should hear once of each start and landing, and heard:\n%s", told)
	}
}
