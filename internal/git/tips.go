package git

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const stashRef = "refs/stash"

// Tips returns the commits that the user's branches and stashes stand at, each with a name that people know it by.
func (r *Repo) Tips(ctx context.Context) (map[ID]string, error) {
	branches, err := r.Refs(ctx, branchRefs)
	if err != nil {
		return nil, err
	}
	tips := map[ID]string{}
	for _, ref := range slices.Sorted(maps.Keys(branches)) {
		tips[branches[ref]] = strings.TrimPrefix(ref, branchRefs)
	}
	if top, err := r.Resolve(ctx, stashRef); err != nil || top == "" {
		return tips, err
	}
	stashes, err := r.git(ctx, "rev-list", "--walk-reflogs", stashRef, "--")
	for i, id := range strings.Fields(stashes) {
		tips[ID(id)] = fmt.Sprintf("stash@{%d}", i)
	}
	return tips, err
}

// LostTips returns those of earlier Tips that no branch or stash holds any more, sorted.
func (r *Repo) LostTips(ctx context.Context, earlier map[ID]string) (lost []ID, err error) {
	now, err := r.Tips(ctx)
	if err != nil {
		return nil, err
	}
	var revisions strings.Builder
	for id := range earlier {
		if now[id] == "" {
			fmt.Fprintln(&revisions, id)
		}
	}
	if revisions.Len() == 0 {
		return nil, nil
	}
	for id := range now {
		fmt.Fprintln(&revisions, "^"+id)
	}
	out, err := r.bind(call{args: []string{"rev-list", "--ignore-missing", "--stdin"}, stdin: revisions.String()}).text(ctx)
	for _, id := range strings.Fields(out) {
		if earlier[ID(id)] != "" {
			lost = append(lost, ID(id))
		}
	}
	slices.Sort(lost)
	return lost, err
}
