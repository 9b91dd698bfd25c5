package git

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"ralph/internal/git/gittest"
	"ralph/internal/proc"
)

func (f fixture) advances(from, to ID, status string) {
	f.T.Helper()
	succeed(f.T, f.repo.Advance(f.T.Context(), "main", from, to))
	same(f.T, f.Git("rev-parse", "main"), string(to))
	same(f.T, f.Git("status", "--porcelain"), status)
}

func (f fixture) refuses(from, to ID, reason string) {
	f.T.Helper()
	before := f.state()
	err := f.repo.Advance(f.T.Context(), "main", from, to)
	failsWith(f.T, err, reason)
	same(f.T, isBlocked(err), true)
	same(f.T, f.state(), before)
}

// scene is a checkout, and an item that edits "edit", deletes "drop", adds "new"
// and "sub/new", and swaps the file "swap" with a folder and the folder "dir" with a file.
func scene(t *testing.T) (f fixture, from, to ID) {
	t.Parallel()
	f = newFixture(t)
	from = f.commit("edit", "old", "drop", "old", "keep", "old", "swap", "old", "dir/x", "old")
	return f, from, f.child(from, "edit", "item", "drop", gone, "new", "item", "sub/new", "item", "swap/x", "item", "dir", "item")
}

func (f fixture) ignoreAll() { f.Write(".git/info/exclude", "*\n") }

func (f fixture) stageOnly(path, content string) {
	f.Git("update-index", "--add", "--cacheinfo", fmt.Sprintf("100644,%s,%s", f.blob(content).ID, path))
}

func TestAdvanceGoesPast(t *testing.T) {
	for name, c := range map[string]struct {
		user   func(f fixture, to ID)
		status string
	}{
		"a clean checkout":         {func(fixture, ID) {}, ""},
		"an edit elsewhere":        {func(f fixture, _ ID) { f.Write("keep", "mine", "sub/mine", "mine") }, " M keep\n?? sub/mine"},
		"a file staged elsewhere":  {func(f fixture, _ ID) { f.stageOnly("keep", "mine") }, "MM keep"},
		"a touched file":           {func(f fixture, _ ID) { succeed(f.T, os.Chtimes(f.Path("edit"), time.Unix(9, 0), time.Unix(9, 0))) }, ""},
		"files that match already": {func(f fixture, _ ID) { f.Write("edit", "item", "new", "item") }, ""},
		"an ignored file to match": {func(f fixture, _ ID) { f.ignoreAll(); f.Write("new", "item") }, ""},
		"an edit of what is staged": {func(f fixture, _ ID) {
			f.stageOnly("edit", "item")
			f.Write("edit", "mine")
		}, " M edit"},
		"a crash before the index": {func(f fixture, to ID) {
			f.Git("read-tree", "--reset", "-u", string(to))
			f.Git("read-tree", "HEAD")
		}, ""},
		"a crash before the ref":    {func(f fixture, to ID) { f.Git("read-tree", "--reset", "-u", string(to)) }, ""},
		"packed refs":               {func(f fixture, _ ID) { f.Git("pack-refs", "--all") }, ""},
		"a tag named as the branch": {func(f fixture, _ ID) { f.Git("tag", "main") }, ""},
		"settings that change merge": {func(f fixture, _ ID) {
			f.Git("config", "merge.verifySignatures", "true")
			f.Git("config", "merge.ff", "false")
			f.Git("config", "branch.main.mergeoptions", "--squash")
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			f, from, to := scene(t)
			c.user(f, to)
			for range 2 {
				succeed(t, f.repo.Advance(t.Context(), "main", from, to))
			}
			same(t, f.Git("rev-parse", "HEAD"), string(to))
			same(t, f.Git("status", "--porcelain"), c.status)
		})
	}
}

func TestAdvanceRefuses(t *testing.T) {
	for name, c := range map[string]struct {
		user   func(f fixture)
		reason string
	}{
		"an edit":                    {func(f fixture) { f.Write("edit", "mine", "new", "item") }, "to edit would"},
		"an edit, with autostash":    {func(f fixture) { f.Git("config", "merge.autostash", "true"); f.Write("edit", "mine") }, "edit"},
		"an edit of a deleted file":  {func(f fixture) { f.Write("drop", "mine") }, "drop"},
		"an edit assumed unchanged":  {func(f fixture) { f.Git("update-index", "--assume-unchanged", "edit"); f.Write("edit", "mine") }, "edit"},
		"an edit that git skips":     {func(f fixture) { f.Git("update-index", "--skip-worktree", "edit"); f.Write("edit", "mine") }, "edit"},
		"a staged version":           {func(f fixture) { f.stageOnly("edit", "mine") }, "edit"},
		"a staged file for a folder": {func(f fixture) { f.stageOnly("sub", "mine") }, "sub"},
		"a staged folder for a file": {func(f fixture) { f.stageOnly("new/x", "mine") }, "new/x"},
		"an untracked file":          {func(f fixture) { f.Write("new", "mine") }, "new"},
		"an ignored file":            {func(f fixture) { f.ignoreAll(); f.Write("new", "mine") }, "new"},
		"an ignored file above":      {func(f fixture) { f.ignoreAll(); f.Write("sub", "mine") }, "sub"},
		"an ignored file below":      {func(f fixture) { f.ignoreAll(); f.Write("dir/mine", "mine") }, "dir/mine"},
		"an ignored symlink above":   {func(f fixture) { f.ignoreAll(); succeed(f.T, os.Symlink("dir", f.Path("sub"))) }, "sub"},
		"a file no longer tracked":   {func(f fixture) { f.ignoreAll(); f.Git("rm", "--cached", "swap"); f.Write("swap", "mine") }, "swap"},
		"a commit of the user's":     {func(f fixture) { f.commit("keep", "mine") }, "has moved"},
		"a leftover index lock":      {func(f fixture) { f.leaveLock(".git/index.lock") }, "index.lock exists"},
		"a leftover branch lock":     {func(f fixture) { f.leaveLock(".git/refs/heads/main.lock") }, "main.lock exists"},
		"a merge in progress": {func(f fixture) {
			f.Git("merge", "--no-ff", "--no-commit", string(f.child(ID(f.Git("rev-parse", "HEAD")), "side", "side")))
		}, "a merge is in progress"},
		"a revert in progress": {func(f fixture) { f.Git("update-ref", "REVERT_HEAD", "HEAD") }, "a revert is in progress"},
		"a rebase in progress": {func(f fixture) {
			f.Git("-c", "sequence.editor=echo break >", "rebase", "--interactive", "HEAD")
		}, "a rebase of main is in progress"},
	} {
		t.Run(name, func(t *testing.T) {
			f, from, to := scene(t)
			c.user(f)
			f.refuses(from, to, c.reason)
		})
	}
}

func (f fixture) leaveLock(path string) {
	f.Write(path, "")
	succeed(f.T, os.Chtimes(f.Path(path), time.Unix(9, 0), time.Unix(9, 0)))
}

func TestAdvanceKeepsAStagedVersionThatItDisplaces(t *testing.T) {
	f, from, to := scene(t)
	f.stageOnly("edit", "mine")
	f.Write("edit", "item")
	f.advances(from, to, "")
	f.Git("gc", "--quiet", "--prune=now")
	note := strings.Fields(f.Git("for-each-ref", "--format=%(subject)", "refs/ralph/recovery/"))
	kept := note[len(note)-1] + ":edit"
	same(t, f.Git("show", kept), "mine")
	if strings.Contains(f.Git("rev-list", "--objects", "--all"), f.Git("rev-parse", kept)) {
		t.Error("a ref holds the staged version")
	}
}

func TestAdvanceSeesWhatWasStagedBetweenItems(t *testing.T) {
	f, from, to := scene(t)
	f.stageOnly("early/x", "mine")
	f.advances(from, to, "AD early/x")
	f.refuses(to, f.child(to, "early", "item"), "early/x")
	f.stageOnly("late/x", "mine")
	f.refuses(to, f.child(to, "late", "item"), "late/x")
}

func TestAdvanceNeverResurrectsOrDropsACommit(t *testing.T) {
	f, first, second := scene(t)
	f.advances(first, second, "")
	failsWith(t, f.repo.Advance(t.Context(), "main", second, f.child(first, "other", "item")), "does not follow")
	f.Git("reset", "--hard", string(first))
	f.refuses(second, f.child(second, "more", "item"), "has moved")
}

func TestAdvanceRefusesAResetAtTheLastMoment(t *testing.T) {
	f := newFixture(t)
	first, second := f.commit("a", "1"), f.commit("b", "2")
	to := f.child(second, "c", "3")
	shimGit(t, `case "$*" in *update-ref*) "$git" reset -q --hard HEAD^;; esac; exec "$git" "$@"`)
	failsWith(t, f.repo.Advance(t.Context(), "main", second, to), "has moved")
	same(t, f.Git("rev-parse", "main"), string(first))
	same(t, f.files(), map[string]string{"a": "1"})
}

func TestUserCannotMoveTheBranchWhileFilesChange(t *testing.T) {
	f := newFixture(t)
	f.commit("a", "1")
	from := f.commit("b", "2")
	shimGit(t, `case "$*" in *read-tree*) "$git" reset -q --soft HEAD^ || : >"$GIT_DIR/refused";; esac; exec "$git" "$@"`)
	f.advances(from, f.child(from, "c", "3"), "")
	same(t, present(f.Path(".git/refused")), true)
}

func TestAdvanceFinishesAfterAFailureHalfWay(t *testing.T) {
	f, from, to := scene(t)
	f.Write(".git/info/attributes", "new filter=f\n")
	f.Git("config", "filter.f.required", "true")
	f.Git("config", "filter.f.clean", "cat")
	f.Git("config", "filter.f.smudge", "false")
	failsWith(t, f.repo.Advance(t.Context(), "main", from, to), "smudge filter f failed")
	same(t, f.Git("rev-parse", "main"), string(from))
	f.Git("config", "filter.f.smudge", "cat")
	f.advances(from, to, "")
}

func TestAdvanceNamesAFailedWrite(t *testing.T) {
	f := newFixture(t)
	from := f.commit("a", "1")
	to := f.child(from, "big", strings.Repeat("x", 1<<20))
	shimGit(t, `trap '' XFSZ; ulimit -f 100; exec "$git" "$@"`) // as a full disk does
	err := f.repo.Advance(t.Context(), "main", from, to)
	failsWith(t, err, "unable to write file big")
	same(t, isBlocked(err), false)
	same(t, f.Git("rev-parse", "main"), string(from))
}

func TestBranchFollowsTheFilesWhenWeAreKilled(t *testing.T) {
	if dir := os.Getenv("VICTIM_CHECKOUT"); dir != "" {
		t.Setenv("VICTIM", fmt.Sprint(os.Getpid()))
		proc.Share(os.Stdout) // so that the parent's read ends only when git has
		r := must(Open(t.Context(), dir))
		t.Fatal("survived:", r.Advance(t.Context(), "main", must(r.Resolve(t.Context(), "main")), must(r.Resolve(t.Context(), "next"))))
	}
	f := newFixture(t)
	to := f.child(f.commit("a", "1"), "a", "2")
	f.Git("branch", "next", string(to))
	shimGit(t, `case "$*" in *read-tree*) kill -9 "$VICTIM";; esac; exec "$git" "$@"`)
	_, err := proc.Output(t.Context(), proc.Command{
		Argv: []string{must(os.Executable()), "-test.run=" + t.Name()},
		Env:  append(os.Environ(), "VICTIM_CHECKOUT="+f.Dir, "TMPDIR="+t.TempDir()),
	})
	same(t, exited(err, 128+9), true)
	same(t, f.Git("rev-parse", "main")+f.Git("status", "--porcelain"), string(to))
}

func TestUnwindLeavesFilesAndLaterStaging(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	base := f.commit("a", "old", "b", "old", "c", "old")
	agents := f.commit("a", "agent", "b", "agent", "new", "agent")
	f.stageOnly("b", "later")
	before := f.files()
	failsWith(t, f.repo.Unwind(t.Context(), "main", f.child(base), base), "has moved")
	succeed(t, f.repo.Unwind(t.Context(), "main", agents, base))
	same(t, f.Git("rev-parse", "main"), string(base))
	same(t, f.Git("status", "--porcelain"), " M a\nMM b\n?? new")
	same(t, f.files(), before)
}

func TestNoHookRuns(t *testing.T) {
	f, from, to := scene(t)
	remote, unstoppable := gittest.New(t, "--bare"), strings.HasPrefix(f.Git("version"), "git version 2.54.")
	for hook := range strings.FieldsSeq("reference-transaction post-merge post-checkout post-index-change pre-push pre-commit fsmonitor") {
		f.Write(".git/hooks/"+hook, fmt.Sprintf("#!/bin/sh\necho %s >>'%s'\n", hook, f.Path(".git/ran")))
		// Newer git also runs the hooks that its config defines. In 2.54 they cannot be switched off by event.
		if hook != "fsmonitor" && !unstoppable {
			f.Git("config", "hook.my-"+hook+".event", hook)
			f.Git("config", "hook.my-"+hook+".command", f.Path(".git/hooks/"+hook))
		}
	}
	f.Git("config", "core.fsmonitor", f.Path(".git/hooks/fsmonitor"))
	f.Write(".git/ran", "", "edit", "item")
	succeed(t, f.repo.CheckIdentity(t.Context()))
	succeed(t, f.repo.Switch(t.Context(), "work"))
	succeed(t, f.repo.Advance(t.Context(), "work", from, to))
	succeed(t, f.repo.SetRef(t.Context(), "refs/ralph/x", to))
	succeed(t, f.repo.Push(t.Context(), remote.Dir, "work"))
	succeed(t, f.repo.Unwind(t.Context(), "work", to, from))
	must(f.repo.Dirty(t.Context()))
	same(t, f.Read(".git/ran"), "")
	f.Git("add", "--all") // the hooks do work
	same(t, strings.Contains(f.Read(".git/ran"), "fsmonitor"), true)
}

func TestAnItemStartsTwoProcesses(t *testing.T) {
	g := gittest.New(t)
	tip := ID(g.Commit("first", "a", "1"))
	started := countProcesses(t)
	f := openFixture(g)
	same(t, started(), 1)
	for i := range 3 {
		started()
		branch, head, err := f.repo.Head(t.Context())
		succeed(t, err)
		same(t, head, tip)
		base := must(f.repo.commitsTree(t.Context(), head))
		tree, _, err := f.repo.Merge(t.Context(), base, f.tree(base, "a", fmt.Sprint("plan", i)), f.tree(base, fmt.Sprint("dir/", i), "code"))
		succeed(t, err)
		succeed(t, f.repo.SetRef(t.Context(), "refs/ralph/attempt", must(f.repo.Scratch(t.Context(), tree, head, "attempt"))))
		tip = must(f.repo.Commit(t.Context(), tree, head, "item"))
		succeed(t, f.repo.Advance(t.Context(), branch, head, tip))
		if i > 0 { // the first item starts the coprocesses
			same(t, started(), 2) // commit-tree and read-tree
		}
	}
}
