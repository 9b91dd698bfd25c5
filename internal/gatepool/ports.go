package gatepool

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"ralph/internal/gate"
	"ralph/internal/proc"
)

const (
	// A gate with more than fewPorts picks most at random, so that one of them
	// counts as fixed only after two runs in a row had it.
	fewPorts = 8
	// rememberedGates bounds the commands, in each lane, whose ports are remembered.
	rememberedGates = 4096
	portPoll        = 200 * time.Millisecond
)

// portHistory remembers the ports on which gates listened, to tell when a gate
// may have reached another lane's server in place of its own.
type portHistory struct {
	changes atomic.Int32 // how often a gate moved to other ports outside the ephemeral range

	mu    sync.Mutex
	gates *simplelru.LRU[gateInLane, portUse]
}

type gateInLane struct {
	command string
	lane    int // anyLane for the last run in whichever lane
}

type portUse struct{ last, expected []int }

func newPortHistory() *portHistory {
	return &portHistory{gates: newLRU[gateInLane, portUse](rememberedGates)}
}

// distinct reports whether the project chooses its ports, by lane or at random.
// One or two changes may only be an edit of a fixed port.
func (h *portHistory) distinct() bool { return h.changes.Load() > 2 }

// expected returns, by command, the ports that j's gates are likely to want in a lane.
func (h *portHistory) expected(j job, lane int) map[string][]int {
	h.mu.Lock()
	defer h.mu.Unlock()
	ports := map[string][]int{}
	for _, g := range j.Gates {
		latest, _ := h.gates.Get(gateInLane{g.Command, anyLane})
		ports[g.Command] = latest.expected
		if here, ok := h.gates.Get(gateInLane{g.Command, lane}); ok { // each lane may have ports of its own
			ports[g.Command] = slices.Concat(here.expected, common(latest.expected, here.last))
		}
	}
	return ports
}

// learn notes the ports of a result. A gate that had none may have failed before it got that far.
func (h *portHistory) learn(r gate.Result, lane int) {
	own := numbers(ownPorts(r))
	if len(own) == 0 {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	use := portUse{last: own, expected: own}
	before, known := h.gates.Get(gateInLane{r.Gate.Command, anyLane})
	again := common(own, before.last)
	if len(own) > fewPorts {
		use.expected = again
	}
	if known && slices.ContainsFunc(ownPorts(r), func(p gate.Port) bool { return !p.Ephemeral && !slices.Contains(again, p.Number) }) {
		h.changes.Add(1)
	}
	h.gates.Add(gateInLane{r.Gate.Command, anyLane}, use)
	h.gates.Add(gateInLane{r.Gate.Command, lane}, use)
}

// clashes returns the other lanes' ports that the gate may have used: those that
// it is known to want and, unless ports are distinct, those that were contacted.
func (h *portHistory) clashes(r gate.Result, expected []int) (ports []gate.Port) {
	own := numbers(ownPorts(r))
	for _, p := range r.Ports {
		wanted := slices.Contains(expected, p.Number) || !p.Ephemeral && slices.Contains(own, p.Number)
		if p.Holder != gate.Self && (wanted || p.Contacted && !h.distinct()) {
			ports = append(ports, p)
		}
	}
	return ports
}

// sharing says what a gate would share with an agent that ran the same tests beside it, or "".
func sharing(r gate.Result) string {
	for _, p := range ownPorts(r) {
		if !p.Ephemeral {
			return fmt.Sprintf("a gate listens on port %d", p.Number)
		}
	}
	if r.Database != 0 {
		return fmt.Sprintf("a gate uses a database on port %d", r.Database)
	} else if r.PortsUnknown {
		return "this system does not show which ports a gate uses"
	}
	return ""
}

func ownPorts(results ...gate.Result) (ports []gate.Port) {
	for _, r := range results {
		for _, p := range r.Ports {
			if p.Holder == gate.Self {
				ports = append(ports, p)
			}
		}
	}
	return ports
}

func numbers(ports []gate.Port) (list []int) {
	for _, p := range ports {
		list = append(list, p.Number)
	}
	return list
}

func common(a, b []int) []int {
	return slices.DeleteFunc(slices.Clone(a), func(port int) bool { return !slices.Contains(b, port) })
}

// void turns a result into one that says nothing of the code, since a neighbour had port.
func void(r gate.Result, port gate.Port) gate.Result {
	why := fmt.Sprintf("This run does not count: another gate had a server on port %d, which this one may have used.", port.Number)
	if port.Holder == gate.Agent {
		why = fmt.Sprintf("This run does not count: an agent had a server on port %d, which the gate may have used. If that server is yours, stop it and ask again.", port.Number)
	}
	if r.Summary != "" {
		why += "\n\n" + r.Summary
	}
	r.Status, r.Summary, r.Tests = gate.TimedOut, why, nil
	return r
}

// awaitPorts reports whether, within limit, nothing on this machine listened on any of the ports.
func awaitPorts(ctx context.Context, ports []int, limit time.Duration) bool {
	ctx, cancel := proc.WithTimeout(ctx, limit, context.DeadlineExceeded)
	defer cancel()
	for ; ctx.Err() == nil; proc.Sleep(ctx, portPoll) {
		listeners, _ := proc.Listeners() // the next run will show whether they are free
		if !slices.ContainsFunc(listeners, func(l proc.Listener) bool { return slices.Contains(ports, l.Port) }) {
			return true
		}
	}
	return false
}
