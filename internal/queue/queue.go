// Package queue is the merge queue. Work lands in the order in which it arrived.
// While it waits, each candidate is merged on the one before it and gated, so that
// tip+A, tip+A+B, … are checked side by side. That is only a guess at what the work
// will land on: it is judged at the front, and a right guess makes that quick.
package queue

import (
	"context"
	"errors"
	"slices"
	"sync"

	"ralph/internal/cond"
	"ralph/internal/git"
)

// Work is what waits to land.
type Work interface {
	// Merge returns the work put on a tree, or on the verified tree for "". Work that
	// conflicts returns that tree as it is, and false.
	Merge(ctx context.Context, onto git.ID) (tree git.ID, ok bool, err error)
	// Prefetch runs the gates on a tree that Merge returned, so that Land finds their results.
	Prefetch(ctx context.Context, tree git.ID) error
	// Land verifies the work on the verified tree, and reports whether it landed.
	// One call is under way at a time.
	Land(ctx context.Context) (landed bool, err error)
}

// A Queue is safe for concurrent use. The zero value is ready.
type Queue struct {
	changed cond.Cond
	mu      sync.Mutex
	entries []*entry
}

type entry struct {
	tree  git.ID // with its work and all before it; "" until merged
	stale func() // calls off what was built on the entry before it
}

var errStale = errors.New("the queue ahead has changed")

// Submit waits for the work's turn, and lands it.
func (q *Queue) Submit(ctx context.Context, w Work) (err error) {
	me, landed := &entry{stale: func() {}}, false
	q.update(func() { q.entries = append(q.entries, me) })
	defer q.update(func() {
		i := slices.Index(q.entries, me)
		if q.entries = slices.Delete(q.entries, i, i+1); !landed {
			q.invalidate(i)
		}
	})
	for err = errStale; errors.Is(err, errStale); {
		err = q.advance(ctx, me, w)
	}
	if err == nil {
		landed, err = w.Land(ctx)
	}
	return err
}

// Invalidate has all waiting work merged and gated again, as the verified tree has changed under it.
func (q *Queue) Invalidate() { q.update(func() { q.invalidate(0) }) }

// advance gates the work on the entry before it, and waits until it is first.
func (q *Queue) advance(ctx context.Context, me *entry, w Work) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var onto git.ID
	err := q.wait(ctx, func() bool {
		i := slices.Index(q.entries, me)
		if me.stale = func() { cancel(errStale) }; i > 0 {
			onto = q.entries[i-1].tree
		}
		return i == 0 || onto != ""
	})
	if err != nil {
		return err
	}
	tree, ok, err := w.Merge(ctx, onto)
	if err != nil {
		return err
	}
	q.update(func() {
		if ctx.Err() == nil {
			me.tree = tree
		}
	})
	if ok && onto != "" {
		if err := w.Prefetch(ctx, tree); err != nil {
			return err
		}
	}
	return q.wait(ctx, func() bool { return q.entries[0] == me })
}

// invalidate sends the entries from position i on back to merging.
func (q *Queue) invalidate(i int) {
	for _, en := range q.entries[i:] {
		en.tree = ""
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
