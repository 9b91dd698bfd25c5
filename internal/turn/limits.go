package turn

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"ralph/internal/agent"
	"ralph/internal/control"
	"ralph/internal/journal"
)

// Bounds on waiting for an agent's provider.
const (
	firstBackoff = time.Second
	maxBackoff   = 10 * time.Minute
	maxWaiting   = 12 * time.Hour
)

// limits knows which agents are unable to work, and until when.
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

// A Delay is the time until the first of several limited agents can work again.
type Delay struct {
	Until time.Time
	Why   string
	News  bool // nobody has waited for it yet
}

// Nap is how long to sleep before asking again. Timers stand still while a laptop sleeps, so it is short.
func (d Delay) Nap() time.Duration { return min(time.Until(d.Until), time.Minute) }

// hit records a turn that ended at a usage limit or an overload.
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

// free returns the first of specs that can work now.
func (l *limits) free(specs []agent.Spec) (agent.Spec, bool) {
	for _, spec := range specs {
		if !l.by[spec].until.After(time.Now()) {
			return spec, true
		}
	}
	return agent.Spec{}, false
}

// delay returns the wait until the first of specs is free, and adds it to the total. It fails if that passes maxWaiting.
func (l *limits) delay(specs []agent.Spec) (Delay, error) {
	soonest := l.by[slices.MinFunc(specs, func(a, b agent.Spec) int { return l.by[a].until.Compare(l.by[b].until) })]
	d := Delay{Until: soonest.until, Why: soonest.why, News: soonest.until.After(l.through)}
	if d.News {
		l.waited += min(d.Until.Sub(time.Now().Round(0)), d.Until.Sub(l.through))
		l.through = d.Until
	}
	if l.waited > maxWaiting {
		return d, control.Haltf(journal.UsageLimit, "waiting until %s would pass the limit of 12 hours: %s", d.Until.Local().Format(time.DateTime), d.Why)
	}
	return d, nil
}
