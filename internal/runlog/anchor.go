package runlog

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"ralph/internal/git"
	"ralph/internal/journal"
)

// An anchor is a ref to a tree that holds every tree the journal names, so that
// `git gc` prunes none of them. Being no commit, it stays out of `git log --all`.
type anchor struct {
	repo *git.Repo
	ref  string

	mu   sync.Mutex
	tree git.ID // what ref names, once read
}

func (a *anchor) add(ctx context.Context, trees []git.ID) error {
	if len(trees) == 0 {
		return nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	all, err := a.with(ctx, trees)
	if err == nil && all != a.tree {
		err = a.repo.SetRef(ctx, a.ref, all)
	}
	if err != nil {
		return fmt.Errorf("keep the run's trees: %w", err)
	}
	a.tree = all
	return nil
}

// with returns the anchor's tree with trees added.
func (a *anchor) with(ctx context.Context, trees []git.ID) (_ git.ID, err error) {
	if a.tree == "" {
		if a.tree, err = a.repo.Resolve(ctx, a.ref); err != nil {
			return "", err
		}
	}
	var added []git.Change
	for _, tree := range trees {
		// Spread over folders, so that adding one costs the same however many there are.
		name := string(tree[:2] + "/" + tree[2:])
		if there, err := a.repo.Lookup(ctx, a.tree, name); err != nil {
			return "", err
		} else if there.IsZero() {
			added = append(added, git.Change{Path: name, New: git.Entry{Mode: git.Dir, ID: tree}})
		}
	}
	if len(added) == 0 {
		return a.tree, nil
	}
	return a.repo.Edit(ctx, a.tree, added...)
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
