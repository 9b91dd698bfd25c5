package cond

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func TestBroadcastWakesEveryWaiterWhoseConditionHolds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c Cond
		var level, woken atomic.Int32
		for _, needs := range []int32{1, 1, 2} {
			go func() {
				if c.Wait(t.Context(), func() bool { return level.Load() >= needs }) == nil {
					woken.Add(1)
				}
			}()
		}
		for _, want := range []int32{0, 2, 3} {
			synctest.Wait()
			if got := woken.Load(); got != want {
				t.Fatalf("at level %d, %d waiters have returned, want %d", level.Load(), got, want)
			}
			level.Add(1)
			c.Broadcast()
		}
	})
}

func TestBroadcastDuringTheCheckIsNotLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // a lost one is reported as a deadlock
		var c Cond
		checks := 0
		err := c.Wait(t.Context(), func() bool {
			c.Broadcast()
			checks++
			return checks == 2
		})
		if err != nil {
			t.Error(err)
		}
	})
}

func TestWaitReturnsTheCauseOfACancellation(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	cause := errors.New("stopped")
	err := new(Cond).Wait(ctx, func() bool {
		cancel(cause)
		return false
	})
	if !errors.Is(err, cause) {
		t.Errorf("got %v, want %v", err, cause)
	}
}
