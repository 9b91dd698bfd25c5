package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/config"
	"ralph/internal/gate"
	"ralph/internal/gatepool"
	"ralph/internal/plan"
	"ralph/internal/prompt"
	"ralph/internal/queue"
	"ralph/internal/review"
	"ralph/internal/source"
	"ralph/internal/verify"
	"ralph/internal/workflow"
)

// unmet reports whether a check has commands that are still to pass.
func unmet(c plan.Check) bool { return !c.Done && len(c.Commands) > 0 }

// runCheck runs the plan's next open check, and ticks it if it passes.
func (d *passDriver) runCheck(ctx context.Context) (v verdict, err error) {
	t, checks := d.t, d.t.plan().Checks
	t.red = verify.Check{}
	i := slices.IndexFunc(checks, unmet)
	if i < 0 {
		return passed, nil
	}
	check, run := checks[i], d.checkByStatus
	var gates []plan.Gate
	for _, command := range check.Commands {
		gates = append(gates, plan.Gate{Name: fmt.Sprintf("check %d", i+1), Command: command})
	}
	if check.Judged {
		run = d.checkByOutput
	}
	if v, err = run(ctx, check, gates); err != nil || v != passed {
		return v, err
	}
	// The owner may have edited the plan while the commands ran.
	if _, err := t.e.Branch.Sync(ctx); err != nil {
		return v, err
	}
	check.Done = true
	return verdict{Outcome: workflow.Redo}, t.updatePlan(ctx, "", source.Update{Checks: []plan.Check{check}})
}

func (d *passDriver) checkByStatus(ctx context.Context, _ plan.Check, gates []plan.Gate) (verdict, error) {
	want, err := d.t.probe(ctx, d.t.Work, "check")
	if err != nil {
		return verdict{}, err
	}
	want.Gates, want.Added, want.Required, want.Committed, want.Retained = nil, nil, gates, nil, nil
	want.Prove = false
	report, err := d.t.verify(ctx, want)
	return report.Verdict().AsFault(), err
}

// checkByOutput has a read-only agent read the output of a check whose exit status is not its verdict.
func (d *passDriver) checkByOutput(ctx context.Context, check plan.Check, gates []plan.Gate) (verdict, error) {
	t := d.t
	var output strings.Builder
	if t.item().Turn == nil {
		if v, err := t.rebase(ctx, queue.Tail{}); err != nil || v != passed {
			return v, err
		}
		results, err := t.e.Gates.Run(ctx, gatepool.Request{
			Purpose: "check", Commit: t.e.Log.Head().Tip, Tree: t.Tree, Gates: gates, Tolerate: check.Commands, Exact: true, Here: true,
		})
		if err != nil {
			return verdict{}, err
		}
		for _, r := range results {
			if r.Status != gate.Green && r.Status != gate.Red { // what it printed is not its whole answer
				t.red = verify.Check{Command: r.Gate.Command, Output: r.Summary}
				return workflow.Verdictf(workflow.Fault, "`%s` cannot run.\n\n%s", r.Gate.Command, r.Summary), nil
			}
			fmt.Fprintf(&output, "$ %s\n%s\n(exit status %d)\n", r.Gate.Command, r.Output, r.Exit)
		}
		if err := t.e.Workspace.Refresh(ctx, &t.Work); err != nil {
			return verdict{}, err
		}
	}
	o, v, err := call{t, config.RoleValidate, "judge", func(_ context.Context, b *prompt.Brief) error {
		b.Items, b.Output = []plan.Item{{ID: "check", Title: check.Text}}, output.String()
		return nil
	}}.consult(ctx)
	if err != nil || v != passed || o.Approved {
		return v, err
	}
	t.red = verify.Check{Command: strings.Join(check.Commands, "; "), Output: output.String()}
	return workflow.Verdictf(workflow.Fault, "This check is not met: %s\n%s\n\n%s", check.Text, review.Bullets(o.Findings()), output.String()), nil
}
