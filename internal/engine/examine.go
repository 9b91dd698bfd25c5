package engine

import (
	"context"
	"fmt"
	"slices"

	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/workflow"
)

// An exam is the gates' judgement of a candidate.
type exam struct {
	check               // its gates are compared with the bar
	extra  []plan.Gate  // these only have to be green
	strict bool         // progress on a red gate is not enough
	settle func() error // waits until the view is what the candidate was put on
}

// A proof is what a passed exam showed.
type proof struct {
	green   []plan.Gate // of the exam's own gates
	added   []plan.Gate // that the candidate brought to a project which is just appearing
	proved  bool        // something was red before it
	newBar  bool        // it changed a gate, as it may
	altered []string    // parts of gates that it changed unasked, and passes without
}

// A failure is a command that was not green, and what it said.
type failure struct{ command, output string }

// examine runs the gates on a candidate, and holds the results against the bar.
func (t *task) examine(ctx context.Context, x exam) (p proof, v verdict, err error) {
	known := x.gates
	if t.growing && x.purpose != "check" {
		p.added = t.newGates(t.Repo.FS(context.TODO(), x.tree))
	}
	x.item, x.here = t.item.ID, true
	x.gates = slices.Concat(known, p.added)
	for _, g := range x.extra {
		if !slices.Contains(commands(x.gates), g.Command) {
			x.gates = append(x.gates, g)
		}
	}
	b, err := t.barAt(ctx, check{tree: t.barTree(), gates: known})
	if err != nil {
		return p, v, err
	}
	for command, r := range b {
		if red(*r) && !x.strict {
			x.tolerate = append(x.tolerate, command)
		}
	}
	results, crowded, err := t.gate(ctx, x.check)
	if err == nil && x.settle != nil {
		if err = x.settle(); err == nil {
			b, err = t.barAt(ctx, check{tree: t.barTree(), gates: known})
		}
	}
	if err != nil {
		return p, v, err
	}
	if v, err = t.weigh(x, b, results, &p); err == nil && v != passed && crowded && slices.ContainsFunc(results, red) {
		x.alone = true
		if results, _, err = t.gate(ctx, x.check); err != nil {
			return p, v, err
		}
		if v, err = t.weigh(x, b, results, &p); v == passed && !t.bench.serial {
			t.bench.serial = true
			t.warnf("A gate that was red beside another is green alone, so gates now run one at a time. Give each lane its own port or database, by RALPH_LANE, to get the speed back.")
		}
	}
	if err != nil || v != passed {
		return p, v, err
	}
	if v, err = t.asItWas(ctx, x, b, &p); err == nil && v == passed {
		v, err = t.testsAsTheyWere(ctx, x, b, results, &p)
	}
	return p, v, err
}

// barTree is the tree that the task's results are compared with. Where items
// passed only the fast gates, the closing gates must look further back.
func (t *task) barTree() git.ID {
	if t.whole() && t.plan.Policy.FastGates {
		return t.state.Bar
	}
	return t.state.View
}

// weigh judges results one by one, and fills in what they prove.
func (t *task) weigh(x exam, b bar, results []gate.Result, p *proof) (verdict, error) {
	p.green, p.proved = nil, false
	for _, r := range results {
		command := r.Gate.Command
		isExtra := slices.Contains(commands(x.extra), command)
		c := gate.Compare(b[command], r)
		switch {
		case r.Status == gate.CannotRun && slices.Contains(commands(p.added), command):
			return verdict{}, cannotRun(r)
		case red(r) && (x.strict || isExtra || !c.Acceptable):
			t.red = &failure{command, r.Summary}
			why := fmt.Sprintf("`%s` failed.", command)
			if before := b[command]; before != nil && red(*before) && !x.strict {
				why += " It was red before this work too: " + c.Reason + "."
			}
			return verdictf(workflow.Refuse, "%s\n\n%s", why, r.Summary), nil
		case isExtra && r.Tests != nil && r.Tests.Ran() == 0:
			return verdictf(workflow.Refuse, "`%s` ran no test, so it shows nothing.", command), nil
		case c.Weakened != "" && !t.mayWeaken():
			return doubt(fmt.Sprintf("`%s` checks less than it did: %s", command, c.Weakened)), nil
		}
		if v := t.checkStrictness(r); v != passed {
			return v, nil
		}
		if r.Tests != nil && r.Tests.Ran() == 0 && t.whole() {
			t.warnf("The gate `%s` ran no tests, so it proves nothing.", command)
		}
		if green(r) && (b[command] != nil || slices.Contains(commands(p.added), command)) {
			p.green = append(p.green, r.Gate)
		}
		p.proved = p.proved || c.Proved
	}
	return passed, nil
}

// checkStrictness holds a gate to its closing line and to a clean tree, where the plan asks for that.
func (t *task) checkStrictness(r gate.Result) verdict {
	command := r.Gate.Command
	promised := func() bool {
		yes, err := gate.PromisesMarker(t.Repo.FS(context.TODO(), t.state.Bar), t.InRoot("."), command)
		return yes || err != nil
	}
	switch {
	case !t.plan.Policy.StrictGates:
		if len(r.Touched) > 0 && !t.InPlace {
			t.warnf("The gate `%s` changes tracked files (%s). Those changes are thrown away.", command, some(r.Touched))
		}
	case len(r.Touched) > 0:
		return verdictf(workflow.Refuse, "`%s` changed tracked files, which a gate of this plan must not: %s.", command, some(r.Touched))
	case green(r) && !r.Marker && (t.bench.marked[command] || promised()):
		return verdictf(workflow.Refuse, "`%s` exited 0, but its last line was not ALL GATES PASS.\n\n%s", command, r.Output)
	}
	return passed
}

// exam returns what the task's work has to pass. At the close that is every gate,
// and the verify command of every item that this run finished.
func (t *task) exam(purpose string) exam {
	x := exam{check: check{purpose: purpose, gates: t.landingGates()}, extra: verifyGate(t.spec())}
	x.strict = t.whole() || t.plan.Policy.Promise != "" && t.promisedDone()
	if t.whole() {
		for i, it := range t.state.Items {
			if it.Evidence != "" && !it.Task.Accepted {
				x.extra = append(x.extra, verifyGate(t.plan.Items[i])...)
			}
		}
	}
	return x
}
