package e2e

import (
	"cmp"
	"maps"
	"testing"
)

// ownerAgent pauses once, in item B. It writes a file for each item, and in B also edits shared.txt.
var ownerAgent = agent(pausing + `name=$(printf '%s\n' "$prompt" | sed -n 's/^## .*Story //p' | head -n 1)
echo $name >> "$OUT/turns"; echo work > $name.txt
if [ $name = B ]; then
	sed '1s/.*/agent/' shared.txt > new && mv new shared.txt
	[ -e "$OUT/once" ] || { touch "$OUT/once"; pause; }
fi
next`)

const (
	unnamedPlan = "[\n" + `{"description": "Story A", "passes": false},` + "\n" + `{"description": "Story B", "passes": false},` + "\n" +
		`{"description": "Story C", "passes": false}` + "\n]\n"
	// ownerTools are for the scripts of TestOwnerDuringARun.
	ownerTools = `edit() { sed "$1" "$2" > "$OUT/new" && cat "$OUT/new" > "$2"; }
		landed() { git log --reverse --format=%s "${1:-HEAD}" | sed -n 's/^feat.*Story //p' | xargs; }
		turns() { xargs < "$OUT/turns"; }
`
)

// TestOwnerDuringARun has the owner act while B is under way: A has landed, and C is to come.
func TestOwnerDuringARun(t *testing.T) {
	t.Parallel()
	const behind = "the same command brings them over"
	for _, c := range []struct {
		name           string
		files          files
		flags          []string
		before, during string
		kill           bool // the engine, before the owner acts
		exit           int
		says, check    string
		// then is what the owner does before repeating the command, which must complete.
		then, after string
	}{
		{name: "edits another file and stages one",
			during: "echo mine >> other.txt; echo staged > new.txt; git add new.txt; echo more >> new.txt",
			check: `is 'A B C' landed
				is "$(printf 'AM new.txt\n M other.txt')" git status --porcelain
				is staged git show :new.txt
				is other git show HEAD:other.txt`},
		{name: "had staged changes at the start",
			before: "echo staged >> other.txt; git add other.txt; echo '' >> prd.json",
			check: `is 'M  other.txt' git status --porcelain
				is other git show HEAD:other.txt`},
		{name: "edits the item's file and drops the edit",
			during: "echo mine >> shared.txt", exit: 3, says: behind,
			check: `is mine tail -n 1 shared.txt
				is A landed
				is 'A B C' landed $(git for-each-ref --format='%(refname)' 'refs/ralph/runs/*/tip')`,
			then: "git checkout -q shared.txt; git gc -q --prune=now", after: "is 'A B C' landed\nis 'A B C' turns"},
		{name: "edits the item's file and commits the edit",
			during: "echo mine >> shared.txt", exit: 3, says: behind,
			then: "git commit -qam mine; git gc -q --prune=now", after: "is 'A B C' landed\nis 'A B C' turns\nis 'agent 2 3 4 mine' xargs < shared.txt"},
		{name: "edits the item's line and commits the edit",
			during: "edit 1s/1/mine/ shared.txt", exit: 3, says: behind,
			then: "git commit -qam mine", after: "is 'A B C B' turns\nis 'A B C' landed"},
		{name: "has an untracked file where the item puts one",
			during: "echo mine > B.txt", exit: 3, says: "B.txt", check: "is mine cat B.txt",
			then: "rm B.txt", after: "is 'A B C' landed"},
		{name: "commits",
			during: "echo mine >> shared.txt; git commit -qam mine",
			check:  "is 'A B C' landed\nis 'A B C' turns\nis 'agent 2 3 4 mine' xargs < shared.txt\nis mine git log -1 --format=%s HEAD~2"},
		{name: "amends",
			during: "echo mine >> other.txt; git commit -qa --amend --no-edit",
			check:  "is 'A B C' landed\nis 'A B C' turns\nis mine tail -n 1 other.txt\nis '' git status --porcelain"},
		{name: "resets",
			during: "git reset -q --hard HEAD~; git reflog expire --expire=now --all; git gc -q --prune=now",
			check:  "is 'A B A C' turns\nis 'B A C' landed\nis '' git status --porcelain"},
		{name: "adds an item",
			during: `edit '2{p;s/A/D/g;}' prd.json; edit '3s/true/false/' prd.json`, says: "Committed the plan",
			check: "is 'A B D C' landed\nis '' git status --porcelain"},
		{name: "removes the item under way",
			during: "edit '/Story B/d' prd.json",
			check:  "is 'A C' landed\n[ ! -e B.txt ]\ngit cat-file -e refs/ralph/recovery/B-1:B.txt\nis '' git status --porcelain"},
		{name: "ticks the item under way",
			during: "edit '/Story B/s/false/true/' prd.json",
			check:  "is 'A C' landed\n[ ! -e B.txt ]\nis '' git status --porcelain"},
		{name: "puts a new item without an id first", files: files{"prd.json": unnamedPlan},
			during: `edit '2{h;s/Story A/Story D/;s/true/false/;G;}' prd.json`,
			check:  "is 'A B D C' landed\nis 'A B D C' turns\n! grep false prd.json"},
		{name: "reorders items without ids", files: files{"prd.json": unnamedPlan},
			during: `edit 's/Story B/Story X/;s/Story C/Story B/;s/Story X/Story C/' prd.json`,
			check:  "is 'A B C' landed\nis 'A B C' turns\nis B.txt git diff --name-only HEAD~2 HEAD~ -- B.txt C.txt"},
		{name: "removes the item under way, which has no id", files: files{"prd.json": unnamedPlan},
			during: "edit '/Story B/d' prd.json",
			check:  "is 'A C' landed\n[ ! -e B.txt ]\nis 'A B C' turns"},
		{name: "breaks the plan",
			during: "echo '{ half typed' >> prd.json", exit: 3, says: "Your edit of the plan was left out",
			check: "is '{ half typed' tail -n 1 prd.json",
			then:  "edit '$d' prd.json; edit s/demo/demo2/ prd.json", after: "is 'A B C' landed\nis 'A B C' turns\ngrep -q demo2 prd.json"},
		{name: "commits a broken plan",
			during: "echo '{ half typed' >> prd.json; git commit -qam broken", exit: 1, says: "prd.json",
			then: "git reset -q --hard HEAD~", after: "is 'A B C' landed\nis 'A B C' turns"},
		{name: "edits an ignored plan", files: files{".gitignore": "prd.json\nprogress.txt\n"},
			during: `edit '2{p;s/A/D/g;}' prd.json; edit '3s/true/false/' prd.json; git gc -q --prune=now`,
			check:  "is 'A B D C' landed\n! grep false prd.json\nis '' git log --oneline -- prd.json"},
		{name: "breaks an ignored plan", files: files{".gitignore": "prd.json\nprogress.txt\n"},
			during: "echo '{ half typed' >> prd.json", exit: 1, says: "Mend your edit", check: "is '{ half typed' tail -n 1 prd.json",
			then: "edit '$d' prd.json", after: "is 'A B C' landed\nis 'A B C' turns"},
		{name: "switches branch",
			during: "git switch -qc side main; echo mine >> shared.txt; echo '' >> prd.json",
			check: `is 'A B C' landed ralph/demo
				is "$(git rev-parse main)" git rev-parse HEAD
				is "$(printf ' M prd.json\n M shared.txt')" git status --porcelain`},
		{name: "checks the branch out in another worktree",
			during: "git switch -q main; git worktree add -q ../other ralph/demo",
			check:  "is 'A B C' landed ralph/demo\n[ -e ../other/C.txt -a ! -e C.txt ]\nis '' git -C ../other status --porcelain"},
		{name: "is in the middle of a merge",
			during: "git switch -qc side main; git commit -q --allow-empty -m side; git switch -q -; git merge -q --no-commit side",
			exit:   3, says: "a merge is in progress", then: "git commit -qm merged", after: "is 'A B C' landed\nis 'A B C' turns"},
		{name: "deletes the branch",
			during: "git switch -q main; git branch -qD ralph/demo", exit: 3, says: "git branch ralph/demo refs/ralph/runs/",
			then: "git branch ralph/demo $(git for-each-ref --format='%(refname)' 'refs/ralph/runs/*/tip')", after: "is 'A B C' landed\nis 'A B C' turns"},
		{name: "starts again from the default branch", kill: true, exit: -1,
			then: "git switch -q main", after: "is 'A B C' landed\nis 'A B B C' turns\nis ralph/demo git branch --show-current"},
		{name: "starts again from a default branch without the plan", kill: true, exit: -1,
			before: "git rm -q --cached prd.json; git commit -qm 'no plan'",
			then:   "git switch -q main; [ ! -e prd.json ]", after: "is 'A B C' landed\nis 'A B B C' turns"},
		{name: "leaves an index.lock",
			during: "touch .git/index.lock", exit: 3, says: "index.lock exists", check: "[ -e .git/index.lock ]",
			then: "rm .git/index.lock", after: "is 'A B C' landed\nis 'A B C' turns"},
		{name: "collects garbage in place", flags: []string{"--in-place"},
			before: "echo mine >> other.txt", during: "git gc -q --prune=now",
			check: "is 'A B C' landed\nis ' M other.txt' git status --porcelain"},
		{name: "collects garbage after a crash in place", flags: []string{"--in-place"}, kill: true, exit: -1,
			before: "echo mine >> other.txt",
			then:   `git gc -q --prune=now; rm -rf ~/.cache ~/ralph-lanes; edit '$d' other.txt`, after: "is 'A B C' landed"},
		{name: "deletes the lanes after a crash", kill: true, exit: -1,
			then: "rm -rf ~/.cache ~/ralph-lanes; git gc -q --prune=now", after: "is 'A B C' landed\nis 'A B B C' turns"},
		{name: "finds the journal torn after a crash", kill: true, exit: -1,
			then:  `printf '{"time":"20' >> $(echo .git/ralph/runs/*/journal.jsonl); ralph status --json | grep -q interrupted`,
			after: "is 'A B C' landed\nis 'A B B C' turns"},
		{name: "commits in place", flags: []string{"--in-place"},
			during: "echo mine >> other.txt; git commit -qm mine other.txt",
			check:  "is 'A B C' landed\nis mine git log -1 --format=%s -- other.txt\nis '' git status --porcelain"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			start := files{"prd.json": storyPlan("A", "B", "C"), "shared.txt": "1\n2\n3\n4\n", "other.txt": "other\n"}
			maps.Copy(start, c.files)
			p := newProject(t, start)
			main := p.sh(cmp.Or(c.before, "true") + "; git rev-parse main")
			args := append([]string{"run", "--no-overlap", "--gate", "true", "--agent-cmd", ownerAgent}, c.flags...) // so that A has landed at the pause
			run := p.launch(args...)
			run.awaitPause()
			if c.kill {
				must(t, run.cmd.Process.Kill())
			} else {
				p.sh(ownerTools + c.during)
				run.resume()
			}
			says(t, run.wait(c.exit), c.says)
			p.holdsWith(ownerTools, c.check)
			if c.then != "" {
				p.sh(ownerTools + c.then)
				p.ralph(0, args...)
				p.holdsWith(ownerTools, c.after+"\nis '' git status --porcelain")
			}
			p.holds("is " + main + " git rev-parse main\nis '' git stash list")
		})
	}
}
