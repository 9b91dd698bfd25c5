package integrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"ralph/internal/checkout"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/runlog"
	"ralph/internal/source"
	"ralph/internal/text"
	"ralph/internal/workflow"
)

// Sync brings the owner's branch up to the verified work, and takes in what they
// have done since: commits and resets on the branch, and edits of the plan files.
func (b *Branch) Sync(ctx context.Context) (journal.Head, error) {
	err := b.alone(ctx, func() error { return b.sync(ctx) })
	return b.Log.Head(), err
}

func (b *Branch) sync(ctx context.Context) error {
	if away, err := b.isAway(ctx); away || err != nil || b.agentInCheckout() {
		return err
	}
	if err := cmp.Or(b.fastForward(ctx), b.Source.Discover(ctx)); err != nil {
		return err
	}
	// To take in a checkout that lacks landed work would drop that work.
	if work, err := b.undelivered(ctx); err != nil || len(work) > 0 {
		return err
	}
	if err := b.takeIn(ctx); err != nil {
		return err
	}
	return b.followConflicts(ctx)
}

// takeIn adopts the owner's commits, and their edits of the plan files.
func (b *Branch) takeIn(ctx context.Context) error {
	h := b.Log.Head()
	at, err := b.ownersTip(ctx, h)
	if err != nil {
		return err
	}
	committed, onDisk, err := b.editedFiles(ctx, h, at)
	unmoved := h.Verified != "" && at == h.BranchTip && len(committed) == 0
	if err != nil || unmoved && len(onDisk) == 0 {
		return err
	}
	tip := at
	if unmoved { // the branch may be behind the tip
		tip = h.Tip
	}
	tree, err := b.verifiedAt(ctx, h, tip, slices.Concat(committed, onDisk))
	if err != nil {
		return err
	}
	next, err := b.Source.Load(ctx, tree)
	if err != nil {
		return err
	}
	if broken := next.Err(); broken != nil {
		return b.brokenPlan(ctx, h, at, broken)
	}
	if len(committed) > 0 {
		if tip, err = b.commitPlan(ctx, at, committed); err != nil || tip == at {
			return err
		}
	}
	return b.adopt(ctx, tip, tree, next)
}

// agentInCheckout reports whether what the checkout holds may be an agent's doing.
func (b *Branch) agentInCheckout() bool {
	return b.Snapshot != nil && runlog.Get(b.Log, func(s *journal.State) bool {
		return slices.ContainsFunc(s.All(), func(it *journal.Item) bool { return it.Turn != nil && it.Task.InPlace })
	})
}

// ownersTip returns the commit of the run's branch. One that was deleted counts as unmoved.
func (b *Branch) ownersTip(ctx context.Context, h journal.Head) (git.ID, error) {
	if !b.Commit {
		_, head, err := b.repo.Head(ctx)
		return head, err
	}
	at, err := b.repo.Resolve(ctx, "refs/heads/"+b.name)
	return cmp.Or(at, h.BranchTip), err
}

// editedFiles returns the owner's edits of the plan files, with the branch at a
// commit: those to commit, and those to keep on disk.
func (b *Branch) editedFiles(ctx context.Context, h journal.Head, at git.ID) (committed, onDisk []git.Change, err error) {
	branch, _, err := b.repo.Head(ctx)
	if err != nil {
		return nil, nil, err
	}
	tree, err := b.Checkout.TreeOf(ctx, at)
	if err != nil {
		return nil, nil, err
	}
	for _, f := range b.Source.Files() {
		known, list := tree, &committed
		if f.OnDisk {
			known, list = h.CheckoutTree, &onDisk
		} else if branch != b.name {
			continue
		}
		c := git.Change{Path: f.Path}
		if c.Old, err = b.repo.Lookup(ctx, known, f.Path); err != nil {
			return nil, nil, err
		}
		if c.New, err = b.Source.Entry(ctx, f, c.Old); err != nil {
			return nil, nil, err
		}
		if c.New == c.Old || c.New.IsZero() {
			continue
		}
		if claimed, err := b.leftByAgent(ctx, c, false); err != nil {
			return nil, nil, err
		} else if !claimed {
			*list = append(*list, c)
		}
	}
	return committed, onDisk, nil
}

// leftByAgent reports whether an edit in the checkout is as an agent left it there,
// in a task that is under way, or with parked, also in one that has ended without landing.
func (b *Branch) leftByAgent(ctx context.Context, edit git.Change, parked bool) (bool, error) {
	var tasks []journal.Task
	b.Log.Read(func(s *journal.State) {
		for _, it := range s.All() {
			if t := it.Task; b.Snapshot != nil && t.InPlace && t.From != t.Tree && (!t.Ended() || parked && t.Step != workflow.Done) {
				tasks = append(tasks, t)
			}
		}
	})
	for _, t := range tasks {
		found, err := b.repo.Lookup(ctx, t.From, edit.Path)
		left, leftErr := b.repo.Lookup(ctx, t.Tree, edit.Path)
		if err := cmp.Or(err, leftErr); err != nil || left == edit.New && left != found {
			return true, err
		}
	}
	return false, nil
}

// verifiedAt returns the verified tree once the tip is replaced by a commit, and the plan files are edited.
func (b *Branch) verifiedAt(ctx context.Context, h journal.Head, commit git.ID, edits []git.Change) (git.ID, error) {
	tree, err := b.Checkout.TreeOf(ctx, commit)
	switch {
	case err != nil || b.Snapshot == nil:
	case h.Verified == "":
		tree, err = b.Snapshot(ctx)
	default:
		tree, err = withUncommitted(ctx, b.Checkout, h, tree)
	}
	if err == nil && h.Verified != "" {
		tree, err = b.Source.Copy(ctx, tree, h.Verified, source.OnDisk)
	}
	if err != nil {
		return "", err
	}
	return b.repo.Edit(ctx, tree, edits...)
}

// withUncommitted returns the verified tree with the changes that lead from the tip to
// tree, so that the owner's uncommitted files stay in it.
func withUncommitted(ctx context.Context, c *checkout.Checkout, h journal.Head, tree git.ID) (git.ID, error) {
	tip, err := c.TreeOf(ctx, h.Tip)
	if err != nil {
		return "", err
	}
	changes, err := c.Repo.Diff(ctx, tip, tree)
	if err != nil {
		return "", err
	}
	return c.Repo.Edit(ctx, h.Verified, changes...)
}

// brokenPlan handles an owner's plan that cannot be read. An uncommitted edit may be half done, so it gets
// a warning. It is an error if the branch, which is at a commit, has it, or if the plan is never committed.
func (b *Branch) brokenPlan(ctx context.Context, h journal.Head, at git.ID, broken error) error {
	if h.Verified == "" || at != h.BranchTip {
		return fmt.Errorf("on the branch %s: %w", b.name, broken)
	}
	// With no commits to put on the mended plan, whatever landed meanwhile would be done again.
	if b.Source.Files()[0].OnDisk {
		return fmt.Errorf("%w\nMend your edit of the plan, and run the same command again", broken)
	}
	return b.Log.Warnf(ctx, "Your edit of the plan was left out, since it could not be read: %v", broken)
}

// commitPlan commits the owner's edits of the plan files on their branch, which is
// at a commit. It returns that commit if the branch cannot be moved now.
func (b *Branch) commitPlan(ctx context.Context, at git.ID, edits []git.Change) (git.ID, error) {
	tree, err := b.Checkout.TreeOf(ctx, at)
	if err == nil {
		tree, err = b.repo.Edit(ctx, tree, edits...)
	}
	if err != nil {
		return "", err
	}
	verb := "update"
	if edits[0].Path == b.Source.Files()[0].Path && edits[0].Old.IsZero() {
		verb = "add"
	}
	commit, err := b.repo.Commit(ctx, tree, at, "chore(ralph): "+verb+" the plan\n")
	if err == nil {
		err = b.repo.Advance(ctx, b.name, at, commit)
	}
	if blocked, ok := errors.AsType[*git.BlockedError](err); ok && b.Log.Head().Verified != "" {
		return at, b.Log.Warnf(ctx, "Your edit of the plan could not be committed: %s", blocked.Reason)
	} else if err != nil {
		return "", fmt.Errorf("commit the plan: %w", err)
	}
	return commit, b.Log.Noticef(ctx, "Committed the plan (%s) on %s as %s.", text.Few(git.Paths(edits), 5), b.name, commit.Short())
}
