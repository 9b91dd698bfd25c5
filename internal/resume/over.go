package resume

import (
	"context"

	"ralph/internal/checkout"
	"ralph/internal/git"
	"ralph/internal/journal"
)

// Over reports whether the owner has moved on from a run that commits: its branch is
// gone, or it is complete, and they are on another branch that has its work.
func Over(ctx context.Context, c *checkout.Checkout, state *journal.State) (bool, error) {
	if !state.Start.Commit || state.Tip == "" {
		return false, nil
	}
	f := &facts{ctx: ctx, c: c}
	current, head, err := c.Repo.Head(ctx)
	f.note(err)
	over := f.resolve("refs/heads/"+state.Branch) == "" || state.End.Status == journal.Complete && current != state.Branch && f.merged(state, head)
	return over, f.err
}

// merged reports whether a commit has a run's work, if only squashed.
func (f *facts) merged(state *journal.State, commit git.ID) bool {
	if f.contains(commit, state.Tip) {
		return true
	}
	here := f.treeOf(commit)
	squashed, _, err := f.c.Repo.Merge(f.ctx, state.Origin, here, f.treeOf(state.Tip))
	f.note(err)
	return squashed == here
}
