package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// operations are those that can be in progress, each with the file that shows it.
var operations = []struct{ file, name string }{
	{"MERGE_HEAD", "a merge"},
	{"CHERRY_PICK_HEAD", "a cherry-pick"},
	{"REVERT_HEAD", "a revert"},
	{"sequencer", "a cherry-pick or revert"},
	{"rebase-merge", "a rebase"},
	{"rebase-apply", "a rebase or git am"},
}

// checkIdle returns a *BlockedError if the index is locked, or an operation such as a rebase is in progress.
func (r *Repo) checkIdle(ctx context.Context) error {
	reftable := present(filepath.Join(r.CommonDir, "reftable"))
	for _, op := range operations {
		begun := present(filepath.Join(r.GitDir, op.file))
		if !begun && reftable && strings.HasSuffix(op.file, "_HEAD") { // there it is a ref, and no file
			id, err := r.Resolve(ctx, op.file)
			if err != nil {
				return err
			}
			begun = id != ""
		}
		if begun {
			return blocked("%s is in progress in %s: finish or abort it", op.name, r.Root)
		}
	}
	return checkLocks(r.indexFile())
}

func (r *Repo) indexFile() string { return filepath.Join(r.GitDir, "index") }

// lockTimeout is how old a lock may grow before we give up. An editor's git status holds one briefly.
const lockTimeout = 500 * time.Millisecond

// checkLocks refuses when one of files is locked. The lock is never ours to remove.
func checkLocks(files ...string) error {
	for _, file := range files {
		lock := file + ".lock"
		for pause := time.Millisecond; ; pause *= 2 { // nothing signals the release of a lock
			info, err := os.Lstat(lock)
			if err != nil {
				break
			}
			if pause > lockTimeout || time.Since(info.ModTime()) > lockTimeout {
				return blocked("%s exists: if no git command is running, remove it", lock)
			}
			time.Sleep(pause)
		}
	}
	return nil
}

// worktreeOf returns the root of the checkout that has branch, or "". It refuses
// a branch that is being rebased, since ending the rebase would drop our commits.
func (r *Repo) worktreeOf(ctx context.Context, branch string) (string, error) {
	out, err := r.git(ctx, "worktree", "list", "--porcelain", "-z")
	if err != nil {
		return "", err
	}
	ref := branchRefs + branch
	for worktree := range strings.SplitSeq(out, "\x00\x00") {
		root, facts, _ := strings.Cut(strings.TrimPrefix(worktree, "worktree "), "\x00")
		facts += "\x00"
		if root == "" || strings.Contains(facts, "\x00prunable ") {
			continue
		}
		if strings.Contains(facts, "\x00branch "+ref+"\x00") {
			return root, nil
		}
		gitDir := r.CommonDir // with a separate git directory, git lists that in place of the checkout
		if root != gitDir {
			_, gitDir, _ = Locate(root)
		}
		for _, state := range []string{"rebase-merge", "rebase-apply"} {
			if gitDir != "" && readLine(filepath.Join(gitDir, state, "head-name")) == ref {
				return "", blocked("a rebase of %s is in progress in %s: finish or abort it", branch, root)
			}
		}
	}
	return "", nil
}
