package worker

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"ralph/internal/lane"
	"ralph/internal/proc"
)

// A timeout is why a turn was ended.
type timeout string

func (t timeout) Error() string { return string(t) }

// A clock ends a turn that takes too long, or that shows no sign of life.
type clock struct {
	stop func()
	last atomic.Pointer[time.Time]
	held atomic.Bool
}

// startClock times t, which works in dir.
func startClock(ctx context.Context, t Turn, dir string) (context.Context, *clock) {
	ctx, stop := proc.WithTimeout(ctx, t.Timeout, timeout(fmt.Sprintf("timed out after %s (--timeout)", t.Timeout)))
	ctx, cancel := context.WithCancelCause(ctx)
	c := &clock{stop: func() { cancel(nil); stop() }}
	c.pulse()
	if t.IdleTimeout > 0 {
		go func() {
			c.awaitIdle(ctx, t.IdleTimeout, dir)
			cancel(timeout(fmt.Sprintf("idle: no output and no write for %s (--idle-timeout)", t.IdleTimeout)))
		}()
	}
	return ctx, c
}

// pulse notes a sign of life.
func (c *clock) pulse() { c.last.Store(new(time.Now())) }

// hold keeps the turn from being idle until the function that it returns is called.
func (c *clock) hold() (release func()) {
	c.held.Store(true)
	return func() {
		c.pulse()
		c.held.Store(false)
	}
}

// awaitIdle returns when ctx is done or the turn has been idle for limit. It
// looks at the files only when it would otherwise end the turn. After a
// suspension the count starts again.
func (c *clock) awaitIdle(ctx context.Context, limit time.Duration, dir string) {
	for left := limit; left > 0; {
		suspended := proc.Sleep(ctx, left)
		if ctx.Err() != nil {
			return
		}
		if suspended || c.held.Load() {
			c.pulse()
		}
		if time.Since(*c.last.Load()) >= limit {
			if wrote := lane.LastWrite(dir); wrote.After(*c.last.Load()) && time.Until(wrote) < limit {
				c.last.Store(&wrote)
			}
		}
		left = limit - time.Since(*c.last.Load())
	}
}
