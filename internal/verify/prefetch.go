package verify

import (
	"context"
	"slices"

	"ralph/internal/gate"
	"ralph/internal/gatepool"
	"ralph/internal/git"
)

// GateRequest returns the request to run all of the candidate's gates on a tree.
func (c Candidate) GateRequest(tree git.ID) gatepool.Request {
	return gatepool.Request{Item: c.Item, Purpose: c.Purpose, Commit: c.Commit, Tree: tree, Gates: distinct(c.Gates, c.Added, c.Required)}
}

// Prefetch does the runs of Verify ahead of need, experiments included, so that it finds their
// results. It stops at a gate that is not green, as the work that the candidate is put on may be to blame.
func (v *Verifier) Prefetch(ctx context.Context, c Candidate, p Permissions) error {
	results, err := v.Runner.Prefetch(ctx, c.GateRequest(c.Tree))
	if err != nil || slices.ContainsFunc(results, func(r gate.Result) bool { return !green(r) }) {
		return err
	}
	_, _ = v.Verify(ctx, c, p) // any fault comes again when the work is judged
	return context.Cause(ctx)
}
