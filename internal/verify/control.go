package verify

import (
	"context"
	"slices"

	"ralph/internal/gate"
	"ralph/internal/plan"
)

// upTo returns g, after the gates that run before it.
func (c Candidate) upTo(g plan.Gate, also ...plan.Gate) []plan.Gate {
	gates := distinct(c.Gates, c.Added, also, []plan.Gate{g})
	return gates[:1+slices.IndexFunc(gates, func(other plan.Gate) bool { return other.Command == g.Command })]
}

// asItWas runs a subject on the candidate, with files and parts as Base has them.
func (x *verification) asItWas(ctx context.Context, s *subject, files []string, parts []gate.Part) (gate.Result, error) {
	tree, err := x.trees.overlay(ctx, x.Tree, x.Base, files, parts)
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
	return x.trials.control(ctx, tree, x.upTo(s.gate, also...))
}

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
