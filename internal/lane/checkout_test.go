package lane_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/git"
	"ralph/internal/git/gittest"
)

func TestARenameThatChangesOnlyCaseIsWork(t *testing.T) {
	for name, script := range map[string]string{
		"renamed": "mv button.js x; mv x Button.js; mv src x; mv x Src",
		// Where case is folded, the old name still leads to the file.
		"still there by its old name": "test -e Button.js && exit; ln button.js Button.js; mkdir Src; ln src/a.js Src/a.js",
	} {
		t.Run(name, func(t *testing.T) {
			user := newUser(t, "button.js", "1\n", "src/a.js", "2\n")
			user.Git("config", "core.ignorecase", "true")
			f := open(t, user.Dir)
			if f.has("BUTTON.JS") && name != "renamed" {
				t.Skip("this file system folds case itself")
			}
			f.sh(script)
			renamed, first := f.wantWork("+Button.js +Src/a.js -button.js -src/a.js"), f.start.Tree
			f.start.Fresh = true
			f.reset()
			equal(t, "the files before", f.sh("echo *"), "button.js src")
			f.start.Tree, f.start.Fresh = renamed, false
			f.reset()
			equal(t, "the files after", f.sh("echo *"), "Button.js Src")
			f.start.Tree = first
			f.wantWork("+Button.js +Src/a.js -button.js -src/a.js")
		})
	}
}

func TestScriptsRunWhereGitKeepsNoModes(t *testing.T) {
	user := gittest.New(t)
	user.Git("config", "core.fileMode", "false")
	user.Commit("Start", "check.sh", "#!/bin/sh\n", "data", "x\n")
	f := open(t, user.Dir)
	f.sh(`./check.sh; test ! -x data; printf '#!/bin/sh\n' >new.sh; echo true >>check.sh`)
	first, work := f.start.Tree, f.wantWork("~check.sh +new.sh")
	for _, f.start.Tree = range []git.ID{first, work} {
		f.reset()
		f.sh("./check.sh")
	}
	f.sh("./new.sh")
	equal(t, "touched", len(get(f.Restore(t.Context(), true))(t)), 0)
	f.wantWork("")
}

func TestAScriptWithNoModeDoesNotRunWhereGitKeepsThem(t *testing.T) {
	user := newUser(t, "check.sh", "#!/bin/sh\n")
	must(t, os.Chmod(user.Path("check.sh"), 0o644))
	user.Commit("Lose the mode")
	open(t, user.Dir).sh("test ! -x check.sh")
}

func TestAPartialCloneLendsItsHistoryAndNoPush(t *testing.T) {
	origin := newUser(t, "f", "first\n")
	origin.Commit("Second", "f", "second\n")
	origin.Git("config", "uploadpack.allowFilter", "true")
	clone := filepath.Join(t.TempDir(), "clone")
	origin.Git("clone", "-q", "--filter=blob:none", "file://"+origin.Dir, clone)
	f := open(t, clone)
	equal(t, "the old file", f.sh("git show HEAD~:f"), "first")
	f.sh("for r in $(git remote); do git push $r HEAD:refs/heads/pushed || true; done")
	equal(t, "pushed branches", origin.Git("branch", "--list", "pushed"), "")
}

func TestAFilterFindsItsKeyAndSettings(t *testing.T) {
	user := newUser(t)
	const filter = `tr a-z "$(cd "$(git rev-parse --git-dir)" && cat vault/keys/default vault-key)$(git config vault.rest)"`
	user.Write(".git/vault/keys/default", "n-s", ".git/vault-key", "t-z", ".git/unrelated", "x")
	for _, setting := range [][2]string{{"filter.vault.clean", filter}, {"filter.vault.smudge", filter}, {"filter.vault.required", "true"}, {"vault.rest", "a-m"}} {
		user.Git("config", setting[0], setting[1])
	}
	user.Commit("Vault", ".gitattributes", "secret filter=vault\n", "secret", "first\n")
	f := open(t, user.Dir)
	diff := f.sh("echo second >>secret; test ! -e .git/unrelated; git diff")
	if !strings.Contains(diff, " svefg\n+frpbaq") {
		t.Errorf("the diff is not of the filtered file:\n%s", diff)
	}
}
