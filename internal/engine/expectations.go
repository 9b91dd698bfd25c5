package engine

import (
	"context"
	"fmt"
	"slices"

	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/rules"
)

// testsAsTheyWere makes sure that what the candidate turned green is owed to its
// code. A red test says what is wanted, so it must pass as it was written, with
// the data that it had. A green one may change along with the behaviour.
func (t *task) testsAsTheyWere(ctx context.Context, x exam, b bar, results []gate.Result, p *proof) (verdict, error) {
	for _, before := range slices.Compact([]git.ID{t.state.View, t.state.Bar}) {
		if before != t.state.View && !slices.ContainsFunc(results, func(r gate.Result) bool { return gate.Mended(b[r.Gate.Command], r, nil) }) {
			break
		}
		edits, permitted, err := t.changedExpectations(before, x.tree)
		if err != nil {
			return verdict{}, err
		}
		// What the plan let change is, while still red, what later items must meet.
		p.newBar = p.newBar || permitted && slices.ContainsFunc(results, red)
		if len(edits.Changes) == 0 {
			continue
		}
		onlyAdds := !slices.ContainsFunc(edits.Changes, func(c git.Change) bool { return !c.Old.IsZero() })
		for i, r := range results {
			was, err := t.without(ctx, b, r)
			if err != nil {
				return verdict{}, err
			}
			// A runner that cannot be read test by test may have been red for want of any test.
			if !gate.Mended(was, r, edits.Added) || onlyAdds && (was.Tests == nil || r.Tests == nil) {
				continue
			}
			tree, err := t.Repo.Edit(context.TODO(), x.tree, undo(edits.Changes)...)
			if err != nil {
				return verdict{}, err
			}
			old, err := t.rerun(ctx, x, i, tree)
			if err != nil {
				return verdict{}, err
			}
			if what := gate.Unearned(*was, r, old, edits.Rewritten, edits.Added); what != "" {
				return doubt(fmt.Sprintf("%s went from red to green only because %s changed. With the tests as they were, the code still fails.\n\n%s",
					what, some(paths(edits.Changes)), old.Summary)), nil
			}
		}
	}
	return passed, nil
}

// changedExpectations returns what tree changed in the tests without the plan's
// leave, and whether it changed anything with it.
func (t *task) changedExpectations(before, tree git.ID) (edits rules.Expectations, permitted bool, err error) {
	changes, err := t.code(before, tree)
	if err != nil {
		return edits, false, err
	}
	edits, err = rules.ChangedExpectations(rules.Diff{Changes: changes, Objects: t.Repo.Blobs(context.TODO())})
	may, all := t.permits(), len(edits.Changes)
	edits.Changes = slices.DeleteFunc(edits.Changes, func(c git.Change) bool { return may.tests || rules.Names(may.text, c.Path) })
	return edits, len(edits.Changes) < all, err
}

// without returns what r's command says without the task's work, or nil. A verify
// command counts only test by test: as a whole it is red until its tests are written.
func (t *task) without(ctx context.Context, b bar, r gate.Result) (*gate.Result, error) {
	if was := b[r.Gate.Command]; was != nil || r.Tests == nil || r.Gate.Command != t.spec().Verify {
		return was, nil
	}
	was, err := t.verifyBefore(ctx)
	if was == nil || was.Tests == nil {
		return nil, err
	}
	return was, err
}

// verifyBefore returns what the item's verify command says without the task's work.
func (t *task) verifyBefore(ctx context.Context) (*gate.Result, error) {
	before := t.From
	if t.InPlace {
		before = t.state.View
	}
	b, err := t.measure(ctx, check{item: t.item.ID, purpose: "before", tree: before, gates: verifyGate(t.spec())})
	return b[t.spec().Verify], err
}
