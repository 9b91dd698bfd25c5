package engine

import (
	"context"
	"slices"

	"ralph/internal/agent"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/prompt"
	"ralph/internal/workflow"
)

// unvalidated returns the next batch of items that this run finished and nothing proved.
func (t *task) unvalidated() (batch []*journal.Item) {
	size, policy := 0, t.plan.Policy
	for i, it := range t.state.Items {
		ours := it.Evidence != "" || policy.Pick == plan.TakeAll
		proved := it.Evidence == journal.Proved && !policy.StopOnGap
		if it.State == plan.Done && ours && !proved && !it.Validated && !it.Task.Accepted {
			if size += len(t.plan.Items[i].Body); len(batch) == validateBatch || len(batch) > 0 && size > validateBytes {
				break
			}
			batch = append(batch, it)
		}
	}
	return batch
}

// validate gives one batch its closing look, and reopens the items that it faults.
func (t *task) validate(ctx context.Context) (verdict, error) {
	batch := t.unvalidated()
	if len(batch) == 0 && t.item.Turn == nil {
		return passed, nil
	}
	var ids []string
	for _, it := range batch {
		ids = append(ids, it.ID)
	}
	o, v, err := t.consult(ctx, call{role: RoleValidate, template: RoleValidate, brief: func(b *prompt.Brief) (err error) {
		for _, it := range batch {
			b.Items = append(b.Items, t.plan.Items[t.index[it.Key]])
		}
		b.Findings = openFindings(batch)
		b.Diff, err = t.patch(t.state.Origin)
		return err
	}}, ids)
	if err != nil || v != passed {
		if t.Asked == workflow.Remind {
			v.why += " Pass --no-validate to close the run without it."
		}
		return v, err
	}
	// With findings that name their items, one that names none is about the rest of the branch.
	if slices.ContainsFunc(o.blocking, func(f agent.Finding) bool { return f.Item != "" }) {
		o.blocking = slices.DeleteFunc(o.blocking, func(f agent.Finding) bool { return f.Item == "" })
	}
	t.Approved = o.approved
	for _, it := range batch {
		if t.state.Item(it.ID) != it || it.State != plan.Done {
			continue // the owner has been at the plan meanwhile
		}
		if err := t.settleValidation(it, o); err != nil {
			return verdict{}, err
		}
	}
	if !o.approved && t.plan.Policy.Pick == plan.TakeAll {
		return verdictf(workflow.Fail, "The closing validation found:\n%s", bullets(o.about(""))), nil
	}
	if len(t.unvalidated()) > 0 {
		return verdict{Outcome: workflow.Redo}, nil
	}
	return passed, nil
}

func (t *task) settleValidation(it *journal.Item, o opinion) error {
	findings := o.about(it.ID)
	review := journal.Event{Type: journal.Reviewed, Item: it.ID, Review: &journal.Review{Step: workflow.Validate, Approved: o.approved, Findings: findings, File: o.file}}
	if len(findings) == 0 {
		t.emit(review)
		return nil
	}
	why := "The closing validation found:\n" + bullets(findings)
	state, task := plan.Open, journal.Task{Position: workflow.Position{Attempts: it.Task.Attempts}, Feedback: why}
	if task.Attempts >= t.settings.MaxAttempts && t.plan.Policy.Pick != plan.TakeAll {
		state = plan.Blocked
	}
	if t.plan.Policy.StopOnGap {
		t.stop(stopped(journal.NotValidated, "%s has a gap. %s", it.ID, brief(why)))
	}
	err := t.reopen(it, state, task, brief(why))
	t.emit(review)
	return err
}
