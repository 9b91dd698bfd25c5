package gatepool

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

// lanes hands out the gate lanes, first come, first served.
type lanes struct {
	free   *semaphore.Weighted // a run that must be alone takes all of it
	serial atomic.Bool         // every run must be alone

	mu   sync.Mutex
	held []*lease // by lane number less one
}

// A lease is one run's hold on a lane.
type lease struct {
	lane    int
	weight  int64
	crowded atomic.Bool // another lane was held at some time during it
}

func newLanes(n int) *lanes {
	return &lanes{free: semaphore.NewWeighted(int64(n)), held: make([]*lease, n)}
}

// anyLane asks acquire for the first lane that is free.
const anyLane = 0

// acquire waits for a lane. A caller that names one has it alone: all others stay idle.
func (l *lanes) acquire(ctx context.Context, lane int) (*lease, error) {
	alone := lane != anyLane || l.serial.Load()
	me := &lease{lane: lane, weight: 1}
	if alone {
		me.weight = int64(len(l.held))
	}
	if l.free.Acquire(ctx, me.weight) != nil {
		return nil, context.Cause(ctx)
	}
	if !alone && l.serial.Load() { // set while we waited
		l.free.Release(me.weight)
		return l.acquire(ctx, lane)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if lane == anyLane {
		me.lane = slices.Index(l.held, nil) + 1
	}
	for _, other := range l.held {
		if other != nil {
			other.crowded.Store(true)
			me.crowded.Store(true)
		}
	}
	l.held[me.lane-1] = me
	return me, nil
}

func (l *lanes) release(me *lease) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held[me.lane-1] = nil
	l.free.Release(me.weight)
}

// A keyedLock is a lock for each name. The zero value is ready.
type keyedLock struct{ held sync.Map }

func (k *keyedLock) lock(ctx context.Context, name string) (unlock func(), err error) {
	mine := make(chan struct{})
	for {
		theirs, taken := k.held.LoadOrStore(name, mine)
		if !taken {
			return func() { k.held.Delete(name); close(mine) }, nil
		}
		select {
		case <-theirs.(chan struct{}):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}
