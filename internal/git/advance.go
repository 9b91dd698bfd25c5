package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"ralph/internal/proc"
	"ralph/internal/text"
)

// Advance moves branch from one commit ("" if it has none) to a descendant,
// together with the checkout that has it, if any. It can be repeated, also after
// a crash half way.
//
// A file that already holds its new content is no obstacle. Any other edit,
// staged version, untracked or ignored file in the way is a *BlockedError, as is
// a branch that is no longer at from.
func (r *Repo) Advance(ctx context.Context, branch string, from, to ID) error {
	if ok, err := r.IsAncestor(ctx, from, to); !ok {
		return cmp.Or(err, fmt.Errorf("advance %s: %s does not follow from %s", branch, to.Short(), from.Short()))
	}
	return r.Replace(ctx, branch, from, to)
}

// Replace is Advance to a commit that takes the place of the branch's last ones.
func (r *Repo) Replace(ctx context.Context, branch string, from, to ID) error {
	if done, err := r.arrived(ctx, branch, from, to); done || err != nil {
		return err
	}
	current, err := r.branch(ctx)
	if err != nil {
		return err
	}
	if current != branch {
		return r.advanceElsewhere(ctx, branch, from, to)
	}
	m, err := r.newMove(ctx, from, to)
	if err != nil {
		return err
	}
	return r.whileCheckedOut(ctx, branch, from, to, func(transaction *proc.Pipe) error { return m.perform(ctx, transaction) })
}

// Unwind moves the checked-out branch back from one commit to an earlier one
// ("" for none), and the index with it. Files stay as they are, and so does a
// version staged since.
func (r *Repo) Unwind(ctx context.Context, branch string, from, to ID) error {
	if done, err := r.arrived(ctx, branch, from, to); done || err != nil {
		return err
	}
	m, err := r.newMove(ctx, from, to)
	if err != nil {
		return err
	}
	return r.whileCheckedOut(ctx, branch, from, to, func(transaction *proc.Pipe) error {
		index, err := r.readIndex(ctx)
		if err != nil {
			return err
		}
		changes := slices.DeleteFunc(m.changes, func(c Change) bool { return index.entries[c.Path] != c.Old })
		if err := r.stage(ctx, changes); err != nil {
			return err
		}
		_, err = ask(transaction, "commit")
		return err
	})
}

// arrived reports whether branch is at to already, and refuses one that is not at from either.
func (r *Repo) arrived(ctx context.Context, branch string, from, to ID) (bool, error) {
	if err := checkBranch(branch); err != nil {
		return false, err
	}
	tip, err := r.tip(ctx, branch)
	if err == nil && tip != from && tip != to {
		err = blocked("%s has moved: it is at %s, not %s", branch, cmp.Or(tip.Short(), "no commit"), cmp.Or(from.Short(), "no commit"))
	}
	return err == nil && tip == to, err
}

// whileLocked runs finish while git holds the branch's lock, having seen it at
// from. So nobody can commit, reset or switch between our check and our change,
// as they could before a merge --ff-only. finish commits the transaction.
func (r *Repo) whileLocked(ctx context.Context, branch string, from, to ID, finish func(transaction *proc.Pipe) error) error {
	ref, locked := branchRefs+branch, false
	// Only the calls that finish makes can hang, and each of them has its own grace.
	err := r.exchange(context.WithoutCancel(ctx), &r.branchWriter, updateRef, func(p *proc.Pipe) error {
		if err := prepare(p, fmt.Sprintf("update %s %s %s", ref, cmp.Or(to, r.zeroID()), cmp.Or(from, r.zeroID()))); err != nil {
			return err
		}
		locked = true
		return finish(p)
	})
	if err == nil || locked {
		return err
	}
	if done, moved := r.arrived(ctx, branch, from, to); done || moved != nil {
		return moved
	}
	return cmp.Or(checkLocks(filepath.Join(r.CommonDir, ref), filepath.Join(r.GitDir, "HEAD")), err)
}

// whileCheckedOut is whileLocked for the branch of this checkout, unless a rebase or the like is in progress.
func (r *Repo) whileCheckedOut(ctx context.Context, branch string, from, to ID, finish func(transaction *proc.Pipe) error) error {
	if err := r.checkIdle(ctx); err != nil {
		return err
	}
	return r.whileLocked(ctx, branch, from, to, func(transaction *proc.Pipe) error {
		if current, err := r.branch(ctx); err != nil || current != branch {
			return cmp.Or(err, blocked("%s is no longer checked out", branch))
		}
		return finish(transaction)
	})
}

// advanceElsewhere advances a branch that this checkout does not have.
func (r *Repo) advanceElsewhere(ctx context.Context, branch string, from, to ID) error {
	root, err := r.worktreeOf(ctx, branch)
	if err != nil {
		return err
	}
	if root == "" {
		return r.whileLocked(ctx, branch, from, to, func(transaction *proc.Pipe) error {
			if current, err := r.branch(ctx); err != nil || current == branch {
				return cmp.Or(err, blocked("%s was checked out just now", branch))
			}
			_, err := ask(transaction, "commit")
			return err
		})
	}
	unreachable := blocked("%s is checked out in %s, which cannot be opened: see `git worktree list`", branch, root)
	other, err := Open(ctx, root)
	if err != nil || other.CommonDir != r.CommonDir {
		return unreachable
	}
	if current, err := other.branch(ctx); err != nil || current != branch {
		return unreachable
	}
	return errors.Join(other.Advance(ctx, branch, from, to), other.Close())
}

func blocked(format string, args ...any) error {
	return &BlockedError{Reason: fmt.Sprintf(format, args...)}
}

// blockedByFiles names the first few paths.
func blockedByFiles(format string, paths []string) error {
	slices.Sort(paths)
	return blocked(format, text.Few(slices.Compact(paths), 10))
}
