package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/control"
	"ralph/internal/git"
	"ralph/internal/integrate"
	"ralph/internal/journal"
	"ralph/internal/notes"
	"ralph/internal/plan"
	"ralph/internal/prompt"
	"ralph/internal/review"
	"ralph/internal/runlog"
	"ralph/internal/schedule"
	"ralph/internal/source"
	"ralph/internal/text"
	"ralph/internal/workflow"
	"ralph/internal/workspace"
)

// An itemDriver takes the item that the engine picked to a commit of its own.
type itemDriver struct{ t *task }

func (d itemDriver) flow(*plan.Plan) workflow.Flow {
	return workflow.Item(workflow.Options{Attempts: d.t.e.Settings.MaxAttempts, Review: d.t.e.Settings.Review})
}

func (d itemDriver) step(ctx context.Context) (verdict, error) {
	t := d.t
	switch {
	case t.Writing():
		return t.write(ctx)
	case t.Step == workflow.Land:
		return t.land(ctx, unchanged)
	case t.item().Turn == nil:
		if v, err := t.awaitEarlier(ctx); err != nil || v != passed { // or the reviewer would find another item's faults
			return v, err
		}
	}
	return t.review(ctx, t.From, func(b *prompt.Brief) { b.Findings = review.Open([]*journal.Item{new(t.item())}) })
}

// unchanged turns down work that changes nothing, unless a check shows that the item is done.
func unchanged(s *submission) (v verdict) {
	c, objects := s.report.Objection()
	if s.answer.changed || s.t.Accepted || !objects && (len(s.demand.Required) > 0 || s.report.Mended) {
		return v
	}
	v = alreadyDone
	v.Why = strings.TrimSpace(v.Why + "\n\n" + c.Reason)
	return v
}

func (d itemDriver) brief(b *prompt.Brief) {
	b.Gates, _ = d.gates()
	b.Items = []plan.Item{d.t.spec()}
}

// gates parts the gates into those that each item passes, and those that wait for the final task.
func (d itemDriver) gates() (now, later []plan.Gate) {
	all := d.t.e.allGates()
	if !d.t.plan().Policy.FastGates || !slices.ContainsFunc(all, func(g plan.Gate) bool { return g.Fast }) {
		return all, nil
	}
	for _, g := range all {
		if g.Fast {
			now = append(now, g)
		} else {
			later = append(later, g)
		}
	}
	return now, later
}

func (itemDriver) wrote(context.Context) error { return nil }

// vet refuses a flip of several items, or of one that cannot be done now.
func (d itemDriver) vet(a answer) verdict {
	t, p := d.t, d.t.plan()
	switch {
	case len(a.Done) > 1 && (!p.Policy.ManyItems || t.e.Settings.Jobs > 1):
		return workflow.Violation("%d items were marked as done in %s, and an attempt finishes one.\n\nUnmark the others, and undo their work.", len(a.Done), p.Path)
	case slices.ContainsFunc(a.Done, func(key string) bool { return key != t.Key && (t.Fixing || !t.slot.Ready(t.after())[key]) }):
		return d.notReady()
	}
	return passed
}

func (d itemDriver) notReady() verdict {
	return workflow.Violation("An item that cannot be worked on now was marked as done in %s.\n\nUnmark it, and keep to your task.", d.t.plan().Path)
}

// follow takes the work to the item that the agent marked as done, if that is another.
func (d itemDriver) follow(ctx context.Context, a answer) (verdict, error) {
	if a.blocked || len(a.Done) == 0 || slices.Contains(a.Done, d.t.Key) {
		return passed, nil
	} else if ok, err := d.retarget(ctx, a.Done[0]); !ok || err != nil {
		return d.notReady(), err
	}
	return passed, nil
}

// retarget makes the attempt one on another item, if that is ready. The first is charged nothing.
func (d itemDriver) retarget(ctx context.Context, key string) (ok bool, err error) {
	t, e := d.t, d.t.e
	if !t.slot.Retarget(key, t.after(), func() {
		err = t.note(ctx, journal.Event{Type: journal.Stepped, Task: &journal.Task{Position: workflow.Position{Attempts: t.Attempts}}})
	}) {
		return false, nil
	}
	to := e.Log.Item(key).Task
	t.Key, t.Attempts, t.Fixes, t.earlier = key, to.Attempts, to.Fixes, nil
	return true, cmp.Or(err, t.save(ctx))
}

func (d itemDriver) judge(a answer) verdict {
	switch t, v := d.t, d.t.unfinished(a); {
	case v != passed || t.Fixing:
		return v
	case t.plan().Policy.Audit && !a.changed:
		return d.noEntry()
	case !a.changed && !a.touched && (t.spec().Verify == "" || t.item().Revision != ""):
		return alreadyDone
	}
	return passed
}

func (d itemDriver) noEntry() verdict {
	return workflow.Verdictf(workflow.Refuse, "No entry was appended to %s.\n\nAppend one for this item.", d.t.plan().Files.Progress)
}

func (d itemDriver) demand(ctx context.Context, w workspace.Work) (demand, error) {
	e, h := d.t.e, d.t.e.Log.Head()
	want, it := e.demandAll(), h.Spec(w.Key)
	want.Gates, want.Deferred = d.gates()
	want.Required, want.Prove = it.VerifyGate(), true
	want.permit(it, e.Log.Item(w.Key))
	for _, name := range it.AllowedPaths {
		want.Scope = append(want.Scope, e.Checkout.InRoot(name))
	}
	for _, other := range h.Plan.Items {
		if other.Verify != it.Verify {
			want.Awaited = append(want.Awaited, other.VerifyGate()...)
		}
	}
	if !w.Accepted {
		return want, nil
	}
	want.Allow, want.Prove = []string{plan.AllowTests, plan.AllowGates}, false
	changes, err := e.Source.Code(ctx, w.From, w.Tree)
	if len(changes) == 0 {
		want.Required = nil // the owner's word stands in for a verify command that is red
	}
	return want, err
}

func (d itemDriver) describe(l *integrate.Landing, c source.Claims) {
	t, it, p := d.t, d.t.spec(), d.t.plan()
	for _, other := range p.Items {
		if other.Key == t.Key || p.Policy.ManyItems && slices.Contains(c.Done, other.Key) && t.e.Log.Item(other.Key).State == plan.Open {
			l.Done = append(l.Done, other.Key)
		}
	}
	title := it.Title
	if asked := t.item().Revision; asked != "" {
		title = cmp.Or(notes.Subject(t.Task), asked)
	}
	l.Message.Subject, l.Message.Fallback = strings.NewReplacer("{id}", it.ID, "{title}", title).Replace(p.Policy.Subject), title
	if !t.Accepted {
		l.Message.Verify = it.Verify
	}
	l.Update.Entry = cmp.Or(c.Entry, notes.Entry(it, t.Task))
}

// failed leaves an item whose task has ended to the owner, and halts the run where going on would be waste.
func (d itemDriver) failed(ctx context.Context, f failure) error {
	t, e := d.t, d.t.e
	if !t.Ended() {
		return nil
	}
	mark := journal.Event{Type: journal.Marked, State: plan.State(t.Step), Text: notes.Why(f.verdict, t.Task), Reason: f.reason()}
	if !f.declared && t.Attempts < t.flow.Attempts {
		mark.Text, mark.Reason = fmt.Sprintf("%d attempts in a row changed nothing. The last: %s", schedule.MaxStreak, mark.Text), ""
	} else if !f.declared {
		mark.Text, mark.Reason = fmt.Sprintf("out of attempts (%d). The last: %s", t.Attempts, mark.Text), ""
	}
	if err := t.note(ctx, mark); err != nil {
		return err
	}
	gates, _ := d.gates()
	red, err := e.baseline.Red(ctx, gates)
	left, leftErr := e.Workspace.Leftovers(ctx, t.Work)
	switch {
	case err != nil || leftErr != nil:
		return errors.Join(err, leftErr)
	case !f.declared && red != "":
		e.Halt(control.Haltf(journal.RedAtStart, "the gate `%s` was red before the run began, and %s did not make it green: mend it first", red, t.item().ID))
	case f.stalled:
	case runlog.Get(e.Log, func(s *journal.State) int { return s.Streak.Exhausted }) >= schedule.MaxStreak:
		e.Halt(control.Haltf(journal.ItemsBlocked, "%d items in a row ran out of attempts", schedule.MaxStreak))
	case len(left) > 0 && f.Outcome != workflow.GiveUp:
		e.Halt(control.Haltf(journal.Reason(mark.State), "the checkout holds work on %s that did not pass, and later items would build on it: %s", t.item().ID, text.Few(git.Paths(left), 5)))
	}
	return nil
}
