package verify

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// checkGates runs the gates on the candidate. Each must be green, or no worse than on Base.
func (x *verification) checkGates(ctx context.Context) (Check, error) {
	before, err := x.trials.measure(ctx, x.Base, "baseline", x.Gates)
	if err != nil {
		return Check{}, err
	}
	if err := x.compareWithOrigin(ctx, before); err != nil {
		return Check{}, err
	}
	request := x.gateRequest(x.Tree)
	request.Exact, request.Here = x.Exact, true
	for _, r := range before {
		switch {
		case r.Status == gate.CannotRun && !x.unbound(r) || r.Status == gate.SetupFailed:
			return Check{}, CannotRun(r)
		case r.Status == "":
			return object(r, Mend, "`%s` gave no result without this work.", r.Gate.Command), nil
		case !green(r) && !x.mustBeGreen(r.Gate):
			request.Tolerate = append(request.Tolerate, r.Gate.Command)
		}
	}
	after, err := x.trials.ask(ctx, x.Runner.Run, request)
	if err != nil {
		return Check{}, err
	}
	for _, r := range after {
		if r.Status == gate.CannotRun && has(x.Added, r.Gate) {
			return Check{}, CannotRun(r)
		}
		if c, err := x.checkGate(ctx, x.trials.result(x.Base, r.Gate.Command), r); err != nil || c.Outcome != Pass {
			return c, err
		}
		if green(r) && (has(x.Gates, r.Gate) || has(x.Added, r.Gate)) {
			x.report.Green = append(x.report.Green, r.Gate)
		}
		if r.StoppedShort() {
			x.report.Partial = true
			x.warnf("The gate `%s` may stop at an old failure before all its checks have run, so work is unchecked until it is green.", r.Gate.Command)
		}
	}
	// Where every gate is let off, nothing has judged the work.
	if len(after) > 0 && !slices.ContainsFunc(after, func(r gate.Result) bool { return green(r) || r.Tests != nil }) {
		x.report.Partial = true
	}
	return pass, x.survey(ctx)
}

// compareWithOrigin notes the gates that are red on Base only as they were on Origin.
func (x *verification) compareWithOrigin(ctx context.Context, before []gate.Result) error {
	if x.Origin == "" || !slices.ContainsFunc(before, notGreen) {
		return nil
	}
	first, err := x.trials.measure(ctx, x.Origin, "baseline", x.Gates)
	for i, r := range first {
		if !green(before[i]) && (x.unbound(r) || gate.Shortfall(r, before[i], nil) == "") {
			x.excused = append(x.excused, r.Gate)
		}
	}
	return err
}

// unbound reports whether a result is that of a detected check, other than the tests, which is not green yet.
func (x *verification) unbound(before gate.Result) bool {
	return x.Guessed && gate.Unbound(before, distinct(x.Gates, x.Deferred))
}

func (x *verification) mustBeGreen(g plan.Gate) bool {
	return x.Green && !has(x.excused, g) || !has(x.Gates, g) || has(x.Required, g)
}

// suffices reports whether r is as much as is asked of its gate.
func (x *verification) suffices(before, r gate.Result) bool {
	return green(r) || !x.mustBeGreen(r.Gate) && (x.unbound(before) && (r.Status == gate.Red || r.Status == before.Status) || gate.Shortfall(before, r, git.Paths(x.Changes)) == "")
}

func (x *verification) checkGate(ctx context.Context, before, r gate.Result) (Check, error) {
	command, ranNone := r.Gate.Command, r.Tests != nil && r.Tests.Ran() == 0
	switch {
	case before.Status == gate.TimedOut && r.Status == gate.TimedOut:
		return object(r, Stop, "the gate `%s` gives no result, with this work or without it: mend it, or raise --gate-timeout", command), nil
	case !x.suffices(before, r):
		note := ""
		if before.Status == gate.Red && !x.mustBeGreen(r.Gate) {
			note = " It was red before this work too: " + gate.Shortfall(before, r, git.Paths(x.Changes)) + "."
		}
		c := object(r, Mend, "`%s` failed.%s", command, note)
		c.Command, c.Output = command, r.Summary
		return c, nil
	case r.Status == gate.CannotRun:
		cause, _, _ := strings.Cut(r.Summary, "\n")
		x.warnf("The gate `%s` cannot run, so work lands without it: %s.", command, cause)
	case !green(r) && x.unbound(before):
		x.warnf("The gate `%s` was red before the run began, and counts only from the first time that it is green.", command)
	case !green(r) && x.Green:
		x.report.StillRed = slices.Concat(x.report.StillRed, r.Tests.Failed, filter(r.Tests.Broken, func(unit string) bool { return unit != "*" || len(r.Tests.Failed) == 0 }))
	case ranNone && has(x.Required, r.Gate):
		return object(r, Mend, "`%s` ran no test, so it shows nothing.", command), nil
	case ranNone && x.Green:
		x.warnf("The gate `%s` ran no tests, so it proves nothing.", command)
	}

	switch touched := text.Few(r.Touched, 5); {
	case len(r.Touched) > 0 && x.Strict:
		return object(r, Mend, "`%s` changed tracked files, which a gate of this plan must not: %s.", command, touched), nil
	case len(r.Touched) > 0:
		x.warnf("The gate `%s` changes tracked files (%s). Those changes do not land with the work.", command, touched)
	case x.Strict && green(r) && !r.Marker:
		promised, err := gate.PromisesMarker(x.Repo.FS(ctx, x.Base), x.trees.workdir(), command)
		if err != nil {
			return Check{}, fmt.Errorf("read the gate `%s`: %w", command, err)
		} else if promised || before.Marker {
			return object(r, Mend, "`%s` exited 0, but its last line was not ALL GATES PASS.\n\n%s", command, r.Output), nil
		}
	}
	return pass, nil
}

func has(gates []plan.Gate, g plan.Gate) bool {
	return slices.ContainsFunc(gates, func(other plan.Gate) bool { return other.Command == g.Command })
}

// distinct joins lists of gates, with each command once.
func distinct(lists ...[]plan.Gate) []plan.Gate {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Concat(lists...), func(g plan.Gate) bool {
		again := seen[g.Command]
		seen[g.Command] = true
		return again
	})
}
