package e2e

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"
)

// TestGitTraps runs two items in repositories that are set up in each awkward way.
func TestGitTraps(t *testing.T) {
	t.Parallel()
	const submodule = `git init -q ../lib; echo lib > ../lib/lib.txt; git -C ../lib add .; git -C ../lib commit -qm lib
		git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm submodule`
	for _, c := range []struct {
		name, needs, prepare string
		dir                  string // where ralph starts, if not in the repository
		agent, gate          string // the agent's script comes before its ordinary work
		exit                 int
		says, check          string
	}{
		{name: "submodule", prepare: submodule, agent: "cp lib/lib.txt seen.txt", gate: "test -e lib/lib.txt",
			check: "is lib cat seen.txt\nis '' git diff main -- lib"},
		{name: "edit in a submodule", prepare: submodule, agent: "echo edit >> lib/lib.txt", exit: 3, says: "submodule lib",
			check: "is lib cat lib/lib.txt\n[ ! -e A.txt ]\ngrep -q +edit .git/ralph/runs/*/logs/*.patch"},
		{name: "filter",
			prepare: `git config filter.caps.clean 'tr A-Z a-z'; git config filter.caps.smudge 'tr a-z A-Z'
				echo '*.caps filter=caps' > .gitattributes; echo OLD > old.caps; git add .; git commit -qm filter`,
			agent: "echo NEW > new.caps", gate: "grep OLD old.caps",
			check: "is new git show HEAD:new.caps\nis NEW cat new.caps\nis '' git diff main -- old.caps"},
		{name: "autocrlf", prepare: "git config core.autocrlf true; rm prd.json src/old.txt; git checkout -q .",
			agent: `printf 'new\r\n' > new.txt`, gate: `grep "$(printf '\r')" src/old.txt`,
			check: "is new git show HEAD:new.txt\nis '' git diff main -- src\nis 2 git rev-list --count main..\n! git show HEAD:prd.json | grep \"$(printf '\\r')\""},
		{name: "autocrlf with an ignored plan",
			prepare: `git config core.autocrlf true; rm prd.json; git checkout -q .; git rm -q --cached prd.json; git commit -qm private
				printf 'prd.json\nprogress.txt\n' > .git/info/exclude`,
			check: `is 2 grep -c "true.*$(printf '\r')" prd.json`},
		{name: "sparse checkout", prepare: "git sparse-checkout set docs", agent: "echo $RALPH_ITEM >> src/old.txt", gate: "test -e src/old.txt",
			check: "[ ! -e src ]\nis \"$(printf 'old\\nA\\nB')\" git show HEAD:src/old.txt"},
		{name: "shallow clone", prepare: `git commit -q --allow-empty -m second; git clone -q --depth 1 "file://$PWD" ../shallow`, dir: "shallow",
			agent: "git log --oneline > /dev/null || exit", check: "is 3 git rev-list --count HEAD\nis '' git -C ../repo branch --list 'ralph/*'"},
		{name: "force-added file", prepare: "echo '*.gen' > .gitignore; echo x > kept.gen; git add -f .; git commit -qm forced",
			agent: "echo x > other.gen", gate: "test -e kept.gen -a ! -e other.gen", check: "is kept.gen git ls-files '*.gen'"},
		{name: "signing", needs: "ssh-keygen",
			prepare: `ssh-keygen -q -t ed25519 -N '' -f ../key; echo "test@example.com $(cat ../key.pub)" > ../signers
				git config gpg.format ssh; git config user.signingkey "$PWD/../key"; git config commit.gpgsign true
				git config gpg.ssh.allowedSignersFile "$PWD/../signers"`,
			check: "git verify-commit HEAD HEAD~"},
		{name: "signing that cannot work", prepare: "git config commit.gpgsign true; git config gpg.program false", exit: 2, says: "cannot be signed",
			check: "is main git branch --format='%(refname:short)'"},
		{name: "hooks",
			prepare: `for hook in pre-commit commit-msg post-commit post-checkout post-merge reference-transaction post-index-change; do
				printf '#!/bin/sh\necho $(basename "$0") $(basename "$(dirname "$PWD")") >>"$OUT/hook"\n' > .git/hooks/$hook; chmod +x .git/hooks/$hook; done
				git commit -q --allow-empty -m armed; rm "$OUT/hook"`,
			agent: "git commit -q --allow-empty -m mine", check: `is 'pre-commit gate-1' sort -u "$OUT/hook"`},
		{name: "linked worktree", prepare: "git worktree add -q -b feature ../linked", dir: "linked",
			check: "is feature git branch --show-current\n[ ! -e ../repo/A.txt ]\nis '' git -C ../repo status --porcelain"},
		{name: "paths with spaces", prepare: `git clone -q . "../my 'é' repo"`, dir: "my 'é' repo",
			agent: `mkdir -p 'a b'; echo x > 'a b/-c "d" *.txt'`, check: `[ -e 'a b/-c "d" *.txt' ]`},
		{name: "nested repository", agent: "git init -q app; echo x > app/main.txt", gate: "test ! -e app/.git",
			check: "is app/main.txt git ls-files app\n[ ! -e app/.git ]"},
		{name: "an agent's stash, branch -D and push",
			prepare: "git init -q --bare ../remote; git remote add origin ../remote; git branch precious; echo x >> src/old.txt; git stash -q",
			agent:   "git stash clear; echo y >> src/old.txt; git stash; git branch -D precious main; git push origin HEAD:refs/heads/x; git tag mine",
			check:   "is 1 git rev-list -g --count refs/stash\ngit rev-parse precious main\nis '' git ls-remote origin\nis '' git tag"},
		{name: "an agent's clean and removal of the plan",
			prepare: `mkdir .ralph; rm prd.json; echo Do it. > .ralph/prompt.md; echo '# Demo' > .ralph/plan.md; touch .ralph/progress.md
				echo '{"version": 1, "items": [{"id": "A", "description": "a", "steps": ["a"], "passes": false}, {"id": "B", "description": "b", "steps": ["b"], "passes": false}]}' > .ralph/items.json
				git add -A; git commit -qm bundle; echo .env > .git/info/exclude; echo X=1 > .env`,
			agent: "git clean -fdxq; rm -rf .ralph .git", gate: "test -e .env", check: "is '' git diff --diff-filter=D main\n[ -e .env ]"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			if _, err := os.Stat(filepath.Join(bin, c.needs)); err != nil {
				t.Skip("needs", c.needs)
			}
			p := newProject(t, files{"prd.json": storyPlan("A", "B"), "src/old.txt": "old\n", "docs/a.txt": "a\n"})
			p.sh(cmp.Or(c.prepare, "true"))
			p.dir = filepath.Join(p.root, cmp.Or(c.dir, "repo"))
			main := p.sh("git rev-parse main")
			out := p.ralph(c.exit, "run", "--max-attempts", "1", "--gate", cmp.Or(c.gate, "true"), "--agent-cmd", agent(c.agent+"\necho x > $RALPH_ITEM.txt; next"))
			says(t, out, c.says)
			p.holds(c.check + "\nis '' git status --porcelain\nis " + main + " git rev-parse main")
			if c.exit == 0 {
				p.holds("[ -e A.txt -a -e B.txt ]\nralph verify")
			}
		})
	}
}
