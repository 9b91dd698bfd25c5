package git

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const stashRef = "refs/stash"

// Tips returns the commits that the user's branches and stashes stand at, by the names that people know them by.
func (r *Repo) Tips(ctx context.Context) (map[string]ID, error) {
	branches, err := r.Refs(ctx, branchRefs)
	if err != nil {
		return nil, err
	}
	tips := map[string]ID{}
	for ref, id := range branches {
		tips[strings.TrimPrefix(ref, branchRefs)] = id
	}
	if top, err := r.Resolve(ctx, stashRef); err != nil || top == "" {
		return tips, err
	}
	stashes, err := r.git(ctx, "rev-list", "--walk-reflogs", stashRef, "--")
	for i, id := range strings.Fields(stashes) {
		tips[fmt.Sprintf("stash@{%d}", i)] = ID(id)
	}
	return tips, err
}

// LostTips returns the sorted names of those earlier Tips that none of the later ones holds.
func (r *Repo) LostTips(ctx context.Context, earlier, now map[string]ID) (lost []string, err error) {
	var revisions strings.Builder
	for name, id := range earlier {
		if now[name] != id {
			fmt.Fprintln(&revisions, id)
		}
	}
	if revisions.Len() == 0 {
		return nil, nil
	}
	for _, id := range now {
		fmt.Fprintln(&revisions, "^"+id)
	}
	out, err := r.bind(call{args: []string{"rev-list", "--ignore-missing", "--stdin"}, stdin: revisions.String()}).text(ctx)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(earlier)), func(name string) bool { return !strings.Contains(out, string(earlier[name])) }), err
}
