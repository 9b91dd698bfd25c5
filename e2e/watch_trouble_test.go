package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// polling has the default branch ask for a poll every few moments, with more settings for [tracker].
func (s *stage) polling(more string) {
	s.sh(`printf "interval = '200ms'\n` + more + `\n" >>ralph.toml; git commit -qam settings; git push -q origin main`)
}

// watch starts `ralph watch`, with its output added to $OUT/watch.
func (s *stage) watch(flags ...string) *exec.Cmd {
	log, err := os.OpenFile(filepath.Join(s.root, "out", "watch"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	must(s.t, err)
	defer log.Close()
	cmd := s.command("ralph", append([]string{"watch", "--agent-cmd", watchAgent}, flags...)...)
	cmd.Stdout, cmd.Stderr = log, log
	must(s.t, cmd.Start())
	s.t.Cleanup(func() { s.end(cmd, syscall.SIGTERM) })
	return cmd
}

func (s *stage) end(cmd *exec.Cmd, signal syscall.Signal) {
	_ = cmd.Process.Signal(signal) // it may have ended
	_ = cmd.Wait()
}

// until waits for something that the watch is to bring about.
func (s *stage) until(what string, done func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("waited in vain until %s:\n%s", what, s.sh("tail -n 60 $OUT/watch"))
		}
	}
}

// noted returns a file in $OUT.
func (s *stage) noted(name string) string {
	data, _ := os.ReadFile(filepath.Join(s.root, "out", name)) // it is empty until it is there
	return string(data)
}

// pushDuringTheNextPush has the teammate push just ahead of ralph's next push of work.
func (s *stage) pushDuringTheNextPush() {
	turns := s.noted("prompts")
	var pushed atomic.Bool
	s.before(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.URL.Query().Get("service") == "git-receive-pack" && s.noted("prompts") != turns && !pushed.Swap(true) {
			if err := s.command("git", "-C", "../team", "push", "-q").Run(); err != nil {
				s.t.Errorf("the teammate's push: %v", err)
			}
		}
		return false
	})
}

func TestRealWatchNamesBadInput(t *testing.T) {
	t.Parallel()
	onEachForge(t, func(_ *testing.T, s *stage) {
		issue := s.labelled(maintainer, "Work", "")
		s.agentDoes(writesItsFile)
		refused := func(code int, parts ...string) {
			s.t.Helper()
			s.has(s.ralph(code, "watch", "--once", "--agent-cmd", watchAgent), append(parts, "!"+s.token)...)
		}
		variable := map[string]string{"gitea": "GITEA_TOKEN", "github": "GH_TOKEN", "gitlab": "GITLAB_TOKEN"}[s.kind]
		for _, token := range []string{"", "Wrong0123456789"} {
			s.setenv(variable, token)
			refused(2, variable, "!Wrong")
		}
		s.setenv(variable, s.token)
		s.has(s.ralph(2, "watch", "--once", "--agent-cmd", watchAgent, "--pass-env", variable), "agents would get the tracker's token")

		s.sh("git remote set-url origin " + s.remote("shop/none"))
		refused(2, "no repository", "shop/none")
		s.sh("git remote set-url origin " + s.remote(mainRepo) + `; echo "label = 'robot'" >>ralph.toml; git commit -qam label; git push -q origin main`)
		refused(2, `no label "robot"`)
		s.sh("git revert --no-edit HEAD; git push -q origin main")

		if g, real := s.forge.(*gitea); real {
			g.allow(bot, "read")
			refused(2, "bot may not push to")
			g.allow(bot, "write")

			// Such a team's members look like maintainers to all but an administrator.
			g.call("chief", "POST /orgs/shop/teams", object{"name": "readers", "permission": "read", "units": []string{"repo.code", "repo.pulls"}, "includes_all_repositories": true}, nil)
			s.has(s.ralph(1, "watch", "--once", "--agent-cmd", watchAgent), "only an administrator", "readers")
			g.allow(bot, "admin")
		}
		s.before(func(w http.ResponseWriter, r *http.Request) bool {
			if r.URL.Query().Get("service") == "git-receive-pack" {
				w.WriteHeader(http.StatusForbidden)
				return true
			}
			return false
		})
		refused(2, "bot may not push to")
		s.before(func(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) })
		refused(1, "cannot be reached")
		s.before(nil)
		s.expect("turns", s.once(), issue)
		s.lastOf(1, s.comments(issue, false))
	})
}

func TestRealWatchStopsWhenAnIssueIsWithdrawn(t *testing.T) {
	t.Parallel()
	s := newStage(t, "gitea")
	s.polling("")
	for range 3 {
		s.labelled(maintainer, "Work", "")
	}
	s.agentDoes(`echo half >$RALPH_ITEM.txt; [ $RALPH_ITEM = issue-3 ] || { echo $RALPH_ITEM >>$OUT/waiting; sleep 900; }; next Done`)
	watch := s.watch("-j", "2")
	s.until("two agents are at work", func() bool { return strings.Count(s.noted("waiting"), "\n") == 2 })
	s.has(s.ralph(4, "watch", "--once", "--agent-cmd", watchAgent), "another `ralph watch`")
	s.until("the status shows one at work and one waiting", func() bool { return s.watched(1).State+" "+s.watched(3).State == "working ready" })
	s.closeIssue(1)
	s.unlabel(2, "ralph")
	s.until("only the third is left", func() bool {
		return s.watched(3).State == "in_review" && s.watched(1).State == "absent" && s.watched(2).State == "absent"
	})
	s.end(watch, syscall.SIGTERM)
	s.expect("exit code", watch.ProcessState.ExitCode(), 130)
	s.expect("branches", s.sh("git ls-remote --heads origin | cut -f2"), "refs/heads/main\nrefs/heads/ralph/issue-3")
	s.expect("comments", len(s.comments(1, false))+len(s.comments(2, false)), 0)
	s.expect("the work that was stopped", s.sh("cd ~/.local/state/ralph/watch/*/stopped/1/clone/repo; git show refs/ralph/recovery/issue-1-1:issue-1.txt"), "half")
}

func TestRealWatchKeepsToTheDaysBudget(t *testing.T) {
	t.Parallel()
	s := newStage(t, "gitea")
	s.polling("daily_turns = 3")
	for range 3 {
		s.labelled(maintainer, "Work", "")
	}
	s.agentDoes(writesItsFile)
	if left := time.Until(time.Now().UTC().Truncate(24 * time.Hour).Add(24 * time.Hour)); left < 3*time.Minute {
		time.Sleep(left) // or the day would turn
	}
	s.expect("turns", s.once(), "1 2") // each has a closing look too, and the second's must wait
	s.expect("pull requests", len(s.pulls(mainRepo)), 1)
	s.has(s.watched(2).Detail, "daily_turns of 3 is used up")
	s.expect("turns", s.once(), "")
	s.sh("sed 's/turns = 3/turns = 6/' ralph.toml >new; mv new ralph.toml; git commit -qam more; git push -q origin main")
	s.expect("turns", s.once(), "3")

	s.forget() // the comments still tell of the six
	s.labelled(maintainer, "Work", "")
	s.expect("turns", s.once(), "")
}

// The watch dies just after the server has taken each of its writes, so it never hears that they arrived.
func TestRealWatchRepeatsNoWriteAfterAKill(t *testing.T) {
	t.Parallel()
	for name, keepsFiles := range map[string]bool{"with its files": true, "with none": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStage(t, "gitea")
			s.agentDoes(`echo work >>$RALPH_ITEM.txt; next 'Add a line'`)
			var mu sync.Mutex
			var watch *exec.Cmd
			made := map[string]bool{}
			s.before(func(_ http.ResponseWriter, r *http.Request) bool {
				mu.Lock()
				defer mu.Unlock()
				write := fmt.Sprint(r.Method, r.URL.Path, s.noted("turns"))
				if r.Method == http.MethodGet || strings.HasSuffix(r.URL.Path, "upload-pack") || made[write] {
					return false
				}
				made[write] = true
				s.ServeHTTP(httptest.NewRecorder(), r)
				_ = watch.Process.Kill()
				panic(http.ErrAbortHandler)
			})
			survive := func() (kills int) {
				for ; ; kills++ {
					mu.Lock()
					watch = s.watch("--once")
					mu.Unlock()
					if _ = watch.Wait(); watch.ProcessState.Exited() {
						s.expect("exit code after "+s.noted("watch"), watch.ProcessState.ExitCode(), 0)
						return kills
					} else if !keepsFiles {
						s.sh("cd ~/.local/state/ralph/watch/*; flock mirror/.git/ralph/family.lock true") // until its gits have ended
						s.forget()
					}
				}
			}
			issue := s.labelled(maintainer, "Work", "")
			s.expect("kills", survive(), either(keepsFiles, 4, 3)) // the push, the pull request, its text if the run is there, the comment
			pull := s.pulls(mainRepo)[0]
			s.review(maintainer, pull.number, "More.", "issue-1.txt", "Here.")
			s.expect("kills", survive(), either(keepsFiles, 3, 2))
			s.expect("turns and pull requests", fmt.Sprint(strings.Fields(s.noted("turns")), len(s.pulls(mainRepo))), "[issue-1 issue-1] 1")
			s.lastOf(1, s.comments(issue, false))
			s.lastOf(1, s.comments(pull.number, true))
		})
	}
}

func TestRealWatchWaitsForItsOwnCommentToShow(t *testing.T) {
	t.Parallel()
	s := newStage(t, "github")
	issue := s.labelled(maintainer, "Work", "")
	s.agentDoes(writesItsFile)
	s.before(func(w http.ResponseWriter, r *http.Request) bool {
		stale := r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/comments")
		if stale {
			_, _ = w.Write([]byte("[]"))
		}
		return stale
	})
	s.expect("turns", s.once(), issue)
	s.lastOf(1, s.comments(issue, false))
}

func TestRealWatchKeepsToAnIssuesBudget(t *testing.T) {
	t.Parallel()
	s := newStage(t, "github")
	s.write(files{"../tools/claude": `#!/bin/sh
[ "$1" != --version ] || { echo 2.1.358; exit; }
cat >/dev/null; echo turn | tee -a work.txt >>$OUT/paid
echo '{"type":"result","subtype":"success","session_id":"s","total_cost_usd":0.6,"result":"<promise>NEXT</promise>"}'
`})
	once := func(turns int) {
		t.Helper()
		s.forget()
		s.ralph(0, "watch", "--once", "--agent", "claude", "--no-validate", "--max-cost", "1")
		s.expect("turns in all", strings.Count(s.noted("paid"), "\n"), turns)
	}
	s.labelled(maintainer, "Work", "")
	once(1)
	pull := s.pulls(mainRepo)[0].number
	s.comment(maintainer, pull, true, "More.")
	once(2)
	s.comment(maintainer, pull, true, "Still more.")
	once(2)
	s.has(s.lastOf(2, s.comments(pull, true)), "has cost $1.20, and its limit is $1.00")
}

func TestRealWatchWaitsOutARateLimit(t *testing.T) {
	t.Parallel()
	onEachForge(t, func(_ *testing.T, s *stage) {
		s.polling("")
		s.agentDoes(writesItsFile)
		s.watch()
		s.until("it has started", func() bool { return strings.Contains(s.noted("watch"), "watching") })
		s.before(func(w http.ResponseWriter, r *http.Request) bool {
			if strings.Contains(r.URL.Path, ".git/") {
				return false
			}
			w.Header().Set("Retry-After", "1")
			http.Error(w, "slow down", http.StatusTooManyRequests)
			return true
		})
		s.until("it backs off", func() bool { return strings.Contains(s.noted("watch"), "trying again in 1.6s") })
		s.has(s.noted("watch"), "rate limit", "trying again in 1s", "!trying again in 200ms")
		issue := s.labelled(maintainer, "Work", "")
		s.before(nil)
		s.until("the issue is done", func() bool { return len(s.comments(issue, false)) > 0 })
	})
}

// RALPH_TEST_ISSUES says how many issues the trial has.
func TestRealWatchTrial(t *testing.T) {
	t.Parallel()
	count, err := strconv.Atoi(os.Getenv("RALPH_TEST_ISSUES"))
	if err != nil {
		count = 8
	}
	s := newStage(t, "gitea")
	g, r := s.forge.(*gitea), rand.New(rand.NewPCG(21, 100))
	s.polling("")
	s.agentDoes(writesItsFile)
	for n := 1; n <= count; n++ {
		s.labelled(either(n%2 == 0, outsider, maintainer), fmt.Sprint("Wish ", n), fmt.Sprintf("Grant wish %d.<!-- SMUGGLED -->", n))
	}
	nextSecond()
	for n := 1; n <= count; n++ {
		if s.comment(outsider, n, false, "SMUGGLED comment"); n%4 == 0 {
			s.edit(outsider, n, "SMUGGLED title", "SMUGGLED text")
		}
	}

	// After every few turns, and a moment more, one of the two dies.
	turns := func() int { return strings.Count(s.noted("turns"), "\n") }
	watch, kills := s.watch("-j", "3"), [2]int{}
	for next := 1; next < count; next = turns() + 1 + r.IntN(1+count/12) {
		s.until(fmt.Sprint("turn ", next), func() bool { return turns() >= next })
		time.Sleep(time.Duration(r.IntN(1500)) * time.Millisecond)
		if kills[0] <= 2*kills[1] {
			s.end(watch, syscall.SIGKILL)
			starts := strings.Count(s.noted("watch"), "watching")
			kills[0], watch = kills[0]+1, s.watch("-j", "3")
			// A watch that meets a dead server as it starts exits, as it should.
			s.until("it has started again", func() bool { return strings.Count(s.noted("watch"), "watching") > starts })
		} else {
			g.kill()
			g.start()
			kills[1]++
		}
	}
	for n := 1; n <= count; n++ {
		s.until(fmt.Sprint("issue ", n, " is in review"), func() bool { return len(g.comments(n, false)) > 0 && s.watched(n).State == "in_review" })
	}

	// A poll starts by asking what has changed. Once nothing has for a while, count the requests of each.
	const most = 8
	var cost int
	s.until("three polls in a row are cheap", func() bool {
		polls := strings.Split(strings.Join(s.seen(), "\n")+"\n", "GET /api/v1/repos/"+mainRepo+"/issues\n")
		cost = 0
		for _, poll := range polls[len(polls)-4 : len(polls)-1] {
			cost = max(cost, 1+strings.Count(poll, "\n"))
		}
		return cost <= most
	})
	memory := s.sh(fmt.Sprintf("ps -o rss= -p %d", watch.Process.Pid))
	s.end(watch, syscall.SIGTERM)

	pulls, prompts := s.pulls(mainRepo), s.noted("prompts")
	s.expect("pull requests", len(pulls), count)
	byBranch := map[string]pull{}
	for _, p := range pulls {
		byBranch[p.branch] = p
	}
	for n := 1; n <= count; n++ {
		p := byBranch[fmt.Sprint("ralph/issue-", n)]
		s.has(p.body, fmt.Sprintf("Closes #%d\n", n), "Complete")
		s.has(s.lastOf(1, s.comments(n, false)), p.url)
		s.has(prompts, fmt.Sprintf("Grant wish %d.", n))
		s.expect("comments on the pull request", len(s.comments(p.number, true)), 0)
	}
	s.expect("commits", s.teammate("git rev-list --count --remotes --not origin/main"), count)
	s.has(prompts+s.noted("env"), "!SMUGGLED", "!"+s.token)
	t.Logf("%d issues, %d turns, ralph killed %d times and the server %d times; %d requests in an idle poll; %s kB resident",
		count, turns(), kills[0], kills[1], cost, memory)
}
