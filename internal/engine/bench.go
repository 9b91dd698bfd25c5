package engine

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/worker"
)

// A check asks what gates say of a tree.
type check struct {
	item, purpose string
	tree          git.ID
	gates         []plan.Gate
	tolerate      []string // commands whose failure does not end it
	exact         bool     // only a result for this very tree will do, books included
	alone         bool     // no other check may run beside it
	here          bool     // in place: the checkout holds the tree
}

// The bench is the gate lanes, and what has been seen on them.
type bench struct {
	running []*trial // by lane number less one
	serial  bool     // the gates have shown that they cannot overlap
	lonely  int      // checks that wait to run alone
	chores  int

	measuring   map[sample]bool
	recent, old map[sample]gate.Result // two generations, so that memory stays flat
	wasGreen    map[sample]bool        // of every tree, to tell a flaky gate
	marked      map[string]bool        // commands that have ended with the line of a strict gate
	saidRed     map[string]bool        // commands that the owner has been told are red
}

type trial struct{ alone, crowded bool }

// A sample names a result: a command, on a tree with or without its books.
type sample struct {
	tree    git.ID
	command string
}

func newBench(lanes int) bench {
	return bench{
		running: make([]*trial, lanes), measuring: map[sample]bool{},
		recent: map[sample]gate.Result{}, wasGreen: map[sample]bool{}, marked: map[string]bool{}, saidRed: map[string]bool{},
	}
}

func (b *bench) remember(tree git.ID, r gate.Result) {
	const generation = 256
	if len(b.recent) >= generation {
		b.old, b.recent = b.recent, map[sample]gate.Result{}
	}
	b.recent[sample{tree, r.Gate.Command}] = r
}

// recall returns a result for each gate, if there is one that accept takes for all.
func (b *bench) recall(tree git.ID, gates []plan.Gate, accept func(gate.Result) bool) (results []gate.Result, ok bool) {
	for _, g := range gates {
		r, found := b.recent[sample{tree, g.Command}]
		if !found {
			r, found = b.old[sample{tree, g.Command}]
		}
		if !found || !accept(r) {
			return nil, false
		}
		b.remember(tree, r)
		results = append(results, r)
	}
	return results, true
}

func green(r gate.Result) bool  { return r.Status == gate.Green }
func red(r gate.Result) bool    { return !green(r) }
func cannot(r gate.Result) bool { return red(r) && r.Status != gate.Red && r.Status != gate.TimedOut }
func either(gate.Result) bool   { return true }

// codeOf returns tree without the files that the engine writes.
func (e *Engine) codeOf(tree git.ID) (git.ID, error) {
	var gone []git.Change
	for _, name := range e.writtenBooks() {
		gone = append(gone, git.Change{Path: name})
	}
	return e.Repo.Edit(context.TODO(), tree, gone...)
}

// gate runs a check, unless all its gates are known to be green there. crowded
// says that another check ran beside it.
func (e *Engine) gate(ctx context.Context, c check) (results []gate.Result, crowded bool, err error) {
	code, err := e.codeOf(c.tree)
	if err != nil {
		return nil, false, err
	}
	key := code
	if c.exact {
		key = c.tree
	}
	if results, ok := e.bench.recall(key, c.gates, green); ok {
		return results, false, nil
	}
	if results, crowded, err = e.try(ctx, c); err != nil {
		return nil, false, err
	}
	for _, r := range results {
		at := sample{code, r.Gate.Command}
		if was, seen := e.bench.wasGreen[sample{key, at.command}]; seen && was != green(r) && !c.alone {
			e.flaky(r.Gate)
		}
		e.bench.wasGreen[at], e.bench.wasGreen[sample{key, at.command}] = green(r), green(r)
		e.bench.marked[at.command] = e.bench.marked[at.command] || r.Marker
		e.bench.remember(code, r)
		e.bench.remember(c.tree, r)
	}
	return results, crowded, nil
}

func (e *Engine) flaky(g plan.Gate) {
	if text := fmt.Sprintf("The gate `%s` is flaky: it was both red and green on the same code.", g.Command); !slices.Contains(e.state.Flaky, text) {
		e.emit(journal.Event{Type: journal.Flaky, Text: text})
	}
}

// try runs a check on the first gate lane that is free.
func (e *Engine) try(ctx context.Context, c check) (results []gate.Result, crowded bool, err error) {
	me, b := &trial{alone: c.alone}, &e.bench
	lane, err := e.takeGateLane(ctx, me)
	if err != nil {
		return nil, false, err
	}
	defer func() {
		b.running[lane-1] = nil
		e.changed.Broadcast()
	}()
	if c.here && e.settings.InPlace {
		if c.tree, err = e.local.Snapshot(context.TODO()); err != nil {
			return nil, false, err
		}
	}
	id := fmt.Sprintf("gates-%04d", e.state.CheckCount+1)
	record := journal.Check{ID: id, Purpose: c.purpose, Lane: lane, Tree: c.tree, Log: "logs/" + id + ".log"}
	e.emit(journal.Event{Type: journal.GatesStarted, Item: c.item, Check: new(record)})
	req := worker.Check{
		Base: e.state.Tip, Tree: c.tree, Lane: lane, Tolerate: c.tolerate,
		Setup: e.settings.Setup, Timeout: e.settings.GateTimeout, Log: filepath.Join(e.log.Dir, record.Log),
	}
	req.Gates = slices.Clone(c.gates)
	for i := range req.Gates {
		req.Gates[i].JUnit = cmp.Or(req.Gates[i].JUnit, e.settings.JUnit)
	}
	e.outside(func() { results, err = e.gates.Check(ctx, req) })
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		results = nil
	}
	for _, r := range results {
		seen := journal.GateResult{Name: r.Gate.Name, Command: r.Gate.Command, Green: green(r), Summary: r.Summary, Took: r.Took}
		if r.Tests != nil {
			seen.Tests = r.Tests.Ran()
		}
		record.Results = append(record.Results, seen)
	}
	e.emit(journal.Event{Type: journal.GatesEnded, Item: c.item, Check: &record})
	return results, me.crowded, err
}

func (e *Engine) takeGateLane(ctx context.Context, me *trial) (lane int, err error) {
	b := &e.bench
	if me.alone {
		b.lonely++
		defer func() { b.lonely-- }()
	}
	err = e.await(ctx, func() bool {
		lane = slices.Index(b.running, nil) + 1
		shunned := slices.ContainsFunc(b.running, func(other *trial) bool { return other != nil && (other.alone || me.alone || b.serial) })
		return lane > 0 && !shunned && (me.alone || b.lonely == 0)
	})
	if err != nil {
		return 0, err
	}
	for _, other := range b.running {
		if other != nil {
			other.crowded, me.crowded = true, true
		}
	}
	b.running[lane-1] = me
	return lane, nil
}
