package git

import (
	"context"
	"strings"
)

// Containing returns the refs that have a commit in their history.
func (r *Repo) Containing(ctx context.Context, commit ID) ([]string, error) {
	out, err := r.git(ctx, "for-each-ref", "--format=%(refname)", "--contains", string(commit))
	return strings.Fields(out), err
}
