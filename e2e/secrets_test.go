package e2e

import (
	"regexp"
	"strings"
	"testing"
)

// keptAt returns the last commit that the output names as holding kept work.
func keptAt(t *testing.T, out string) string {
	t.Helper()
	named := regexp.MustCompile(`kept at\s+([0-9a-f]{40})`).FindAllStringSubmatch(out, -1)
	if named == nil {
		t.Fatalf("no kept commit is named in:\n%s", out)
	}
	return named[len(named)-1][1]
}

const (
	// noRefHasIt fails if an object that any ref reaches has the word madeUp in it.
	noRefHasIt = `is '' sh -c 'git rev-list --objects --all | cut -c-40 | git cat-file --batch | grep -a madeUp; true'` + "\n"
	pruneAll   = "git reflog expire --expire=now --all; git gc -q --prune=now; git fsck --no-dangling\n"
)

func TestAnAttemptWithASecretIsKeptOutsideTheRefs(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"prd.json": storyPlan("A"), ".gitignore": ".env\n"})
	p.write(files{".env": "API_TOKEN=madeUp1234567890\n"})
	out := p.ralph(3, "run", "--gate", "true", "--max-attempts", "1", "--agent-cmd", agent("cp .env config.txt; echo work >A.txt; next"))
	kept := keptAt(t, out)
	p.ralph(0, "clean")
	p.holds(noRefHasIt + pruneAll + "is work git show refs/ralph/recovery/A-1:A.txt\ngit restore --source " + kept + " config.txt; grep -q madeUp config.txt; rm config.txt")

	p.ralph(0, "clean", "--all")
	p.holds(pruneAll + `is '' sh -c 'git cat-file --batch-all-objects --batch | grep -a madeUp; true'`)
}

func TestTheOwnersUntrackedFilesReachNoRef(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"prd.json": storyPlan("A")})
	p.write(files{"notes/draft.txt": "madeUp\n"})
	run := []string{"run", "--in-place", "--gate", "true", "--agent-cmd"}
	p.ralph(3, append(run, agent("echo work >A.txt; git add -A; git commit -qm one; echo more >>A.txt; git commit -qam two; echo '<promise>STOP</promise>'"))...)
	p.holds(noRefHasIt + pruneAll)
	p.ralph(0, append(run, agent("next"))...)
	p.holds(noRefHasIt + "git grep -q more HEAD\nis '?? notes/' git status --porcelain")
}

func TestWhatAChecklistStartsFromReachesNoRef(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"plans/a.md": "## Implementation\n- [ ] Add a\n\n## Definition of Done\n```bash\ntrue\n```\n", "config.yml": "api_token: ''\n"})
	p.write(files{"config.yml": "api_token: madeUp1234567890\n", "notes.txt": "madeUp\n", "app.local.json": `{"token": "madeUp0987654321"}`})
	out := p.ralph(0, "run", "--agent-cmd", agent(`cat app.local.json; mv notes.txt moved.txt; echo 'port: 1' >>config.yml
echo "$(sed 's/\[ \]/[x]/' plans/a.md)" >plans/a.md; echo '<promise>COMPLETE</promise>'`))
	p.holds(noRefHasIt + pruneAll + "is madeUp cat moved.txt\ngrep -q port config.yml\ngrep -rq 'masked token' .git/ralph\n" +
		"is 'api_token: madeUp1234567890' git show " + keptAt(t, out) + ":config.yml")
}

func TestJunkIsCorrectedAndThenHeld(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"prd.json": storyPlan("A", "B")})
	out := p.ralph(3, "run", "--gate", "true", "--agent-cmd", agent(`echo x >$RALPH_ITEM.txt
case $RALPH_ITEM:$prompt in A:*'debug.log looks like a stray log'*'debug.log: remove it'*) rm debug.log;; A:*) echo x >debug.log;; B:*) ln -sf /etc/hosts hosts;; esac; next`))
	if items := p.status().Items; items[0].State != "done" || items[0].Attempts != 1 || items[1].State != "held" {
		t.Fatalf("the items are %+v", items)
	}
	says(t, out, "hosts is a link that leaves")
	if strings.Contains(out, "commit what it leads to") {
		t.Errorf("the owner is given the agent's orders:\n%s", out)
	}
	p.ralph(0, "accept", "B")
	p.holds("is hosts git ls-files hosts debug.log")
}

func TestJunkIsFoundInAChecklistsWork(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"plans/a.md": "## Implementation\n- [ ] Add a\n\n## Definition of Done\n```bash\ntrue\n```\n"})
	out := p.ralph(0, "run", "--agent-cmd", agent(`echo x >a.txt; echo "$(sed 's/\[ \]/[x]/' plans/a.md)" >plans/a.md
case $prompt in *'debug.log looks like a stray log'*) rm debug.log;; *) echo x >debug.log;; esac; echo '<promise>COMPLETE</promise>'`))
	says(t, out, "debug.log looks like a stray log")
	p.holds("[ -e a.txt ] && [ ! -e debug.log ]")
}

func TestAFailedLoginNamesWhatWasWithheld(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"prd.json": storyPlan("A")})
	p.env = append(p.env, "GATEWAY_TOKEN=madeUp1234567890", "OTHER_TOKEN=madeUp0987654321")
	says(t, p.ralph(1, "run", "--gate", "true", "--pass-env", "OTHER_TOKEN", "--agent-cmd", "exit 126"), "withheld from it: GATEWAY_TOKEN; --pass-env")
}

func TestSecretsOfCopiedFilesReachNoCommitAndNoLog(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"prd.json": storyPlan("A"), ".gitignore": ".npmrc\n", ".worktreeinclude": ".npmrc\n"})
	p.write(files{".npmrc": "//registry.example/:_authToken=madeUp1234567890\n", ".mcp.json": `{"env": {"API_TOKEN": "madeUp0987654321"}}`})
	out := p.ralph(3, "run", "--gate", "true", "--max-attempts", "1", "--agent-cmd", agent("cat .npmrc .mcp.json; cp .mcp.json example.json; next"))
	says(t, out, "example.json holds the value of API_TOKEN")
	says(t, p.sh("grep -rh masked .git/ralph"), "[masked _authToken]", "[masked API_TOKEN]")
	p.holds(noRefHasIt + "is '' sh -c 'grep -rl madeUp .git/ralph; true'")
}

func TestASecretThatChangesInATurnIsMasked(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"prd.json": storyPlan("A"), ".gitignore": ".env\n"})
	p.write(files{".env": "API_TOKEN=oldOld1234567890\n"})
	p.ralph(0, "run", "--in-place", "--gate", "true", "--agent-cmd", agent("printf 'API_TOKEN=made%s1234567890\\n' Up >.env; cat .env; echo x >A.txt; next"))
	p.holds(noRefHasIt + "grep -rq 'masked API_TOKEN' .git/ralph\nis '' sh -c 'grep -rl madeUp .git/ralph; true'")
}

func TestACopiedEnvFileNeverStandsInForAWithheldVariable(t *testing.T) {
	t.Parallel()
	const gate = `[ -n "$DATABASE_URL" ] || . ./.env; echo "${DATABASE_URL##*/}" >>"$OUT/used"; [ "${DATABASE_URL##*/}" = test ]`
	p := newProject(t, files{"prd.json": storyPlan("A"), ".gitignore": ".env\n", "test.sh": gate})
	p.write(files{".env": "DATABASE_URL=postgres://app:app@localhost/development\n"})
	p.env = append(p.env, "DATABASE_URL=postgres://app:app@localhost/test")
	run := []string{"run", "--gate", "sh test.sh", "--max-attempts", "1", "--agent-cmd", agent(`echo "$prompt" >>"$OUT/told"; echo x >>A.txt; next`)}
	p.ralph(3, run...)
	p.ralph(3, "gate", "--gate", "sh test.sh")
	p.holds(`is withheld-by-ralph sort -u "$OUT/used"; grep -q 'ralph withheld DATABASE_URL' "$OUT/told"; rm "$OUT/used"`)
	p.ralph(0, "retry", "A")
	p.ralph(0, append(run, "--pass-env", "DATABASE_URL")...)
	p.holds(`is test sort -u "$OUT/used"`)
}
