package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"ralph/internal/integrate"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/prompt"
	"ralph/internal/runlog"
	"ralph/internal/source"
	"ralph/internal/text"
	"ralph/internal/workflow"
	"ralph/internal/workspace"
)

// A passDriver is the final task of a plan that is done in a single pass: one agent
// takes every item and ticks each, the plan's checks follow, and all lands at once.
// Such a plan may track its own run, and then its count of iterations is the budget.
type passDriver struct {
	closingDriver
	begun bool
}

func (d *passDriver) flow(p *plan.Plan) workflow.Flow {
	s := d.t.e.Settings
	return workflow.SinglePass(workflow.Options{Attempts: p.Status.MaxIterations + 1, Review: s.Review, Hidden: d.t.e.Hidden != nil, Validate: s.Validate})
}

func (d *passDriver) step(ctx context.Context) (v verdict, err error) {
	t := d.t
	fresh := t.item().Turn == nil
	if status, agent := t.plan().Status, t.e.Settings.Agent; fresh && !d.begun && status.Unfinished() {
		d.begun = true
		if err := d.setStatus(ctx, plan.SetStatus{Status: status.Begun(agent.Model, agent.Effort)}); err != nil {
			return v, err
		}
	}
	if fresh && t.Dropped {
		return verdict{Outcome: workflow.Redo}, d.untick(ctx)
	}
	if d.regate(); fresh && t.Pending == "" && !t.Writing() {
		t.Step = cmp.Or(d.owed(), t.Step)
	}
	switch {
	case t.Step == workflow.Implement && fresh && t.Pending == "" && len(d.open()) == 0 && !t.unheard():
		v = passed
	case t.Writing():
		v, err = t.write(ctx)
	case t.Step == workflow.Checks:
		v, err = d.runCheck(ctx)
	case t.Step == workflow.Validate:
		if v, err = t.validate(ctx, func(*journal.Item) bool { return true }, 0); v.Outcome == workflow.Fault && len(d.open()) > 0 {
			v.Outcome = workflow.Fail
		}
	case t.Step == workflow.Land:
		v, err = t.land(ctx, func(*submission) verdict {
			if d.owed() != "" {
				return verdict{Outcome: workflow.Redo}
			}
			return verdict{}
		})
	default:
		v, err = d.closingDriver.step(ctx)
	}
	if err != nil {
		return v, err
	}
	return d.spendIteration(ctx, v)
}

// owed returns the step that the pass has to go back to, as the owner has added or cleared a box since, or "".
func (d *passDriver) owed() workflow.Step {
	past := d.t.Step == workflow.Gates || d.t.Step.PastGates()
	switch {
	case len(d.open()) > 0:
		return workflow.Implement
	case past && slices.ContainsFunc(d.t.plan().Checks, unmet):
		return workflow.Checks
	}
	return ""
}

// sync takes in the owner's edits of the plan, so that a change of it is made on top of them.
// It drops the agent's claims.
func (d *passDriver) sync(ctx context.Context) error {
	if err := d.t.e.Workspace.DropClaims(ctx, &d.t.Work); err != nil {
		return err
	}
	_, err := d.t.e.Branch.Sync(ctx)
	return err
}

// untick opens every box that was open when the run began, and starts the pass again: the work that they stood for is gone.
func (d *passDriver) untick(ctx context.Context) error {
	t, u := d.t, source.Update{States: map[string]plan.State{}, Why: "its work was put aside"}
	first, err := t.e.Source.Load(ctx, t.e.Log.Head().Origin)
	if err := cmp.Or(err, d.sync(ctx)); err != nil {
		return err
	}
	for _, it := range first.Items {
		if now := t.e.Log.Item(it.Key); it.State == plan.Open && now.State == plan.Done && now.Evidence == "" {
			u.States[it.Key] = plan.Open
		}
	}
	u.Checks = slices.DeleteFunc(first.Checks, func(c plan.Check) bool { return c.Done || len(c.Commands) == 0 })
	if err = t.updatePlan(ctx, "", u); err == nil {
		t.Position, t.Dropped = t.flow.Enter(workflow.Position{Attempts: t.Attempts, Fixes: t.Fixes}), false
	}
	return err
}

func (d *passDriver) setStatus(ctx context.Context, s plan.SetStatus) error {
	return d.t.updatePlan(ctx, "", source.Update{Status: &s})
}

// spendIteration charges a retry to the plan's own count, and saves that before the retry starts.
func (d *passDriver) spendIteration(ctx context.Context, v verdict) (verdict, error) {
	t := d.t
	next := t.flow.Next(t.Position, v.Outcome)
	retry := next.Fixing && t.Step != workflow.Review && t.Step != workflow.UXReview || next.Attempts > t.Attempts && !next.Ended()
	if t.plan().Status.Phase == "" || !retry || t.Fixing { // a fix that failed is charged when its check fails again
		return v, nil
	}
	if err := d.sync(ctx); err != nil {
		return v, err
	}
	status, allowed := t.plan().Status.Retried(t.Attempts+t.Fixes[workflow.Checks]+t.Fixes[workflow.Gates] == 0)
	if !allowed {
		v.Outcome = workflow.GiveUp
	}
	return v, d.setStatus(ctx, plan.SetStatus{Status: status})
}

// open returns the items that are not ticked yet.
func (d *passDriver) open() (items []plan.Item) {
	d.t.e.Log.Read(func(s *journal.State) {
		for i, it := range s.Items {
			if it.State == plan.Open {
				items = append(items, s.Plan.Items[i])
			}
		}
	})
	return items
}

func (d *passDriver) brief(b *prompt.Brief) {
	if d.closingDriver.brief(b); d.t.Writing() {
		b.Items = d.open()
	}
}

// wrote records the items that the agent ticked, and drops any other edit of the plan.
func (d *passDriver) wrote(ctx context.Context) error {
	t, e := d.t, d.t.e
	a, err := t.answer(ctx, t.Work, t.Promise)
	if err == nil && a.Tampered != "" {
		if err = e.Workspace.Keep(ctx, t.Work, "it edited the plan"); err == nil {
			err = e.Log.Warnf(ctx, "An edit of %s during the agent's turn was undone (%s), and is kept at %s.", t.plan().Path, a.Tampered, t.item().Recovery)
		}
	}
	if err == nil {
		err = d.sync(ctx)
	}
	if err != nil {
		return err
	}
	ticked := map[string]plan.State{}
	if a.touched || d.checked() { // else nothing was done, and nothing could show that it had been before
		for _, key := range a.Done {
			ticked[key] = plan.Done
		}
	}
	return t.updatePlan(ctx, "", source.Update{States: ticked})
}

// checked reports whether a command could show that the open items are done already. None can of a change that the owner asked for.
func (d *passDriver) checked() bool {
	return d.t.e.demandAll().checks(d.t.plan()) && !slices.ContainsFunc(d.open(), func(it plan.Item) bool { return d.t.e.Log.Item(it.Key).Revision != "" })
}

// judge goes by the boxes, not by the agent's word.
func (d *passDriver) judge(a answer) verdict {
	var open []string
	for _, it := range d.open() {
		if !slices.Contains(a.Done, it.Key) {
			open = append(open, it.ID)
		}
	}
	switch v := d.t.unfinished(a); {
	case v != passed || d.t.Fixing || len(open) == 0:
		return v
	case !a.changed && !d.checked():
		return alreadyDone
	}
	return workflow.Verdictf(workflow.Refuse, "These items of %s are not ticked: %s.\n\nFinish each, and tick its box.", d.t.plan().Path, text.Few(open, 5))
}

// demand permits what any item of the pass allows, as their work cannot be told apart.
func (d *passDriver) demand(ctx context.Context, w workspace.Work) (demand, error) {
	want, err := d.closingDriver.demand(ctx, w)
	if err != nil {
		return want, err
	}
	first, err := d.t.e.Source.Load(ctx, d.t.e.Log.Head().Origin)
	if err != nil {
		return want, err
	}
	settled := map[string]bool{} // before the run began
	for _, it := range first.Items {
		settled[it.Key] = it.State.Settled()
	}
	for _, it := range d.t.plan().Items {
		if !settled[it.Key] {
			want.permit(it, d.t.e.Log.Item(it.Key))
		}
	}
	want.Prove = true
	return want, nil
}

func (d *passDriver) describe(l *integrate.Landing, _ source.Claims) {
	d.t.e.Log.Read(func(s *journal.State) {
		for _, it := range s.Items {
			if it.State == plan.Done && it.Evidence == "" {
				l.Done = append(l.Done, it.Key)
			}
		}
		l.Message.Fallback, l.Update.Status = cmp.Or(s.Plan.Title, s.Plan.Path), &plan.SetStatus{Status: s.Plan.Status.In(plan.Finished)}
	})
}

// failed also writes into the plan why it cannot go on.
func (d *passDriver) failed(ctx context.Context, f failure) error {
	t := d.t
	if !t.Ended() && !f.stalled {
		return nil
	}
	if t.Dropped {
		if err := d.untick(ctx); err != nil {
			return err
		}
	}
	if err := d.giveUp(ctx, f, cmp.Or(map[workflow.Step]journal.Reason{workflow.Hidden: journal.HiddenRed}[f.at], journal.ItemsBlocked), true); err != nil {
		return err
	}
	if _, err := t.e.Branch.Sync(ctx); err != nil {
		return err
	}
	command := runlog.Get(t.e.Log, func(s *journal.State) string { return s.Start.Command })
	why := &plan.Impasse{
		Time: time.Now(), Command: t.red.Command, Output: f.Why, Tried: cmp.Or(text.Brief(t.Report), "The agent said nothing of what it tried."),
		Next: fmt.Sprintf("Mend the cause, then `%s` for one more try; or `ralph retry` first, for a new budget.", command),
	}
	if t.red.Command != "" {
		why.Output = t.red.Output
	}
	return t.e.Branch.Update(ctx, "", source.Update{Status: &plan.SetStatus{Status: t.plan().Status.In(plan.Stuck), Why: why}})
}
