package engine

import (
	"context"
	"slices"

	"ralph/internal/git"
	"ralph/internal/journal"
)

// anchorRef names a tree that holds every tree the journal names, so that
// `git gc` prunes none of them. Being no commit, it stays out of `git log --all`.
func (e *Engine) anchorRef() string { return "refs/ralph/runs/" + e.state.ID + "/trees" }

// anchor makes an event's trees reachable, before the journal names them.
func (e *Engine) anchor(event journal.Event) (err error) {
	var added []git.Change
	for _, tree := range treesOf(event) {
		if e.anchored == "" {
			if e.anchored, err = e.Repo.Resolve(context.TODO(), e.anchorRef()); err != nil {
				return err
			}
		}
		// Spread over folders, so that adding one costs the same however many there are.
		name := string(tree[:2] + "/" + tree[2:])
		if there, err := e.Repo.Lookup(context.TODO(), e.anchored, name); err != nil {
			return err
		} else if there.IsZero() {
			added = append(added, git.Change{Path: name, New: git.Entry{Mode: git.Dir, ID: tree}})
		}
	}
	if len(added) == 0 {
		return nil
	}
	all, err := e.Repo.Edit(context.TODO(), e.anchored, added...)
	if err == nil {
		err = e.Repo.SetRef(context.TODO(), e.anchorRef(), all)
	}
	if err == nil {
		e.anchored = all
	}
	return err
}

func treesOf(e journal.Event) (trees []git.ID) {
	if e.Plan != nil {
		trees = append(trees, e.Plan.View)
	}
	if e.Task != nil {
		trees = append(trees, e.Task.From, e.Task.Tree, e.Task.Found)
	}
	if e.Check != nil {
		trees = append(trees, e.Check.Tree)
	}
	if e.Landing != nil {
		trees = append(trees, e.Landing.View, e.Landing.Before)
	}
	return slices.DeleteFunc(trees, func(tree git.ID) bool { return tree == "" })
}
