package turn

import (
	"context"
	"slices"
	"sync"

	"ralph/internal/cond"
)

// Lanes hands out the agent lanes. A task gives its lane up while it is gated, and
// a correction must get that same lane back, ahead of any new item, as most agents
// resume a conversation nowhere else. It is safe for concurrent use.
type Lanes struct {
	changed *cond.Cond

	mu      sync.Mutex
	holder  []*Seat // by lane number less one
	parked  []int   // how many seats may come back to each
	waiting []*Seat
}

// A Seat is one task's claim on the lanes.
type Seat struct {
	pool   *Lanes
	want   int // the lane that it asks for; 0 for any
	lane   int // the one that it holds, or 0
	parked int // the one that it last left, or 0
}

// NewLanes returns n lanes. It broadcasts changed when one may have come free.
func NewLanes(n int, changed *cond.Cond) *Lanes {
	return &Lanes{changed: changed, holder: make([]*Seat, n), parked: make([]int, n)}
}

// Spare reports whether a new task could have a lane.
func (p *Lanes) Spare() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.choose(&Seat{}) > 0
}

// Seat returns a new seat, which holds the lane want, or any for 0, if that is free now.
func (p *Lanes) Seat(want int) *Seat {
	s := &Seat{pool: p}
	p.mu.Lock()
	defer p.mu.Unlock()
	s.ask(want)
	s.reserve()
	return s
}

// choose returns the lane that s may take now, or 0. A seat that takes any lane gets the free one that
// the fewest seats may come back to, and none that a waiting seat has a better claim on.
func (p *Lanes) choose(s *Seat) (best int) {
	if s.want > 0 && p.holder[s.want-1] == nil {
		return s.want
	} else if s.want > 0 {
		return 0
	}
	for i, holder := range p.holder {
		promised := slices.ContainsFunc(p.waiting, func(other *Seat) bool {
			return other.want == i+1 || other.want == 0 && !slices.Contains(p.waiting, s)
		})
		if holder == nil && !promised && (best == 0 || p.parked[i] < p.parked[best-1]) {
			best = i + 1
		}
	}
	return best
}

// Take waits until the seat holds the lane want, or any for 0, and returns it.
func (s *Seat) Take(ctx context.Context, want int) (lane int, err error) {
	p := s.pool
	s.update(func() {
		if s.ask(want); s.want > 0 && s.want != s.lane {
			s.release()
		}
		if s.lane == 0 {
			p.waiting = append(p.waiting, s)
		}
	})
	defer s.update(func() { p.waiting = slices.DeleteFunc(p.waiting, func(other *Seat) bool { return other == s }) })
	err = p.changed.Wait(ctx, func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		lane = s.reserve()
		return lane > 0
	})
	return lane, err
}

// Leave frees the seat's lane, which it may want again.
func (s *Seat) Leave() { s.update(s.release) }

// Close frees the seat's lane for good.
func (s *Seat) Close() {
	s.update(func() {
		s.release()
		s.park(0)
	})
}

// ask notes the lane that is wanted. A number above this invocation's lanes, as after a run with more, means any.
func (s *Seat) ask(want int) {
	if s.want = want; want > len(s.pool.holder) {
		s.want = 0
	}
}

func (s *Seat) reserve() int {
	if s.lane == 0 {
		if s.lane = s.pool.choose(s); s.lane > 0 {
			s.pool.holder[s.lane-1] = s
		}
	}
	return s.lane
}

func (s *Seat) release() {
	if s.lane > 0 {
		s.park(s.lane)
		s.pool.holder[s.lane-1], s.lane = nil, 0
	}
}

// park notes the lane that the seat may come back to.
func (s *Seat) park(lane int) {
	if s.parked > 0 {
		s.pool.parked[s.parked-1]--
	}
	if s.parked = lane; lane > 0 {
		s.pool.parked[lane-1]++
	}
}

func (s *Seat) update(change func()) {
	s.pool.mu.Lock()
	change()
	s.pool.mu.Unlock()
	s.pool.changed.Broadcast()
}
