package engine

import (
	"cmp"
	"context"
	"strings"

	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/notes"
	"ralph/internal/plan"
	"ralph/internal/prompt"
	"ralph/internal/review"
	"ralph/internal/rules"
	"ralph/internal/source"
	"ralph/internal/text"
	"ralph/internal/workflow"
)

const diffLimit = 48_000

// consult asks a read-only agent, whose findings may name the ids. If it gives no verdict, v says what to do about that.
func (c call) consult(ctx context.Context, ids ...string) (o review.Opinion, v verdict, err error) {
	t := c.t
	reply, err := c.ask(ctx)
	if err != nil {
		return o, v, err
	}
	o, v = review.Read(t.Step, reply, ids)
	o.File = "reviews/" + t.turnID + ".md"
	return o, v, t.e.Log.Store(o.File, reply.Text)
}

// reviewer returns the call of a role that reads what the task's tree has changed in the code since from.
func (t *task) reviewer(role string, from git.ID, about func(*prompt.Brief)) call {
	return call{t, role, role, func(ctx context.Context, b *prompt.Brief) error {
		about(b)
		b.Known = append(b.Known, notes.Assumptions(new(t.item()))...)
		to, err := t.e.Source.Copy(ctx, t.Tree, from, source.Written)
		if err == nil {
			b.Diff, err = t.e.Checkout.Repo.Patch(ctx, from, to, diffLimit)
		}
		return err
	}}
}

// review has the changes since from reviewed. about may add to the prompt.
func (t *task) review(ctx context.Context, from git.ID, about func(*prompt.Brief)) (verdict, error) {
	changes, err := t.e.Source.Code(ctx, t.From, t.Tree)
	if err != nil || t.Step == workflow.UXReview && !rules.TouchesUI(changes) {
		return passed, err
	}
	o, v, err := t.reviewer(config.RoleReview, from, about).consult(ctx, t.item().ID)
	if err != nil || v != passed && t.Pending != workflow.Remind {
		return v, err
	}
	findings := o.Findings()
	if v != passed {
		findings = []string{text.Brief(v.Why)}
	}
	if t.Step == workflow.Review || !o.Approved {
		t.Approved = o.Approved
	}
	if !o.Approved {
		v = workflow.Verdictf(workflow.Fault, "The %s found:\n%s", strings.ReplaceAll(string(t.Step), "_", " "), review.Bullets(findings))
	}
	return v, cmp.Or(t.note(ctx, o.Event(o.Approved, findings, nil)), o.NoteMinor(ctx, t.e.Log, []plan.Item{t.spec()}))
}
