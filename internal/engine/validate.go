package engine

import (
	"cmp"
	"context"

	"ralph/internal/config"
	"ralph/internal/control"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/prompt"
	"ralph/internal/review"
	"ralph/internal/runlog"
	"ralph/internal/text"
	"ralph/internal/workflow"
)

const validationFound = "The closing validation found:\n"

// A validation is the final task's closing look at the items that are done.
type validation struct {
	t           *task
	ours        func(*journal.Item) bool // says which of them this run finished
	maxAttempts int                      // after which a faulted item is blocked
}

func (x validation) batch() review.Batch {
	return runlog.Get(x.t.e.Log, func(s *journal.State) review.Batch { return review.Next(s, x.ours) })
}

// run gives one batch its look. It reopens the items that a finding names, and
// returns a Fault for findings that name none, so that a closing fix takes them up.
func (x validation) run(ctx context.Context) (o review.Opinion, v verdict, err error) {
	t, batch := x.t, x.batch()
	if len(batch.Items) == 0 && t.item().Turn == nil {
		return o, passed, nil
	}
	about := func(b *prompt.Brief) { b.Items, b.Findings = batch.Items, batch.Open }
	if o, v, err = t.reviewer(config.RoleValidate, t.e.Log.Head().Origin, about).consult(ctx, batch.IDs()...); err != nil || v != passed {
		if t.Pending == workflow.Remind {
			v.Why += " Pass --no-validate to close the run without it."
		}
		return o, v, err
	}
	t.Approved = o.Approved
	results, general := batch.Sort(o)
	for _, r := range results {
		err = cmp.Or(err, x.settle(ctx, o, r))
	}
	if final := t.item(); len(general)+len(final.Findings()) > 0 {
		err = cmp.Or(err, t.note(ctx, o.Event(len(general) == 0, general)))
	}
	if len(general) > 0 {
		v = workflow.Verdictf(workflow.Fault, "%s", validationFound+review.Bullets(general))
	} else if len(x.batch().Items) > 0 {
		v.Outcome = workflow.Redo
	}
	return o, v, err
}

// settle records an item's review, and reopens it if that has findings.
func (x validation) settle(ctx context.Context, o review.Opinion, r review.Result) error {
	e, it := x.t.e, x.t.e.Log.Item(r.Key)
	if it.State != plan.Done {
		return nil // the owner has been at the plan meanwhile
	}
	if len(r.Findings) > 0 {
		why := validationFound + review.Bullets(r.Findings)
		state, task := plan.Open, journal.Task{Position: workflow.Position{Attempts: it.Task.Attempts}, Feedback: why}
		if task.Attempts >= x.maxAttempts {
			state = plan.Blocked
		}
		if x.t.plan().Policy.StopOnGap {
			e.Halt(control.Haltf(journal.NotValidated, "%s has a gap. %s", it.ID, text.Brief(why)))
		}
		if err := e.Branch.Reopen(ctx, r.Key, state, task, text.Brief(why)); err != nil {
			return err
		}
	}
	return e.Log.Note(ctx, r.Key, o.Event(o.Approved, r.Findings))
}
