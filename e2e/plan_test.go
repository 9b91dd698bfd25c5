package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	planOverview = "# Execution Plan: Greetings\n\n## Source Inputs\n\n## Objective\nGreet.\n\n## Scope In\n\n## Scope Out\n\n" +
		"## Constraints\n\n## Prioritization Strategy\n\n## Completion Definition\n"
	planItems = `{
  "items": [
    {"id": "hello", "description": "Say hello", "steps": ["see it"], "allowed_paths": ["hello.txt"], "verify": "test -f hello.txt"},
    {"id": "bye", "description": "Say bye", "steps": ["see it"], "allowed_paths": ["bye.txt"], "verify": "test -f bye.txt"},
    {"id": "both", "description": "Say both", "steps": ["see it"], "allowed_paths": ["both.txt"], "depends_on": ["hello", "bye"]}
  ]
}
`
	writePlan = "mkdir -p .ralph; cat >.ralph/plan.md <<'END'\n" + planOverview + "END\ncat >.ralph/items.json <<'END'\n" + planItems + "END\n"
)

// planningAgent plans by writing a sound bundle and then running script, and does
// an item by making its file. $turn counts its planning turns, whose prompts it saves.
func planningAgent(script string) string {
	return agent(`if [ "$RALPH_ROLE" != plan ]; then echo done >"$RALPH_ITEM.txt"; next; exit; fi
echo >>"$OUT/turns"; turn=$(($(wc -l <"$OUT/turns"))); printf '%s\n' "$prompt" >"$OUT/prompt-$turn"
change() { sed "$1" .ralph/items.json >"$OUT/changed"; cat "$OUT/changed" >.ralph/items.json; }
contract() { change "1s#{#{\"runtime_contract\": {$1},#"; }
` + writePlan + script + "\nnext")
}

// planProject has a gate in its settings, and an ignored .env.
func planProject(t *testing.T) *project {
	t.Helper()
	p := newProject(t, files{
		"check.sh": "test ! -f broken\necho ALL GATES PASS\n", "ralph.toml": "gate = 'sh check.sh'\n",
		".gitignore": ".env\n*.pem\n", "docs/prd.md": "Greet in two ways.\n",
	})
	p.write(files{".env": "API_TOKEN=s3cr3t-v4lue-of-some-length\n"})
	return p
}

// planTraces returns all that planning could leave behind.
func (p *project) planTraces() string {
	return p.sh(`git for-each-ref; git rev-parse --symbolic-full-name HEAD; git status --porcelain --ignored; git stash list
find . -path ./.git -prune -o -print | sort; cat .env .ralph/* 2>/dev/null || :`)
}

func (p *project) planNote(name string) string {
	data, _ := os.ReadFile(filepath.Join(p.root, "out", name)) // a note that is missing is empty
	return string(data)
}

// runPrinted runs the command on the last line of what ralph plan printed.
func (p *project) runPrinted(out string) {
	p.t.Helper()
	lines := strings.Split(strings.TrimSpace(out), "\n")
	if out, err := p.command("bash", "-c", lines[len(lines)-1]).CombinedOutput(); err != nil || p.status().State != "complete" {
		p.t.Fatalf("%s: %v\n%s", lines[len(lines)-1], err, out)
	}
}

func planSays(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}

func TestPlanLeavesABundleThatRuns(t *testing.T) {
	t.Parallel()
	p := planProject(t)
	p.write(files{".git/hooks/pre-commit": "#!/bin/sh\nexit 1\n", ".git/hooks/post-checkout": "#!/bin/sh\ntouch hooked\n"})
	script := `contract '"commit_policy": "x", "require_commit": false, "protected_paths": ["check.sh"]'
echo '// a comment' >>.ralph/items.json; echo "$RALPH_PLAN" >"$OUT/plan"; ralph gate >"$OUT/gate"`
	stdout, err := p.command("ralph", "plan", "Add greetings", "--from", "docs/prd.md", "--protect-sources", "--agent-cmd", planningAgent(script)).Output()
	must(t, err)
	planSays(t, string(stdout), "\nralph run .ralph/items.json --max-iterations 13 -j 2 --agent-cmd ")
	planSays(t, p.planNote("prompt-1"), "Add greetings", "Greet in two ways.", "`sh check.sh`", "System: ", "Nobody can answer")
	planSays(t, p.planNote("plan")+p.planNote("gate"), ".ralph/items.json\nThe plan is sound")
	want := "ralph/add-greetings\n1\n.ralph/items.json\n.ralph/loop.md\n.ralph/plan.md\n.ralph/progress.md\n.ralph/prompt.md\n1"
	if got := p.sh(`git branch --show-current; git rev-list --count main..; git diff --name-only main; git status -s; grep -c '^## 20' .ralph/progress.md`); got != want {
		t.Errorf("got %q, want %q", got, want)
	}

	var bundle struct {
		Version  int
		Contract map[string]any `json:"runtime_contract"`
		Items    []map[string]any
	}
	must(t, json.Unmarshal([]byte(p.sh("cat .ralph/items.json")), &bundle))
	want = "1 map[branch:ralph/add-greetings never_push_without_owner_ok:true protected_paths:[.ralph/plan.md .ralph/prompt.md check.sh ralph.toml] " +
		"require_clean_source_docs:true require_commit:true require_one_item_per_iteration:true require_progress_append:true " +
		"source_docs:[docs/prd.md] verification_gates:[map[command:sh check.sh name:sh check.sh]]] " +
		"map[allowed_paths:[hello.txt] blocked:false category:functional description:Say hello id:hello passes:false regression_notes: steps:[see it] verify:test -f hello.txt]"
	if got := fmt.Sprint(bundle.Version, bundle.Contract, bundle.Items[0]); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	planSays(t, p.ralph(0, "check", "--json"), `"problems": []`)
	p.runPrinted(string(stdout))
	if got := p.status().Items[0].Evidence; got != "proved" {
		t.Errorf("evidence = %q, want proved", got)
	}

	// A finished bundle needs nobody's word, and its branch is kept.
	out := p.ralph(0, "plan", "More", "--agent-cmd", planningAgent(`change 's/hello/hi/g; s/bye/ciao/g; s/both/all/g'`))
	planSays(t, out, "Committed the plan on ralph/add-greetings")
	p.runPrinted(out)
	p.sh("test -f all.txt")
}

func TestPlanRefusesAndLeavesNothing(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		script, want string
		turns, code  int
	}{
		"head start":          {script: "echo x >hello.txt", want: "hello.txt is not part of the plan"},
		"committed code":      {script: "echo x >>check.sh; git commit -qam x", want: "check.sh is not part of the plan"},
		"no allowed paths":    {script: `change 's/"allowed_paths": ."bye.txt".,//'`, want: "items.json:4: item bye has no allowed_paths"},
		"root path":           {script: `change 's#"bye.txt"#"/"#'`, want: `allows the path "/"`},
		"parent path":         {script: `change 's#"bye.txt"#"a/../../b"#'`, want: `allows the path "a/../../b"`},
		"whole project":       {script: `change 's#"bye.txt"#"./"#'`, want: "allows the whole project"},
		"mega item":           {script: `change '4,5d; 3s/},$/}/; s/"see it"/"a","b","c","d","e","f","g","h"/'`, want: "the whole goal is one item"},
		"bad id":              {script: `change 's/"both"/"Say_Both"/'`, want: "no kebab-case id"},
		"no id":               {script: `change 's/"id": "both",//'`, want: "item on line 5 has no kebab-case id"},
		"cycle":               {script: `change '3s/{/{"depends_on": ["both"],/'`, want: "dependency cycle"},
		"masked gate":         {script: `contract '"verification_gates": ["sh check.sh || true"]'`, want: "`sh check.sh || true` masks"},
		"server gate":         {script: `contract '"verification_gates": ["npm run dev"]'`, want: "`npm run dev`"},
		"red gate":            {script: `contract '"verification_gates": ["test -f hello.txt"]'`, want: "fails before any work"},
		"gate that writes":    {script: `contract '"verification_gates": ["echo >>docs/prd.md"]'`, want: "changes tracked files: docs/prd.md"},
		"gate without marker": {script: `contract '"verification_gates": ["sh check.sh \&\& ls"]'`, want: "not ALL GATES PASS"},
		"already passing":     {script: `change '3s/{/{"passes": true,/'`, want: "item hello is done already"},
		"green verify":        {script: `change 's/test -f bye.txt/test -f check.sh/'`, want: "`test -f check.sh`, passes already"},
		"invalid JSON":        {script: `change '3s/},$/}/'`, want: "items.json:4: "},
		"no overview":         {script: "rm .ralph/plan.md", want: ".ralph/plan.md is missing"},
		"secret":              {script: "cat .env >>.ralph/plan.md", want: "API_TOKEN"},
		"no promise":          {script: "exit", want: "did not end with a promise", turns: 2},
		"crash":               {script: "exit 9", want: "crashed", turns: 1},
		"edited .env":         {script: "echo A=1 >>.env", want: "changed .env in its lane", turns: 1},
		"removed .env":        {script: "rm .env", want: "changed .env in its lane", turns: 1},
		"new key":             {script: "echo k >docs/server.pem", want: "changed docs/server.pem", turns: 1},
		"question":            {script: "echo 'Which language?'; echo '<promise>BLOCKED</promise>'; exit", want: "Which language?", turns: 1},
		"cannot start":        {script: "exit 127", want: "cannot work", turns: 1, code: 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if tt.turns == 0 {
				tt.turns = 3
			}
			if tt.code == 0 {
				tt.code = 3
			}
			p := planProject(t)
			before := p.planTraces()
			out := p.ralph(tt.code, "plan", "Greet", "--max-attempts", "1", "--agent-cmd", planningAgent(tt.script))
			planSays(t, out[strings.LastIndex(out, "ralph: "):], tt.want)
			if tt.turns > 1 {
				planSays(t, p.planNote("prompt-2"), tt.want)
			}
			if strings.Contains(out, "s3cr3t") {
				t.Errorf("the secret is in the output:\n%s", out)
			}
			if turns := len(p.planNote("turns")); turns != tt.turns {
				t.Errorf("%d turns, want %d", turns, tt.turns)
			}
			if after := p.planTraces(); after != before {
				t.Errorf("before:\n%s\nafter:\n%s", before, after)
			}
		})
	}
}

func TestPlanAcceptsHonestWork(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		before, script, says, check string
		args                        []string
		turns                       int
	}{
		"never on main": {check: `test "$(git rev-list --count main)" = 1; test "$(git branch --show-current)" = ralph/greet`},
		"branch taken":  {before: "git branch ralph/greet; git checkout -q --detach", says: "on ralph/greet-2"},
		"own branch":    {before: "git switch -qc feature", says: "on ralph/greet ", check: "git diff --quiet main feature"},
		"planner uses git": {
			before: "git init -q --bare ../remote; git remote add origin ../remote",
			script: "git switch -qc mine; git add -A; git commit -qm mine; git push -q origin mine",
			check:  `test "$(git log --all --topo-order --format=%s | tr '\n' /)" = "chore(ralph): plan Greet/start/"; test -z "$(git ls-remote origin)"`,
		},
		"stale loop": {
			before: "mkdir .ralph; echo 'running: true' >.ralph/loop.md", script: "echo 'running: true' >.ralph/loop.md; echo mine >.ralph/progress.md",
			check: "git show HEAD:.ralph/loop.md | grep -qx 'running: false'; grep -qx 'stop_reason: null' .ralph/loop.md; ! grep mine .ralph/progress.md",
		},
		"one small item":    {script: `change '4,5d; 3s/},$/}/'`, says: "-j 1"},
		"own prompt":        {script: "echo Mine. >.ralph/prompt.md", check: `test "$(cat .ralph/prompt.md)" = Mine.`},
		"touched .env":      {script: "touch .env"},
		"corrected":         {script: `[ $turn = 2 ] || change '3s/},$/}/'`, turns: 2},
		"clean new attempt": {script: `[ $RALPH_ATTEMPT = 2 ] || echo x >hello.txt`, turns: 4, check: "test ! -f hello.txt"},
		"no headings":       {script: "echo '# Plan' >.ralph/plan.md", turns: 2, says: "warning: .ralph/plan.md lacks the headings: Source Inputs,"},
		"busy at first":     {script: `[ $turn = 2 ] || exit 75`, args: []string{"--max-attempts", "1"}, turns: 2, says: "Waiting until"},
		"empty gate list":   {script: `contract '"verification_gates": []'`, check: "grep -q 'sh check.sh' .ralph/items.json"},
		"gate by flag": {
			script: `contract '"verification_gates": ["false"]'`, args: []string{"--gate", "test -d docs"}, check: "grep -q 'test -d docs' .ralph/items.json",
		},
		"detected gate": {
			before: `git rm -q ralph.toml; printf 'test:\n\ttest -d docs\n' >Makefile; git add -A; git commit -qm make`, check: "grep -q 'make test' .ralph/items.json",
		},
		"no gate":        {before: "git rm -q ralph.toml; git commit -qm none", says: "-j 2 --no-gates"},
		"ignored bundle": {before: "echo .ralph/ >>.git/info/exclude", says: "Git ignores it", check: "git diff --quiet main; grep -q both .ralph/items.json"},
		"forced": {
			before: `mkdir .ralph; echo '{"items": [{"title": "old"}]}' >.ralph/items.json; echo old >.ralph/prompt.md; git add -A; git commit -qm old`,
			args:   []string{"--force"}, check: "! grep -w old .ralph/items.json .ralph/prompt.md",
		},
		"below the root": {args: []string{"-C", "docs", "--gate", "test -f prd.md"}, says: "/docs:\nralph run", check: "test -f docs/.ralph/items.json"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := planProject(t)
			if _, err := os.Stat(filepath.Join(bin, "make")); err != nil && name == "detected gate" {
				t.Skip("make is not installed")
			}
			p.sh(tt.before)
			out := p.ralph(0, slices.Concat([]string{"plan", "Greet", "--agent-cmd", planningAgent(tt.script)}, tt.args)...)
			planSays(t, out, tt.says)
			if turns := len(p.planNote("turns")); turns != max(tt.turns, 1) {
				t.Errorf("%d turns, want %d\n%s", turns, max(tt.turns, 1), out)
			}
			p.sh(`test -z "$(git status --porcelain)"` + "\n" + tt.check)
			if name == "no gate" || name == "ignored bundle" {
				p.runPrinted(out)
			}
		})
	}
}

func TestPlanStartsNoAgentOnBadInput(t *testing.T) {
	t.Parallel()
	unfinished := `mkdir .ralph; echo '{"items": [{"title": "old"}]}' >.ralph/items.json; git add -A; git commit -qm old`
	for name, tt := range map[string]struct {
		before, args, want string
		code               int
	}{
		"no goal":        {want: "there is no goal", code: 2},
		"dirty":          {"echo x >notes.txt", "Greet", "uncommitted changes (notes.txt)", 2},
		"unfinished":     {unfinished, "Greet", "--force", 2},
		"missing source": {"", "Greet --from nope.md", "nope.md: no such file", 2},
		"huge source":    {"seq 200000 >../big.md", "Greet --from ../big.md", "over 400 KiB", 2},
		"outside source": {"echo x >../prd.md", "Greet --from ../prd.md --protect-sources", "needs ../prd.md committed", 2},
		"no folder":      {"", "Greet -C nope", "nope is not a folder", 2},
		"unsound gate":   {"", "Greet --gate vite", "starts a server", 2},
		"live lock":      {fmt.Sprintf("echo %d >.git/ralph.lock", os.Getpid()), "Greet", "holds the lock", 4},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := planProject(t)
			p.sh(tt.before)
			before := p.planTraces()
			planSays(t, p.ralph(tt.code, append(strings.Fields("plan "+tt.args), "--agent-cmd", planningAgent(""))...), tt.want)
			if after := p.planTraces(); after != before || p.planNote("turns") != "" {
				t.Errorf("an agent ran, or the checkout changed from\n%s\nto\n%s", before, after)
			}
		})
	}
}

func TestPlanStopsAtTheOwnersRedGate(t *testing.T) {
	t.Parallel()
	p := planProject(t)
	planSays(t, p.ralph(3, "plan", "Greet", "--gate", "test -f nope", "--agent-cmd", planningAgent("")), "starts from green gates")
	if turns := len(p.planNote("turns")); turns != 1 {
		t.Errorf("%d turns, want 1: the planner cannot mend that", turns)
	}
	planSays(t, p.sh("git restore --source refs/ralph/recovery/plan-1 .ralph; ralph check"), "Say hello")
}

func TestPlanRoleAndFallback(t *testing.T) {
	t.Parallel()
	p := planProject(t)
	p.write(files{
		"../planner.sh": planningAgent(""),
		"ralph.toml":    "no_gates = true\nagent_cmd = 'exit 9'\nfallback = ['cmd:sh $OUT/../planner.sh']\n[roles.plan]\nagent_cmd = 'touch $OUT/asked; exit 75'\n",
	})
	p.ralph(0, "plan", "Greet", "--max-attempts", "1")
	p.sh(`test -f "$OUT/asked"; grep -q '"verification_gates": \[\]' .ralph/items.json`)
}

func TestPlanInAnEmptyFolder(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat(filepath.Join(bin, "make")); err != nil {
		t.Skip("make is not installed")
	}
	p := newProject(t, nil)
	p.sh("rm -r .git; echo Greet. >idea.md")
	p.ralph(3, "plan", "Greet", "--agent-cmd", planningAgent("exit 9"))
	if left := p.sh(`ls -A; ls "$HOME"/.cache/ralph/lanes "$HOME"/Library/Caches/ralph/lanes 2>/dev/null | grep repo || :`); left != "idea.md" {
		t.Errorf("a failed plan left %q", left)
	}
	scaffold := `[ "$RALPH_ITEM" != hello ] || printf 'test:\n\ttest -f hello.txt\n' >Makefile` + "\n"
	out := p.ralph(0, "plan", "Greet", "--from", "idea.md", "--agent-cmd",
		scaffold+planningAgent(`change 's/"hello.txt"/&, "Makefile"/; 4s/{/{"depends_on": ["hello"],/'; contract '"verification_gates": ["npm test"]'`))
	planSays(t, out, "the run detects gates")
	p.runPrinted(out)
	planSays(t, p.sh("git log -1 --format=%B -- both.txt"), "Ralph-Gate: make test")
}

func TestPlanWhereOnlyAReadmeIsCommitted(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat(filepath.Join(bin, "make")); err != nil {
		t.Skip("make is not installed")
	}
	p := newProject(t, files{"README.md": "Greet.\n", "LICENSE": "MIT\n", ".gitignore": "*.o\n", "TODO.md": "- [ ] greet\n"})
	planSays(t, p.ralph(2, "run", "TODO.md", "--agent-cmd", "true"), "no gate was found")
	scaffold := `[ "$RALPH_ITEM" != hello ] || printf 'test:\n\ttest -f hello.txt\n' >Makefile` + "\n"
	p.runPrinted(p.ralph(0, "plan", "Greet", "--agent-cmd", scaffold+planningAgent(`change 's/"hello.txt"/&, "Makefile"/'`)))
	planSays(t, p.sh("git log -1 --format=%B -- both.txt"), "Ralph-Gate: make test")
}

// planPipe makes a named pipe in $OUT, and returns a function that waits until an agent writes to it.
func (p *project) planPipe(name string) (await func() string) {
	p.sh(`mkfifo "$OUT/` + name + `"`)
	return func() string { return strings.TrimSpace(p.planNote(name)) }
}

func TestPlanInterruptedLeavesNothing(t *testing.T) {
	t.Parallel()
	p := planProject(t)
	before, started := p.planTraces(), p.planPipe("started")
	cmd := p.command("ralph", "plan", "Greet", "--agent-cmd", planningAgent(`echo $$ >"$OUT/started"; exec sleep 600`))
	must(t, cmd.Start())
	pid := started()
	must(t, cmd.Process.Signal(os.Interrupt))
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
		t.Errorf("got %v, want exit 130", err)
	}
	p.sh("! kill -0 " + pid)
	if after := p.planTraces(); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
}

func TestPlanThatCannotLandLeavesNothing(t *testing.T) {
	t.Parallel()
	p := planProject(t)
	p.write(files{".ralph/loop.md": "running: true\n", ".git/index.lock": ""})
	before := p.planTraces()
	planSays(t, p.ralph(2, "plan", "Greet", "--agent-cmd", planningAgent("")), "index.lock")
	if after := p.planTraces(); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
}

func TestPlanReplacesARunThatWasStuck(t *testing.T) {
	t.Parallel()
	p := planProject(t)
	p.ralph(0, "plan", "Greet", "--agent-cmd", planningAgent(""))
	p.ralph(3, "run", "--agent-cmd", `[ "$RALPH_ITEM" != bye ] || { echo x >>elsewhere.txt; exit 9; }; `+planningAgent(""))
	p.runPrinted(p.ralph(0, "plan", "Greet", "--force", "--agent-cmd", planningAgent(`change '3d; s/"hello", //'`)))
	p.sh("test -f both.txt; test ! -f elsewhere.txt")
}
