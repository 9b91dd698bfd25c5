package runs

import (
	"cmp"
	"context"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/source"
	"ralph/internal/workflow"
)

// Carry gives an open item, as its work, the change from one commit to another. The next Execute
// merges that on the tip and gates it, and calls an agent only if it conflicts or is refused.
func (r *Run) Carry(ctx context.Context, key string, from, to git.ID) error {
	h, err := r.branch.Sync(ctx)
	if err != nil {
		return err
	}
	withPlan := func(commit git.ID) (git.ID, error) {
		tree, err := r.TreeOf(ctx, commit)
		if err != nil {
			return "", err
		}
		return r.source.Copy(ctx, tree, h.Verified, source.OnDisk)
	}
	before, errBefore := withPlan(from)
	after, errAfter := withPlan(to)
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return err
	}
	return r.branch.Reopen(ctx, key, plan.Open, journal.Task{Position: workflow.Position{Step: workflow.Land}, Base: from, From: before, Tree: after}, "")
}
