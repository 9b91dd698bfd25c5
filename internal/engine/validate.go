package engine

import (
	"context"

	"ralph/internal/config"
	"ralph/internal/control"
	"ralph/internal/journal"
	"ralph/internal/prompt"
	"ralph/internal/review"
	"ralph/internal/runlog"
	"ralph/internal/text"
	"ralph/internal/workflow"
)

// validate gives the next batch of the done items that ours accepts its closing look. It reopens those
// that a finding names, unless they have had maxAttempts, and returns a Fault for what the final task has to mend.
func (t *task) validate(ctx context.Context, ours func(*journal.Item) bool, maxAttempts int) (verdict, error) {
	e := t.e
	next := func() review.Batch {
		return runlog.Get(e.Log, func(s *journal.State) review.Batch { return review.Next(s, ours) })
	}
	look := review.Look{Batch: next(), Tree: t.Tree, Gates: e.allGates(), Permissions: e.demandAll().Permissions, MaxAttempts: maxAttempts}
	if len(look.Items) == 0 && t.item().Turn == nil {
		return passed, nil
	}
	o, v, err := t.reviewer(config.RoleValidate, e.Log.Head().Origin, func(b *prompt.Brief) {
		b.Items, b.Findings, b.Known, b.Whole, b.MayTest = look.Items, look.Open, look.Known, look.Last, t.mayTest() && len(look.Gates) > 0
	}).consult(ctx, look.IDs()...)
	if err != nil || v != passed {
		if t.draft = o.Tree; t.Pending == workflow.Remind {
			v.Why += " Pass --no-validate to close the run without it."
		}
		return v, err
	}
	if t.draft = ""; !t.mayTest() {
		o.Tree = t.Tree
	}
	out, err := review.Closing{Log: e.Log, Branch: e.Branch, Verifier: e.Verifier}.Settle(ctx, look, o)
	if len(out.Faulted) > 0 && t.plan().Policy.StopOnGap {
		e.Halt(control.Haltf(journal.NotValidated, "%s has a gap. %s", text.Few(out.Faulted, 5), text.Brief(out.Why)))
	}
	switch t.Approved = o.Approved && !out.Fix; {
	case err != nil:
	case out.Fix:
		v, t.Owed = workflow.Verdictf(workflow.Fault, "%s", out.Why), out.Owed
		t.Tree, err = review.Lay(ctx, e.Checkout.Repo, look.Tree, out.Owed)
	case len(next().Items) > 0:
		v.Outcome = workflow.Redo
	}
	return v, err
}

// mayTest reports whether the task's present turn is a checker's, in a lane where it can write tests.
func (t *task) mayTest() bool { return t.Step == workflow.Validate && !t.Fixing && !t.InPlace }
