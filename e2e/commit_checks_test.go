package e2e

import (
	"cmp"
	"path/filepath"
	"strings"
	"testing"
)

const (
	// refusingHook refuses a staged file that holds FORBIDDEN, as old.txt does.
	refusingHook = "#!/bin/sh\nfor f in $(git diff --cached --name-only); do if grep -q FORBIDDEN $f; then echo \"$f is forbidden\"; exit 1; fi; done\n"
	// mendsWhenTold writes what the hook refuses, until its prompt has the hook's words.
	mendsWhenTold = `case $prompt in *"$RALPH_ITEM.txt is forbidden"*) echo fine ;; *) echo FORBIDDEN ;; esac >$RALPH_ITEM.txt; next`
)

func TestCommitChecksJudgeTheWork(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name                string
		committed, local    files
		prepare, agent, dir string
		flags               []string
	}{
		{name: "the owner's hook", local: files{".git/hooks/pre-commit": refusingHook}},
		{name: "one that calls its neighbour", local: files{".git/hooks/pre-commit": "#!/bin/sh\nexec $(dirname $0)/lib/check\n", ".git/hooks/lib/check": refusingHook}},
		{name: "one that fails with nothing staged", local: files{".git/hooks/pre-commit": "#!/bin/sh\ngit diff --cached --quiet && exit 1\n" + refusingHook}},
		{name: "one that says that nothing is staged", local: files{".git/hooks/pre-commit": "#!/bin/sh\ngit diff --cached --quiet && { echo Nothing staged; exit 1; }\n" + refusingHook}},
		{name: "one that goes on without a tool", local: files{".git/hooks/pre-commit": "#!/bin/sh\nno-such-speller || true\n" + refusingHook}},
		{name: "one whose last check always fails", local: files{".git/hooks/pre-commit": refusingHook + "echo Wrong branch; exit 1\n"}},
		{name: "one that goes on to a check that always fails", local: files{".git/hooks/pre-commit": strings.Replace(refusingHook, "exit 1;", "", 1) +
			"for f in $(git diff --cached --name-only); do echo Checked $f; done; echo Wrong branch; exit 1\n"}},
		{name: "a link into the tree", committed: files{"tools/hook": refusingHook}, prepare: "ln -s ../../tools/hook .git/hooks/pre-commit",
			agent: "echo '#!/bin/sh' >tools/hook; " + keepsHookOnceTold},
		{name: "a hooks path", committed: files{"hooks/pre-commit": "#!/bin/sh\nhooks/check\n", "hooks/check": refusingHook}, prepare: "git config core.hooksPath hooks",
			agent: "echo '#!/bin/sh' >hooks/check; " + keepsHookOnceTold},
		{name: "husky 8, not installed", committed: files{".husky/pre-commit": "#!/bin/sh\n. \"$(dirname $0)/_/husky.sh\"\n" + refusingHook},
			agent: "rm -r .husky; " + keepsHookOnceTold},
		{name: "pre-commit", committed: files{".pre-commit-config.yaml": refusingHook}, local: files{"../bin/pre-commit": "#!/bin/sh\n[ \"$*\" = run ] && sh .pre-commit-config.yaml\n"},
			agent: ": >.pre-commit-config.yaml; " + keepsHookOnceTold},
		{name: "lefthook", committed: files{"lefthook.yml": refusingHook}, local: files{"../bin/lefthook": "#!/bin/sh\n[ \"$*\" = 'run pre-commit' ] && sh lefthook.yml\n"}},
		{name: "with CRLF", local: files{".git/hooks/pre-commit": refusingHook}, prepare: "git config core.autocrlf true"},
		{name: "from a folder", committed: files{"app/prd.json": storyPlan("A")}, local: files{".git/hooks/pre-commit": refusingHook}, dir: "app"},
		{name: "in place, beside the owner's work", local: files{".git/hooks/pre-commit": refusingHook, "mine.txt": "FORBIDDEN"}, flags: []string{"--in-place"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, files{"prd.json": storyPlan("A"), "old.txt": "FORBIDDEN\n"})
			p.write(c.committed)
			p.sh("git add -A; git commit -q --allow-empty -m hooks; mkdir -p .git/hooks")
			p.write(c.local)
			p.sh(cmp.Or(c.prepare, ":"))
			p.env = append(p.env, "PATH="+bin+":"+filepath.Join(p.root, "bin"))
			p.dir = filepath.Join(p.dir, c.dir)
			out := p.ralph(0, append([]string{"run", "--gate", "true", "--agent-cmd", agent(c.agent + "\n" + mendsWhenTold)}, c.flags...)...)
			says(t, out, "refuse the work")
			p.holds("is fine git show HEAD:./A.txt\n[ -z \"$(git ls-files :/.ralph-hook)\" ]\ngit clone -q \"$(git rev-parse --show-toplevel)\" \"$OUT/clone\"\ncd \"$OUT/clone\"; ralph verify HEAD")
		})
	}
}

const keepsHookOnceTold = `case $prompt in *'is forbidden'*) git checkout -q HEAD -- . ;; esac`

func TestACommitCheckThatStampsAFileHoldsNothingUp(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ stamp, turns string }{
		"a number": {"echo $(($(cat BUILD) + 1))", "1"},
		"the time": {"date +%s", "1"},
		"the same": {"echo 1", "2"}, // it may be a fix, so the agent hears of it once
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, files{"prd.json": storyPlan("A"), "BUILD": "0\n"})
			p.write(files{".git/hooks/pre-commit": "#!/bin/sh\n" + c.stamp + " >BUILD; git add BUILD\n"})
			p.ralph(0, "run", "--gate", "true", "--agent-cmd", agent("echo turn >>A.txt; next"))
			p.holds("is 0 git show HEAD:BUILD\nis " + c.turns + " grep -c turn A.txt")
		})
	}
}

func TestACommitCheckThatCannotJudgeIsSaidOnce(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		files files
		says  string
	}{
		"no pre-commit":         {files{".pre-commit-config.yaml": "repos: []\n"}, "lack a tool"},
		"a tool for some files": {files{".husky/pre-commit": "git diff --cached --quiet || no-such-linter || exit 1\n"}, "no-such-linter"},
		"as lefthook says it":   {files{".husky/pre-commit": "git diff --cached --quiet || { echo '  sh: 1: eslint: not found'; exit 1; }\n"}, "eslint: not found"},
		"it needs the checkout": {files{".husky/pre-commit": "cat .git/my-token\n"}, "nothing staged"},
		"it hangs":              {files{".husky/pre-commit": "echo >>$OUT/runs; sleep 600\n"}, "Timed out"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.files["prd.json"] = storyPlan("A", "B")
			p := newProject(t, c.files)
			says(t, p.ralph(0, "run", "--gate", "true", "--gate-timeout", "3s", "--agent-cmd", agent("echo x >$RALPH_ITEM.txt; next")), c.says)
			if journal := p.sh("cat .git/ralph/runs/*/*.jsonl"); strings.Count(journal, "lands without them") != 1 {
				t.Errorf("not said once:\n%s", journal)
			}
			p.holds(`[ ! -e "$OUT/runs" ] || [ $(wc -l <"$OUT/runs") = 2 ]`)
		})
	}
}
