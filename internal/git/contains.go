package git

import (
	"context"
	"maps"
	"slices"
	"strings"
)

// Containing returns the refs that have a commit in their history.
func (r *Repo) Containing(ctx context.Context, commit ID) ([]string, error) {
	out, err := r.git(ctx, "for-each-ref", "--format=%(refname)", "--contains", string(commit))
	return strings.Fields(out), err
}

// TracksPushes reports whether a push of any branch to any remote leaves a ref here. In a clone of a single branch it does not.
func (r *Repo) TracksPushes(ctx context.Context) (bool, error) {
	out, err := r.git(ctx, "config", "--list")
	untracked := map[string]bool{}
	for line := range strings.Lines(out) {
		key, value, _ := strings.Cut(line, "=")
		if name, ok := strings.CutSuffix(key, ".fetch"); ok && strings.HasPrefix(key, "remote.") {
			was, seen := untracked[name]
			untracked[name] = (was || !seen) && !strings.Contains(value, "refs/heads/*:")
		}
	}
	return !slices.Contains(slices.Collect(maps.Values(untracked)), true), err
}
