package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/git"
	"ralph/internal/journal"
)

// sync brings the owner's side up to the verified side, and takes in what the
// owner has done since: commits and resets on the branch, and edits of the plan.
func (e *Engine) sync() error {
	if e.agentInCheckout() {
		return nil
	}
	if err := e.publish(); err != nil {
		return err
	}
	head, err := e.ownersHead()
	if err != nil {
		return err
	}
	committed, onDisk, err := e.editedBooks(head)
	if err != nil || e.state.View != "" && head == e.state.Published && len(committed)+len(onDisk) == 0 {
		return err
	}
	// What the owner moved the branch to, as a change of the view.
	base := head
	if head == e.state.Published && len(committed) == 0 && e.state.View != "" {
		base = e.state.Tip
	}
	view, err := e.viewAt(base, slices.Concat(committed, onDisk))
	if err != nil {
		return err
	}
	next, err := e.parse(view)
	if err != nil {
		return err
	}
	if broken := next.Err(); broken != nil {
		return e.brokenPlan(broken, head)
	}
	if len(committed) > 0 {
		if base, err = e.commitPlan(head, committed); err != nil || base == head {
			return err
		}
	}
	return e.adopt(base, view, next)
}

// agentInCheckout reports whether what the checkout holds may be an agent's doing.
func (e *Engine) agentInCheckout() bool {
	open := func(it *journal.Item) bool { return it.Turn != nil && it.Task.InPlace }
	return e.settings.InPlace && (open(&e.state.Whole) || slices.ContainsFunc(e.state.Items, open))
}

// ownersHead returns the commit of the run's branch. One that was deleted counts as unmoved.
func (e *Engine) ownersHead() (git.ID, error) {
	if !e.settings.Commit {
		_, head, err := e.Repo.Head(context.TODO())
		return head, err
	}
	head, err := e.Repo.Resolve(context.TODO(), "refs/heads/"+e.state.Branch)
	if head == "" {
		head = e.state.Published
	}
	return head, err
}

// editedBooks returns the owner's edits of the books: those to commit, and those to keep on disk.
func (e *Engine) editedBooks(head git.ID) (committed, onDisk []git.Change, err error) {
	branch, _, err := e.Repo.Head(context.TODO())
	if err != nil {
		return nil, nil, err
	}
	headTree, err := e.TreeOf(head)
	if err != nil {
		return nil, nil, err
	}
	for _, b := range e.books {
		known, list := headTree, &committed
		if b.onDisk {
			known, list = e.state.Shown, &onDisk
		} else if branch != e.state.Branch {
			continue
		}
		was, err := e.Repo.Lookup(context.TODO(), known, b.path)
		if err != nil {
			return nil, nil, err
		}
		now, err := e.inCheckout(b.path, was)
		if err != nil {
			return nil, nil, err
		}
		if now != was && !now.IsZero() && !e.claimed(b.path, now) {
			*list = append(*list, git.Change{Path: b.path, Old: was, New: now})
		}
	}
	return committed, onDisk, nil
}

// claimed reports whether a book in the checkout is as an agent left it there.
func (e *Engine) claimed(name string, now git.Entry) bool {
	return e.settings.InPlace && slices.ContainsFunc(e.state.All(), func(it *journal.Item) bool {
		if !it.Task.InPlace || it.Task.Ended() || it.Task.From == it.Task.Tree {
			return false
		}
		left, _ := e.Repo.Lookup(context.TODO(), it.Task.Tree, name) // unreadable work claims nothing
		return left == now
	})
}

// viewAt returns the view once the tip is replaced by a commit, and books are edited.
func (e *Engine) viewAt(commit git.ID, edits []git.Change) (git.ID, error) {
	tree, err := e.TreeOf(commit)
	if err != nil {
		return "", err
	}
	switch {
	case e.state.View == "" && e.settings.InPlace:
		tree, err = e.local.Snapshot(context.TODO())
	case e.state.View != "" && e.settings.InPlace:
		tree, err = e.carry(e.state.Tip, tree, e.state.View)
	}
	if err == nil && e.state.View != "" {
		tree, err = e.withBooks(tree, e.state.View, func(b book) bool { return b.onDisk })
	}
	if err != nil {
		return "", err
	}
	return e.Repo.Edit(context.TODO(), tree, edits...)
}

// carry lays over onto whatever differs between a commit and a tree.
func (e *Engine) carry(from, to, onto git.ID) (git.ID, error) {
	tree, err := e.TreeOf(from)
	if err != nil {
		return "", err
	}
	changes, err := e.Repo.Diff(context.TODO(), tree, to)
	if err != nil {
		return "", err
	}
	return e.Repo.Edit(context.TODO(), onto, changes...)
}

// brokenPlan passes over an edit in progress. There is no going on from a commit that broke the plan.
func (e *Engine) brokenPlan(broken error, head git.ID) error {
	if e.state.View == "" || head != e.state.Published {
		return fmt.Errorf("on the branch %s: %w", e.state.Branch, broken)
	}
	// With no commits to lay on the mended plan, whatever landed meanwhile would be done again.
	if b, _ := e.book(e.InRoot(e.plan.Path)); b.onDisk {
		return fmt.Errorf("%w\nMend your edit of the plan, and run the same command again", broken)
	}
	e.warnf("Your edit of the plan was left out, since it could not be read: %v", broken)
	return nil
}

// commitPlan commits the owner's edits of the books on their branch. It returns
// head if the branch cannot be moved now.
func (e *Engine) commitPlan(head git.ID, edits []git.Change) (git.ID, error) {
	tree, err := e.TreeOf(head)
	if err == nil {
		tree, err = e.Repo.Edit(context.TODO(), tree, edits...)
	}
	if err != nil {
		return "", err
	}
	verb := "update"
	if edits[0].Path == e.InRoot(e.plan.Path) && edits[0].Old.IsZero() {
		verb = "add"
	}
	commit, err := e.Repo.Commit(context.TODO(), tree, head, "chore(ralph): "+verb+" the plan\n")
	if err != nil {
		return "", err
	}
	err = e.Repo.Advance(context.TODO(), e.state.Branch, head, commit)
	if blocked, ok := errors.AsType[*git.BlockedError](err); ok && e.state.View != "" {
		e.warnf("Your edit of the plan could not be committed: %s", blocked.Reason)
		return head, nil
	} else if err != nil {
		return "", fmt.Errorf("commit the plan: %w", err)
	}
	e.noticef("Committed the plan (%s) on %s as %s.", strings.Join(paths(edits), ", "), e.state.Branch, commit.Short())
	return commit, nil
}

func paths(changes []git.Change) []string {
	names := make([]string, len(changes))
	for i, c := range changes {
		names[i] = c.Path
	}
	return names
}
