package git

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"strings"
)

// Merge combines the changes that the trees ours and theirs each made to base.
// With conflicts, it lists their paths and the tree holds git's markers.
func (r *Repo) Merge(ctx context.Context, base, ours, theirs ID) (tree ID, conflicts []string, err error) {
	base, ours, theirs = cmp.Or(base, r.emptyTree()), cmp.Or(ours, r.emptyTree()), cmp.Or(theirs, r.emptyTree())
	if ours == base || ours == theirs {
		return theirs, nil, nil
	}
	ourChanges, errOurs := r.Diff(ctx, base, ours)
	theirChanges, errTheirs := r.Diff(ctx, base, theirs)
	if err := cmp.Or(errOurs, errTheirs); err != nil {
		return "", nil, err
	}
	if reaches(ourChanges, theirChanges) || reaches(theirChanges, ourChanges) {
		return r.mergeContents(ctx, base, ours, theirs)
	}
	tree, err = r.Edit(ctx, ours, theirChanges...)
	return tree, nil, err
}

// reaches reports whether a path of a is a path of b, or lies below one.
func reaches(a, b []Change) bool {
	for _, c := range a {
		for path := range lineage(c.Path) {
			if _, ok := findChange(b, path); ok {
				return true
			}
		}
	}
	return false
}

// findChange finds path in sorted changes.
func findChange(changes []Change, path string) (Change, bool) {
	i, ok := slices.BinarySearchFunc(changes, path, func(c Change, path string) int { return strings.Compare(c.Path, path) })
	if !ok {
		return Change{}, false
	}
	return changes[i], true
}

// lineage yields a, a/b and a/b/c for a/b/c.
func lineage(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := range len(path) + 1 {
			if (i == len(path) || path[i] == '/') && !yield(path[:i]) {
				return
			}
		}
	}
}

// mergeContents asks merge-tree, which takes only commits and finds their base
// by itself. Throw-away commits leave it no other base to find.
func (r *Repo) mergeContents(ctx context.Context, base, ours, theirs ID) (ID, []string, error) {
	root, err := r.Scratch(ctx, base, "", "base")
	if err != nil {
		return "", nil, err
	}
	left, errLeft := r.Scratch(ctx, ours, root, "ours")
	right, errRight := r.Scratch(ctx, theirs, root, "theirs")
	if err := cmp.Or(errLeft, errRight); err != nil {
		return "", nil, err
	}
	// Without directory renames, a new file stays where it was put, as it does when the paths do not meet.
	out, err := r.run(ctx, call{args: []string{
		"-c", "merge.renames=true", "-c", "merge.directoryRenames=false", "-c", "merge.conflictStyle=merge",
		"merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", string(left), string(right),
	}})
	fields := splitNUL(out)
	switch {
	case err == nil && len(fields) == 1:
		return ID(fields[0]), nil, nil
	case exited(err, 1) && len(fields) > 1:
		return ID(fields[0]), fields[1:], nil
	}
	return "", nil, cmp.Or(err, errors.New("git merge-tree: no tree in its answer"))
}
