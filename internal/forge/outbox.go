package forge

import (
	"cmp"
	"context"
	"sync"
	"time"

	"ralph/internal/config"
	"ralph/internal/tracker"
)

const (
	defaultTimeout = 15 * time.Second
	// flushTimeouts is how many timeouts the end of a run waits for an outbox.
	flushTimeouts = 3
)

// An outbox delivers messages one at a time and in order, beside the engine.
type outbox struct {
	timeout time.Duration // of one call
	deliver func(context.Context, message)
	missed  func(n int) // reports those that the flush had no time for

	mu      sync.Mutex
	waiting []message
	wake    chan struct{}
}

func newOutbox(timeout config.Duration, deliver func(context.Context, message), missed func(int)) *outbox {
	return &outbox{timeout: cmp.Or(timeout.Duration, defaultTimeout), deliver: deliver, missed: missed, wake: make(chan struct{}, 1)}
}

// post never blocks.
func (b *outbox) post(m message) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.waiting = append(b.waiting, m)
	select {
	case b.wake <- struct{}{}:
	default:
	}
}

func (b *outbox) take() (m message, ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.waiting) == 0 {
		return m, false
	}
	m, b.waiting = b.waiting[0], b.waiting[1:]
	return m, true
}

// start delivers until ctx is done, or flush has returned. Call that after the last post.
func (b *outbox) start(ctx context.Context) (flush func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	closing, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		for last := false; !last; {
			select {
			case <-b.wake:
			case <-closing:
				last = true
			}
			for ctx.Err() == nil {
				m, ok := b.take()
				if !ok {
					break
				}
				b.deliver(ctx, m)
			}
		}
	}()
	return func() {
		defer cancel(nil)
		defer time.AfterFunc(flushTimeouts*b.timeout, func() { cancel(tracker.Late(b.timeout)) }).Stop()
		close(closing)
		if <-done; len(b.waiting) > 0 {
			b.missed(len(b.waiting))
		}
	}
}

// within bounds one call.
func within(ctx context.Context, timeout time.Duration, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, tracker.Late(timeout))
	defer cancel()
	return call(ctx)
}
