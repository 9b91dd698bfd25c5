package engine

import (
	"cmp"
	"context"

	"ralph/internal/integrate"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/prompt"
	"ralph/internal/review"
	"ralph/internal/runlog"
	"ralph/internal/schedule"
	"ralph/internal/source"
	"ralph/internal/workflow"
	"ralph/internal/workspace"
)

type verdict = workflow.Verdict

var passed = workflow.Passed

const finalKey = schedule.FinalKey

// A driver is what sets one kind of task apart: what its agent is asked, how the
// answer is judged, and what its landing finishes.
type driver interface {
	flow(*plan.Plan) workflow.Flow
	// step runs the step that the task is at.
	step(context.Context) (verdict, error)
	// brief says in a prompt what the task is for.
	brief(*prompt.Brief)
	// wrote follows each turn that could write, however it ended.
	wrote(context.Context) error
	// vet judges the agent's claims on items.
	vet(answer) verdict
	// follow acts on those claims, and may turn the task to another item.
	follow(context.Context, answer) (verdict, error)
	// judge holds what a turn left, which keeps the rules, against what it promised.
	judge(answer) verdict
	// demand says what the work must pass, and what it may change.
	demand(context.Context, workspace.Work) (demand, error)
	// describe says what a landing of the work finishes, and how its commit reads.
	describe(*integrate.Landing, source.Claims)
	// failed follows an attempt that did not land.
	failed(context.Context, failure) error
}

// A style is the drivers for a plan's items, and for its final task. With no
// driver for items, they are all the final task's work.
type style struct{ item, final func(*task) driver }

func (e *Engine) style(p *plan.Plan) style {
	item := func(t *task) driver { return itemDriver{t} }
	closing := func(t *task) driver { return closingDriver{t} }
	switch e.Settings.Pick(p) {
	case plan.AgentPicks:
		return style{func(t *task) driver { return choiceDriver{itemDriver{t}} }, closing}
	case plan.Repeat:
		return style{newLoopDriver, func(t *task) driver { return loopEndDriver{closingDriver{t}} }}
	case plan.SinglePass:
		return style{nil, func(t *task) driver { return &passDriver{closingDriver: closingDriver{t}} }}
	}
	return style{item, closing}
}

// MaxIterations returns the limit on fresh contexts for an invocation that starts now:
// the owner's, or what the budgets of the open items and the final task add up to.
func (e *Engine) MaxIterations() int {
	p, open := e.Log.Head().Plan, runlog.Get(e.Log, func(s *journal.State) int { return s.Count(plan.Open) })
	style, t := e.style(p), &task{e: e}
	budgets := style.final(t).flow(p).Iterations() + open/review.BatchSize
	if style.item != nil {
		budgets += open * style.item(t).flow(p).Iterations()
	}
	if budgets >= unbounded {
		budgets = 0
	}
	return cmp.Or(e.Settings.MaxIterations, max(schedule.MinIterations, budgets))
}
