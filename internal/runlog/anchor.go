package runlog

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"ralph/internal/checkout"
	"ralph/internal/git"
	"ralph/internal/journal"
)

// An anchor is a ref to a tree that holds every tree the journal names, so that
// `git gc` prunes none of them. Being no commit, it stays out of `git log --all`.
// A tree with files that no ref may hold is anchored without them, and kept whole in the ref's vault.
type anchor struct {
	repo   *git.Repo
	ref    string
	screen *checkout.Screen

	mu   sync.Mutex
	tree git.ID // what ref names, once read
}

// add anchors the trees that e names. head is the run's, before e.
func (a *anchor) add(ctx context.Context, head journal.Head, e journal.Event) error {
	if len(treesOf(e)) == 0 {
		return nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	all, err := a.with(ctx, head, e)
	if err == nil && all != a.tree {
		err = a.repo.SetRef(ctx, a.ref, all)
	}
	if err != nil {
		return fmt.Errorf("keep the run's trees: %w", err)
	}
	a.tree = all
	return nil
}

// with returns the anchor's tree with those of the event added.
func (a *anchor) with(ctx context.Context, head journal.Head, e journal.Event) (_ git.ID, err error) {
	if a.tree == "" {
		if a.tree, err = a.repo.Resolve(ctx, a.ref); err != nil {
			return "", err
		}
	}
	commit, start := startOf(head, e)
	if err := a.screen.Owners(ctx, commit, start); err != nil {
		return "", err
	}
	var added []git.Change
	for _, tree := range treesOf(e) {
		// Spread over folders, so that adding one costs the same however many there are.
		name := string(tree[:2] + "/" + tree[2:])
		if there, err := a.repo.Lookup(ctx, a.tree, name); err != nil {
			return "", err
		} else if !there.IsZero() {
			continue
		}
		public, _, err := a.screen.Public(ctx, commit, tree)
		if err == nil && public != tree {
			err = git.VaultOf(a.repo, a.ref).Add(ctx, tree, public)
		}
		if err != nil {
			return "", err
		}
		added = append(added, git.Change{Path: name, New: git.Entry{Mode: git.Dir, ID: public}})
	}
	if len(added) == 0 {
		return a.tree, nil
	}
	return a.repo.Edit(ctx, a.tree, added...)
}

// startOf returns the commit that an event's trees build on, and the tree, if it
// has one, that is this commit with the owner's uncommitted files.
func startOf(head journal.Head, e journal.Event) (commit, tree git.ID) {
	switch {
	case e.Plan != nil:
		return cmp.Or(e.Plan.Tip, head.Tip), e.Plan.Verified
	case e.Type == journal.FastForwarded: // its commit may be behind the tip
		return head.Tip, ""
	case e.Landing != nil:
		return cmp.Or(e.Landing.Commit, head.Tip), e.Landing.Verified
	case e.Task != nil:
		return cmp.Or(e.Task.Base, head.Tip), e.Task.Checkout()
	}
	return head.Tip, ""
}

func treesOf(e journal.Event) (trees []git.ID) {
	if e.Plan != nil {
		trees = append(trees, e.Plan.Verified)
	}
	if e.Task != nil {
		trees = append(trees, e.Task.From, e.Task.Tree, e.Task.Start)
	}
	if e.Check != nil {
		trees = append(trees, e.Check.Tree)
	}
	if e.Landing != nil {
		trees = append(trees, e.Landing.Verified, e.Landing.Before)
		for _, r := range e.Landing.Retained {
			trees = append(trees, r.Tree)
		}
	}
	return slices.DeleteFunc(trees, func(tree git.ID) bool { return tree == "" })
}
