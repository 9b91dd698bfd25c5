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

func (turn timeout) Error() string { return string(turn) }

// A timer ends a turn that takes too long, or is idle for too long.
type timer struct {
	stop func()
	last atomic.Pointer[time.Time]
	held atomic.Bool
}

// startTimer times turn, which works in dir.
func startTimer(ctx context.Context, turn Turn, dir string) (context.Context, *timer) {
	ctx, stop := proc.WithTimeout(ctx, turn.Timeout, timeout(fmt.Sprintf("timed out after %s (--timeout)", turn.Timeout)))
	ctx, cancel := context.WithCancelCause(ctx)
	t := &timer{stop: func() { cancel(nil); stop() }}
	t.touch()
	if turn.IdleTimeout > 0 {
		go func() {
			t.awaitIdle(ctx, turn.IdleTimeout, dir)
			cancel(timeout(fmt.Sprintf("idle: no output and no write for %s (--idle-timeout)", turn.IdleTimeout)))
		}()
	}
	return ctx, t
}

// touch notes activity.
func (t *timer) touch() { t.last.Store(new(time.Now())) }

// hold keeps the turn from being idle until the function that it returns is called.
func (t *timer) hold() (release func()) {
	t.held.Store(true)
	return func() {
		t.touch()
		t.held.Store(false)
	}
}

// awaitIdle returns when ctx is done or the turn has been idle for limit. It
// looks at the files only when it would otherwise end the turn. After a
// suspension the count starts again.
func (t *timer) awaitIdle(ctx context.Context, limit time.Duration, dir string) {
	for left := limit; left > 0; {
		suspended := proc.Sleep(ctx, left)
		if ctx.Err() != nil {
			return
		}
		if suspended || t.held.Load() {
			t.touch()
		}
		if time.Since(*t.last.Load()) >= limit {
			if wrote := lane.LastWrite(dir); wrote.After(*t.last.Load()) && time.Until(wrote) < limit {
				t.last.Store(&wrote)
			}
		}
		left = limit - time.Since(*t.last.Load())
	}
}
