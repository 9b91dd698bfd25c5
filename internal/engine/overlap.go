package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"ralph/internal/integrate"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/queue"
	"ralph/internal/runlog"
	"ralph/internal/schedule"
	"ralph/internal/text"
	"ralph/internal/verify"
	"ralph/internal/workflow"
)

// after returns the keys of the items that must land before the task's work, as it was written on
// top of theirs. Work that the owner has accepted is judged as it is.
func (t *task) after() []string {
	if t.Accepted {
		return nil
	}
	return slices.Sorted(maps.Keys(t.After))
}

// early reports whether some of the work that the task's was written on has not landed.
func (t *task) early() bool {
	return runlog.Get(t.e.Log, func(s *journal.State) bool { return len(slices.DeleteFunc(t.after(), s.Landed)) > 0 })
}

// outdated returns the keys of the items that have not landed as the task's agent saw them.
func (t *task) outdated() []string {
	return slices.DeleteFunc(t.after(), func(key string) bool { return t.e.Log.Item(key).Work == t.After[key] })
}

// base returns the waiting work that a fresh attempt starts from, if any, with the plan files as they will be.
// If those have the task's own item settled, as an epic closes with its last task, the task ends.
func (t *task) base(ctx context.Context) (tail queue.Tail, err error) {
	tail, ok := t.slot.Base(t.after())
	if !ok {
		return tail, errRetrace
	} else if tail.Tree == "" {
		return tail, nil
	}
	if tail.Tree, err = integrate.Forecast(ctx, t.e.Branch.Options, tail.Tree, tail.Landings...); err != nil {
		return tail, err
	}
	p, err := t.e.Source.Load(ctx, tail.Tree)
	if err != nil || !slices.ContainsFunc(p.Items, func(it plan.Item) bool { return it.Key == t.Key && it.State.Settled() }) {
		return tail, err
	}
	_, _, err = t.slot.Follow(ctx, tail.Keys(), nil)
	return tail, cmp.Or(err, schedule.ErrHalted)
}

// settle waits for the work that the task's was written on, as only then can a turn that did not finish be judged.
func (t *task) settle(ctx context.Context) (verdict, error) {
	_, _, err := t.slot.Follow(ctx, t.after(), nil)
	if keys := t.outdated(); err == nil && len(keys) > 0 {
		return t.redo(ctx, keys, "")
	}
	return passed, err
}

// awaitEarlier waits for the work that the task's was written on, and moves it onto what has landed of that.
func (t *task) awaitEarlier(ctx context.Context) (verdict, error) {
	switch _, dropped, err := t.slot.Follow(ctx, t.after(), nil); {
	case err != nil || len(t.outdated()) == 0:
		return passed, err
	case len(dropped) > 0:
		return t.redo(ctx, dropped, "")
	}
	return passed, t.moveTo(ctx, queue.Tail{})
}

// redo hands the work to a fresh context, free of charge, as that of the items with those
// keys was not what its agent saw. why, if set, is what the checks have said of it.
func (t *task) redo(ctx context.Context, keys []string, why string) (verdict, error) {
	var ids []string
	for _, key := range keys {
		ids = append(ids, t.e.Log.Item(key).ID)
	}
	t.Position, t.Start = t.flow.Enter(workflow.Position{Attempts: t.Attempts, Fixes: t.Fixes}), ""
	v := workflow.Verdictf(workflow.Redo, "This item was started on top of %s, whose work has since changed or failed. This attempt is not counted.\n\n"+
		"Your files are now up to date, and still have this item's work. Adapt it to them.\n\n%s", text.Few(ids, 5), why)
	return v, t.note(ctx, journal.Event{Type: journal.Wasted, Reason: journal.Overlapped})
}

// verifyAlone is verify, but where one lane is the only one, a refusal counts only with no agent at work:
// the next item's agent may have been using what the gates need, such as a database.
func (t *task) verifyAlone(ctx context.Context, d demand) (verify.Report, error) {
	report, err := t.verify(ctx, d)
	beside := t.e.Settings.Jobs == 1 && t.turnNumber != t.e.lastTurn.Load()
	if err != nil || !beside || !report.Verdict().Refused() || t.red.Remedy == verify.Advise {
		return report, err
	}
	if _, err := t.slot.Seat.Take(ctx, 0); err != nil {
		return report, err
	}
	t.e.Gates.Forget()
	if report, err = t.verify(ctx, d); err == nil && (!report.Verdict().Refused() || t.red.Remedy == verify.Advise) {
		t.e.Gates.MarkShared("a gate was red beside an agent, and green alone")
	}
	return report, err
}
