package precommit

import (
	"context"

	"ralph/internal/git"
)

// Name names the hook that would judge work on top of HEAD, or returns "".
func Name(ctx context.Context, repo *git.Repo) (string, error) {
	tree, err := repo.Resolve(ctx, "HEAD^{tree}")
	if err != nil || tree == "" {
		return "", err
	}
	h, err := New(repo, nil).hookOf(ctx, tree)
	if err != nil || h == nil {
		return "", err
	}
	return h.name, nil
}
