package fleet

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A session names the worker and the lane that hold a conversation. The engine stores it,
// as text, in place of the agent's own session id.
type session struct {
	worker string
	lane   int
	id     string // the agent's own, if it has one
}

func (s session) String() string { return fmt.Sprintf("%s/%d/%s", s.worker, s.lane, s.id) }

// parseSession returns the zero session for one that no worker wrote.
func parseSession(encoded string) session {
	parts := strings.SplitN(encoded, "/", 3)
	if len(parts) < 3 {
		return session{}
	}
	lane, err := strconv.Atoi(parts[1])
	if err != nil || lane < 1 {
		return session{}
	}
	return session{parts[0], lane, parts[2]}
}

// lanes hands out a worker's lane numbers. A correction gets its own lane ahead
// of new work, which gets the one that has been free the longest.
type lanes struct {
	mu      sync.Mutex
	free    []int
	waiting []*claim
}

type claim struct {
	want    int // 0: any
	granted chan int
}

func newLanes(n int) *lanes {
	l := &lanes{}
	for i := range n {
		l.free = append(l.free, i+1)
	}
	return l
}

// take waits for the lane numbered want, or with 0 for any.
func (l *lanes) take(ctx context.Context, want int) (int, error) {
	c := l.claim(want)
	select {
	case lane := <-c.granted:
		return lane, nil
	case <-ctx.Done():
		l.withdraw(c)
		return 0, context.Cause(ctx)
	}
}

func (l *lanes) claim(want int) *claim {
	l.mu.Lock()
	defer l.mu.Unlock()
	c := &claim{want, make(chan int, 1)}
	if i := slices.IndexFunc(l.free, func(lane int) bool { return want == 0 || want == lane }); i >= 0 {
		c.granted <- l.free[i]
		l.free = slices.Delete(l.free, i, i+1)
	} else {
		l.waiting = append(l.waiting, c)
	}
	return c
}

// withdraw ends a claim, and passes on a lane that it was granted meanwhile.
func (l *lanes) withdraw(c *claim) {
	l.mu.Lock()
	l.waiting = slices.DeleteFunc(l.waiting, func(other *claim) bool { return other == c })
	l.mu.Unlock()
	select {
	case lane := <-c.granted:
		l.give(lane)
	default:
	}
}

func (l *lanes) give(lane int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, want := range []int{lane, 0} {
		if i := slices.IndexFunc(l.waiting, func(c *claim) bool { return c.want == want }); i >= 0 {
			l.waiting[i].granted <- lane
			l.waiting = slices.Delete(l.waiting, i, i+1)
			return
		}
	}
	l.free = append(l.free, lane)
}
