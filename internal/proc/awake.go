package proc

import (
	"context"
	"time"
)

// Sleep waits in steps of at most maxStep. A step that ends over maxDelay late shows that this process was stopped, or
// that the machine was asleep.
const (
	maxStep  = 250 * time.Millisecond
	maxDelay = 500 * time.Millisecond
)

// Sleep returns when ctx is done or this process has been awake for d. It reports
// whether the process was suspended meanwhile, by SIGSTOP or with its machine.
func Sleep(ctx context.Context, d time.Duration) (suspended bool) {
	for d > 0 {
		// By the wall clock, since the monotonic one stands still while a machine sleeps.
		step, began := min(d, maxStep), time.Now().Round(0)
		select {
		case <-ctx.Done():
			return suspended
		case <-time.After(step):
		}
		if time.Since(began) > step+maxDelay {
			suspended = true
		} else {
			d -= step
		}
	}
	return suspended
}

// WithTimeout is like context.WithTimeoutCause, but counts only the time awake, as Sleep does. A limit of zero means no
// limit.
func WithTimeout(ctx context.Context, limit time.Duration, cause error) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	if limit > 0 {
		go func() {
			Sleep(ctx, limit)
			cancel(cause)
		}()
	}
	return ctx, func() { cancel(nil) }
}

// AfterFunc calls f once this process has been awake for d, unless stop is called first.
func AfterFunc(d time.Duration, f func()) (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		if Sleep(ctx, d); ctx.Err() == nil {
			f()
		}
	}()
	return stop
}
