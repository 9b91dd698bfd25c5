package verify

import (
	"context"
	"fmt"
	"path"
	"slices"

	"ralph/internal/gate"
	"ralph/internal/gatepool"
	"ralph/internal/git"
	"ralph/internal/plan"
)

type resultKey struct {
	tree    git.ID
	command string
}

func (x *verification) request(tree git.ID, purpose string, gates []plan.Gate) gatepool.Request {
	return gatepool.Request{Item: x.Item, Purpose: purpose, Commit: x.Commit, Tree: tree, Gates: gates}
}

type runFunc func(context.Context, gatepool.Request) ([]gate.Result, error)

// ask returns one result for each gate. A gate that the runner left out gets
// one with no status, or that of the setup that failed.
func (x *verification) ask(ctx context.Context, run runFunc, request gatepool.Request) ([]gate.Result, error) {
	if len(request.Gates) == 0 {
		return nil, nil
	}
	given, err := run(ctx, request)
	if err != nil {
		return nil, err
	}
	results := make([]gate.Result, len(request.Gates))
	for i, g := range request.Gates {
		switch {
		case i < len(given) && given[i].Gate.Command == g.Command:
			results[i] = given[i]
		case len(given) > 0 && given[0].Status == gate.SetupFailed:
			results[i] = given[0]
		}
		if results[i].Gate = g; !conclusive(results[i]) {
			results[i].Tests = nil
		}
		// A gate that runs again, for the sake of a later one, does not undo what was judged.
		key := resultKey{request.Tree, g.Command}
		if _, known := x.results[key]; !known || request.Here {
			x.results[key] = results[i]
		}
	}
	return results, nil
}

// measure returns what gates say of a tree that may well be red.
func (x *verification) measure(ctx context.Context, tree git.ID, purpose string, gates []plan.Gate) ([]gate.Result, error) {
	return x.ask(ctx, x.Runner.Measure, x.request(tree, purpose, gates))
}

// control returns what the last of gates says of a tree. Those before it run too,
// since it may need what they build. A red result of an earlier verification is
// not reused, so a flaky gate gets another chance.
func (x *verification) control(ctx context.Context, tree git.ID, gates []plan.Gate) (gate.Result, error) {
	key := resultKey{tree, gates[len(gates)-1].Command}
	if _, known := x.results[key]; !known {
		request := x.request(tree, "as it was", gates)
		for _, g := range gates {
			request.Tolerate = append(request.Tolerate, g.Command)
		}
		if _, err := x.ask(ctx, x.Runner.Run, request); err != nil {
			return gate.Result{}, err
		}
	}
	return x.results[key], nil
}

// upTo returns g, after the gates that run before it.
func (x *verification) upTo(g plan.Gate, also ...plan.Gate) []plan.Gate {
	gates := distinct(x.Gates, x.Added, also, []plan.Gate{g})
	return gates[:1+slices.IndexFunc(gates, func(other plan.Gate) bool { return other.Command == g.Command })]
}

// overlay returns onto with files as from has them, and then with parts of a gate that were read in from.
func (x *verification) overlay(ctx context.Context, onto, from git.ID, files []string, parts []gate.Part) (git.ID, error) {
	var changes []git.Change
	for _, p := range slices.Concat(wholeFiles(files), parts) {
		entry, err := x.Repo.Lookup(ctx, from, p.Path)
		if err == nil && p.Content != nil {
			if entry.Mode != git.Executable {
				entry.Mode = git.Regular
			}
			entry.ID, err = x.Repo.WriteBlob(ctx, p.Content)
		}
		if err != nil {
			return "", fmt.Errorf("take %s from tree %s: %w", p.Path, from.Short(), err)
		}
		changes = append(changes, git.Change{Path: p.Path, New: entry})
	}
	if len(changes) == 0 {
		return onto, nil
	}
	tree, err := x.Repo.Edit(ctx, onto, changes...)
	if err != nil {
		return "", fmt.Errorf("lay files of tree %s over %s: %w", from.Short(), onto.Short(), err)
	}
	return tree, nil
}

// asItWas runs a subject on the candidate, with files and parts as Base has them.
func (x *verification) asItWas(ctx context.Context, s *subject, files []string, parts []gate.Part) (gate.Result, error) {
	tree, err := x.overlay(ctx, x.Tree, x.Base, files, parts)
	if err != nil {
		return gate.Result{}, err
	}
	// The checks go through the subjects last to first, so one run serves all that need this tree.
	var also []plan.Gate
	for _, other := range x.subjects {
		if (other.deferred || len(other.parts) > 0) && slices.Equal(pathsOf(other.parts), pathsOf(s.parts)) {
			also = append(also, other.gate)
		}
	}
	return x.control(ctx, tree, x.upTo(s.gate, also...))
}

func (x *verification) workdir() string { return path.Clean(x.Repo.Prefix) }

func wholeFiles(files []string) (parts []gate.Part) {
	for _, file := range files {
		parts = append(parts, gate.Part{Path: file})
	}
	return parts
}

func pathsOf(parts []gate.Part) (files []string) {
	for _, p := range parts {
		files = append(files, p.Path)
	}
	return files
}

func union(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

// filter returns the elements that keep takes.
func filter[E any](list []E, keep func(E) bool) []E {
	return slices.DeleteFunc(slices.Clone(list), func(e E) bool { return !keep(e) })
}
