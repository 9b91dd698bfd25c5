// Package cond is a condition variable whose wait can be cancelled.
package cond

import (
	"context"
	"sync"
)

// A Cond wakes goroutines that wait for a condition. The zero value is ready to use.
type Cond struct {
	mu   sync.Mutex
	next chan struct{}
}

// Broadcast makes every Wait check its condition again.
func (c *Cond) Broadcast() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.next != nil {
		close(c.next)
		c.next = nil
	}
}

// Wait calls ready now and after each Broadcast, with no lock held, until it
// reports true. If ctx is done first, Wait returns its cause.
func (c *Cond) Wait(ctx context.Context, ready func() bool) error {
	for ctx.Err() == nil {
		changed := c.subscribe()
		if ready() {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}

func (c *Cond) subscribe() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.next == nil {
		c.next = make(chan struct{})
	}
	return c.next
}
