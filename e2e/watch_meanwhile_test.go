package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

// onceWhile runs `ralph watch --once`, and holds its first agent until something has happened. The agent then does as the script says.
func (s *stage) onceWhile(script string, happen func()) {
	s.t.Helper()
	s.sh("rm -f $OUT/began $OUT/go")
	s.agentDoes("echo yes >$OUT/began; until test -e $OUT/go; do sleep 0.1; done; " + script)
	watch := s.watch("--once")
	s.until("the agent has begun", func() bool { return s.noted("began") != "" })
	happen()
	s.sh("touch $OUT/go")
	if err := watch.Wait(); err != nil {
		s.t.Fatalf("%v:\n%s", err, s.noted("watch"))
	}
}

// refuse answers with a status each request whose method and path match. An empty method is any.
func (s *stage) refuse(status int, method, pathEnd string) {
	s.before(func(w http.ResponseWriter, r *http.Request) bool {
		refused := strings.HasPrefix(r.Method, method) && strings.HasSuffix(r.URL.Path, pathEnd)
		if refused {
			w.WriteHeader(status)
		}
		return refused
	})
}

func TestRealWatchHeedsWhatHappensDuringARun(t *testing.T) {
	t.Parallel()
	s := newStage(t, "gitea")
	const adds = `echo work >>issue-1.txt; next 'Add a line, which fixes #9'`
	issue := s.labelled(maintainer, "GET /{id}/{title} [skip ci], closes #9", "")
	s.onceWhile(adds, func() { s.comment(maintainer, issue, false, "Keep the old spelling.") })
	pull := s.pulls(mainRepo)[0].number
	s.has(s.noted("prompt"), "Keep the old spelling.")
	s.lastOf(1, s.comments(pull, true))
	s.has(s.teammate("git log --format=%B origin/ralph/issue-1"), "GET /{id}/{title} (skip ci), closes (#9)\n", "fixes (#9)", "!s #9")

	// The label takes up a revision that was stuck.
	s.comment(maintainer, pull, true, "Rename it.")
	s.agentDoes(`touch bad; next 'Break it'`)
	s.once("--max-attempts", "1")
	s.has(s.lastOf(2, s.comments(pull, true)), "could not finish")
	s.unlabel(issue, "ralph")
	s.label(maintainer, issue, "ralph")
	s.agentDoes(adds)
	s.expect("turns", s.once(), issue)
	s.expect("requests", strings.Count(s.noted("prompt"), "Rename it."), 1)
	s.has(s.lastOf(3, s.comments(pull, true)), "Pushed")

	s.comment(maintainer, pull, true, "More.")
	s.onceWhile(adds, func() {
		s.closePull(pull)
		s.teammate("git push -q origin :ralph/issue-1")
	})
	s.expect("branches", s.sh("git ls-remote --heads origin | cut -f2"), "refs/heads/main")
	s.lastOf(3, s.comments(pull, true))
	s.expect("state", s.watched(issue).State, "done")
}

func TestRealWatchKeepsAFailureToItsIssue(t *testing.T) {
	t.Parallel()
	s := newStage(t, "gitea")
	s.polling("issue_turns = 3")
	first, second := s.labelled(maintainer, "Work", ""), s.labelled(maintainer, "Work", "")
	failing := func(flags ...string) string {
		return s.ralph(1, append([]string{"watch", "--once", "--agent-cmd", watchAgent}, flags...)...)
	}
	s.agentDoes(writesItsFile)
	s.refuse(http.StatusGatewayTimeout, "", "/issues/1/timeline")
	s.has(failing(), "#1", "504")
	s.has(s.lastOf(1, s.comments(second, false)), s.pulls(mainRepo)[0].url)

	s.sh(": >$OUT/turns")
	s.agentDoes(`echo $$ >bad; next 'Break it'`)
	s.refuse(http.StatusInternalServerError, http.MethodPost, "/comments")
	failing("--max-iterations", "1")
	turns := s.noted("turns")
	failing("--max-iterations", "1")
	s.expect("turns after a comment that failed", s.noted("turns"), turns)
	s.before(nil)
	s.expect("turns", s.once(), "")
	spent := strings.Count(turns, "\n")
	s.has(s.lastOf(1, s.comments(first, false)), "could not finish", fmt.Sprintf(`"turns":%d`, spent))

	s.comment(maintainer, first, false, "Try again.")
	s.expect("turns in all", spent+len(strings.Fields(s.once())), 3)
	s.has(s.lastOf(2, s.comments(first, false)), "has had 3 turns")
	s.unlabel(first, "ralph")
	s.label(maintainer, first, "ralph")
	s.agentDoes(writesItsFile)
	s.expect("turns", s.once(), first)
}

func TestRealWatchKnowsGiteasTeams(t *testing.T) {
	t.Parallel()
	s := newStage(t, "gitea")
	g := s.forge.(*gitea)
	team := func(name, code string, members ...string) {
		var made struct{ ID int }
		g.call("chief", "POST /orgs/shop/teams", object{"name": name, "permission": "read", "includes_all_repositories": true,
			"units_map": object{"repo.code": code, "repo.issues": "write", "repo.pulls": code}}, &made)
		for _, member := range members {
			g.call("chief", fmt.Sprintf("PUT /teams/%d/members/%s", made.ID, member), nil, nil)
		}
	}
	g.allow(bot, "admin")
	g.call("chief", at("DELETE", "/collaborators/%s", maintainer), nil, nil)
	team("writers", "write", maintainer, bot)
	s.agentDoes(writesItsFile)
	issue := s.labelled(maintainer, "Work", "")
	s.expect("turns", s.once(), issue)

	// With a team that cannot push, only the list of members tells the two apart.
	team("triage", "read", outsider)
	s.setenv("GITEA_TOKEN", g.token(bot, "write:issue,write:repository,read:user,read:organization"))
	edited := func() int {
		issue := s.open(maintainer, "Ours", "plain words")
		var theirs, own struct{ ID int }
		g.call(maintainer, at("POST", "/issues/%d/comments", issue), object{"body": "Keep it small."}, &theirs)
		g.call(maintainer, at("POST", "/issues/%d/comments", issue), object{"body": "A slip."}, &own)
		nextSecond()
		s.label(maintainer, issue, "ralph")
		nextSecond()
		g.call(outsider, at("PATCH", "/issues/%d", issue), object{"body": "SMUGGLED text"}, nil)
		g.call(outsider, at("PATCH", "/issues/comments/%d", theirs.ID), object{"body": "SMUGGLED comment"}, nil)
		g.call(maintainer, at("PATCH", "/issues/comments/%d", own.ID), object{"body": "The slip, mended."}, nil)
		s.comment(outsider, issue, false, "SMUGGLED too")
		return issue
	}
	issue = edited()
	s.expect("turns", s.once(), issue)
	s.has(s.noted("prompt"), "plain words", "The slip, mended.")

	g.call("chief", at("PATCH", ""), object{"private": true}, nil)
	issue = edited()
	s.expect("turns", s.once(), "")
	s.has(s.lastOf(1, s.comments(issue, false)), "add it again")
	s.edit(maintainer, issue, "Ours", "plain again")
	s.unlabel(issue, "ralph")
	s.label(maintainer, issue, "ralph")
	s.expect("turns", s.once(), issue)
	s.has(s.noted("prompts"), "plain again", "!SMUGGLED")
}

func TestRealWatchOnGitLabsOwnWays(t *testing.T) {
	t.Parallel()
	s := newStage(t, "gitlab")
	f := s.forge.(*standIn)
	change := func(issue int, change func(*ticket)) {
		defer f.lock()()
		change(f.find(issue, false))
	}
	issue, secret := s.labelled(maintainer, "Work", ""), s.labelled(maintainer, "A hole", "")
	change(secret, func(t *ticket) { t.confidential = true })
	s.agentDoes(`printf 'Which?\n<promise>BLOCKED</promise>\n'`)
	s.expect("turns", s.once(), issue)
	s.has(s.watched(secret).Detail, "confidential")

	// A note within a minute of the last update leaves the issue's time as it is.
	var updated time.Time
	change(issue, func(t *ticket) { updated = t.updated })
	later := func(by time.Duration) {
		s.before(func(w http.ResponseWriter, _ *http.Request) bool {
			w.Header().Set("Date", updated.Add(by).UTC().Format(http.TimeFormat))
			return false
		})
	}
	later(15 * time.Second)
	s.expect("turns", s.once(), "")
	s.comment(maintainer, issue, false, "That one.")
	change(issue, func(t *ticket) { t.updated = updated })
	later(80 * time.Second)
	s.agentDoes(writesItsFile)
	s.expect("turns", s.once(), issue)
}

func TestRealWatchSeesRedCIWithNoRightToChecks(t *testing.T) {
	t.Parallel()
	s := newStage(t, "github")
	issue := s.labelled(maintainer, "Work", "")
	s.agentDoes(`echo work >>work.txt; next 'Add a line'`)
	s.once()
	s.check(s.teammate("git rev-parse origin/ralph/issue-1"), "lint", false, "trailing space")
	s.before(func(w http.ResponseWriter, r *http.Request) bool {
		refused := strings.HasSuffix(r.URL.Path, "-runs") || strings.HasSuffix(r.URL.Path, "/runs")
		if refused {
			w.WriteHeader(http.StatusForbidden)
		}
		return refused
	})
	s.has(s.ralph(1, "watch", "--once", "--agent-cmd", watchAgent), "read the checks", "403")
	s.refuse(http.StatusForbidden, "", "/check-runs")
	s.expect("turns", s.once(), issue)
	s.has(s.noted("prompt"), "trailing space")
}

func TestRealGiteasTokenGoesOnlyToItsServer(t *testing.T) {
	t.Parallel()
	s := newStage(t, "gitea")
	s.write(files{"tasks.md": "# Cart\n\n- [ ] T001 Add it\n  - Issue: #1\n"})
	before := len(s.seen())
	for _, named := range []string{"", "http://127.0.0.1", "https://" + s.front.Listener.Addr().String()} {
		s.setenv("GITEA_SERVER_URL", named)
		for _, command := range [][]string{{"run"}, {"run", "--pr"}, {"watch", "--once"}} {
			s.has(s.ralph(2, append(command, "--agent-cmd", watchAgent)...), "GITEA_SERVER_URL")
		}
	}
	s.expect("requests", s.seen()[before:], "[]")
}
