package git

import (
	"errors"
	"os"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
)

func TestOpenAndLocateAgree(t *testing.T) {
	t.Parallel()
	outer := gittest.Folder(t)
	g := &gittest.Repo{T: t, Dir: outer.Path("a \"b\"\nc")}
	succeed(t, must(Init(t.Context(), g.Dir)).Close())
	g.Commit("first", "sub/dir/a", "1")
	g.Git("worktree", "add", outer.Path("linked"))
	succeed(t, os.Symlink(g.Path("sub"), outer.Path("link")))
	for dir, want := range map[string][4]string{
		g.Dir:                    {g.Dir, g.Path(".git"), g.Path(".git"), ""},
		outer.Path("link/dir"):   {g.Dir, g.Path(".git"), g.Path(".git"), "sub/dir/"},
		outer.Path("linked/sub"): {outer.Path("linked"), g.Path(".git/worktrees/linked"), g.Path(".git"), "sub/"},
	} {
		r := must(Open(t.Context(), dir))
		same(t, [4]string{r.Root, r.GitDir, r.CommonDir, r.Prefix}, want)
		same(t, string(must(r.Read(t.Context(), must(r.WriteBlob(t.Context(), []byte("x")))))), "x")
		succeed(t, r.Close())
		root, gitDir, ok := Locate(dir)
		same(t, []any{root, gitDir, ok}, []any{want[0], want[1], true})
	}
	_, err := Open(t.Context(), outer.Dir)
	same(t, errors.Is(err, ErrNoRepo), true)
	_, _, ok := Locate(outer.Dir)
	same(t, ok, false)
}

func TestOpenNamesAnOldOrMissingGit(t *testing.T) {
	g := gittest.New(t)
	shimGit(t, `case "$*" in *version) echo git version 2.30.2;; *) exit 129;; esac`)
	_, err := Open(t.Context(), g.Dir)
	failsWith(t, err, "git 2.30.2 is too old: install git 2.39 or later")
	t.Setenv("PATH", t.TempDir())
	_, err = Open(t.Context(), g.Dir)
	failsWith(t, err, "git is not on PATH")
}

func TestInheritedVariablesPointNowhere(t *testing.T) {
	mine, other := gittest.New(t), newFixture(t)
	from := ID(mine.Commit("first", "a", "1"))
	other.commit("b", "1")
	before := other.state()
	t.Run("from a hook", func(t *testing.T) {
		t.Setenv("GIT_DIR", other.Path(".git"))
		t.Setenv("GIT_WORK_TREE", other.Dir)
		t.Setenv("GIT_INDEX_FILE", other.Path(".git/index"))
		t.Setenv("GIT_OBJECT_DIRECTORY", other.Path(".git/objects"))
		f := openFixture(mine)
		succeed(t, f.repo.Advance(t.Context(), "main", from, f.child(from, "a", "2")))
	})
	same(t, mine.Read("a")+mine.Git("status", "--porcelain"), "2")
	same(t, other.state(), before)
}

func TestPrivateLeavesTheFolderAsItIs(t *testing.T) {
	t.Parallel()
	folder := gittest.Folder(t)
	folder.Write("a", "1")
	for _, gitDir := range []string{gittest.Folder(t).Path("new/git"), folder.Path("state/git")} {
		first := must(Private(t.Context(), gitDir, folder.Dir))
		e := must(first.HashFile(t.Context(), "a"))
		succeed(t, first.Close())
		again := must(Private(t.Context(), gitDir, folder.Dir))
		same(t, string(must(again.Read(t.Context(), e.ID))), "1")
		same(t, must(again.Dirty(t.Context())), []string{"a"})
		same(t, present(folder.Path(".git")), false)
		succeed(t, again.Close())
	}
}

func TestGuardDigestFollowsConfigAndHooks(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	seen := map[string]bool{}
	for _, change := range []func(){
		func() {},
		func() { f.Git("config", "alias.x", "status") },
		func() { f.Write(".git/hooks/pre-push", "exit 0") },
		func() { succeed(t, os.Chmod(f.Path(".git/hooks/pre-push"), 0o755)) },
		func() { f.Write(".git/hooks/pre-push", "exit 1") },
	} {
		change()
		digest := must(f.repo.GuardDigest())
		same(t, seen[digest], false)
		seen[digest] = true
	}
	f.commit("a", "1")
	same(t, seen[must(f.repo.GuardDigest())], true)
}

func TestGuardTellsWhatCanRunOrRedirectFromAnOwnersNotes(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for _, c := range []struct {
		setting string
		guarded bool
	}{
		{"branch.main.vscode-merge-base origin/main", false}, {"remote.origin.url https://example.com/a", false}, {"branch.main.remote origin", false},
		{"branch.main.merge refs/heads/main", false}, {"remote.origin.gh-resolved base", false}, {"user.name Someone", false}, {"branch.main.description pager=1", false},
		{"remote.origin.url https://example.com/b", true}, {"branch.main.remote ../elsewhere", true}, {"core.sshCommand x", true}, {"core.hooksPath x", true},
		{"core.fsmonitor x", true}, {"diff.a.textconv x", true}, {"merge.a.driver x", true}, {"include.path x", true}, {"remote.origin.pushurl x", true},
	} {
		before := must(f.repo.GuardDigest())
		f.Git(append([]string{"config"}, strings.Fields(c.setting)...)...)
		if changed := GuardChanges(before, must(f.repo.GuardDigest())); len(changed) > 0 != c.guarded {
			t.Errorf("%s changes %q", c.setting, changed)
		}
	}
}
