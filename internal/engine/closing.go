package engine

import (
	"cmp"
	"context"
	"slices"

	"ralph/internal/control"
	"ralph/internal/gatepool"
	"ralph/internal/integrate"
	"ralph/internal/journal"
	"ralph/internal/notes"
	"ralph/internal/plan"
	"ralph/internal/prompt"
	"ralph/internal/queue"
	"ralph/internal/review"
	"ralph/internal/runlog"
	"ralph/internal/source"
	"ralph/internal/text"
	"ralph/internal/workflow"
	"ralph/internal/workspace"
)

// A closingDriver is the final task of a plan whose items have landed one by one:
// every gate on the exact final tree, fixes for what is red, and the closing look.
type closingDriver struct{ t *task }

func (d closingDriver) flow(p *plan.Plan) workflow.Flow {
	s := d.t.e.Settings
	return workflow.Closing(workflow.Options{Review: s.Review && p.Policy.Review, Hidden: d.t.e.Hidden != nil, Validate: s.Validate})
}

func (d closingDriver) step(ctx context.Context) (verdict, error) {
	switch t := d.regate(); {
	case t.Writing():
		return t.write(ctx)
	case t.Step == workflow.Gates:
		return d.runGates(ctx)
	case t.Step == workflow.Hidden:
		return d.runHidden(ctx)
	case t.Step == workflow.Validate:
		return t.validate(ctx, func(it *journal.Item) bool { return it.Evidence != "" }, t.e.Settings.MaxAttempts)
	case t.Step == workflow.Land:
		if fix, err := t.e.Source.Code(ctx, t.From, t.Tree); err != nil || len(fix) == 0 {
			return passed, err
		}
		return t.land(ctx, nil)
	default:
		return t.review(ctx, t.e.Log.Head().Origin, func(b *prompt.Brief) {
			t.e.Log.Read(func(s *journal.State) {
				b.Items, b.Findings = s.Plan.Items[:min(len(s.Items), review.BatchSize)], review.Open(s.Items)
			})
		})
	}
}

// regate sends the task back to the gates if it is past them, and their result has become void.
func (d closingDriver) regate() *task {
	t := d.t
	if t.Step.PastGates() && t.item().Turn == nil && t.Epoch != d.epoch() {
		t.Step, t.Pending = workflow.Gates, ""
	}
	return t
}

func (d closingDriver) epoch() int {
	return runlog.Get(d.t.e.Log, func(s *journal.State) int { return s.Epoch })
}

// runGates runs every gate on the exact tree that the run would end with.
func (d closingDriver) runGates(ctx context.Context) (verdict, error) {
	t := d.t
	t.slot.Seat.Leave()
	if _, err := t.e.Branch.Sync(ctx); err != nil {
		return verdict{}, err
	}
	if t.Epoch = d.epoch(); t.Base != t.e.Log.Head().Tip {
		if err := t.e.Workspace.Refresh(ctx, &t.Work); err != nil {
			return verdict{}, err
		}
	}
	if v, err := t.rebase(ctx, queue.Tail{}); err != nil || v != passed {
		return v, err
	}
	want, err := t.probe(ctx, t.Work, "final")
	if err != nil {
		return verdict{}, err
	}
	want.Exact, want.Prove = true, false
	report, err := t.verify(ctx, want)
	t.StillRed = report.StillRed
	return report.Verdict().AsFault(), err
}

// runHidden runs the hidden tests on the tree that has just passed the gates.
func (d closingDriver) runHidden(ctx context.Context) (v verdict, err error) {
	t := d.t
	want, err := t.driver.demand(ctx, t.Work)
	if err == nil {
		gates := plan.Slow(want.Gates)
		t.Hidden, v, err = t.e.Hidden.Judge(ctx, gatepool.Request{Commit: t.e.Log.Head().Tip, Tree: t.Tree, Gates: slices.Concat(gates, plan.Besides(want.Required, gates))})
	}
	return v, err
}

func (d closingDriver) brief(b *prompt.Brief) { b.Gates = d.t.e.allGates() }

func (closingDriver) wrote(context.Context) error { return nil }

func (closingDriver) follow(context.Context, answer) (verdict, error) { return passed, nil }

func (closingDriver) vet(answer) verdict { return passed }

func (d closingDriver) judge(a answer) verdict { return d.t.unfinished(a) }

// demand asks for every gate, and the verify command of every item that this run
// finished. What an item was allowed covers its own work, and not a closing fix.
func (d closingDriver) demand(context.Context, workspace.Work) (demand, error) {
	want := d.t.e.demandAll()
	want.Green, want.Origin = true, d.t.e.Log.Head().Origin
	d.t.e.Log.Read(func(s *journal.State) {
		for i, it := range s.Items {
			if it.Evidence != "" && !it.Task.Accepted {
				want.Required = append(want.Required, s.Plan.Items[i].VerifyGate()...)
			}
		}
	})
	return want, nil
}

func (d closingDriver) describe(l *integrate.Landing, _ source.Claims) {
	l.Message.Fallback = "fix: " + cmp.Or(notes.Subject(d.t.Task), "pass the closing checks")
}

func (d closingDriver) failed(ctx context.Context, f failure) error {
	if !d.t.Ended() && !f.stalled {
		return nil
	}
	reason := map[workflow.Step]journal.Reason{workflow.Gates: journal.GatesRed, workflow.Hidden: journal.HiddenRed, workflow.Validate: journal.NotValidated}[f.at]
	left, err := d.t.e.Workspace.Leftovers(ctx, d.t.Work)
	return cmp.Or(err, d.giveUp(ctx, f, cmp.Or(reason, journal.ItemsBlocked), len(left) > 0))
}

// giveUp halts the run at a step that could not be passed. The same command starts
// the final task again with new budgets, and if carry is set, with its work.
func (d closingDriver) giveUp(ctx context.Context, f failure, reason journal.Reason, carry bool) error {
	t, next := d.t, journal.Task{}
	why, asked := f.Why, f.reason()
	if t.Step == workflow.Held && t.Owed != nil { // its agent disputes the checker's tests
		why, asked, reason = notes.Why(f.verdict, t.Task)+"\n\n`ralph accept plan` lets those tests go.", journal.Asked, journal.NotValidated
	}
	if !f.stalled {
		t.e.Halt(control.Haltf(reason, "%s", text.Brief(f.Why)))
	}
	if carry || t.Owed != nil {
		next = t.Carried()
	}
	t.Step, next.Hidden = workflow.Blocked, t.Hidden
	return t.note(ctx, journal.Event{Type: journal.Stepped, Task: &next, Text: why, Reason: asked})
}
