package verify

import (
	"context"
	"fmt"
	"strings"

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
	if len(violations) == 0 {
		return pass, nil
	}
	var lines []string
	for _, v := range violations[:min(len(violations), 10)] {
		lines = append(lines, v.Message)
	}
	return Check{Outcome: Fail, Remedy: Undo, Reason: strings.Join(lines, "\n")}, nil
}
