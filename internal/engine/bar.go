package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/plan"
)

// A bar is what the gates say without the candidate, by command.
type bar map[string]*gate.Result

// allGates returns the gates that the final tree must pass.
func (e *Engine) allGates() []plan.Gate {
	if gates, declared := e.settings.DeclaredGates(e.plan); declared {
		return gates
	}
	return e.detected
}

// landingGates returns the gates that the task's work must pass.
func (t *task) landingGates() []plan.Gate {
	gates := t.allGates()
	fast := slices.DeleteFunc(slices.Clone(gates), func(g plan.Gate) bool { return !g.Fast })
	if t.plan.Policy.FastGates && len(fast) > 0 && !t.whole() {
		return fast
	}
	return gates
}

func verifyGate(it plan.Item) []plan.Gate {
	if it.Verify == "" {
		return nil
	}
	return []plan.Gate{{Name: "verify " + it.ID, Command: it.Verify}}
}

func commands(gates []plan.Gate) []string {
	list := make([]string, len(gates))
	for i, g := range gates {
		list[i] = g.Command
	}
	return list
}

// measure returns what every one of c's gates says of its tree, red or green,
// and runs them only if that is not known.
func (e *Engine) measure(ctx context.Context, c check) (bar, error) {
	if len(c.gates) == 0 {
		return bar{}, nil
	}
	code, err := e.codeOf(c.tree)
	if err != nil {
		return nil, err
	}
	at := sample{code, c.gates[0].Command}
	if err := e.await(ctx, func() bool { return !e.bench.measuring[at] }); err != nil {
		return nil, err
	}
	results, known := e.bench.recall(code, c.gates, either)
	if !known {
		e.bench.measuring[at] = true
		defer delete(e.bench.measuring, at)
		c.tolerate = commands(c.gates)
		if results, _, err = e.gate(ctx, c); err != nil {
			return nil, err
		}
	}
	b := bar{}
	for _, r := range results {
		b[r.Gate.Command] = &r
	}
	return b, nil
}

// barAt measures a tree of the verified side. Gates that cannot run there end the run.
func (e *Engine) barAt(ctx context.Context, c check) (bar, error) {
	c.purpose, c.alone = "baseline", true
	b, err := e.measure(ctx, c)
	for _, g := range c.gates {
		if r := b[g.Command]; r != nil && cannot(*r) {
			return nil, cannotRun(*r)
		}
	}
	return b, err
}

func cannotRun(r gate.Result) error {
	return fmt.Errorf("the gate `%s` cannot run: %s", r.Gate.Command, r.Summary)
}

// baseline runs every gate on the tree that work starts from. Beside an agent, a
// red gate may only have lost a port to it: that result is forgotten, so that
// whoever needs it measures again.
func (e *Engine) baseline(ctx context.Context, view git.ID) error {
	turns := e.state.Turns
	b, err := e.barAt(ctx, check{tree: view, gates: e.allGates(), here: true})
	if err != nil {
		return err
	}
	code, err := e.codeOf(view)
	for _, g := range e.allGates() {
		if r := b[g.Command]; r == nil || green(*r) {
			continue
		}
		if !e.bench.saidRed[g.Command] {
			e.bench.saidRed[g.Command] = true
			e.noticef("The gate `%s` is red before any work begins.", g.Command)
		}
		if !e.settings.InPlace && (e.state.Turns > turns || len(e.tasks) > 0) {
			delete(e.bench.recent, sample{code, g.Command})
			delete(e.bench.recent, sample{view, g.Command})
		}
	}
	if err != nil {
		return err
	}
	return e.saveBar()
}

// redAtStart names a gate that is red on the view, with no way to work it down test by test.
func (t *task) redAtStart() string {
	code, err := t.codeOf(t.state.View)
	for _, g := range t.landingGates() {
		at := sample{code, g.Command}
		wasGreen, seen := t.bench.wasGreen[at]
		if r := t.bench.recent[at]; err == nil && seen && !wasGreen && (r.Tests == nil || len(r.Tests.Failed) == 0) {
			return g.Command
		}
	}
	return ""
}

const barFile = "bar.json"

// A savedBar is what the gates said of the view, for the next process. In place
// it cannot be measured again once an agent has been at work.
type savedBar struct {
	Code    git.ID        `json:"code"`
	Setup   string        `json:"setup,omitempty"`
	Results []gate.Result `json:"results"`
}

func (e *Engine) saveBar() error {
	code, err := e.codeOf(e.state.View)
	if err != nil || !e.settings.InPlace {
		return err
	}
	saved := savedBar{Code: code, Setup: e.settings.Setup}
	for _, generation := range []map[sample]gate.Result{e.bench.old, e.bench.recent} {
		for at, r := range generation {
			if at.tree == code && !cannot(r) {
				saved.Results = append(saved.Results, r)
			}
		}
	}
	data, err := json.Marshal(saved)
	return errors.Join(err, e.store(barFile, string(data)))
}

// loadBar does without a file that is missing or torn: that only costs a run of the gates.
func (e *Engine) loadBar() {
	var saved savedBar
	data, _ := os.ReadFile(filepath.Join(e.log.Dir, barFile))
	if json.Unmarshal(data, &saved) == nil && saved.Setup == e.settings.Setup && leftInPlace(e.state) {
		for _, r := range saved.Results {
			e.bench.remember(saved.Code, r)
			e.bench.wasGreen[sample{saved.Code, r.Gate.Command}] = green(r)
			e.bench.saidRed[r.Gate.Command] = red(r) && e.rejoins()
		}
	}
}
