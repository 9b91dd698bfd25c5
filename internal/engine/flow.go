package engine

import (
	"ralph/internal/plan"
	"ralph/internal/workflow"
)

const minIterations = 50

// unbounded stands for a budget that something else keeps.
const unbounded = 1 << 20

func (e *Engine) itemFlow() workflow.Flow {
	o := workflow.Options{Attempts: e.settings.MaxAttempts, Review: e.settings.Review}
	if e.plan.Policy.Promise != "" {
		o.Attempts = unbounded
	}
	return workflow.Item(o)
}

func (e *Engine) wholeFlow() workflow.Flow {
	o := workflow.Options{Review: e.settings.Review, Validate: e.settings.Validate && e.plan.Policy.Promise == ""}
	if e.plan.Policy.Pick == plan.TakeAll {
		o.Attempts = e.plan.Status.MaxIterations + 1 // the plan's own count runs out first
		return workflow.Whole(o)
	}
	o.Review = o.Review && e.plan.Policy.Review
	return workflow.Closing(o)
}

func (e *Engine) maxIterations() int {
	switch {
	case e.settings.MaxIterations > 0:
		return e.settings.MaxIterations
	case e.plan.Policy.Promise != "":
		return minIterations
	}
	open := e.state.Count(plan.Open)
	budgets := open*e.itemFlow().Iterations() + e.wholeFlow().Iterations() + open/validateBatch
	return max(minIterations, budgets)
}
