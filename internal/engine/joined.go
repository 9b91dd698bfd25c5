package engine

import (
	"context"

	"ralph/internal/git"
)

// spoiledBy returns the files that the merge on a tree joined, if work that was refused
// there passes on the tree that it was written on. The fault is then not its agent's.
func (t *task) spoiledBy(ctx context.Context, onto git.ID) ([]string, error) {
	m, err := t.e.Workspace.Merge(ctx, t.Work, onto)
	if err != nil || len(m.Joined) == 0 {
		return nil, err
	}
	d, _, err := t.candidate(ctx, t.Work, t.From, "unmerged")
	if err != nil {
		return nil, err
	}
	d.Advised = true // advice is no fault
	report, err := t.e.Verifier.Verify(ctx, d.Candidate, d.Permissions)
	if err != nil || report.Verdict() != passed {
		return nil, err
	}
	return m.Joined, nil
}
