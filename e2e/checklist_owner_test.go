package e2e

import (
	"cmp"
	"maps"
	"testing"
)

const (
	// ownersChecklist has one gate, which can pause the first time that it sees the work, or each time.
	ownersChecklist = "## Implementation\n- [ ] Add it\n\n## Validation\n- [ ] `test -e work.txt`\n\n## Definition of Done\n```sh\nsh gate.sh\n```\n"
	pauseAt         = pausing + `at() { case " $AT " in *" $1 "*) ! mkdir "$OUT/at-$1" 2>/dev/null || pause; esac; }` + "\n"
	ownersGate      = pauseAt + `[ -e work.txt ] || exit 0
at gate; [ ! -e late.txt ] || at regate; [ ! -e bad.txt ]`
	// ownersAgent adds a file and changes the first line of shared.txt. It runs $DO first.
	ownersAgent = pauseAt + `cat > "$OUT/prompt"
[ $RALPH_ROLE != validate ] || { at validate; echo '<promise>APPROVE</promise>'; exit; }
echo $RALPH_ROLE >> "$OUT/turns"; eval "$DO"
echo work > work.txt; rm -f bad.txt; sed '1s/.*/agent/' shared.txt > "$OUT/s" && cp "$OUT/s" shared.txt
` + tickAll + `at turn; echo '<promise>NEXT</promise>'`
	ownersFiles = "echo mine >> other.txt; echo draft > draft.txt"
	// checklistTools add to ownerTools: kept prints a file of what `ralph status` last says is kept.
	checklistTools = ownerTools + `kept() { git show "$(ralph status | sed -n 's/.* kept at \([^ :.]*\).*/\1/p' | tail -n 1):$1"; }
`
)

// An act is what the owner does while the run waits at a place.
type act struct{ at, does string }

// TestOwnerDuringAChecklist has the owner work in the checkout while a checklist is done in a lane.
func TestOwnerDuringAChecklist(t *testing.T) {
	t.Parallel()
	const intact = "is 'other mine' xargs < other.txt\nis draft cat draft.txt\n"
	for _, c := range []struct {
		name          string
		files         files
		flags         []string
		before, agent string
		acts          []act
		kill          bool // the engine, at the last act
		exit          int
		says, check   string
		// then is what the owner does before repeating the command, which must complete.
		then, after string
	}{
		{name: "the agent resets and cleans", before: ownersFiles + "; git add other.txt",
			agent: "cat draft.txt other.txt > $OUT/seen; git status --porcelain > $OUT/status; git stash -uq; git reset -q --hard; git clean -qfdx",
			check: intact + "is 'draft other mine' xargs < $OUT/seen\nis '' cat $OUT/status\nis 'M  other.txt' git status --porcelain other.txt\nis '' git for-each-ref refs/ralph/recovery"},
		{name: "the agent removes and rewrites", before: ownersFiles, agent: "rm draft.txt; echo new > other.txt", says: ": draft.txt, other.txt",
			check: "git gc -q --prune=now\n! git log --all --name-only --format= | grep draft.txt\n[ ! -e draft.txt ]\nis new cat other.txt\nis draft kept draft.txt\nis \"$(printf 'other\\nmine')\" kept other.txt"},
		{name: "edits at every step",
			acts:  []act{{"turn", ownersFiles}, {"gate", "echo 5 >> shared.txt"}, {"validate", "touch late.txt"}, {"regate", "echo 6 >> shared.txt; echo later > late.txt"}},
			check: intact + "is 'agent 2 3 4 5 6' xargs < shared.txt\nis later cat late.txt\nis implement turns"},
		{name: "edits with no repository", before: "rm -rf .git", agent: "git reset -q --hard; git clean -qfdx",
			acts:  []act{{"turn", ownersFiles + "; echo 5 >> shared.txt"}},
			check: intact + "is 'agent 2 3 4 5' xargs < shared.txt\n[ ! -e .git ]"},
		{name: "breaks a gate", acts: []act{{"validate", "touch bad.txt"}}, says: ": bad.txt", check: "[ ! -e bad.txt ]\nis 'implement implement' turns"},
		{name: "edits the agent's line", acts: []act{{"turn", "edit 1s/1/mine/ shared.txt"}}, says: "conflicts",
			check: "is 'implement implement' turns\nkept shared.txt | grep -qx mine"},
		{name: "edits the agent's line during the last gates", acts: []act{{"validate", "touch late.txt"}, {"regate", "edit 1s/1/mine/ shared.txt"}}, says: "conflicts",
			check: "is 'implement implement' turns\nkept shared.txt | grep -qx mine"},
		{name: "renames the agent's file", acts: []act{{"turn", "mv shared.txt moved.txt"}}, check: "is 'agent 2 3 4' xargs < moved.txt\n[ ! -e shared.txt ]"},
		{name: "writes a note in the plan", acts: []act{{"turn", "echo 'My note.' >> plan.md"}}, check: "grep -q 'My note.' plan.md\nis implement turns"},
		{name: "adds boxes late", acts: []act{{"validate", "edit '/Add it/{p;s/.*/- [ ] Add more/;};/test -e work/{p;s/.*/- [ ] `touch $OUT\\/checked`/;}' plan.md"}},
			check: "grep -q 'x] Add more' plan.md\n[ -e $OUT/checked ]\nis 'implement implement' turns"},
		{name: "commits", before: ownersFiles, acts: []act{{"turn", "echo 5 >> shared.txt; git commit -qm mine shared.txt"}},
			check: intact + "is 'agent 2 3 4 5' xargs < shared.txt\nis mine git log -1 --format=%s"},
		{name: "has the work committed", flags: []string{"--commit"}, before: ownersFiles, agent: "cp draft.txt $OUT/seen", acts: []act{{"turn", "echo new > new.txt"}},
			check: intact + "is draft cat $OUT/seen\nis 'plan.md shared.txt work.txt' sh -c 'git diff --name-only main HEAD | xargs'\nis \"$(printf ' M other.txt\\n?? draft.txt\\n?? new.txt')\" git status --porcelain"},
		{name: "has an ignored file where the work puts one", files: files{".gitignore": "local.txt\n"}, before: "echo mine > local.txt",
			agent: ": > .gitignore; echo agent > local.txt", exit: 3, says: "local.txt of yours would be overwritten",
			check: "is mine cat local.txt\n[ ! -e work.txt ]\n! grep 'status: done' plan.md\nis work kept work.txt",
			// The work has landed, so these edits meet it as they would after a crash.
			then:  "mv local.txt mine.txt; echo 5 >> shared.txt; echo 'My note.' >> plan.md; git gc -q --prune=now",
			after: "is agent cat local.txt\nis 'agent 2 3 4 5' xargs < shared.txt\ngrep -q 'My note.' plan.md\nis implement turns"},
		{name: "switches branch", acts: []act{{"turn", "git stash -q; git switch -qc side"}}, exit: 1, says: "switch back", check: "is '' git status --porcelain",
			then: "git switch -q main; git stash pop -q", after: "is 'agent 2 3 4' xargs < shared.txt"},
		{name: "takes the ticks to another branch", acts: []act{{"gate", "git switch -qc side"}}, exit: 1, says: "switch back",
			check: "[ ! -e work.txt ]\nralph run plan.md --agent-cmd false 2>&1 | grep -q 'ticks for work that has not landed'",
			then:  "git switch -q main", after: "is implement turns"},
		{name: "edits after a kill", before: ownersFiles, acts: []act{{"turn", "true"}}, kill: true, exit: -1, check: "[ ! -e work.txt ]",
			then: "echo 5 >> shared.txt; git gc -q --prune=now", after: intact + "is 'agent 2 3 4 5' xargs < shared.txt"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			start := files{"plan.md": ownersChecklist, "gate.sh": ownersGate, "shared.txt": "1\n2\n3\n4\n", "other.txt": "other\n"}
			maps.Copy(start, c.files)
			p := newProject(t, start)
			p.sh(cmp.Or(c.before, "true"))
			places := "AT="
			for _, a := range c.acts {
				places += a.at + " "
			}
			p.env = append(p.env, places, "DO="+c.agent)
			args := append([]string{"run", "plan.md", "--agent-cmd", ownersAgent}, c.flags...)
			run := p.launch(args...)
			for _, a := range c.acts {
				run.awaitPause()
				if p.sh(checklistTools + a.does); c.kill {
					must(t, run.cmd.Process.Kill())
				} else {
					run.resume()
				}
			}
			says(t, run.wait(c.exit), c.says)
			p.holdsWith(checklistTools, c.check)
			if c.then != "" {
				p.sh(checklistTools + c.then)
				p.ralph(0, args...)
			}
			p.holdsWith(checklistTools, c.after+"\nis work cat work.txt\ngrep -q 'status: done' plan.md\n! grep '\\[ ]' plan.md")
		})
	}
}

// A checklist that was left unfinished in the checkout goes on there, though lanes are the default.
func TestChecklistLeftInPlaceGoesOnThere(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"plan.md": ownersChecklist, "gate.sh": ownersGate, "shared.txt": "1\n"})
	p.env = append(p.env, "AT=turn", "DO=pwd >> $OUT/where")
	run := p.launch("run", "plan.md", "--in-place", "--agent-cmd", ownersAgent)
	run.awaitPause()
	must(t, run.cmd.Process.Kill())
	run.wait(-1)
	says(t, p.ralph(0, "run", "plan.md", "--agent-cmd", ownersAgent), "in your checkout")
	p.holds("is work cat work.txt\ngrep -q 'status: done' plan.md\n! grep lanes $OUT/where")
}

func TestInPlaceTheOwnersWorkOutlivesTheAgent(t *testing.T) {
	t.Parallel()
	const wreck = "git checkout -q -- .; git clean -qfdx"
	for _, c := range []struct {
		name, plan, before, agent, check string
		says                             []string
		exit                             int
	}{
		{name: "a run that commits puts it back", plan: "prd.json", agent: wreck + "; echo agent >> shared.txt", before: "echo mine >> shared.txt",
			says:  []string{"put back: draft.txt, other.txt", ": shared.txt"},
			check: "is 'other mine' xargs < other.txt\nis draft cat draft.txt\nis \"$(printf '1\\nmine')\" kept shared.txt\n! git cat-file -e HEAD:draft.txt"},
		{name: "one that does not keeps it", plan: "plan.md", agent: wreck, says: []string{": draft.txt, other.txt"},
			check: "is draft kept draft.txt\nis \"$(printf 'other\\nmine')\" kept other.txt"},
		{name: "ignored files", plan: "prd.json", agent: wreck, says: []string{"put back: .env", "data/rows.csv"},
			before: "mkdir data build; echo A=1 > .env; echo rows > data/rows.csv; echo x > build/x.js",
			check:  "is A=1 cat .env\nis rows cat .git/ralph/runs/*/kept/*/ignored/data/rows.csv\nis 1 sh -c 'find .git/ralph/runs/*/kept -type f | wc -l | xargs'"},
		{name: "ignored files that are named like output, and a link", plan: "prd.json", agent: wreck, says: []string{"put back: .env.test", "var/app.db"},
			before: "printf '%s\\n' _notes var '*.bak' .env.test >> .git/info/exclude; mkdir _notes var; echo mine | tee _notes/a var/app.db > a.bak; ln -s ../settings .env.test",
			check:  "is ../settings readlink .env.test\ncd .git/ralph/runs/*/kept/*/ignored; is 'mine mine mine' sh -c 'cat _notes/a var/app.db a.bak | xargs'"},
		{name: "an ignored clone", plan: "prd.json", agent: "git clean -qffdx", says: []string{"data/"},
			before: "git clone -q . data; echo mine > data/draft",
			check:  "cd .git/ralph/runs/*/kept/*/ignored/data; is '?? draft' git status --porcelain"},
		{name: "the agent commits on main", plan: "prd.json", says: []string{"committed on main, which was put back"},
			agent: "git switch -q main; echo x > stray.txt; git add stray.txt draft.txt; git commit -qm stray; git switch -q -",
			check: "is 1 git rev-list --count main\nis x git show refs/ralph/recovery/main-1:stray.txt\nis '' git ls-tree refs/ralph/recovery/main-1 draft.txt\nis draft cat draft.txt"},
		{name: "branches and stashes", plan: "prd.json", agent: "git branch -qD side; git stash clear", says: []string{"dropped from side", "dropped from stash@{1}"},
			before: "git branch side $(git commit-tree -m side -p HEAD HEAD^{tree}); for n in 1 2; do echo stash$n >> shared.txt; git stash -q; done",
			check:  "git gc -q --prune=now\nralph status | sed -n 's/.* kept at \\(.*\\)\\./\\1/p' | xargs git show > $OUT/shown\ngrep -q side $OUT/shown && grep -q stash1 $OUT/shown && grep -q stash2 $OUT/shown"},
		{name: "the agent leaves the branch", plan: "prd.json", agent: "git switch -q main; echo mine > progress.txt; echo >> prd.json", exit: 1, says: []string{"switch back"},
			check: "is mine cat progress.txt\nis '' tail -n 1 prd.json\nis 1 git rev-list --count main"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, files{
				"prd.json": storyPlan("A"), "plan.md": "## Implementation\n- [ ] Add it\n", ".gitignore": ".env\ndata/\nbuild/\n", "shared.txt": "1\n", "other.txt": "other\n",
			})
			p.sh(cmp.Or(c.before, "true") + "; " + ownersFiles)
			says(t, p.ralph(c.exit, "run", c.plan, "--in-place", "--gate", "true", "--agent-cmd", agent(c.agent+"; echo work > work.txt; "+tickAll+"next")), c.says...)
			p.holdsWith(checklistTools, c.check)
		})
	}
}
