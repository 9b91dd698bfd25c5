package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"syscall"
	"testing"
	"time"
)

// stubborn leaves work, and a writer in a session of its own that no polite
// signal ends. That writer holds the pipe $OUT/alive open for as long as it lives.
const stubborn = pausing + `echo $RALPH_ITEM >> "$OUT/turns"; echo turn >> $RALPH_ITEM.txt
if [ ! -e "$OUT/once" ]; then
	touch "$OUT/once"
	($(command -v setsid) sh -c 'trap "" HUP INT TERM; exec 3> "$OUT/alive"; echo >&3; exec sleep 600' &) > /dev/null 2>&1
	pause
fi
next`

// launchStubborn starts a run of stubborn, and returns when it has paused. The
// function returns once the writer that it left has died.
func launchStubborn(t *testing.T, flags ...string) (run *ongoing, args []string, awaitDeath func()) {
	p := newProject(t, files{"prd.json": storyPlan("A", "B")})
	held := p.namedPipe("alive")
	alive, err := os.Open(held.Name())
	must(t, err)
	t.Cleanup(func() { _ = alive.Close() })
	args = append([]string{"run", "--gate", "true", "--agent-cmd", agent(stubborn)}, flags...)
	run = p.launch(args...)
	run.awaitPause()
	_, err = alive.Read(make([]byte, 1))
	must(t, err)
	must(t, held.Close())
	return run, args, func() {
		t.Helper()
		_ = alive.SetReadDeadline(time.Now().Add(hung)) // macOS has no deadlines on named pipes
		if _, err := alive.Read(make([]byte, 1)); os.IsTimeout(err) {
			t.Fatal("a process outlived its turn")
		}
	}
}

func TestEndingARunKeepsItsWorkAndLeavesNoProcess(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		end    func(*ongoing)
		exit   int
		status string
	}{
		"Ctrl+C":          {func(o *ongoing) { o.signal(syscall.SIGINT) }, 130, "interrupted "},
		"SIGTERM":         {func(o *ongoing) { o.signal(syscall.SIGTERM) }, 130, "interrupted "},
		"closed terminal": {func(o *ongoing) { o.signal(syscall.SIGHUP) }, 130, "interrupted "},
		"kill -9":         {func(o *ongoing) { o.signal(syscall.SIGKILL) }, -1, "interrupted "},
		"stop --now":      {func(o *ongoing) { o.ralph(0, "stop", "--now") }, 3, "stopped stop_requested"},
	} {
		for _, flag := range []string{"--jobs=1", "--in-place"} {
			t.Run(name+" "+flag, func(t *testing.T) {
				t.Parallel()
				run, args, awaitDeath := launchStubborn(t, flag)
				c.end(run)
				run.wait(c.exit)
				awaitDeath()
				if s := run.status(); s.State+" "+s.StopReason != c.status || s.Items[0].Attempts != 0 {
					t.Errorf("status %+v, want %s and no attempt charged", s, c.status)
				}
				run.ralph(0, args...)
				run.holds(`is turn git show refs/ralph/recovery/A-1:A.txt
					is 'turn turn' xargs < A.txt
					is '' git status --porcelain`)
				if got := run.status().Items[0].Attempts; got != 1 {
					t.Errorf("%d attempts, want 1", got)
				}
			})
		}
	}
}

func TestStopWaitsForTheItem(t *testing.T) {
	t.Parallel()
	run, _, awaitDeath := launchStubborn(t)
	run.ralph(0, "stop")
	run.awaitEvent("Stopping after")
	run.resume()
	run.wait(3)
	awaitDeath()
	if s := run.status(); s.StopReason != "stop_requested" || s.Items[0].State != "done" || s.Items[1].State != "open" {
		t.Errorf("status %+v", s)
	}
	run.holds(`is A cat "$OUT/turns"`)
}

func TestSteerAndRetryReachALiveRun(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"prd.json": storyPlan("A", "B")})
	run := p.launch("run", "--gate", "true", "--agent-cmd", agent(pausing+`echo x > $RALPH_ITEM.txt
		case $RALPH_ITEM$prompt in
		A*"under the mat"*) ;;
		A*) printf 'Where is the key?\n<promise>BLOCKED</promise>\n'; exit ;;
		*) pause ;;
		esac; next`))
	run.awaitPause()
	p.ralph(0, "retry", "A")
	p.ralph(0, "steer", "The key is under the mat")
	run.awaitEvent("under the mat")
	run.resume()
	run.wait(0)
	p.holds("[ -e A.txt -a -e B.txt ]\nis '' git status --porcelain")
}

func TestEveryWaitIsBounded(t *testing.T) {
	t.Parallel()
	const hang = "echo x > A.txt; sleep 600"
	for flag, c := range map[string]struct {
		agent, gate, says, reason string
		attempts                  int
	}{
		"--max-time":     {hang, "true", "--max-time of 300ms", "max_time", 0},
		"--timeout":      {"while :; do echo busy; sleep 0.05; done", "true", "timed out after 300ms", "blocked", 1},
		"--idle-timeout": {hang, "true", "no output and no write for 300ms", "blocked", 1},
		"--gate-timeout": {`[ ! -e A.txt ] || exit; echo x > A.txt; next`, "sleep 600", "Timed out after 300ms", "red_at_start", 0},
	} {
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, files{"prd.json": storyPlan("A")})
			says(t, p.launch("run", flag, "300ms", "--max-attempts", "1", "--gate", c.gate, "--agent-cmd", agent(c.agent)).wait(3), c.says)
			if s := p.status(); s.StopReason != c.reason || s.Items[0].Attempts != c.attempts {
				t.Errorf("status %+v, want %s after %d attempts", s, c.reason, c.attempts)
			}
		})
	}
}

func TestLock(t *testing.T) {
	t.Parallel()
	args := []string{"run", "--gate", "true", "--agent-cmd", agent("echo x > $RALPH_ITEM.txt; next")}
	t.Run("a second run", func(t *testing.T) {
		t.Parallel()
		run, _, _ := launchStubborn(t)
		pid := strconv.Itoa(run.cmd.Process.Pid)
		says(t, run.ralph(4, args...), "process "+pid)
		run.holds("is " + pid + " cat .git/ralph.lock")
		run.resume()
		run.wait(0)
	})
	t.Run("another tool's pid", func(t *testing.T) {
		t.Parallel()
		p := newProject(t, files{"prd.json": storyPlan("A")})
		for _, form := range []string{"%d", `{"pid": %d}`} {
			p.sh("printf '" + form + "' " + strconv.Itoa(os.Getpid()) + " > .git/ralph.lock; cp .git/ralph.lock ../was")
			p.ralph(4, args...)
			p.holds("cmp .git/ralph.lock ../was\nis main git branch --show-current")
		}
		p.sh("sh -c 'echo $$' > .git/ralph.lock")
		p.ralph(0, args...)
	})
	t.Run("a dead run's git", func(t *testing.T) {
		t.Parallel()
		// The filter holds git up in the middle of writing the owner's files.
		p := newProject(t, files{"prd.json": storyPlan("A"), ".gitattributes": "prd.json filter=slow\n"})
		p.write(files{"../slow": "#!/bin/sh\n" + pausing + `if [ -e .git/ralph -a -e A.txt ]; then pause; fi; cat`})
		p.sh(`git config filter.slow.smudge "$PWD/../slow"`)
		first := p.launch(args...)
		first.awaitPause()
		first.signal(syscall.SIGKILL)
		first.wait(-1)
		p.holds("[ -e .git/index.lock -a ! -e prd.json ]")
		second := p.command("ralph", args...)
		must(t, second.Start())
		ended := make(chan error, 1)
		go func() { ended <- second.Wait() }()
		waiting := regexp.MustCompile(fmt.Sprintf(`-> FLOCK.* %d `, second.Process.Pid))
		for len(ended) == 0 { // only Linux shows who waits for a lock
			if locks, err := os.ReadFile("/proc/locks"); err != nil || waiting.Match(locks) {
				break
			}
			time.Sleep(time.Millisecond)
		}
		first.resume()
		must(t, <-ended)
		p.holds("is '' git status --porcelain\nis 1 git rev-list --count main..")
	})
}

// A limit on the size of files fails writes as a full disk does: at the start, and later and later in the journal.
func TestFullDisk(t *testing.T) {
	t.Parallel()
	for _, blocks := range []int{0, 1, 5, 9, 13} {
		t.Run(strconv.Itoa(blocks), func(t *testing.T) {
			t.Parallel()
			p := newProject(t, files{"prd.json": storyPlan("A", "B")})
			args := []string{"run", "--gate", "true", "--agent-cmd", agent("echo x > $RALPH_ITEM.txt; next")}
			full := p.command("sh", append([]string{"-c", `trap '' XFSZ; ulimit -f $0; exec ralph "$@"`, strconv.Itoa(blocks)}, args...)...)
			out, _ := full.CombinedOutput()
			if code := full.ProcessState.ExitCode(); code != 1 {
				t.Errorf("exit %d, want 1\n%s", code, out)
			}
			says(t, string(out), "ile too large")
			p.ralph(0, args...)
			p.holds("is '' git status --porcelain\nis 2 git rev-list --count main..\n! grep attempt_count prd.json")
		})
	}
}
