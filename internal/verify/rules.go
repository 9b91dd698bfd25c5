package verify

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/plan"
	"ralph/internal/rules"
)

// checkRules judges the diff alone: scope, protected paths, secrets and conflict markers.
func (x *verification) checkRules(ctx context.Context) (Check, error) {
	limits := rules.Limits{Allowed: x.Scope, Protected: x.Protected}
	if x.Secrets != nil {
		limits.Secrets = x.Secrets()
	}
	violations, err := rules.Check(rules.Diff{Changes: x.Changes, Objects: x.Repo.Blobs(ctx)}, limits)
	if err != nil {
		return Check{}, fmt.Errorf("apply the rules: %w", err)
	}
	return objectTo(violations, Undo), nil
}

// checkJunk looks for files that are seldom meant to be committed. It comes after the checks
// of tests and gates: to accept held work excuses those too, so the owner must hear of them first.
func (x *verification) checkJunk(ctx context.Context) (Check, error) {
	accepted := !x.Prove && slices.Contains(x.Allow, plan.AllowTests) && slices.Contains(x.Allow, plan.AllowGates)
	if accepted || x.Purpose == "check" { // one box of a checklist does not answer for junk; its closing gates do
		return pass, nil
	}
	violations, err := rules.FindJunk(rules.Diff{Changes: x.Changes, Objects: x.Repo.Blobs(ctx)}, x.allowed.path)
	if err != nil {
		return Check{}, fmt.Errorf("look for junk: %w", err)
	}
	return objectTo(violations, Approval), nil
}

// objectTo returns the check that the violations come to.
func objectTo(violations []rules.Violation, remedy Remedy) Check {
	if len(violations) == 0 {
		return pass
	}
	var faults, advice []string
	for _, v := range violations[:min(len(violations), 10)] {
		faults, advice = append(faults, v.Message), append(advice, v.Path+": "+v.Advice+".")
	}
	return Check{Outcome: Fail, Remedy: remedy, Reason: strings.Join(faults, "\n") + "\n\n" + strings.Join(advice, "\n")}
}
