package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/rules"
)

// asItWas runs each gate that the candidate changed as it was before: on the
// view, and on the last view that the owner stood behind, so that a gate cannot
// be weakened by one item and relied on by the next.
func (t *task) asItWas(ctx context.Context, x exam, b bar, p *proof) (verdict, error) {
	candidate := t.Repo.FS(context.TODO(), x.tree)
	for _, before := range slices.Compact([]git.ID{t.state.View, t.state.Bar}) {
		for i, g := range x.gates {
			files, err := gate.AsItWas(t.Repo.FS(context.TODO(), before), candidate, t.InRoot("."), g.Command)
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
			was, err := e.Repo.Lookup(context.TODO(), source, name)
			if err != nil {
				return "", err
			}
			if change.New.Mode = git.Executable; was.IsZero() || was.Mode == git.Regular {
				change.New.Mode = git.Regular
			}
			if change.New.ID, err = e.Repo.WriteBlob(context.TODO(), content); err != nil {
				return "", err
			}
		}
		changes = append(changes, change)
	}
	return e.Repo.Edit(context.TODO(), tree, changes...)
}

// rerun runs the exam's gate at i on another tree. The gates before it run too, as it may need what they build.
func (t *task) rerun(ctx context.Context, x exam, i int, tree git.ID) (gate.Result, error) {
	results, _, err := t.gate(ctx, check{item: x.item, purpose: "as it was", tree: tree, gates: x.gates[:i+1], tolerate: commands(x.gates), alone: true})
	if err != nil {
		return gate.Result{}, err
	}
	return results[len(results)-1], nil
}
