package engine

import (
	"cmp"
	"context"
	"slices"

	"ralph/internal/agent"
	"ralph/internal/journal"
	"ralph/internal/text"
	"ralph/internal/workflow"
)

// admit waits until a turn may start, and returns its agent: the one for the
// role, or else the first fallback that is not limited.
func (t *task) admit(ctx context.Context, role string) (agent.Spec, error) {
	first := t.settings.For(role)
	if t.Writing() && !t.whole() && t.Attempts+1 == t.flow.Attempts {
		first = cmp.Or(t.settings.LastAttempt, first)
	}
	specs := append([]agent.Spec{first}, t.settings.Fallback...)
	if i := slices.IndexFunc(specs, func(s agent.Spec) bool { return s.String() == t.context().Agent }); i > 0 && t.Asked != "" {
		specs[0], specs[i] = specs[i], specs[0] // a correction stays in its conversation
	}
	for {
		if err := t.await(ctx, func() bool { return !t.state.Paused || t.halt != nil }); err != nil {
			return first, err
		}
		if !t.withinBudget() {
			return first, errHalted
		}
		if spec, ok := t.limits.Free(specs); ok {
			return spec, nil
		}
		if err := t.waitOut(ctx, specs); err != nil {
			return first, err
		}
	}
}

// withinBudget reports whether the next turn may start, and stops the run if a budget is spent.
func (t *task) withinBudget() bool {
	s, fresh := t.state, t.Asked == ""
	switch limit := t.settings.MaxCost; {
	case limit > 0 && s.Usage.Cost >= limit:
		t.stop(stopped(journal.MaxCost, "the run has cost $%.2f, and --max-cost is $%.2f: raise it to go on", s.Usage.Cost, limit))
		return false
	case fresh && s.Iterations >= s.Start.MaxIterations:
		t.stop(stopped(journal.MaxIterations, "the limit of %s is reached", text.Plural(s.Start.MaxIterations, "iteration")))
		return false
	}
	if t.Writing() {
		t.checkStall()
	}
	// An attempt under way may finish, unless that takes another process; no other begins.
	return t.halt == nil || !t.opts.Hosted && (!fresh || !t.whole() && t.Step != workflow.Implement)
}

// waitOut sleeps until one of the agents may be free again.
func (t *task) waitOut(ctx context.Context, specs []agent.Spec) error {
	delay, tooLong := t.limits.Delay(specs)
	if tooLong != nil {
		t.stop(stopped(journal.UsageLimit, "%v", tooLong))
	} else if delay.News {
		t.emit(journal.Event{Type: journal.Waiting, Until: delay.Until.UTC(), Text: delay.Why})
	}
	nap, cancel := context.WithTimeout(ctx, delay.Nap())
	defer cancel()
	if t.await(nap, func() bool { return t.halt != nil }) == nil {
		return errHalted
	}
	return context.Cause(ctx)
}
