package engine

import (
	"cmp"
	"context"

	"ralph/internal/agent"
	"ralph/internal/gate"
	"ralph/internal/gatepool"
	"ralph/internal/integrate"
	"ralph/internal/notes"
	"ralph/internal/plan"
	"ralph/internal/prompt"
	"ralph/internal/source"
	"ralph/internal/text"
	"ralph/internal/verify"
	"ralph/internal/workflow"
	"ralph/internal/workspace"
)

// unbounded stands for a budget of attempts that the limit on iterations keeps.
const unbounded = 1 << 20

// reached stands in for the promise of a loop that only a command can end. No agent can give it, as it has two lines.
const reached = "goal\nreached"

// A loopDriver repeats the one item of a loop with no plan. Each step that is green lands. The item
// is done when its verify command passes, or with none, when the agent gives the owner's promise.
type loopDriver struct {
	itemDriver
	output string // of that command, when it last ran
}

func newLoopDriver(t *task) driver { return &loopDriver{itemDriver: itemDriver{t}} }

func (d *loopDriver) flow(p *plan.Plan) workflow.Flow {
	flow := d.itemDriver.flow(p)
	flow.Attempts = unbounded
	return flow
}

func (d *loopDriver) step(ctx context.Context) (verdict, error) {
	t := d.t
	t.goal = t.plan().Policy.Promise
	if begins := t.Step == workflow.Implement && t.Pending == "" && t.Start == "" && t.Tree == t.From; t.spec().Verify != "" {
		if t.goal = reached; begins || t.Step == workflow.Land {
			if err := d.measure(ctx); err != nil || begins && t.Promise == reached && t.item().Revision == "" && !t.unheard() {
				return passed, err
			}
		}
	}
	if t.Step != workflow.Land {
		return d.itemDriver.step(ctx)
	}
	v, err := t.land(ctx, nil)
	switch {
	case err != nil || t.finishes(t.Promise):
	case v == passed:
		t.Feedback, t.Message, t.Fixes = "", "", nil
		v.Outcome = workflow.Redo
	case v.Refused() && !v.Clean && !v.Final: // it never said that it was done, so the next context carries on
		v.Outcome = workflow.Fail
	}
	return v, err
}

// measure runs the item's verify command on the work, and lets its result make the promise.
func (d *loopDriver) measure(ctx context.Context) error {
	t := d.t
	results, err := t.e.Gates.Measure(ctx, gatepool.Request{Item: t.spec().ID, Purpose: "goal", Commit: t.Base, Tree: t.Tree, Gates: t.spec().VerifyGate(), Here: true})
	if err != nil {
		return err
	} else if results[0].Status == gate.CannotRun {
		return verify.CannotRun(results[0])
	}
	if t.Promise, d.output = agent.Next, text.Tail(cmp.Or(results[0].Output, results[0].Summary), feedbackLimit); results[0].Status == gate.Green {
		t.Promise = reached
	}
	return nil
}

func (d *loopDriver) brief(b *prompt.Brief) {
	d.itemDriver.brief(b)
	b.Output = d.output
}

func (d *loopDriver) judge(a answer) verdict {
	if a.changed {
		return passed
	}
	return d.t.unfinished(a)
}

func (d *loopDriver) demand(ctx context.Context, w workspace.Work) (demand, error) {
	want, err := d.itemDriver.demand(ctx, w)
	want.Green, want.Request = d.t.finishes(w.Promise), d.t.plan().Objective+"\n"+notes.Orders(d.t.item())
	if !want.Green {
		want.Awaited, want.Required = want.Required, nil
	}
	return want, err
}

func (d *loopDriver) describe(l *integrate.Landing, c source.Claims) {
	d.itemDriver.describe(l, c)
	if l.Message.Fallback = cmp.Or(notes.Subject(d.t.Task), l.Message.Fallback); !d.t.finishes(d.t.Promise) {
		l.Done, l.Message.Verify = nil, ""
	}
}

// A loopEndDriver closes a loop with no plan, which has no criteria to validate.
type loopEndDriver struct{ closingDriver }

func (d loopEndDriver) flow(*plan.Plan) workflow.Flow {
	return workflow.Closing(workflow.Options{Hidden: d.t.e.Hidden != nil})
}
