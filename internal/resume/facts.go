package resume

import (
	"cmp"
	"context"

	"ralph/internal/checkout"
	"ralph/internal/git"
	"ralph/internal/journal"
)

// facts wraps the git and journal lookups of one decision. A lookup that fails returns a
// zero value and keeps its error in err, which the caller must check before using the decision.
type facts struct {
	ctx context.Context
	c   *checkout.Checkout
	err error
}

func (f *facts) note(err error) { f.err = cmp.Or(f.err, err) }

func (f *facts) load(run journal.Run) *journal.State {
	state, err := f.c.Home.Load(run.ID)
	f.note(err)
	return state
}

func (f *facts) resolve(rev string) git.ID {
	id, err := f.c.Repo.Resolve(f.ctx, rev)
	f.note(err)
	return id
}

func (f *facts) treeOf(commit git.ID) git.ID {
	tree, err := f.c.TreeOf(f.ctx, commit)
	f.note(err)
	return tree
}

func (f *facts) lookup(tree git.ID, name string) git.Entry {
	entry, err := f.c.Repo.Lookup(f.ctx, tree, name)
	f.note(err)
	return entry
}

// contains reports whether commit has ancestor in its history.
func (f *facts) contains(commit, ancestor git.ID) bool {
	ok, err := f.c.Repo.IsAncestor(f.ctx, ancestor, commit)
	f.note(err)
	return ok
}

func (f *facts) isMainLine(branch string) bool {
	ok, err := f.c.Repo.IsMainLine(f.ctx, branch)
	f.note(err)
	return ok
}

// related reports whether one of two commits contains the other.
func (f *facts) related(a, b git.ID) bool { return f.contains(b, a) || f.contains(a, b) }
