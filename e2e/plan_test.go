package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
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

func TestPlanLeavesABundleThatRuns(t *testing.T) {
	t.Parallel()
	p := planProject(t)
	p.write(files{".git/hooks/pre-commit": "#!/bin/sh\nexit 1\n", ".git/hooks/post-checkout": "#!/bin/sh\ntouch hooked\n"})
	script := `contract '"commit_policy": "x", "require_progress_append": false, "protected_paths": ["check.sh"]'
echo '// a comment' >>.ralph/items.json; echo "$RALPH_PLAN" >"$OUT/plan"; ralph gate >"$OUT/gate"`
	stdout, err := p.command("ralph", "plan", "Add greetings", "--from", "docs/prd.md", "--protect-sources", "--agent-cmd", planningAgent(script)).Output()
	must(t, err)
	says(t, string(stdout), "\nralph run .ralph/items.json --max-iterations 13 -j 2 --agent-cmd ")
	says(t, p.planNote("prompt-1"), "Add greetings", "Greet in two ways.", "`sh check.sh`", "System: ", "Nobody can answer")
	says(t, p.planNote("plan")+p.planNote("gate"), ".ralph/items.json\nThe plan is sound")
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
	says(t, p.ralph(0, "check", "--json"), `"problems": []`)
	p.runPrinted(string(stdout))
	if got := p.status().Items[0].Evidence; got != "proved" {
		t.Errorf("evidence = %q, want proved", got)
	}

	// A finished bundle needs nobody's word, and its branch is kept.
	out := p.ralph(0, "plan", "More", "--agent-cmd", planningAgent(`change 's/hello/hi/g; s/bye/ciao/g; s/both/all/g'`))
	says(t, out, "Committed the plan on ralph/add-greetings")
	p.runPrinted(out)
	p.sh("test -f all.txt")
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
			says(t, p.ralph(tt.code, append(strings.Fields("plan "+tt.args), "--agent-cmd", planningAgent(""))...), tt.want)
			if after := p.planTraces(); after != before || p.planNote("turns") != "" {
				t.Errorf("an agent ran, or the checkout changed from\n%s\nto\n%s", before, after)
			}
		})
	}
}

func TestPlanStopsAtTheOwnersRedGate(t *testing.T) {
	t.Parallel()
	p := planProject(t)
	says(t, p.ralph(3, "plan", "Greet", "--gate", "test -f nope", "--agent-cmd", planningAgent("")), "starts from green gates")
	if turns := len(p.planNote("turns")); turns != 1 {
		t.Errorf("%d turns, want 1: the planner cannot mend that", turns)
	}
	says(t, p.sh("git restore --source refs/ralph/recovery/plan-1 .ralph; ralph check"), "Say hello")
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
	if left := p.sh(`ls -A; ls "$HOME"/ralph-lanes "$HOME"/Library/Caches/ralph/lanes 2>/dev/null | grep repo || :`); left != "idea.md" {
		t.Errorf("a failed plan left %q", left)
	}
	scaffold := `[ "$RALPH_ITEM" != hello ] || printf 'test:\n\ttest -f hello.txt\n' >Makefile` + "\n"
	out := p.ralph(0, "plan", "Greet", "--from", "idea.md", "--agent-cmd",
		scaffold+planningAgent(`change 's/"hello.txt"/&, "Makefile"/; 4s/{/{"depends_on": ["hello"],/'; contract '"verification_gates": ["npm test"]'`))
	says(t, out, "the run detects gates")
	p.runPrinted(out)
	says(t, p.sh("git log -1 --format=%B -- both.txt"), "Ralph-Gate: make test")
}

func TestPlanWhereOnlyAReadmeIsCommitted(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat(filepath.Join(bin, "make")); err != nil {
		t.Skip("make is not installed")
	}
	p := newProject(t, files{"README.md": "Greet.\n", "LICENSE": "MIT\n", ".gitignore": "*.o\n", "TODO.md": "- [ ] greet\n"})
	says(t, p.ralph(2, "run", "TODO.md", "--agent-cmd", "true"), "no gate was found")
	scaffold := `[ "$RALPH_ITEM" != hello ] || printf 'test:\n\ttest -f hello.txt\n' >Makefile` + "\n"
	p.runPrinted(p.ralph(0, "plan", "Greet", "--agent-cmd", scaffold+planningAgent(`change 's/"hello.txt"/&, "Makefile"/'`)))
	says(t, p.sh("git log -1 --format=%B -- both.txt"), "Ralph-Gate: make test")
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
	says(t, p.ralph(2, "plan", "Greet", "--agent-cmd", planningAgent("")), "index.lock")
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
