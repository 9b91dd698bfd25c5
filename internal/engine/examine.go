package engine

import (
	"context"
	"slices"
	"strings"

	"ralph/internal/gate"
	"ralph/internal/gatepool"
	"ralph/internal/plan"
	"ralph/internal/verify"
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
	verify.Report
	added []plan.Gate // that the candidate brought to a project which is just appearing
}

// A failure is a command that was not green, and what it said.
type failure struct{ command, output string }

// examine has the verifier judge a candidate.
func (t *task) examine(ctx context.Context, x exam) (p proof, v verdict, err error) {
	if t.growing && x.purpose != "check" {
		p.added = t.newGates(t.Repo.FS(ctx, x.tree))
	}
	c := verify.Candidate{
		Item: t.item.ID, Purpose: x.purpose, Tree: x.tree, Gates: x.gates, Added: p.added, Required: x.extra,
		Green: x.strict, Exact: x.exact, Strict: t.plan.Policy.StrictGates,
		Prove: x.purpose == "candidate" && !t.whole() && !t.Accepted,
	}
	runner := &gateRunner{task: t}
	if x.settle != nil { // the gates run while the queue ahead is still being judged
		b, err := t.barAt(ctx, check{tree: t.state.View, gates: x.gates})
		if err != nil {
			return p, v, err
		}
		ahead := gatepool.Request{Item: c.Item, Purpose: c.Purpose, Tree: c.Tree, Here: true}
		for _, g := range slices.Concat(x.gates, p.added, x.extra) {
			if !slices.Contains(commands(ahead.Gates), g.Command) {
				ahead.Gates = append(ahead.Gates, g)
			}
			if r := b[g.Command]; r != nil && red(*r) && !x.strict {
				ahead.Tolerate = append(ahead.Tolerate, g.Command)
			}
		}
		if runner.ahead, err = runner.Run(ctx, ahead); err == nil {
			err = x.settle()
		}
		if err != nil {
			return p, v, err
		}
	}
	c.Commit, c.Base, c.Retained, c.Deferred = t.state.Tip, t.state.View, t.retained, t.allGates()
	if !t.InPlace {
		c.Start = t.From
	}
	for _, it := range t.plan.Items {
		c.Deferred = append(c.Deferred, verifyGate(it)...)
	}
	if c.Changes, err = t.code(t.From, t.Tree); err != nil {
		return p, v, err
	}
	verifier := verify.Verifier{Repo: t.Repo, Runner: runner, Secrets: t.local.Secrets}
	if p.Report, err = verifier.Verify(ctx, c, t.permissions()); err != nil {
		return p, v, err
	}
	for _, warning := range p.Warnings {
		if !t.InPlace || !strings.Contains(warning, "tracked files") {
			t.warnf("%s", warning)
		}
	}
	if c, objects := p.Objection(); objects && c.Command != "" {
		t.red = &failure{c.Command, c.Output}
	}
	return p, verdictOf(p.Report), nil
}

func verdictOf(r verify.Report) verdict {
	switch c, objects := r.Objection(); {
	case !objects:
		return passed
	case c.Remedy == verify.Undo:
		return broke("%s", c.Reason)
	case c.Remedy == verify.Mend:
		return verdictf(workflow.Refuse, "%s", c.Reason)
	default:
		return doubt(c.Reason)
	}
}

// A gateRunner runs the verifier's gates on the bench.
type gateRunner struct {
	*task
	ahead []gate.Result // of the candidate
}

func (g *gateRunner) Run(ctx context.Context, r gatepool.Request) ([]gate.Result, error) {
	if r.Here && g.ahead != nil {
		return g.ahead, nil
	}
	c := check{item: r.Item, purpose: r.Purpose, tree: r.Tree, gates: r.Gates, tolerate: r.Tolerate, exact: r.Exact, here: r.Here, alone: !r.Here}
	results, crowded, err := g.gate(ctx, c)
	if err == nil && crowded && slices.ContainsFunc(results, red) {
		c.alone = true
		if results, _, err = g.gate(ctx, c); err == nil && !slices.ContainsFunc(results, red) && !g.bench.serial {
			g.bench.serial = true
			g.warnf("A gate that was red beside another is green alone, so gates now run one at a time. Give each lane its own port or database, by RALPH_LANE, to get the speed back.")
		}
	}
	return results, err
}

func (g *gateRunner) Measure(ctx context.Context, r gatepool.Request) (results []gate.Result, err error) {
	c := check{item: r.Item, purpose: r.Purpose, tree: r.Tree, gates: r.Gates}
	if r.Purpose == "baseline" {
		c.item, c.alone = "", true
	}
	b, err := g.measure(ctx, c)
	for _, each := range r.Gates {
		if b[each.Command] != nil {
			results = append(results, *b[each.Command])
		}
	}
	return results, err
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
