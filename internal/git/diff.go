package git

import (
	"cmp"
	"context"
	"strings"
)

// Diff lists the files that differ between two trees, sorted by path.
// It reads only the folders that differ. "" is the empty tree.
func (r *Repo) Diff(ctx context.Context, from, to ID) ([]Change, error) {
	return r.appendDiff(ctx, nil, "", from, to)
}

func (r *Repo) appendDiff(ctx context.Context, changes []Change, dir string, from, to ID) ([]Change, error) {
	if from == to {
		return changes, nil
	}
	before, errFrom := r.readTree(ctx, from)
	after, errTo := r.readTree(ctx, to)
	err := cmp.Or(errFrom, errTo)
	for err == nil && len(before)+len(after) > 0 {
		var order int
		switch {
		case len(after) == 0:
			order = -1
		case len(before) == 0:
			order = 1
		case before[0] == after[0]:
			before, after = before[1:], after[1:]
			continue
		default:
			order = strings.Compare(before[0].key(), after[0].key())
		}
		var c Change
		if order <= 0 {
			c.Path, c.Old, before = dir+before[0].key(), before[0].entry(), before[1:]
		}
		if order >= 0 {
			c.Path, c.New, after = dir+after[0].key(), after[0].entry(), after[1:]
		}
		if strings.HasSuffix(c.Path, "/") {
			changes, err = r.appendDiff(ctx, changes, c.Path, c.Old.ID, c.New.ID)
		} else if c.Old != c.New {
			changes = append(changes, c)
		}
	}
	return changes, err
}
