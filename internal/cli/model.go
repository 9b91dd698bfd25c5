package cli

import (
	"cmp"
	"context"
	"fmt"

	"ralph/internal/config"
	"ralph/internal/plan"
)

// settleModel sets c's model and effort for a plan that records them. What the plan has
// confirmed wins, then c, then the plan's suggestion. On a terminal it asks if those two differ.
func settleModel(ctx context.Context, status plan.Status, c *config.Config) (err error) {
	if status.Phase == "" {
		return nil
	}
	model, effort := cmp.Or(c.Model, status.SuggestedModel), cmp.Or(c.Effort, status.SuggestedEffort)
	differs := status.SuggestedModel != "" && c.Model != status.SuggestedModel || status.SuggestedEffort != "" && effort != status.SuggestedEffort
	if status.Model == "" && differs && interactive() {
		if model, effort, err = askModel(ctx, status, c); err != nil {
			return err
		}
	}
	c.Model, c.Effort = status.Confirmed(model, effort)
	return nil
}

func askModel(ctx context.Context, status plan.Status, c *config.Config) (model, effort string, err error) {
	chosen, err := choose(ctx, "Which model should carry out this plan?", []string{
		"as it suggests: " + modelAndEffort(status.SuggestedModel, status.SuggestedEffort),
		"your settings: " + modelAndEffort(c.Model, c.Effort),
		"another",
	})
	switch {
	case err != nil || chosen == 0:
		return status.SuggestedModel, status.SuggestedEffort, err
	case chosen == 1:
		return c.Model, c.Effort, nil
	}
	if model, err = ask(ctx, "Model:"); err == nil {
		effort, err = ask(ctx, "Effort:")
	}
	return model, effort, err
}

func modelAndEffort(model, effort string) string {
	return fmt.Sprintf("%s, effort %s", cmp.Or(model, "the agent's own model"), cmp.Or(effort, plan.DefaultModel))
}
