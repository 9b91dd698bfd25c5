package verify

import (
	"context"
	"slices"

	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/journal"
)

// Grade returns the evidence that commands give for a candidate which has passed with a report.
// Gates that were only detected say nothing of a language that none of them runs.
func (v *Verifier) Grade(ctx context.Context, c Candidate, r Report) (journal.Evidence, error) {
	switch {
	case r.Proof.Holds():
		return journal.Proved, nil
	case r.Partial:
		return journal.Unchecked, nil
	case !c.Guessed || len(c.Gates)+len(c.Added) == 0 || len(c.Changes) == 0:
		return journal.Gated, nil
	}
	languages, err := gate.Uncovered(v.Repo.FS(ctx, c.Tree), trees{v.Repo}.workdir(), slices.Concat(c.Gates, c.Added, c.Required), git.Paths(c.Changes))
	if err != nil || len(languages) > 0 {
		return journal.Unchecked, err
	}
	return journal.Gated, nil
}
