package engine

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"ralph/internal/agent"
	"ralph/internal/journal"
	"ralph/internal/workflow"
)

// Bounds on waiting for an agent's provider.
const (
	firstBackoff = time.Second
	maxBackoff   = 10 * time.Minute
	maxWaiting   = 12 * time.Hour
)

// limits knows which agents are unable to work, and until when. All lanes share it.
type limits struct {
	by      map[agent.Spec]limit
	waited  time.Duration // in all
	through time.Time     // the end of the last wait counted
}

type limit struct {
	until   time.Time
	backoff time.Duration
	why     string
}

func (l *limits) hit(spec agent.Spec, r agent.Result) {
	// By the wall clock, which goes on while a laptop sleeps.
	now, was := time.Now().Round(0), l.by[spec]
	next := limit{until: r.ResetAt, backoff: was.backoff, why: cmp.Or(r.Detail, "the agent is busy")}
	switch {
	case next.until.After(now):
	case was.until.After(now): // another lane met the same limit
		next.until = was.until
	default:
		next.backoff = min(max(2*was.backoff, firstBackoff), maxBackoff)
		next.until = now.Add(next.backoff + rand.N(next.backoff/4))
	}
	if l.by == nil {
		l.by = map[agent.Spec]limit{}
	}
	l.by[spec] = next
}

// clear forgets the back-off of an agent that has worked again.
func (l *limits) clear(spec agent.Spec) {
	if time.Now().After(l.by[spec].until) {
		delete(l.by, spec)
	}
}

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
		if i := slices.IndexFunc(specs, func(s agent.Spec) bool { return !t.limits.by[s].until.After(time.Now()) }); i >= 0 {
			return specs[i], nil
		}
		soonest := slices.MinFunc(specs, func(a, b agent.Spec) int { return t.limits.by[a].until.Compare(t.limits.by[b].until) })
		if err := t.waitOut(ctx, t.limits.by[soonest]); err != nil {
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
		t.stop(stopped(journal.MaxIterations, "the limit of %s is reached", count(s.Start.MaxIterations, "iteration", "iterations")))
		return false
	}
	// An attempt under way may finish; no other begins.
	return t.halt == nil || !fresh || !t.whole() && t.Step != workflow.Implement
}

// waitOut sleeps until a limit ends, or for a minute, whichever is sooner.
func (t *task) waitOut(ctx context.Context, l limit) error {
	now := time.Now().Round(0)
	if l.until.After(t.limits.through) {
		t.limits.waited += min(l.until.Sub(now), l.until.Sub(t.limits.through))
		t.limits.through = l.until
		if t.limits.waited > maxWaiting {
			t.stop(stopped(journal.UsageLimit, "waiting until %s would pass the limit of 12 hours: %s", l.until.Local().Format(time.DateTime), l.why))
		} else {
			t.emit(journal.Event{Type: journal.Waiting, Until: l.until.UTC(), Text: l.why})
		}
	}
	nap, cancel := context.WithTimeout(ctx, min(l.until.Sub(now), time.Minute))
	defer cancel()
	if t.await(nap, func() bool { return t.halt != nil }) == nil {
		return errHalted
	}
	return context.Cause(ctx)
}
