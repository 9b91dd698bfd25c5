package verify

import (
	"cmp"
	"context"
	"slices"

	"ralph/internal/gate"
	"ralph/internal/gatepool"
	"ralph/internal/git"
)

// gateRequest returns the request to run all of the candidate's gates on a tree.
func (c Candidate) gateRequest(tree git.ID) gatepool.Request {
	return gatepool.Request{Item: c.Item, Purpose: c.Purpose, Commit: c.Commit, Tree: tree, Gates: distinct(c.Gates, c.Added, c.Required)}
}

// Anticipate runs the candidate's gates on final, which is its tree with the plan files as they
// will land, so that one run serves both. It does nothing if final is "", or a gate is not green without the work.
func (v *Verifier) Anticipate(ctx context.Context, c Candidate, final git.ID) error {
	if final == "" {
		return nil
	}
	before, err := v.start(c, Permissions{}).trials.measure(ctx, c.Base, "baseline", c.Gates)
	if err != nil || slices.ContainsFunc(before, notGreen) {
		return err
	}
	c.Purpose = "last"
	return v.Runner.Anticipate(ctx, c.Tree, c.gateRequest(final))
}

func notGreen(r gate.Result) bool { return !green(r) }

// Prefetch does the runs of Verify ahead of need, experiments included, so that it finds their
// results. It stops at a gate that is not green, as the work that the candidate is put on may be to blame.
// final is as for Anticipate.
func (v *Verifier) Prefetch(ctx context.Context, c Candidate, p Permissions, final git.ID) error {
	results, err := v.Runner.Prefetch(ctx, c.gateRequest(cmp.Or(final, c.Tree)))
	if err != nil || slices.ContainsFunc(results, notGreen) {
		return err
	}
	_, _ = v.Verify(ctx, c, p) // any fault comes again when the work is judged
	return context.Cause(ctx)
}
