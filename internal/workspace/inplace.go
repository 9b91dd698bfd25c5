package workspace

import (
	"cmp"
	"context"
	"fmt"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/queue"
	"ralph/internal/source"
)

// A Branch is what work that depends on the checkout needs of the owner's branch.
type Branch interface {
	Sync(ctx context.Context) (journal.Head, error)
	Observe(ctx context.Context, tree git.ID) error
	Follow(ctx context.Context) error
	Away(ctx context.Context) error
	KeepOwners(ctx context.Context, head git.ID, changes []git.Change) error
}

// inPlace keeps work in the owner's checkout, which is never reset.
type inPlace struct {
	base
	branch   Branch
	snapshot func(context.Context) (git.ID, error)
}

// InPlace returns the workspace that is the owner's checkout, which snapshot stores.
func InPlace(p Parts, branch Branch, snapshot func(context.Context) (git.ID, error)) Workspace {
	return inPlace{base{p, p.Checkout.Repo}, branch, snapshot}
}

// Refresh follows the checkout. What changed there outside the agent's turns is
// not the task's work, unless it is in a file that the task had changed.
func (p inPlace) Refresh(ctx context.Context, w *Work) error {
	p.enter(w, true)
	h, err := p.branch.Sync(ctx)
	if err != nil {
		return err
	}
	_, head, err := p.repo.Head(ctx)
	if err := cmp.Or(err, p.branch.Away(ctx)); err != nil {
		return err
	}
	now, err := p.now(ctx)
	if err != nil {
		return err
	}
	own, err := p.Source.Code(ctx, w.From, w.Tree)
	if err != nil {
		return err
	}
	from, err := p.repo.Edit(ctx, now, git.Undo(own)...)
	if err == nil {
		from, err = p.Source.Copy(ctx, from, h.Verified, source.Written)
	}
	if err != nil {
		return err
	}
	w.Base, w.From, w.Tree = head, from, now
	if untouched, err := p.untouched(ctx, w); err != nil || !untouched {
		return err
	}
	return p.branch.Observe(ctx, from)
}

// untouched reports whether the checkout holds none of the task's work.
func (p inPlace) untouched(ctx context.Context, w *Work) (bool, error) {
	own, err := p.Source.Code(ctx, w.From, w.Tree)
	return len(own) == 0 && w.Pending == "", err
}

// Rebase has nothing to do: whatever lands is in the checkout already.
func (inPlace) Rebase(context.Context, *Work, queue.Tail) ([]string, error) { return nil, nil }

// Baseline measures now, since the gates may run nowhere else, and the agent is about to change the files.
func (p inPlace) Baseline(ctx context.Context, w *Work, m Measurer) error {
	if untouched, err := p.untouched(ctx, w); err != nil || !untouched || w.Fixing {
		return err
	}
	if err := m.Now(ctx, w.From); err != nil {
		return err
	}
	// What the gates wrote is not the agent's work either.
	now, err := p.now(ctx)
	if err == nil {
		w.From, w.Tree = now, now
	}
	return err
}

func (p inPlace) Merge(ctx context.Context, w Work, onto git.ID) (m Merged, err error) {
	m, err = p.merge(ctx, w, w.From)
	m.Start = onto
	return m, err
}

func (p inPlace) DropClaims(ctx context.Context, w *Work) error {
	if w.InPlace && w.From != "" {
		if err := p.branch.Away(ctx); err != nil {
			return err
		}
		verified := p.Log.Head().Verified
		for _, f := range p.Source.Files() {
			left, err := p.repo.Lookup(ctx, w.Tree, f.Path)
			if err == nil && (f.Written || left.IsZero()) {
				err = p.Source.Restore(ctx, f, w.Tree, verified)
			}
			if err != nil {
				return fmt.Errorf("put %s back: %w", f.Path, err)
			}
		}
	}
	return p.base.DropClaims(ctx, w)
}

func (p inPlace) Locate(name string) string { return p.Source.Locate(name) }

func (inPlace) Discard(*Work) {}

func (p inPlace) Leftovers(ctx context.Context, w Work) ([]git.Change, error) {
	return p.Source.Code(ctx, w.From, w.Tree)
}

// now stores the checkout.
func (p inPlace) now(ctx context.Context) (git.ID, error) {
	tree, err := p.snapshot(ctx)
	if err != nil {
		return "", err
	}
	return p.withIgnored(ctx, tree)
}

// withIgnored completes a snapshot of the checkout with the plan files that git does not see.
func (p inPlace) withIgnored(ctx context.Context, snapshot git.ID) (git.ID, error) {
	var changes []git.Change
	for _, f := range p.Source.Files() {
		if !f.Ignored {
			continue
		}
		entry, err := p.repo.Lookup(ctx, p.Log.Head().Verified, f.Path)
		if err == nil {
			entry, err = p.Source.Entry(ctx, f, entry)
		}
		if err != nil {
			return "", fmt.Errorf("read %s: %w", f.Path, err)
		}
		changes = append(changes, git.Change{Path: f.Path, New: entry})
	}
	return p.repo.Edit(ctx, snapshot, changes...)
}
