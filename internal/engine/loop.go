package engine

import (
	"context"

	"ralph/internal/integrate"
	"ralph/internal/plan"
	"ralph/internal/source"
	"ralph/internal/workflow"
	"ralph/internal/workspace"
)

// unbounded stands for a budget of attempts that the limit on iterations keeps.
const unbounded = 1 << 20

// A loopDriver repeats the one item of a loop with no plan. Each step that is green
// lands, and the item is done when the agent gives the owner's promise.
type loopDriver struct{ itemDriver }

func newLoopDriver(t *task) driver { return loopDriver{itemDriver{t}} }

func (d loopDriver) flow(p *plan.Plan) workflow.Flow {
	flow := d.itemDriver.flow(p)
	flow.Attempts = unbounded
	return flow
}

func (d loopDriver) step(ctx context.Context) (verdict, error) {
	t := d.t
	if t.goal = t.plan().Policy.Promise; t.Step != workflow.Land {
		return d.itemDriver.step(ctx)
	}
	v, err := t.land(ctx, nil)
	switch {
	case err != nil || t.promisedDone():
	case v == passed:
		t.Feedback, t.Message, t.Fixes = "", "", nil
		v.Outcome = workflow.Redo
	case v.Refused() && !v.Clean && !v.Final: // it never said that it was done, so the next context carries on
		v.Outcome = workflow.Fail
	}
	return v, err
}

func (d loopDriver) judge(_ context.Context, a answer) (verdict, error) {
	if a.changed {
		return passed, nil
	}
	return d.t.unfinished(a), nil
}

func (d loopDriver) demand(ctx context.Context, w workspace.Work) (demand, error) {
	want, err := d.itemDriver.demand(ctx, w)
	want.Green, want.Request = d.t.promisedDone(), d.t.plan().Objective
	return want, err
}

func (d loopDriver) describe(l *integrate.Landing, c source.Claims) {
	if d.itemDriver.describe(l, c); !d.t.promisedDone() {
		l.Done = nil
	}
}

// A loopEndDriver closes a loop with no plan, which has no criteria to validate.
type loopEndDriver struct{ closingDriver }

func (loopEndDriver) flow(*plan.Plan) workflow.Flow { return workflow.Closing(workflow.Options{}) }
