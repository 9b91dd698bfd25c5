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

// listTraces prints all that planning could leave behind.
const listTraces = `git for-each-ref; git rev-parse --symbolic-full-name HEAD; git status --porcelain --ignored; git stash list
find . -path ./.git -prune -o -print | sort; cat .env .ralph/* 2>/dev/null || :`

func (p *project) planTraces() string { return p.sh(listTraces) }

func (p *project) planNote(name string) string {
	data, _ := os.ReadFile(filepath.Join(p.root, "out", name)) // a note that is missing is empty
	return string(data)
}

// runPrinted runs the command on the last line of what ralph plan printed.
func (p *project) runPrinted(out string) {
	p.t.Helper()
	command := lastLine(out)
	if out, err := p.command("bash", "-c", command).CombinedOutput(); err != nil || p.status().State != "complete" {
		p.t.Fatalf("%s: %v\n%s", command, err, out)
	}
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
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
