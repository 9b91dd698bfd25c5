package cli

import (
	"cmp"
	"context"
	"fmt"

	"ralph/internal/config"
	"ralph/internal/plan"
)

// settleModel chooses model and effort for a plan that records them. They are
// settled once: what the plan has confirmed holds from then on.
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
	own := func(choice string) string {
		if choice == plan.DefaultModel {
			return ""
		}
		return choice
	}
	c.Model, c.Effort = own(cmp.Or(status.Model, model)), own(cmp.Or(status.Effort, effort))
	return nil
}

func askModel(ctx context.Context, status plan.Status, c *config.Config) (model, effort string, err error) {
	pair := func(model, effort string) string {
		return fmt.Sprintf("%s, effort %s", cmp.Or(model, "the agent's own model"), cmp.Or(effort, plan.DefaultModel))
	}
	chosen, err := choose(ctx, "Which model should carry out this plan?", []string{
		"as it suggests: " + pair(status.SuggestedModel, status.SuggestedEffort),
		"your settings: " + pair(c.Model, c.Effort),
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
