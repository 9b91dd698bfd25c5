package engine

import (
	"cmp"
	"fmt"
	"time"

	"ralph/internal/plan"
	"ralph/internal/workflow"
)

// enterStatus marks a plan that tracks its own run as under way, and settles its model.
func (e *Engine) enterStatus() error {
	status := e.plan.Status
	if status.Phase == "" || status.Phase == plan.Finished || e.agentInCheckout() {
		return nil
	}
	status.Phase, status.Iteration = plan.InProgress, max(status.Iteration, 1)
	status.Model = cmp.Or(status.Model, e.settings.Agent.Model, plan.DefaultModel)
	status.Effort = cmp.Or(status.Effort, e.settings.Agent.Effort, plan.DefaultModel)
	return e.updateBooks("", plan.SetStatus{Status: status})
}

// spendIteration charges a retry to the plan's own count, and saves that before
// the retry starts. A task that begins at the cap still gets one try.
func (t *task) spendIteration(v verdict) (verdict, error) {
	status, next := t.plan.Status, t.flow.Next(t.Position, v.Outcome)
	retry := next.Fixing && t.Step != workflow.Review && t.Step != workflow.UXReview || next.Attempts > t.Attempts && !next.Ended()
	if status.Phase == "" || !retry || t.Fixing { // a fix that failed is charged when its check fails again
		return v, nil
	}
	retried := t.Attempts+t.Fixes[workflow.Checks]+t.Fixes[workflow.Gates] > 0
	oneMore := status.Iteration >= status.MaxIterations && !retried
	status.Phase = plan.InProgress
	status.Iteration = max(status.Iteration, min(status.Iteration+1, status.MaxIterations))
	if status.Iteration >= status.MaxIterations && !oneMore {
		v.Outcome = workflow.GiveUp
	}
	return v, t.updateOwnBooks(plan.SetStatus{Status: status})
}

func (t *task) finishStatus() []plan.Edit {
	status := t.plan.Status
	if status.Phase == "" {
		return nil
	}
	status.Phase = plan.Finished
	return []plan.Edit{plan.SetStatus{Status: status}}
}

// recordImpasse writes into a plan that tracks its own run why it cannot go on.
func (t *task) recordImpasse(v verdict) error {
	status := t.plan.Status
	if status.Phase == "" {
		return nil
	}
	status.Phase = plan.Stuck
	why := &plan.Impasse{
		Time: time.Now(), Output: v.why, Tried: cmp.Or(brief(t.Report), "The agent said nothing of what it tried."),
		Next: fmt.Sprintf("Mend the cause, then `%s` for one more try; or `ralph retry` first, for a new budget.", t.opts.Command),
	}
	if t.red != nil {
		why.Command, why.Output = t.red.command, t.red.output
	}
	return t.updateBooks("", plan.SetStatus{Status: status, Why: why})
}
