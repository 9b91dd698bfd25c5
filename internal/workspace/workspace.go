// Package workspace is where a task's work lives until it lands: in lanes, apart
// from the owner's files, or in place in their checkout.
package workspace

import (
	"cmp"
	"context"
	"fmt"

	"ralph/internal/checkout"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/merge"
	"ralph/internal/queue"
	"ralph/internal/runlog"
	"ralph/internal/source"
	"ralph/internal/text"
	"ralph/internal/worker"
	"ralph/internal/workflow"
)

// Work is a task's work: the difference between its two trees.
type Work struct {
	Key string // of its item; "" for the final task
	journal.Task
}

// A Workspace keeps a task's trees up to date with the files that its agent works on.
type Workspace interface {
	// Refresh comes before each step. It gives new work its trees, and follows
	// whatever has changed under it.
	Refresh(ctx context.Context, w *Work) error
	// Rebase moves the work onto all that has landed, and onto any work of the tail. With conflicts it changes nothing.
	Rebase(ctx context.Context, w *Work, tail queue.Tail) (conflicts []string, err error)
	// Baseline has m measure the tree that an attempt starts from. It comes before the attempt's first turn.
	Baseline(ctx context.Context, w *Work, m Measurer) error
	// Serve has serve run a turn, and tidies up after it.
	Serve(ctx context.Context, w *Work, req worker.Turn, serve func(worker.Turn) (worker.Reply, error)) (worker.Reply, error)
	// Merge returns the work as it is to be verified, if it is to land on the tree onto.
	Merge(ctx context.Context, w Work, onto git.ID) (Merged, error)
	// DropClaims takes an agent's edits of the plan files out of the work.
	DropClaims(ctx context.Context, w *Work) error
	// Keep saves the work, if there is any, under a name that the item records: a ref, or
	// a commit outside the refs if it is in a file that no ref may hold.
	Keep(ctx context.Context, w Work, why string) error
	// Locate returns the path by which an agent finds a plan file.
	Locate(name string) string
	// Discard drops the work, unless it is in the owner's files.
	Discard(w *Work)
	// Leftovers returns what of the work is in the owner's files, where later tasks will find it.
	Leftovers(ctx context.Context, w Work) ([]git.Change, error)
}

// Merged is work put on a tree.
type Merged struct {
	Start     git.ID // the tree that Baseline measured
	Tree      git.ID
	Changes   []git.Change // the work, as a change of Tree's code
	Joined    []string     // the files in which git found a conflict that needed no agent
	Conflicts []string
}

// A Measurer learns what the gates say of a tree.
type Measurer interface {
	// Ready fails if a lane cannot be set up for the tree, or lacks a program that a gate needs.
	Ready(ctx context.Context, tree git.ID) error
	// Now measures a tree that the checkout holds, with no agent at work.
	Now(ctx context.Context, tree git.ID) error
	// Soon measures in the background: the gates on a verified tree, and the item's own command on the tree that it starts from.
	Soon(verified, start git.ID)
}

// Parts are what every workspace works with.
type Parts struct {
	Checkout *checkout.Checkout
	Log      *runlog.Log
	Source   *source.Source
	Merger   merge.Merger
}

// base is what the workspaces share.
type base struct {
	Parts
	repo *git.Repo
}

// enter records which kind of workspace the work is in. Work that an earlier invocation left in the
// other kind is dropped, and the next agent is told the ref that keeps it.
func (b base) enter(w *Work, inPlace bool) {
	if w.InPlace != inPlace && w.From != w.Tree {
		w.Task = journal.Task{Position: workflow.Position{Attempts: w.Attempts}, Dropped: true}
		w.Feedback = fmt.Sprintf("An earlier attempt was interrupted. Its work is not in your files; it is kept at %s.", b.Log.Item(w.Key).Recovery)
	}
	w.InPlace = inPlace
}

// merge returns onto with the work's changes to the code merged in.
func (b base) merge(ctx context.Context, w Work, onto git.ID) (m Merged, err error) {
	m.Tree = onto
	if m.Changes, err = b.Source.Code(ctx, w.From, w.Tree); err != nil || len(m.Changes) == 0 {
		return m, err
	}
	if m.Tree, err = b.repo.Edit(ctx, w.From, m.Changes...); err != nil || onto == w.From {
		return m, err
	}
	result, err := b.Merger.Merge(ctx, b.repo, w.From, onto, m.Tree)
	if err != nil {
		return m, fmt.Errorf("merge the work on %s: %w", b.name(w.Key), err)
	}
	m.Tree, m.Joined, m.Conflicts = result.Tree, result.Joined, result.Conflicts
	m.Changes, err = b.Source.Code(ctx, onto, m.Tree)
	return m, err
}

// DropClaims gives both of the work's trees the verified plan files.
func (b base) DropClaims(ctx context.Context, w *Work) error {
	if w.From == "" {
		return nil
	}
	verified := b.Log.Head().Verified
	from, err := b.Source.Copy(ctx, w.From, verified, source.Written)
	if err != nil {
		return err
	}
	tree, err := b.Source.Copy(ctx, w.Tree, verified, source.Written)
	if err == nil {
		w.From, w.Tree = from, tree
	}
	return err
}

// Keep implements Workspace.
func (b base) Keep(ctx context.Context, w Work, why string) error {
	if w.Tree == w.From {
		return nil
	}
	// The commit's own diff is to be the work, and nothing else that the verified tree held.
	parent := w.Base
	baseTree, err := b.Checkout.TreeOf(ctx, parent)
	if err == nil {
		err = checkout.NewScreen(b.repo).Owners(ctx, w.Base, w.Checkout())
	}
	if err == nil && baseTree != w.From {
		parent, err = b.repo.Scratch(ctx, w.From, parent, "What the attempt started from\n")
	}
	if err == nil {
		parent, err = b.repo.Scratch(ctx, w.Tree, parent, fmt.Sprintf("Unlanded work on %s\n\n%s\n", text.OneLine(b.name(w.Key), 60), why))
	}
	if err != nil {
		return fmt.Errorf("keep the work on %s: %w", b.name(w.Key), err)
	}
	return b.keepUnless(ctx, b.Log.Item(w.Key).Recovery, w.Key, parent)
}

func (b base) keepCommit(ctx context.Context, key string, commit git.ID) error {
	return b.keepUnless(ctx, "", key, commit)
}

// keepUnless keeps a commit under a recovery ref, unless the ref earlier has the same files. It journals
// the ref, and then any commit outside the refs, so that the item names the more complete of the two.
func (b base) keepUnless(ctx context.Context, earlier, key string, commit git.ID) error {
	kept, err := b.Checkout.KeepUnless(ctx, earlier, b.name(key), commit)
	for _, name := range []string{kept.Ref, string(kept.Whole)} {
		if err == nil && name != "" {
			err = b.Log.Note(ctx, key, journal.Event{Type: journal.Kept, Ref: name})
		}
	}
	return err
}

func (b base) name(key string) string { return cmp.Or(b.Log.Item(key).ID, key, "plan") }
