package gatepool_test

import (
	"context"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/proc"
	"ralph/internal/worker"
)

// port is contacted wherever a worker could tell.
func port(number int, holder gate.Holder) gate.Port {
	ephemeral := number > 32768
	return gate.Port{Number: number, Holder: holder, Ephemeral: ephemeral, Contacted: holder != gate.Self && !ephemeral}
}

func with(status gate.Status, ports ...gate.Port) gate.Result {
	return gate.Result{Status: status, Ports: ports}
}

func TestAGreenFromANeighboursServerIsNotBelieved(t *testing.T) {
	for name, c := range map[string]struct {
		number, baselines, random int
	}{
		"low port, never seen":    {3000, 0, 0},
		"ephemeral port":          {50051, 1, 0},
		"among many random ports": {50051, 2, 20},
	} {
		t.Run(name, func(t *testing.T) {
			f, meet := newFixture(t, 2), meeting()
			broken := f.request("broken", "test")
			serving := func(status gate.Status) gate.Result {
				r := with(status, port(c.number, gate.Self))
				for n := range c.random {
					r.Ports = append(r.Ports, port(40000+100*f.runs()+n, gate.Self))
				}
				return r
			}
			f.gate = func(context.Context, worker.Check, string) gate.Result { return serving(gate.Green) }
			for n := range c.baselines {
				f.want(f.Measure, f.request(fmt.Sprint(n), "test"), "green", n+1)
			}
			f.gate = func(_ context.Context, check worker.Check, _ string) gate.Result {
				if met := meet(); check.Tree != broken.Tree {
					return serving(gate.Green)
				} else if met {
					return with(gate.Green, port(c.number, gate.OtherGate))
				}
				return serving(gate.Red)
			}
			equal(t, "the results", f.together(f.Run, f.request("sound", "test"), broken), "green, red")
			f.wantSaid(fmt.Sprintf("Gates in two lanes use port %d, so gates now run one at a time.", c.number))
			f.wantSerial()
		})
	}
}

func TestDistinctPortsKeepRunningSideBySide(t *testing.T) {
	const rounds = 10
	for name, c := range map[string]struct {
		number    func(round, lane int) int
		extraRuns int
	}{
		"picked by the OS":       {func(round, lane int) int { return 40000 + 2*round + lane }, 0},
		"picked by the suite":    {func(round, lane int) int { return 10000 + 2*round + lane }, 4},
		"by lane":                {func(_, lane int) int { return 8000 + lane }, 6},
		"by lane, and ephemeral": {func(_, lane int) int { return 40000 + lane }, 6},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, 2)
			for round := range rounds {
				meet := meeting()
				f.gate = func(_ context.Context, check worker.Check, _ string) gate.Result {
					own := port(c.number(round, check.Lane), gate.Self)
					if meet() {
						return with(gate.Green, own, port(c.number(round, 3-check.Lane), gate.OtherGate))
					}
					return with(gate.Green, own)
				}
				equal(t, "the results", f.together(f.Run, f.request(fmt.Sprint("a", round), "test"), f.request(fmt.Sprint("b", round), "test")), "green, green")
			}
			if extra := f.runs() - 2*rounds; extra > c.extraRuns {
				t.Errorf("%d runs were repeated, want %d at most", extra, c.extraRuns)
			}
			f.wantSaid()
		})
	}
}

func TestAnAgentsIdleServerDisturbsOnlyAGateThatWantsItsPort(t *testing.T) {
	f := newFixture(t, 1)
	f.gate = func(context.Context, worker.Check, string) gate.Result {
		return with(gate.Green, port(3000, gate.Self))
	}
	f.want(f.Run, f.request("a", "test"), "green", 1)
	f.gate = func(context.Context, worker.Check, string) gate.Result {
		return with(gate.Green, gate.Port{Number: 3000, Holder: gate.Agent})
	}
	f.want(f.Run, f.request("b", "lint"), "green", 2)
	f.want(f.Prefetch, f.request("b", "test"), "timed_out", 3)
	equal(t, "the record", statuses(f.recorded[2]), "timed_out")
}

// agentServer listens on a real port, and has each gate report that an agent does.
func (f *fixture) agentServer() (server net.Listener) {
	if _, err := proc.Listeners(); err != nil {
		f.t.Skip(err)
	}
	server = must(net.Listen("tcp", "127.0.0.1:0"))
	f.t.Cleanup(func() { _ = server.Close() })
	f.gate = func(context.Context, worker.Check, string) gate.Result {
		return with(gate.Green, gate.Port{Number: server.Addr().(*net.TCPAddr).Port, Holder: gate.Agent, Contacted: true})
	}
	return server
}

func TestARunWaitsForAnAgentsServerAndThatAgentIsStillAnswered(t *testing.T) {
	f := newFixture(t, 1)
	server, r := f.agentServer(), f.request("a", "test", "lint")
	landing := make(chan string)
	go func() { landing <- statuses(must(f.Measure(t.Context(), r))) }()
	for f.runs() < 2 {
		time.Sleep(time.Millisecond)
	}

	var results []gate.Result
	worker.Listener{Gate: func(ctx context.Context, _ git.ID) (bool, string) {
		equal(t, "its baseline", statuses(must(f.Measure(ctx, r))), "timed_out timed_out")
		results = must(f.Run(ctx, r))
		return false, ""
	}}.Ask(t.Context(), r.Tree)
	equal(t, "the agent's answer", statuses(results), "timed_out")
	equal(t, "it says what to do", strings.Contains(results[0].Summary, "If that server is yours, stop it"), true)
	equal(t, "the runs", f.runs(), 4)

	f.mu.Lock()
	f.gate = func(context.Context, worker.Check, string) gate.Result { return with(gate.Red) }
	f.mu.Unlock()
	_ = server.Close()
	equal(t, "the landing's results", <-landing, "red red")
	f.wantSaid()
}

func TestAServerThatStaysIsNoGreen(t *testing.T) {
	f := newFixture(t, 1)
	f.options.Timeout = 10 * time.Millisecond
	f.restart()
	server := f.agentServer()
	f.want(f.Run, f.request("a", "test"), "timed_out", 2)
	// As when it runs on another machine, or is started again each time.
	_ = server.Close()
	f.options.Timeout = 0
	f.restart()
	f.want(f.Measure, f.request("a", "test"), "timed_out", 6)
	f.want(f.Measure, f.request("a", "test"), "timed_out", 12)
}

func TestWherePortsCannotBeSeenGatesTakeTurns(t *testing.T) {
	f, meet := newFixture(t, 2), meeting()
	f.gate = func(context.Context, worker.Check, string) gate.Result {
		if meet() {
			return gate.Result{Status: gate.Green, PortsUnknown: true}
		}
		return gate.Result{Status: gate.Red, PortsUnknown: true}
	}
	equal(t, "the results", f.together(f.Run, f.request("a", "test"), f.request("b", "test")), "red, red")
	f.wantSaid("does not show which ports a gate uses, so gates now run one at a time")
	f.wantSerial()
}

func TestWherePortsCannotBeSeenAnAgentsGreenIsNotReused(t *testing.T) {
	f := newFixture(t, 1)
	f.gate = func(context.Context, worker.Check, string) gate.Result {
		return gate.Result{Status: gate.Green, PortsUnknown: true}
	}
	r := f.request("a", "test")
	worker.Listener{Gate: func(ctx context.Context, _ git.ID) (bool, string) {
		equal(t, "the agent's answer", statuses(must(f.Run(ctx, r))), "green")
		return true, ""
	}}.Ask(t.Context(), r.Tree)
	f.want(f.Run, r, "green", 2)
	f.want(f.Run, r, "green", 2)
	f.wantSaid()
}
