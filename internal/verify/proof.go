package verify

import (
	"context"

	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/plan"
)

// proved reports whether the product turned a check green: a gate that was red, or a
// verify command. With the work's own tests and scripts on the old code, that check must be red.
func (x *verification) proved(ctx context.Context) (bool, error) {
	if len(x.work.paths) == len(x.work.tests) {
		return false, nil
	}
	for _, g := range distinct(x.Gates, x.Required) {
		old, after := x.Start, x.trials.result(x.Tree, g.Command)
		if !has(x.Required, g) {
			if old = x.Base; !turnsGreen(x.trials.result(x.Base, g.Command), after) {
				continue
			}
		}
		tree, err := x.withNewChecks(ctx, old, g)
		if err != nil {
			return false, err
		}
		r := x.trials.result(tree, g.Command)
		if r.Status == "" {
			gates := []plan.Gate{g}
			if tree != old {
				gates = x.upTo(g)
			}
			results, err := x.trials.measure(ctx, tree, "before", gates)
			if err != nil {
				return false, err
			}
			r = results[len(results)-1]
		}
		// A shell exits 126 or 127 for a program that it cannot start.
		if !turnsGreen(r, after) || r.Exit == 126 || r.Exit == 127 {
			continue
		} else if !r.Displaced || after.Displaced {
			return true, nil
		}
		// It may have been red only for want of the checkout's ignored files, so the work must do without them too.
		request := x.trials.request(x.Tree, "proof", x.upTo(g))
		request.InLane, request.Tolerate = true, plan.Commands(request.Gates)
		if again, err := x.trials.ask(ctx, x.Runner.Run, request); err != nil || turnsGreen(r, again[len(again)-1]) {
			return err == nil, err
		}
	}
	return false, nil
}

// turnsGreen reports whether a gate, or a test of it, goes from a conclusive red to green.
func turnsGreen(before, after gate.Result) bool {
	was := gate.Index(before.Tests)
	if before.Status != gate.Red || before.Tests != nil && len(was.Failed)+len(was.Broken) == 0 && was.Ran() == 0 {
		return false
	}
	return len(gate.Index(after.Tests).MendedSince(was)) > 0 || green(after) && len(was.Failed) == 0
}

// withNewChecks lays the work's tests, and its share of a gate, over the old code.
// A file that the command itself runs is taken for a check: at worst, honest work goes unproved.
func (x *verification) withNewChecks(ctx context.Context, old git.ID, g plan.Gate) (git.ID, error) {
	parts, err := gate.AsItWas(x.Repo.FS(ctx, x.Tree), x.Repo.FS(ctx, old), x.trees.workdir(), g.Command, x.work.paths)
	if err != nil {
		return "", err
	}
	parts = filter(parts, func(p gate.Part) bool { return p.Role >= gate.Program })
	for _, s := range x.subjects {
		if s.gate.Command == g.Command { // such as a script that the work deleted
			parts = append(wholeFiles(pathsOf(filter(s.parts, func(p gate.Part) bool { return p.Content == nil && p.Role >= gate.Setting }))), parts...)
		}
	}
	return x.trees.overlay(ctx, old, x.Tree, x.work.tests, parts)
}
