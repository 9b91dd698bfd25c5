package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/prompt"
	"ralph/internal/workflow"
)

// runChecks runs the plan's next open check, and ticks it if it passes.
func (t *task) runChecks(ctx context.Context) (v verdict, err error) {
	t.red = nil
	i := slices.IndexFunc(t.plan.Checks, func(c plan.Check) bool { return !c.Done && len(c.Commands) > 0 })
	if i < 0 {
		return passed, nil
	}
	c := t.plan.Checks[i]
	var gates []plan.Gate
	for _, command := range c.Commands {
		gates = append(gates, plan.Gate{Name: fmt.Sprintf("check %d", i+1), Command: command})
	}
	if c.Judged {
		v, err = t.judgeCheck(ctx, c, gates)
	} else {
		v, err = asFault(t.judge(ctx, exam{check: check{purpose: "check"}, extra: gates, strict: true}))
	}
	if err != nil || v != passed {
		return v, err
	}
	return verdict{Outcome: workflow.Redo}, t.updateOwnBooks(plan.SetCheck{Check: i, Done: true})
}

// judgeCheck has a read-only agent read the output of a check whose exit status is not its verdict.
func (t *task) judgeCheck(ctx context.Context, c plan.Check, gates []plan.Gate) (verdict, error) {
	var output strings.Builder
	if t.item.Turn == nil {
		results, _, err := t.gate(ctx, check{purpose: "check", tree: t.Tree, gates: gates, tolerate: c.Commands, exact: true, here: true})
		if err != nil {
			return verdict{}, err
		}
		for _, r := range results {
			if cannot(r) {
				t.red = &failure{r.Gate.Command, r.Summary}
				return verdictf(workflow.Fault, "`%s` cannot run.\n\n%s", r.Gate.Command, r.Summary), nil
			}
			fmt.Fprintf(&output, "$ %s\n%s\n(exit status %d)\n", r.Gate.Command, r.Output, r.Exit)
		}
		if err := t.catchUp(ctx); err != nil {
			return verdict{}, err
		}
	}
	o, v, err := t.consult(ctx, call{role: RoleValidate, template: "judge", brief: func(b *prompt.Brief) error {
		b.Items, b.Output = []plan.Item{{ID: "check", Title: c.Text}}, output.String()
		return nil
	}}, nil)
	if err != nil || v != passed || o.approved {
		return v, err
	}
	t.red = &failure{strings.Join(c.Commands, "; "), output.String()}
	return verdictf(workflow.Fault, "This check is not met: %s\n%s\n\n%s", c.Text, bullets(o.about("")), output.String()), nil
}

// takeTicks follows each writing turn on a plan that is done in one pass. The
// items that it ticked are recorded, and any other edit of the plan is dropped.
func (t *task) takeTicks() error {
	if t.plan.Policy.Pick != plan.TakeAll {
		return nil
	}
	c, err := t.claims()
	if err != nil {
		return err
	}
	if c.Tampered != "" {
		if err := t.keep("it edited the plan"); err != nil {
			return err
		}
		t.warnf("An edit of %s during the agent's turn was undone (%s), and is kept at %s.", t.plan.Path, c.Tampered, t.item.Recovery)
	}
	changes, err := t.code(t.From, t.Tree)
	if err != nil {
		return err
	}
	if len(changes) == 0 && !t.hasChecks() {
		c.Done = nil // nothing was done, and nothing could show that it had been before
	}
	var edits []plan.Edit
	for _, key := range c.Done {
		if i, ok := t.index[key]; ok {
			edits = append(edits, plan.SetState{Item: i, State: plan.Done})
		}
	}
	if err := t.updateOwnBooks(edits...); err != nil {
		return err
	}
	for i, it := range t.state.Items {
		if it.State == plan.Open && t.plan.Items[i].State == plan.Done {
			t.emit(journal.Event{Type: journal.Marked, Item: it.ID, State: plan.Done})
		}
	}
	return nil
}

// hasChecks reports whether the engine has any command to judge the task by.
func (t *task) hasChecks() bool {
	return len(t.landingGates())+len(verifyGate(t.spec())) > 0 ||
		slices.ContainsFunc(t.plan.Checks, func(c plan.Check) bool { return len(c.Commands) > 0 })
}

// judgePass judges a pass over all items by their boxes, not by the agent's word.
func (t *task) judgePass(changed bool) verdict {
	var open []string
	for _, it := range t.state.Items {
		if it.State == plan.Open {
			open = append(open, it.ID)
		}
	}
	switch {
	case len(open) == 0:
		return passed
	case !changed && !t.hasChecks():
		return alreadyDone
	}
	return verdictf(workflow.Refuse, "These items of %s are not ticked: %s. Finish each, and tick its box.", t.plan.Path, some(open))
}

// updateOwnBooks edits the plan while the task's work is still unlanded.
func (t *task) updateOwnBooks(edits ...plan.Edit) error {
	if err := t.putBack(); err != nil {
		return err
	}
	if err := t.updateBooks("", edits...); err != nil {
		return err
	}
	return t.adoptBooks()
}
