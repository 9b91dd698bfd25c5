package verify

import (
	"context"

	"ralph/internal/gate"
	"ralph/internal/plan"
)

// checkCommit runs the gates on the tree that will be committed, where that lacks the owner's uncommitted files.
func (x *verification) checkCommit(ctx context.Context) (Check, error) {
	if x.Committed == nil || x.Committed.Tree == x.Tree {
		return pass, nil
	}
	gates := distinct(x.Gates, x.Added)
	results, err := x.trials.measure(ctx, x.Committed.Tree, "commit", gates)
	if err != nil {
		return Check{}, err
	}
	for i, r := range results {
		if green(r) || x.suffices(x.trials.result(x.Base, r.Gate.Command), r) && !has(x.report.Green, r.Gate) {
			continue
		}
		before, err := x.trials.measure(ctx, x.Committed.Base, "baseline", gates)
		if err != nil {
			return Check{}, err
		}
		// A gate that needs the owner's files fails there whatever the work does.
		asBefore := r.Status == before[i].Status && r.Status != gate.TimedOut && (before[i].Tests.Ran() == 0 || gate.Shortfall(before[i], r, nil) == "")
		if !asBefore {
			return object(r, Owner, "The work needs your uncommitted changes: without them `%s` %s. Commit them, then run `ralph accept`.", r.Gate.Command, fails(r)), nil
		}
		x.warnf("The gate `%s` is green only in your checkout, as it was before this work, so the commit does not record it.", r.Gate.Command)
		x.report.Green = filter(x.report.Green, func(g plan.Gate) bool { return g.Command != r.Gate.Command })
	}
	return pass, nil
}
