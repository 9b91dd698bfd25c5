// Package baseline measures the tree that an attempt starts from, so that its
// work has something to be compared with, and the owner hears early of a red gate.
package baseline

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"sync"
	"sync/atomic"

	"ralph/internal/ecosystem"
	"ralph/internal/gate"
	"ralph/internal/gatepool"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/proc"
	"ralph/internal/runlog"
	"ralph/internal/verify"
	"ralph/internal/workspace"
)

// A Baseline serves one invocation. It is safe for concurrent use.
type Baseline struct {
	Log   *runlog.Log
	Pool  *gatepool.Pool
	Gates func() []plan.Gate
	Repo  *git.Repo
	Setup string // the owner's command

	probing sync.Mutex
	probed  bool
	begun   atomic.Bool // the gates have been started in the background
}

// Of returns the measurer for an attempt on an item. background runs a job whose error ends the run.
func (b *Baseline) Of(item plan.Item, background func(func(context.Context) error)) workspace.Measurer {
	return attempt{b, item, background}
}

// Ready fails if no lane can be set up for tree, or a gate's program is missing there, so that no agent
// starts in vain. Once it has succeeded, it does nothing.
func (b *Baseline) Ready(ctx context.Context, tree git.ID) error {
	b.probing.Lock()
	defer b.probing.Unlock()
	gates := b.Gates()
	if b.probed || len(gates) == 0 {
		return nil
	}
	workdir := ecosystem.Dir{FS: b.Repo.FS(ctx, tree), Path: path.Clean(b.Repo.Prefix)}
	probe, err := gate.Probe(workdir.FS, workdir.Path, gates, proc.Installed)
	installs := slices.ContainsFunc(ecosystem.All, func(e *ecosystem.Ecosystem) bool { return e.Setup != nil && workdir.Has(e.Setup.Roots...) })
	if err == nil && (probe != "" || b.Setup != "" || installs) {
		err = b.probe(ctx, tree, cmp.Or(probe, "true"))
	}
	b.probed = err == nil
	return err
}

// probe sets a lane up and runs command, which looks for the programs. If one seems to be missing,
// it runs the gates, as only they can tell for sure.
func (b *Baseline) probe(ctx context.Context, tree git.ID, command string) error {
	// It exits 0 either way, as a tool that is not found is no red gate.
	const found = "all found"
	g := plan.Gate{Name: "setup", Command: fmt.Sprintf("{ %s; } && echo %s; true", command, found)}
	results, err := b.Pool.Measure(ctx, gatepool.Request{Purpose: "setup", Commit: b.Log.Head().Tip, Tree: tree, Gates: []plan.Gate{g}})
	switch {
	case err != nil || len(results) == 0 || results[0].LastLine() == found:
		return err
	case results[0].Status == gate.SetupFailed:
		results[0].Gate = b.Gates()[0]
		return verify.CannotRun(results[0])
	}
	b.begun.Store(true)
	return b.gates(ctx, tree, b.Pool.Measure)
}

// Red returns the command of the first gate that was not green on the verified tree, and names no failed
// tests that items could mend one by one, or "". It passes over a detected gate that does not count yet.
func (b *Baseline) Red(ctx context.Context, gates []plan.Gate) (string, error) {
	for _, g := range gates {
		r, seen, err := b.Pool.Last(ctx, b.Log.Head().Verified, g.Command)
		if err != nil || seen && r.Status != gate.Green && !b.unbound(r) && (r.Tests == nil || len(r.Tests.Failed) == 0) {
			return g.Command, err
		}
	}
	return "", nil
}

// unbound reports whether r is the failure of a detected gate that counts only once it has been green.
func (b *Baseline) unbound(r gate.Result) bool {
	gates := b.Gates()
	i := slices.IndexFunc(gates, func(g plan.Gate) bool { return g.Command == r.Gate.Command && g.From != "" })
	if i < 0 {
		return false
	}
	r.Gate = gates[i]
	return gate.Unbound(r, gates)
}

// An attempt is the workspace.Measurer for one item.
type attempt struct {
	*Baseline
	item       plan.Item
	background func(func(context.Context) error)
}

func (a attempt) Now(ctx context.Context, tree git.ID) error {
	if err := a.gates(ctx, tree, a.Pool.Measure); err != nil {
		return err
	}
	return a.verify(ctx, tree, true)
}

// Soon runs the gates only for the first attempt, as each later tree has passed them. A red result is
// not reused: the agent beside the gate may have taken its port.
func (a attempt) Soon(verified, start git.ID) {
	if !a.begun.Swap(true) {
		a.background(func(ctx context.Context) error { return a.gates(ctx, verified, a.Pool.Prefetch) })
	}
	if len(plan.Besides(a.item.VerifyGate(), a.Gates())) > 0 {
		a.background(func(ctx context.Context) error { return a.verify(ctx, start, false) })
	}
}

// gates has run measure the gates on tree. It fails if one cannot run, and tells the owner, once, of each that is red.
func (b *Baseline) gates(ctx context.Context, tree git.ID, run func(context.Context, gatepool.Request) ([]gate.Result, error)) error {
	results, err := run(ctx, gatepool.Request{Purpose: "baseline", Commit: b.Log.Head().Tip, Tree: tree, Gates: b.Gates(), Here: true})
	for _, r := range results {
		if r.Status == gate.CannotRun && b.unbound(r) {
			continue // the verifier tells of it
		} else if r.Status == gate.CannotRun || r.Status == gate.SetupFailed {
			return verify.CannotRun(r)
		}
		notice := journal.Event{Type: journal.Notice, Reason: journal.RedAtStart, Text: fmt.Sprintf("The gate `%s` is red before any work begins.", r.Gate.Command)}
		err = cmp.Or(err, b.Log.AppendIf(ctx, notice, func(s *journal.State, e *journal.Event) bool {
			return r.Status != gate.Green && !slices.Contains(s.RedGates, e.Text)
		}))
	}
	return err
}

// verify measures the item's verify command on tree. here says that the checkout holds that tree.
func (a attempt) verify(ctx context.Context, tree git.ID, here bool) error {
	_, err := a.Pool.Measure(ctx, gatepool.Request{Item: a.item.ID, Purpose: "before", Commit: a.Log.Head().Tip, Tree: tree, Gates: a.item.VerifyGate(), Here: here})
	return err
}
