package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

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
			says(t, out[strings.LastIndex(out, "ralph: "):], tt.want)
			if tt.turns > 1 {
				says(t, p.planNote("prompt-2"), tt.want)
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
			says(t, out, tt.says)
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
