package gatepool_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/worker"
)

// A machine runs gates that all want one port. The first to start gets it.
type machine struct {
	sound  map[git.ID]bool
	clash  string // what a gate does without the port: "nothing", "fails" or "borrows"
	delays []time.Duration

	mu      sync.Mutex
	busy    map[int]bool
	server  git.ID // the tree that answers on the port
	started int
	faults  []string
}

func (m *machine) gate(_ context.Context, c worker.Check, _ string) gate.Result {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.busy[c.Lane] || c.Lane < 1 || c.Lane > len(m.busy) {
		m.faults = append(m.faults, fmt.Sprint("lane ", c.Lane, " is taken, or is none"))
	}
	m.busy[c.Lane] = true
	defer func() { m.busy[c.Lane] = false }()
	judged, r := c.Tree, gate.Result{Status: gate.Red}
	switch {
	case m.clash == "nothing":
	case m.server == "":
		m.server, r.Ports = c.Tree, []gate.Port{port(3000, gate.Self)}
		defer func() { m.server = "" }()
	case m.clash == "borrows":
		judged, r.Ports = m.server, []gate.Port{port(3000, gate.OtherGate)}
	default:
		judged = ""
	}
	if m.sound[judged] {
		r.Status = gate.Green
	}
	m.started++
	delay := m.delays[m.started%len(m.delays)]
	m.mu.Unlock()
	time.Sleep(delay)
	m.mu.Lock()
	return r
}

func TestConcurrentCallersAreToldTheTruth(t *testing.T) {
	f := newFixture(t, 1)
	var trees []git.ID
	sound := map[git.ID]bool{}
	for n := range 12 {
		trees = append(trees, f.tree(fmt.Sprint(n/2), fmt.Sprint(n%2)))
		sound[trees[n]] = n < 6
	}
	micros := func(most int) *rapid.Generator[time.Duration] {
		return rapid.Map(rapid.IntRange(0, most), func(n int) time.Duration { return time.Duration(n) * time.Microsecond })
	}
	rapid.Check(t, func(t *rapid.T) {
		m := &machine{sound: sound, busy: map[int]bool{}}
		m.clash = rapid.SampledFrom([]string{"nothing", "fails", "borrows"}).Draw(t, "clash")
		m.delays = rapid.SliceOfN(rapid.Map(micros(2000), func(d time.Duration) time.Duration { return d + time.Millisecond }), 1, 5).Draw(t, "delays")
		f.options.Lanes, f.gate = rapid.IntRange(1, 4).Draw(t, "lanes"), m.gate
		for lane := range f.options.Lanes {
			m.busy[lane+1] = false
		}
		f.restart()

		wrong := make([]string, rapid.IntRange(2, 16).Draw(t, "callers"))
		var calls sync.WaitGroup
		for i := range wrong {
			name := rapid.SampledFrom([]string{"Run", "Measure", "Prefetch"}).Draw(t, "method")
			call := map[string]method{"Run": f.Run, "Measure": f.Measure, "Prefetch": f.Prefetch}[name]
			r := f.request("", "test")
			r.Tree, r.Exact = rapid.SampledFrom(trees).Draw(t, "tree"), rapid.Bool().Draw(t, "exact")
			ctx, cancel := context.WithCancel(t.Context())
			if rapid.IntRange(0, 4).Draw(t, "cancelled") == 4 {
				time.AfterFunc(micros(5000).Draw(t, "when"), cancel)
			}
			calls.Go(func() {
				defer cancel()
				results, err := call(ctx, r)
				want := map[bool]string{true: "green", false: "red"}[sound[r.Tree]]
				got := statuses(results)
				if doubtful := name == "Prefetch" && got != "green"; err != nil && ctx.Err() == nil || err == nil && got != want && !doubtful {
					wrong[i] = fmt.Sprintf("%s gave %q, %v, want %s", name, got, err, want)
				}
			})
		}
		calls.Wait()
		for _, fault := range append(wrong, m.faults...) {
			if fault != "" {
				t.Fatal(fault)
			}
		}
		if len(f.recorded) != len(f.checks) {
			t.Fatalf("%d runs, and %d recorded", len(f.checks), len(f.recorded))
		}
		if len(f.said) > 1 || m.clash == "nothing" && len(f.said) > 0 {
			t.Fatalf("the owner was told %q", f.said)
		}
	})
}
