package git

import (
	"context"
	"errors"
)

// BranchRange returns the range of what HEAD has over the default branch, or "HEAD" if it is that branch or there is none.
func (r *Repo) BranchRange(ctx context.Context) (string, error) {
	main, mainErr := r.DefaultBranch(ctx)
	branch, head, headErr := r.Head(ctx)
	if err := errors.Join(mainErr, headErr); err != nil {
		return "", err
	}
	// The default branch may be in either place, or in neither.
	for _, name := range []string{"refs/heads/" + main, "refs/remotes/origin/" + main} {
		if at, err := r.Resolve(ctx, name); err != nil {
			return "", err
		} else if at != "" && at != head && main != branch {
			return name + "..HEAD", nil
		}
	}
	return "HEAD", nil
}
