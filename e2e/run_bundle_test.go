package e2e

import (
	"fmt"
	"testing"
)

// chosenBundle is a bundle whose agent picks among items without ids. They are on lines 2 to 4.
func chosenBundle(contract string) files {
	return files{
		".ralph/plan.md": "# Execution Plan: Widgets\n", ".ralph/prompt.md": "MY OWN PROMPT\n", ".ralph/progress.md": "an earlier entry\n", "spec.md": "the spec\n",
		".ralph/items.json": `{"version": 1, "runtime_contract": {"verification_gates": [{"name": "test", "command": "sh test.sh"}], ` + contract + `}, "items": [
{"description": "First", "steps": ["a"], "passes": false, "regression_notes": ""},
{"description": "Second", "steps": ["b"], "passes": false, "regression_notes": ""}
]}
`,
	}
}

const (
	usualContract = `"require_progress_append": true, "require_one_item_per_iteration": true, "require_commit": true, "source_docs": ["spec.md"], "require_clean_source_docs": true`
	bundleVerbs   = `flip() { edit "/$1/s/false/true/" .ralph/items.json; }; entry() { echo "entry $n" >> .ralph/progress.md; }
note() { edit "/$1/s/notes\": \"/&$2/" .ralph/items.json; }; finish() { echo $n > work$1; flip $1; entry; say NEXT; }
`
)

func TestRunBundleWhereTheAgentChooses(t *testing.T) {
	scenes := []loopScene{{
		name: "its flip names the item", args: []string{"@.ralph/prompt.md"},
		agent: bundleVerbs + `cp $OUT/../repo/.ralph/loop.md $OUT/loop; case $n in 1) finish Second; git add -A; git commit -qm 'Build the second widget';; 2) finish First;; esac`,
		calls: ".1 .1", items: "1:done:1:gated 2:done:1:gated",
		after: `test "$(head -n 1 $OUT/prompt.1)" = 'MY OWN PROMPT'; test "$(git branch --show-current)" = ralph/widgets
			test "$(git log --format=%s main.. | tr '\n' '|')" = 'First|Build the second widget|'
			test "$(grep . .ralph/progress.md | tr '\n' '|')" = 'an earlier entry|entry 1|entry 2|'
			grep 'running: true' $OUT/loop; grep 'running: false' .ralph/loop.md; no git cat-file -e HEAD:.ralph/loop.md; test -z "$(git status --porcelain)"`,
	}, {
		name:  "no flip and no entry are each corrected",
		agent: bundleVerbs + `case $n in 1) echo x > work; say NEXT;; 2) flip First; say NEXT;; 3) entry; say NEXT;; 4) finish Second;; esac`,
		calls: ".1 .1 .1 .1", items: "1:done:1:gated 2:done:1:gated", after: `told 2 'No item is marked'; told 3 'No entry was appended'`,
	}, {
		name:  "a blocker is noted on one and another is finished",
		agent: bundleVerbs + `case $n in 1) note First 'needs a key'; finish Second;; 2) echo 'All the rest needs a key.' >> .ralph/progress.md;; esac`,
		exit:  3, stop: "blocked", calls: ".1 .1", items: "1:blocked:1 2:done:1:gated",
		after: `grep 'First.*needs a key' .ralph/items.json; no grep blocked .ralph/items.json; grep 'All the rest' .ralph/progress.md; test -z "$(git status --porcelain)"`,
	}, {
		name:  "BLOCKED goes to the item with the note, and the note is kept",
		agent: bundleVerbs + `case $n in 1) note Second 'needs a key'; say BLOCKED;; 2) finish First;; esac`,
		exit:  3, stop: "blocked", calls: ".1 .1", items: "1:done:1:gated 2:blocked:1", after: `told 2 'cannot be chosen: Second'; grep 'needs a key' .ralph/progress.md`,
	}, {
		name:  "a passing item is reopened with a note",
		agent: bundleVerbs + `case $n in 2) edit /First/s/true/false/ .ralph/items.json; note First regressed; finish Second;; *) finish First;; esac`,
		calls: ".1 .1 .2", items: "1:done:2:gated 2:done:1:gated", after: `git show HEAD~:.ralph/items.json | grep 'First.*false.*regressed'`,
	}, {
		name:  "a turn may do nothing but reopen an item",
		agent: bundleVerbs + `case $n in 2) edit /First/s/true/false/ .ralph/items.json; note First regressed; entry;; 4) finish Second;; *) finish First;; esac`,
		calls: ".1 .1 .1 .1", items: "1:done:2:gated 2:done:1:gated",
		after: `git show HEAD~1:.ralph/items.json | grep 'First.*true.*regressed'; test $(git rev-list --count main..) = 3; test $(grep -c 'entry 2' .ralph/progress.md) = 1`,
	}, {
		name: "with no commits, changed code needs no entry from an agent that did not choose", files: chosenBundle(`"require_commit": false`),
		before: `rm .ralph/prompt.md`, agent: loopWork,
		calls: "1.1 2.1", items: "1:done:1:gated 2:done:1:gated", after: `grep Second .ralph/progress.md; test $(git rev-list --count --all) = 1`,
	}, {
		name: "ralph gate judges the item that was chosen", before: `sed '2,3s/"steps": ."\(.\)".,/& "verify": "test -e \1",/' .ralph/items.json > p; mv p .ralph/items.json`,
		agent: bundleVerbs + `case $n in 1) ralph gate || exit; flip Second; ralph gate && exit; touch b; ralph gate || exit; finish Second;; 2) touch a; finish First;; esac`,
		calls: ".1 .1", items: "1:done:1:proved 2:done:1:proved",
	}, {
		name: "several items may be finished where the contract allows it", files: chosenBundle(`"require_one_item_per_iteration": false, "colour": 1`),
		agent: bundleVerbs + `flip Second; finish First`, calls: ".1", items: "1:done:1:gated 2:done:1:gated", says: "warning.*colour",
	}, {
		name:  "git clean and a deleted folder lose nothing",
		agent: bundleVerbs + `case $n in 1) git clean -fdxq; rm -r .ralph; exit 1;; 2) finish First;; 3) finish Second;; esac`,
		calls: ".1 .2 .1", items: "1:done:2:gated 2:done:1:gated", after: `test -s .ralph/prompt.md`,
	}, {
		name: "a plan that git ignores is updated in place", before: `echo .ralph > .gitignore; git rm -rq --cached .ralph; git add -A; git commit -qm ignore`,
		agent: bundleVerbs + `case $n in 1) finish First;; 2) finish Second;; esac`,
		calls: ".1 .1", items: "1:done:1:gated 2:done:1:gated", after: `no grep 'passes": false' .ralph/items.json; grep 'entry 2' .ralph/progress.md; test -z "$(git ls-files .ralph)"`,
	}}
	for _, audit := range [][2]string{{"with", "true"}, {"without", "rm -rf .git"}} {
		scenes = append(scenes, loopScene{
			name: "an audit " + audit[0] + " a repository", files: chosenBundle(`"require_commit": false`), before: audit[1] + "; echo mine > notes.txt",
			agent: bundleVerbs + `git clean -fdq; case $n in 1) flip First;; 2) flip Second;; esac; entry; say NEXT`,
			calls: ".1 .1", items: "1:done:1:gated 2:done:1:gated",
			after: `grep 'entry 2' .ralph/progress.md; no grep 'passes": false' .ralph/items.json; grep mine notes.txt
				test ! -e .git || test "$(git branch --show-current) $(git rev-list --count HEAD)" = 'main 1'`,
		})
	}
	playLoopScenes(t, chosenBundle(usualContract), []string{"--no-validate"}, scenes)
}

// One conversation hears of three faults at most, so each scene plays three.
func TestRunBundleRefusals(t *testing.T) {
	var scenes []loopScene
	for name, faults := range map[string][3][2]string{
		"items": {
			{`flip Second`, "2 items were marked"},
			{`edit 's/"description": "Second"/"verify": "true", &/' .ralph/items.json`, "reworded"},
			{`edit s/Second/Easier/ .ralph/items.json`, "reworded"},
		},
		"contract": {
			{`edit 's/sh test.sh/true/' .ralph/items.json`, "contract"},
			{`echo tidy > .ralph/progress.md`, "rewritten"},
			{`echo easier >> spec.md`, "spec.md"},
		},
		"files": {
			{`echo easier >> .ralph/prompt.md`, ".ralph/prompt.md"},
			{`echo easier >> .ralph/plan.md`, ".ralph/plan.md"},
			{`echo '{' > .ralph/items.json`, "no longer be read"},
		},
	} {
		scenes = append(scenes, loopScene{
			name:  name,
			agent: bundleVerbs + fmt.Sprintf("git checkout -q .; case $n in 1) %s;; 2) %s;; 3) %s;; esac; finish First", faults[0][0], faults[1][0], faults[2][0]),
			exit:  3, stop: "max_iterations", calls: ".1 .1 .1", items: "1:open:1 2:open:0",
			says:  fmt.Sprintf("(?s)refused: [^\n]*%s.*refused: [^\n]*%s.*failed: [^\n]*%s", faults[0][1], faults[1][1], faults[2][1]),
			after: `test "$(git diff --name-only main)" = .ralph/progress.md`,
		})
	}
	playLoopScenes(t, chosenBundle(usualContract), []string{"--max-iterations", "1"}, scenes)
}

func TestRunBundleDropsAnAddedItem(t *testing.T) {
	playLoopScenes(t, chosenBundle(usualContract), []string{"--max-iterations", "1"}, []loopScene{{
		name: "and the item's work lands",
		agent: bundleVerbs + `edit '2i\
{"description": "Extra", "passes": false},' .ralph/items.json; finish First`,
		exit: 3, stop: "max_iterations", calls: ".1", items: "1:done:1:gated 2:open:0",
		after: `! grep -q Extra .ralph/items.json`,
	}})
}

func TestRunScopedBundle(t *testing.T) {
	bundle := files{
		".ralph/plan.md": "# Plan\n", ".ralph/progress.md": "plan created\n", ".ralph/loop.md": "running: false\niteration: 0\nstop_reason: null\n",
		"src/keep": "kept\n", "out": "tracked\n",
		"test.sh": "test ! -e src/quiet || exit 0\ntest ! -e src/dirty || echo x >> out\necho ALL GATES PASS\n",
		".ralph/items.json": `{"runtime_contract": {"verification_gates": ["sh test.sh"], "require_one_item_per_iteration": true, "require_commit": true,
 "require_progress_append": true, "never_push_without_owner_ok": true, "branch": "ralph/scoped", "protected_paths": ["src/keep"]}, "items": [
{"id": "api", "category": "core", "description": "API", "steps": ["a"], "allowed_paths": ["src/", "one.txt"], "passes": false, "blocked": false, "regression_notes": ""},
{"id": "keys", "category": "owner", "description": "Keys", "steps": ["b"], "allowed_paths": ["keys/"], "passes": false, "blocked": true, "regression_notes": ""}
]}`,
	}
	playLoopScenes(t, bundle, nil, []loopScene{{
		name:  "paths are held to the item's and the contract's",
		agent: `git checkout -q .; git clean -fdq; echo x > one.txt; echo x >> .ralph/loop.md; case $n in 1) echo x > one.txt.bak;; 2) echo x > src/keep;; 3) echo x > src/new; git checkout -q .;; esac; echo x >> .ralph/loop.md; say NEXT`,
		exit:  3, stop: "blocked", calls: "api.1 api.1 api.1", items: "api:done:1:gated keys:blocked:0",
		after: `told 2 one.txt.bak; test "$(git branch --show-current)" = ralph/scoped; test -z "$(git status --porcelain)"
			test "$(git diff --name-only main | tr '\n' ' ')" = '.ralph/items.json .ralph/progress.md one.txt src/new '; grep 'api: API' .ralph/progress.md`,
	}, {
		name:  "a gate keeps its last line and a clean tree",
		agent: `git clean -fdq; case $n in 1) echo x > src/quiet;; 2) echo x > src/dirty;; 3) echo 'No way.'; say BLOCKED; exit;; esac; say NEXT`,
		exit:  3, stop: "blocked", calls: "api.1 api.1 api.1", items: "api:blocked:1 keys:blocked:0",
		after: `told 2 'not ALL GATES PASS'; told 3 'changed tracked files'; test $(grep -c '"blocked": true' .ralph/items.json) = 2
			ralph retry; test $(grep -c '"blocked": false' .ralph/items.json) = 2`,
	}})
}
