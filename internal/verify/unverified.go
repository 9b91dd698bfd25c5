package verify

import (
	"context"
	"fmt"

	"ralph/internal/evidence"
	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/plan"
)

// Retain returns what must go on judging after changes that no call of Verify has seen
// became part of the verified tree: each gate's changed parts, and the tests that were
// edited, as the tree from has them.
func (v *Verifier) Retain(ctx context.Context, from, to git.ID, changes []git.Change, gates []plan.Gate) ([]evidence.Retained, error) {
	x := v.start(Candidate{Base: from}, Permissions{})
	edited := git.Paths(filter(changes, func(c git.Change) bool { return !c.Old.IsZero() && x.trees.isTest(c.Path) }))
	for _, g := range gates {
		parts, err := gate.AsItWas(v.Repo.FS(ctx, from), v.Repo.FS(ctx, to), x.trees.workdir(), g.Command, git.Paths(changes))
		if err != nil {
			return nil, fmt.Errorf("read the gate `%s`: %w", g.Command, err)
		}
		parts = filter(parts, func(p gate.Part) bool { return p.Role >= gate.Setting })
		x.retain(evidence.Retained{Paths: union(pathsOf(parts), edited), Command: g.Command})
	}
	return x.retains, nil
}
