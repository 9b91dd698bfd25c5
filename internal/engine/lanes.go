package engine

import (
	"context"
	"slices"
)

// A lanePool hands out the agent lanes. A task gives its lane up while it is
// gated, and a correction must get that same lane back, ahead of any new item.
type lanePool struct {
	holder  []*task // by lane number less one
	parked  []int   // how many tasks may come back to each
	waiting []*task
}

func newLanePool(n int) lanePool { return lanePool{holder: make([]*task, n), parked: make([]int, n)} }

// spare reports whether a new task could have a lane.
func (p *lanePool) spare() bool { return p.choose(&task{}) > 0 }

// choose returns the lane that t may take now, or 0.
func (p *lanePool) choose(t *task) int {
	if want := t.wantedLane(len(p.holder)); want > 0 {
		if p.holder[want-1] == nil {
			return want
		}
		return 0
	}
	best := 0
	for i, holder := range p.holder {
		promised := slices.ContainsFunc(p.waiting, func(other *task) bool {
			want := other.wantedLane(len(p.holder))
			return want == i+1 || want == 0 && !slices.Contains(p.waiting, t)
		})
		if holder == nil && !promised && (best == 0 || p.parked[i] < p.parked[best-1]) {
			best = i + 1
		}
	}
	return best
}

// reserve gives t a lane if it can have one now.
func (p *lanePool) reserve(t *task) bool {
	if t.lane == 0 {
		if t.lane = p.choose(t); t.lane == 0 {
			return false
		}
		p.holder[t.lane-1] = t
	}
	return true
}

// release frees t's lane. Unless t is over, it may want that lane again.
func (p *lanePool) release(t *task, over bool) {
	if t.parked > 0 {
		p.parked[t.parked-1]--
	}
	if t.lane > 0 {
		p.holder[t.lane-1], t.parked, t.lane = nil, t.lane, 0
	}
	if over {
		t.parked = 0
	} else if t.parked > 0 {
		p.parked[t.parked-1]++
	}
}

// wantedLane returns the lane where t's conversation is, or 0 if any of n will do.
func (t *task) wantedLane(n int) int {
	want := 0
	switch {
	case t.item == nil:
	case t.item.Turn != nil:
		want = t.item.Turn.Lane
	case t.Asked != "":
		want = t.context().Lane
	}
	if want > n {
		return 0
	}
	return want
}

// takeLane waits until t holds a lane that suits its next turn.
func (t *task) takeLane(ctx context.Context) error {
	p := &t.lanes
	if want := t.wantedLane(len(p.holder)); want > 0 && want != t.lane {
		t.leaveLane()
	}
	p.waiting = append(p.waiting, t)
	err := t.await(ctx, func() bool { return p.reserve(t) })
	p.waiting = slices.DeleteFunc(p.waiting, func(other *task) bool { return other == t })
	t.changed.Broadcast()
	return err
}

func (t *task) leaveLane() {
	t.lanes.release(t, false)
	t.changed.Broadcast()
}
