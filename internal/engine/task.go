package engine

import (
	"cmp"
	"context"
	"errors"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/workflow"
)

// errWithdrawn cancels a task whose item the owner removed or settled.
var errWithdrawn = errors.New("the item was withdrawn")

// A task carries one item, or the plan as a whole, through its flow.
type task struct {
	*Engine
	journal.Task // ahead of the journal's copy until save

	item   *journal.Item
	flow   workflow.Flow
	cancel context.CancelCauseFunc

	lane, parked int
	earlier      []*journal.Item // before it in the plan, and unlanded when its attempt began
	red          *failure        // what last failed it
}

func (t *task) whole() bool { return t.item == &t.state.Whole }

// spec returns what the plan says of t's item; for the whole, nothing.
func (t *task) spec() plan.Item {
	if i, ok := t.index[t.item.Key]; ok {
		return t.plan.Items[i]
	}
	return plan.Item{}
}

// note journals an event of t's item.
func (t *task) note(e journal.Event) {
	e.Item = t.item.ID
	if t.state.Item(e.Item) != t.item { // removed from the plan, and its id may be another's now
		e.Item = "withdrawn " + e.Item
	}
	t.emit(e)
}

func (t *task) save() {
	t.note(journal.Event{Type: journal.Stepped, Task: new(t.Task)})
}

func (t *task) run(ctx context.Context) error {
	for !t.Ended() {
		v, err := t.step(ctx)
		if err == nil {
			err = t.advance(ctx, v)
		}
		if errors.Is(err, ErrYield) {
			return err
		} else if errors.Is(err, errRetrace) {
			continue
		}
		if err = cmp.Or(err, t.fault); err != nil {
			return errors.Join(err, t.suspend(ctx))
		}
	}
	return nil
}

func (t *task) step(ctx context.Context) (verdict, error) {
	if err := context.Cause(ctx); err != nil {
		return verdict{}, err
	}
	if t.item.Turn == nil {
		if err := t.catchUp(ctx); err != nil {
			return verdict{}, err
		}
	}
	if t.Writing() {
		return t.write(ctx)
	}
	switch t.Step {
	case workflow.Checks:
		return t.runChecks(ctx)
	case workflow.Gates:
		return t.runGates(ctx)
	case workflow.Validate:
		return t.validate(ctx)
	case workflow.Land:
		return t.land(ctx)
	default:
		return t.review(ctx)
	}
}

// suspend keeps the work of a task that cannot go on in this invocation.
func (t *task) suspend(ctx context.Context) error {
	err := errors.Join(t.keep("interrupted"), t.putBack())
	if !errors.Is(context.Cause(ctx), errWithdrawn) {
		t.save()
	}
	return err
}

// advance moves the task on by a verdict.
func (t *task) advance(ctx context.Context, v verdict) (err error) {
	was := t.Position
	if v, err = t.spendIteration(v); err != nil {
		return err
	}
	next := t.flow.Next(was, v.Outcome)
	if v.why != "" {
		t.Feedback = v.why
	} else if was.Writing() && v.Outcome == workflow.Pass {
		t.Feedback = ""
	}
	if next.Attempts > was.Attempts && next.Step != workflow.Done {
		return t.endAttempt(ctx, v, next)
	}
	if v.why != "" && v.Outcome != workflow.Wait {
		t.note(journal.Event{Type: journal.Refused, Text: v.why})
	}
	t.Position = next
	if next.Step == workflow.Done {
		t.streak = streak{}
	}
	t.save()
	return nil
}
