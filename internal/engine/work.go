package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/text"
	"ralph/internal/workflow"
)

// catchUp gives the task its starting trees, and before a turn that writes,
// moves its work onto whatever has landed meanwhile.
func (t *task) catchUp(ctx context.Context) error {
	if t.InPlace != t.settings.InPlace && t.From != t.Tree {
		// The work is not where this invocation works. Its ref is kept.
		t.Task = journal.Task{Position: t.flow.Enter(workflow.Position{Attempts: t.Attempts})}
		t.Feedback = fmt.Sprintf("An earlier attempt was interrupted. Its work is not in your files; it is kept at %s.", t.item.Recovery)
	}
	if t.InPlace = t.settings.InPlace; t.InPlace {
		return t.catchUpInPlace(ctx)
	}
	view := t.state.View
	if t.From == "" {
		t.Base, t.From, t.Tree = t.state.Tip, view, view
	}
	freshAttempt := t.Step == workflow.Implement && t.Asked == ""
	if !t.Writing() || t.Asked == workflow.Wait || t.From == view && !freshAttempt {
		return nil
	}
	tree, conflicts, err := t.onto(view)
	if err != nil {
		return err
	}
	if len(conflicts) > 0 {
		v, err := t.conflicted(conflicts)
		t.Position, t.Feedback = t.flow.Enter(workflow.Position{Attempts: t.Attempts, Fixes: t.Fixes}), v.why
		return err
	}
	t.Base, t.From, t.Tree = t.state.Tip, view, tree
	return nil
}

// onto returns tree with the task's changes to the code merged in.
func (t *task) onto(tree git.ID) (_ git.ID, conflicts []string, err error) {
	changes, err := t.code(t.From, t.Tree)
	if err != nil || len(changes) == 0 {
		return tree, nil, err
	}
	mine, err := t.Repo.Edit(context.TODO(), t.From, changes...)
	if err != nil || tree == t.From {
		return mine, nil, err
	}
	return t.Repo.Merge(context.TODO(), t.From, tree, mine)
}

// conflicted puts aside work that no longer merges, and says how to redo it on the new tip.
func (t *task) conflicted(conflicts []string) (verdict, error) {
	if err := t.keep("it conflicts with work that landed first"); err != nil {
		return verdict{}, err
	}
	kept, err := t.Repo.Resolve(context.TODO(), t.item.Recovery)
	t.Base, t.From, t.Tree, t.Found, t.Accepted = t.state.Tip, t.state.View, t.state.View, "", false
	return verdictf(workflow.Redo, "The work conflicts with what has landed since, in %s.\n\n"+
		"Your files are the new tip, without that work. Do it again here, and keep what the other change did. "+
		"`git show %[2]s` shows it, and `git cherry-pick -n %[2]s` brings it back for you to resolve.", some(conflicts), kept), err
}

// keep saves the task's work, if it has any, under a ref of its own.
func (t *task) keep(why string) error { return t.keepTree(t.Tree, why) }

func (t *task) keepTree(tree git.ID, why string) error {
	if tree == t.From {
		return nil
	}
	if t.item.Recovery != "" {
		if kept, err := t.Repo.Resolve(context.TODO(), t.item.Recovery+"^{tree}"); err != nil || kept == tree {
			return err
		}
	}
	// The commit's own diff is to be the work, and nothing else that the view held.
	parent := t.Base
	baseTree, err := t.TreeOf(parent)
	if err == nil && baseTree != t.From {
		parent, err = t.Repo.Scratch(context.TODO(), t.From, parent, "What the attempt started from\n")
	}
	if err != nil {
		return err
	}
	commit, err := t.Repo.Scratch(context.TODO(), tree, parent, fmt.Sprintf("Unlanded work on %s\n\n%s\n", text.OneLine(t.name(), 60), brief(why)))
	if err != nil {
		return err
	}
	return t.keepCommit(commit)
}

func (t *task) keepCommit(commit git.ID) error {
	ref := t.RecoveryRef(t.name())
	if err := t.Repo.SetRef(context.TODO(), ref, commit); err != nil {
		return err
	}
	t.note(journal.Event{Type: journal.Kept, Ref: ref})
	return nil
}

func (t *task) name() string { return cmp.Or(t.item.ID, "plan") }

// RecoveryRef returns a ref for work that did not land, which is not in use.
func (c *Checkout) RecoveryRef(name string) string {
	for n := 1; ; n++ {
		ref := fmt.Sprintf("refs/ralph/recovery/%s-%d", cmp.Or(text.Slug(name), "item"), n)
		if at, err := c.Repo.Resolve(context.TODO(), ref); at == "" || err != nil { // setting it will meet the same error
			return ref
		}
	}
}

// putBack drops an agent's edits of the books from the task's work, and in place from the checkout.
func (t *task) putBack() (err error) {
	if t.From == "" {
		return nil
	}
	if t.InPlace {
		for _, b := range t.books {
			left, lookErr := t.Repo.Lookup(context.TODO(), t.Tree, b.path)
			if err = errors.Join(err, lookErr); b.written || left.IsZero() {
				err = errors.Join(err, t.replaceBook(b, t.Tree))
			}
		}
	}
	return cmp.Or(err, t.adoptBooks())
}

// adoptBooks gives both of the task's trees the view's books.
func (t *task) adoptBooks() error {
	from, err := t.withBooks(t.From, t.state.View, written)
	if err != nil {
		return err
	}
	tree, err := t.withBooks(t.Tree, t.state.View, written)
	if err == nil {
		t.From, t.Tree = from, tree
	}
	return err
}
