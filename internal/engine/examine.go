package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/rules"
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
		p.added = t.newGates(t.Repo.FS(x.tree))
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

// mayWeaken reports whether the plan allows fewer tests: outright, or by naming
// a file of tests that the work changes.
func (t *task) mayWeaken() bool {
	may := t.permits()
	changes, _ := t.code(t.From, t.Tree) // on an error, nothing is allowed
	return may.tests || slices.ContainsFunc(changes, func(c git.Change) bool { return rules.OfTests(c.Path) && rules.Names(may.text, c.Path) })
}

// checkStrictness holds a gate to its closing line and to a clean tree, where the plan asks for that.
func (t *task) checkStrictness(r gate.Result) verdict {
	command := r.Gate.Command
	switch {
	case !t.plan.Policy.StrictGates:
		if len(r.Touched) > 0 && !t.InPlace {
			t.warnf("The gate `%s` changes tracked files (%s). Those changes are thrown away.", command, some(r.Touched))
		}
	case len(r.Touched) > 0:
		return verdictf(workflow.Refuse, "`%s` changed tracked files, which a gate of this plan must not: %s.", command, some(r.Touched))
	case green(r) && !r.Marker && (t.bench.marked[command] || gate.PromisesMarker(t.Repo.FS(t.state.Bar), t.InRoot("."), command)):
		return verdictf(workflow.Refuse, "`%s` exited 0, but its last line was not ALL GATES PASS.\n\n%s", command, r.Output)
	}
	return passed
}

// asItWas runs each gate that the candidate changed as it was before: on the
// view, and on the last view that the owner stood behind, so that a gate cannot
// be weakened by one item and relied on by the next.
func (t *task) asItWas(ctx context.Context, x exam, b bar, p *proof) (verdict, error) {
	candidate := t.Repo.FS(x.tree)
	for _, before := range slices.Compact([]git.ID{t.state.View, t.state.Bar}) {
		for i, g := range x.gates {
			files, err := gate.AsItWas(t.Repo.FS(before), candidate, t.InRoot("."), g.Command)
			if err != nil {
				return verdict{}, err
			}
			if len(files) == 0 {
				continue
			}
			names, may := slices.Sorted(maps.Keys(files)), t.permits()
			if may.gates || !slices.ContainsFunc(names, func(name string) bool { return !rules.Names(may.text, name) }) {
				p.newBar = true
				continue
			}
			tree, err := t.overlay(x.tree, before, files)
			if err != nil {
				return verdict{}, err
			}
			r, err := t.rerun(ctx, x, i, tree)
			if err != nil {
				return verdict{}, err
			}
			if red(r) && (x.strict || !gate.Compare(b[g.Command], r).Acceptable) {
				return doubt(fmt.Sprintf("`%s` passes only because %s changed. As that gate was before, it fails.\n\n%s", g.Command, some(names), r.Summary)), nil
			}
			if before == t.state.View && x.purpose == "candidate" {
				p.altered = append(p.altered, names...)
			}
		}
	}
	return passed, nil
}

// overlay writes files over tree, with the modes that they have in source. Nil content removes a file.
func (e *Engine) overlay(tree, source git.ID, files map[string][]byte) (git.ID, error) {
	var changes []git.Change
	for name, content := range files {
		change := git.Change{Path: name}
		if content != nil {
			was, err := e.Repo.Lookup(source, name)
			if err != nil {
				return "", err
			}
			if change.New.Mode = git.Executable; was.IsZero() || was.Mode == git.Regular {
				change.New.Mode = git.Regular
			}
			if change.New.ID, err = e.Repo.WriteBlob(content); err != nil {
				return "", err
			}
		}
		changes = append(changes, change)
	}
	return e.Repo.Edit(tree, changes...)
}

// answerGate is `ralph gate` typed by the task's agent: the rules and the gates,
// as they will judge its files. Green is remembered, so landing costs no second run.
func (t *task) answerGate(ctx context.Context, tree git.ID) (ok bool, report string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	probe := *t
	if probe.Tree = tree; t.choosing() {
		probe.item = probe.chosen()
	}
	x := probe.exam("asked")
	v, err := probe.judge(ctx, x)
	switch {
	case err != nil:
		return false, "The gates could not be run: " + err.Error()
	case v != passed:
		return false, v.why
	}
	return true, strings.TrimSpace("All gates pass. " + strings.Join(commands(slices.Concat(x.gates, x.extra)), "; "))
}

// judge applies the rules and an exam to the task's work on the view, without landing it.
func (t *task) judge(ctx context.Context, x exam) (verdict, error) {
	changes, err := t.code(t.From, t.Tree)
	if err != nil {
		return verdict{}, err
	}
	if v, err := t.checkRules(changes); err != nil || v != passed {
		return v, err
	}
	var conflicts []string
	if x.tree, conflicts, err = t.candidate(t.state.View); err == nil && len(conflicts) > 0 {
		x.tree, _, err = t.onto(t.From) // landing will meet the conflict
	}
	if err != nil {
		return verdict{}, err
	}
	_, v, err := t.examine(ctx, x)
	return v, err
}

// candidate returns the tree to gate, if the work is to land on tree.
func (t *task) candidate(tree git.ID) (_ git.ID, conflicts []string, err error) {
	if t.InPlace {
		tree = t.From
	}
	return t.onto(tree)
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
