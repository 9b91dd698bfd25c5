package git

import (
	"context"
	"os"
	"testing"

	"ralph/internal/git/gittest"
)

func (f fixture) headIs(branch string, commit ID) {
	f.T.Helper()
	name, id, err := f.repo.Head(context.Background())
	same(f.T, []any{name, id, err}, []any{branch, commit, nil})
}

func TestHeadAndSwitch(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.headIs("main", "")
	succeed(t, f.repo.Switch(t.Context(), "ralph/first"))
	f.headIs("ralph/first", "")
	first := f.commit("a", "1")
	succeed(t, f.repo.Switch(t.Context(), "second"))
	second := f.commit("b", "2")
	f.Git("pack-refs", "--all")
	f.headIs("second", second)
	f.Git("switch", "--detach", string(first))
	f.headIs("", first)

	f.ignoreAll()
	f.Write("b", "mine")
	failsWith(t, f.repo.Switch(t.Context(), "second"), "overwritten")
	same(t, f.Read("b"), "mine")
	failsWith(t, f.repo.Switch(t.Context(), "--force"), "not a valid branch name")
}

func TestDefaultBranch(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	same(t, must(f.repo.DefaultBranch(t.Context())), "main")
	f.Git("switch", "--create", "topic")
	f.commit()
	same(t, must(f.repo.DefaultBranch(t.Context())), "")
	f.Git("update-ref", "refs/remotes/origin/trunk", "HEAD")
	same(t, must(f.repo.DefaultBranch(t.Context())), "trunk")
	f.Git("branch", "develop")
	same(t, must(f.repo.DefaultBranch(t.Context())), "develop")
	f.Git("branch", "master")
	same(t, must(f.repo.DefaultBranch(t.Context())), "master")
	f.Git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/release/2")
	same(t, must(f.repo.DefaultBranch(t.Context())), "release/2")
}

func TestValidBranchAgreesWithGit(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for _, name := range append([]string{"", "a/b", "a//b", "a/", "/a", "a.", "a./b", "a/.b", "a..b", "a.lock/b", "a@b", "a@{b", "a~", "a^", "a?", "HEAD", "a\x7f"}, oddNames...) {
		if _, err := f.Try("", "check-ref-format", "--branch", name); ValidBranch(name) != (err == nil) {
			t.Errorf("ValidBranch(%q) = %v, but git says %v", name, ValidBranch(name), err)
		}
	}
}

func TestRefs(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	id := f.commit()
	f.leaveLock(".git/refs/ralph/runs/a/tip.lock")
	for _, ref := range []string{"refs/ralph/runs/a/tip", "refs/ralph/runs/ab", "refs/ralph/runs/b", "refs/ralph/runs/ac"} {
		succeed(t, f.repo.SetRef(t.Context(), ref, id))
	}
	for range 2 {
		succeed(t, f.repo.DeleteRef(t.Context(), "refs/ralph/runs/ac"))
	}
	same(t, must(f.repo.Refs(t.Context(), "refs/ralph/runs/a")), map[string]ID{"refs/ralph/runs/a/tip": id, "refs/ralph/runs/ab": id})

	f.leaveLock(".git/refs/tags/theirs.lock")
	failsWith(t, f.repo.SetRef(t.Context(), "refs/tags/theirs", id), "theirs.lock")
	failsWith(t, f.repo.SetRef(t.Context(), "refs/ralph/a\ndelete refs/heads/main", id), "not a valid ref name")
	failsWith(t, f.repo.SetRef(t.Context(), "refs/ralph/a", ""), "not an object ID")
}

func TestPushFetchAndRemote(t *testing.T) {
	t.Parallel()
	f, remote := newFixture(t), gittest.New(t, "--bare")
	id := f.commit("a", "1")
	_, _, err := f.repo.Remote(t.Context())
	failsWith(t, err, "no remote")
	f.Git("remote", "add", "origin", "unused")
	f.Git("remote", "add", "my.fork", remote.Dir)
	f.Git("config", "remote.pushDefault", "my.fork")
	name, url, err := f.repo.Remote(t.Context())
	same(t, []any{name, url, err}, []any{"my.fork", remote.Dir, nil})

	f.Git("config", "push.followTags", "true")
	f.Git("tag", "--message=private", "v1")
	succeed(t, f.repo.Push(t.Context(), name, "main:refs/heads/work"))
	same(t, remote.Git("for-each-ref", "--format=%(refname)"), "refs/heads/work")
	succeed(t, f.repo.Fetch(t.Context(), name, "work:refs/ralph/back"))
	same(t, must(f.repo.Resolve(t.Context(), "refs/ralph/back")), id)
}

func TestCloneStandsAlone(t *testing.T) {
	t.Parallel()
	main, linked := newFixture(t), gittest.Folder(t)
	main.commit("a", "1")
	main.Git("config", "user.email", "local@example.invalid")
	main.Git("worktree", "add", "-b", "work", linked.Dir)
	id := ID(linked.Commit("second", "a", "2"))
	clone := gittest.Folder(t)
	succeed(t, must(openFixture(linked).repo.Clone(t.Context(), clone.Dir)).Close())
	succeed(t, os.RemoveAll(main.Path(".git")))
	openFixture(clone).headIs("work", id)
	same(t, []string{clone.Read("a"), clone.Git("remote"), clone.Git("config", "user.email")}, []string{"2", "", "local@example.invalid"})
	clone.Git("fsck")
}
