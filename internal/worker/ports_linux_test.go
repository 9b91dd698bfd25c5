package worker_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"testing"

	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/proc"
	"ralph/internal/worker"
)

// lowPorts returns n ports that are free and not ephemeral.
func lowPorts(n int) (ports []int) {
	for port := 20000 + os.Getpid()%10000; len(ports) < n; port++ {
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil && listener.Close() == nil {
			ports = append(ports, port)
		}
	}
	return ports
}

func TestAResultNamesThePortsOfEveryLane(t *testing.T) {
	t.Parallel()
	b, signals, ports := newFixture(t), t.TempDir(), lowPorts(4)
	own, neighbours, busy, idle := ports[0], ports[1], ports[2], ports[3]
	self, err := os.Executable()
	b.must(err)
	await := func(name any) string { return fmt.Sprintf("until [ -e %s/%v ]; do sleep 0.02; done\n", signals, name) }
	serve := func(port int) string {
		return fmt.Sprintf("setsid %s serve %d %s/%[2]d >/dev/null 2>&1 &\n", self, port, signals) + await(port)
	}
	contact := func(port int) string { return fmt.Sprintf("cat </dev/tcp/127.0.0.1/%d\n", port) }
	outsider, err := net.Listen("tcp", "127.0.0.1:0")
	b.must(err)
	defer outsider.Close()

	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan bool)
	defer func() { cancel(); <-ended }()
	go func() {
		defer close(ended)
		_, _ = b.Check(ctx, worker.Check{Base: b.base, Tree: b.tree, Lane: 2, Gates: []plan.Gate{{Command: serve(neighbours) + "sleep 600"}}})
	}()
	var result gate.Result
	b.finish(b.request(b.tree, serve(busy)+serve(idle)+contact(idle)+"ralph gate"), worker.Listener{Gate: func(ctx context.Context, tree git.ID) (bool, string) {
		equal(t, "the agent waits", worker.AgentWaits(ctx), true)
		result = b.check(tree, await(neighbours)+serve(own)+serve(0)+contact(busy)+"sleep 1")[0]
		return true, ""
	}})

	data, err := os.ReadFile(signals + "/0")
	b.must(err)
	random, err := strconv.Atoi(string(data))
	b.must(err)
	want := []gate.Port{
		{Number: own, Holder: gate.Self}, {Number: neighbours, Holder: gate.OtherGate},
		{Number: busy, Holder: gate.Agent, Contacted: true}, {Number: idle, Holder: gate.Agent},
		{Number: random, Holder: gate.Self, Ephemeral: true},
	}
	if result.PortsUnknown || !slices.Equal(result.Ports, want) {
		t.Errorf("the ports are %+v, want %+v\n%s", result.Ports, want, result.Output)
	}
}

func TestAResultNamesTheDatabaseThatTheGateUses(t *testing.T) {
	t.Parallel()
	b := newFixture(t)
	for _, port := range []int{5984, 7687, 26257} {
		server, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
		if err != nil {
			continue
		}
		defer server.Close()
		client, err := net.Dial("tcp", server.Addr().String()) // not the gate's
		b.must(err)
		defer client.Close()
		equal(t, "with no connection", b.check(b.tree, "sleep 0.1")[0].Database, 0)
		equal(t, "with one", b.check(b.tree, fmt.Sprintf("exec 3</dev/tcp/127.0.0.1/%d; sleep 2", port))[0].Database, port)
		return
	}
	t.Fatal("no port of a database is free")
}

func BenchmarkListeners(b *testing.B) {
	for b.Loop() {
		if _, err := proc.Listeners(); err != nil {
			b.Fatal(err)
		}
	}
}
