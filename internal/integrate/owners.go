package integrate

import (
	"context"
	"fmt"

	"ralph/internal/checkout"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/runlog"
	"ralph/internal/text"
)

// ownersWork returns those of an agent's changes to the checkout that replace or remove
// uncommitted work of the owner's: a version that neither the commit head nor a landing has.
func ownersWork(ctx context.Context, at *checkout.Checkout, log *runlog.Log, head git.ID, changes []git.Change) (owners []git.Change, err error) {
	committed, err := at.TreeOf(ctx, head)
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	landings := map[[2]git.ID]bool{}
	log.Read(func(s *journal.State) {
		for _, it := range s.Items {
			landings[[2]git.ID{it.Before, it.After}] = true
		}
	})
	landed := map[git.Change]bool{}
	for trees := range landings {
		work, err := at.Repo.Diff(ctx, trees[0], trees[1])
		if err != nil {
			return nil, err
		}
		for _, c := range work {
			landed[git.Change{Path: c.Path, New: c.New}] = true
		}
	}
	for _, c := range changes {
		if entry, err := at.Repo.Lookup(ctx, committed, c.Path); err != nil {
			return nil, err
		} else if c.Old != entry && (entry.Mode != git.Dir || !c.Old.IsZero()) && !landed[git.Change{Path: c.Path, New: c.Old}] {
			owners = append(owners, c)
		}
	}
	return owners, nil
}

// KeepOwners keeps under a ref the versions of the owner's that changes replace, and says so.
func (b *Branch) KeepOwners(ctx context.Context, head git.ID, changes []git.Change) error {
	owners, err := ownersWork(ctx, b.Checkout, b.Log, head, changes)
	if err != nil || len(owners) == 0 {
		return err
	}
	tree, err := b.Checkout.TreeOf(ctx, head)
	if err == nil {
		tree, err = b.repo.Edit(ctx, tree, git.Undo(owners)...)
	}
	if err == nil {
		err = checkout.NewScreen(b.repo).Owners(ctx, head, tree) // some may be newer than any tree of the run
	}
	if err != nil {
		return err
	}
	ref, err := keep(ctx, b.Checkout, "yours", head, tree, "Uncommitted work that an agent changed or removed")
	if err != nil {
		return err
	}
	return b.Log.Warnf(ctx, "Your uncommitted versions of files that the agent changed or removed are kept at %s: %s.", ref, text.Few(git.Paths(owners), 5))
}

// keep puts a tree under a recovery ref, as a commit on parent.
func keep(ctx context.Context, c *checkout.Checkout, name string, parent, tree git.ID, subject string) (ref string, err error) {
	commit, err := c.Repo.Scratch(ctx, tree, parent, subject)
	if err != nil {
		return "", fmt.Errorf("keep the files of %s: %w", tree.Short(), err)
	}
	return c.Keep(ctx, name, commit)
}
