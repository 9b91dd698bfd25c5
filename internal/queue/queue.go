// Package queue is the merge queue. Work lands in the order in which it arrived.
// While it waits, each candidate is merged on the one before it and gated, so that
// tip+A, tip+A+B, … are checked side by side. That is only a guess at what the work
// will land on: it is judged at the front, and a right guess makes that quick.
package queue

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"ralph/internal/cond"
	"ralph/internal/git"
	"ralph/internal/integrate"
)

// Work is what waits to land.
type Work interface {
	// Merge returns the work put on a tree, or on the verified tree for "". Work that
	// conflicts returns that tree as it is, and false.
	Merge(ctx context.Context, onto git.ID) (tree git.ID, ok bool, err error)
	// Prefetch checks the work as put on a tree, so that Land finds the results.
	Prefetch(ctx context.Context, onto git.ID) error
	// Land verifies the work on the verified tree, and reports whether it landed.
	// One call is under way at a time.
	Land(ctx context.Context) (landed bool, err error)
}

// A Ticket says whose work waits.
type Ticket struct {
	Key   string
	After []string // the keys of waiting work that it was written on, and must stay behind
	// Work names the work, if other work may be written on it while it waits.
	Work    git.ID
	Landing integrate.Landing // what it will record in the plan files
}

// ErrOutOfTurn means that work which a ticket must stay behind is not ahead of it.
var ErrOutOfTurn = errors.New("the work that it was written on has left the queue")

// A Queue is safe for concurrent use.
type Queue struct {
	changed *cond.Cond
	quick   time.Duration

	mu      sync.Mutex
	entries []*entry
	slow    bool // the present or the last landing has taken longer than quick
}

type entry struct {
	Ticket
	tree   git.ID // with its work and all before it; "" until merged
	merged bool   // without a conflict
	stale  func() // calls off what was built on the entry before it
}

var errStale = errors.New("the queue ahead has changed")

// New returns an empty queue. It broadcasts changed at each change, and calls a landing slow once it has taken longer than quick.
func New(changed *cond.Cond, quick time.Duration) *Queue {
	return &Queue{changed: changed, quick: quick, slow: quick == 0}
}

// Submit waits for the work's turn, and lands it.
func (q *Queue) Submit(ctx context.Context, t Ticket, w Work) (err error) {
	t.After = slices.Clone(t.After)
	me, landed := &entry{Ticket: t, stale: func() {}}, false
	q.update(func() { q.entries = append(q.entries, me) })
	defer q.update(func() {
		i := slices.Index(q.entries, me)
		if q.entries = slices.Delete(q.entries, i, i+1); !landed {
			q.invalidate(i)
			return
		}
		for _, other := range q.entries {
			other.After = slices.DeleteFunc(other.After, func(key string) bool { return key == me.Key })
		}
	})
	for err = errStale; errors.Is(err, errStale); {
		err = q.advance(ctx, me, w)
	}
	if err == nil {
		timer := time.AfterFunc(q.quick, func() { q.update(func() { q.slow = true }) })
		if landed, err = w.Land(ctx); timer.Stop() {
			q.update(func() { q.slow = q.quick == 0 })
		}
	}
	return err
}

// Holds reports whether the work with that key is waiting.
func (q *Queue) Holds(key string) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return holds(q.entries, key)
}

func holds(entries []*entry, key string) bool {
	return slices.ContainsFunc(entries, func(en *entry) bool { return en.Key == key })
}

// A Tail is the verified tree with all waiting work.
type Tail struct {
	Tree     git.ID
	Landings []integrate.Landing // in order; Tree does not have them yet
	Work     map[string]git.ID   // each Ticket.Work, by its key
	Slow     bool                // landings take long enough to be worth not waiting for
}

// Keys returns those of the waiting work.
func (t Tail) Keys() []string { return slices.Sorted(maps.Keys(t.Work)) }

// Holds reports whether the tail has the work of all the keys.
func (t Tail) Holds(keys []string) bool {
	return !slices.ContainsFunc(keys, func(key string) bool { return t.Work[key] == "" })
}

// Tail returns the zero Tail unless all waiting work is merged, and may be written on.
func (q *Queue) Tail() Tail {
	q.mu.Lock()
	defer q.mu.Unlock()
	tail := Tail{Work: map[string]git.ID{}, Slow: q.slow}
	for _, en := range q.entries {
		if !en.merged || en.Work == "" {
			return Tail{}
		}
		tail.Tree, tail.Work[en.Key], tail.Landings = en.tree, en.Work, append(tail.Landings, en.Landing)
	}
	return tail
}

// Invalidate has all waiting work merged and gated again, as the verified tree has changed under it.
func (q *Queue) Invalidate() { q.update(func() { q.invalidate(0) }) }

// advance gates the work on the entry before it, and waits until it is first.
func (q *Queue) advance(ctx context.Context, me *entry, w Work) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var onto git.ID
	var outOfTurn bool
	err := q.wait(ctx, func() bool {
		i := slices.Index(q.entries, me)
		if me.stale = func() { cancel(errStale) }; i > 0 {
			onto = q.entries[i-1].tree
		}
		outOfTurn = slices.ContainsFunc(me.After, func(key string) bool { return !holds(q.entries[:i], key) })
		return i == 0 || onto != "" || outOfTurn
	})
	if err != nil {
		return err
	} else if outOfTurn {
		return ErrOutOfTurn
	}
	tree, ok, err := w.Merge(ctx, onto)
	if err != nil {
		return err
	}
	q.update(func() {
		if ctx.Err() == nil {
			me.tree, me.merged = tree, ok
		}
	})
	if ok && onto != "" {
		if err := w.Prefetch(ctx, onto); err != nil {
			return err
		}
	}
	// Work may have dropped out, and left this first, since the wait looked at ctx.
	return cmp.Or(q.wait(ctx, func() bool { return q.entries[0] == me }), context.Cause(ctx))
}

// invalidate sends the entries from position i on back to merging.
func (q *Queue) invalidate(i int) {
	for _, en := range q.entries[i:] {
		en.tree, en.merged = "", false
		en.stale()
	}
}

func (q *Queue) update(change func()) {
	q.mu.Lock()
	change()
	q.mu.Unlock()
	q.changed.Broadcast()
}

func (q *Queue) wait(ctx context.Context, ready func() bool) error {
	return q.changed.Wait(ctx, func() bool {
		q.mu.Lock()
		defer q.mu.Unlock()
		return ready()
	})
}
