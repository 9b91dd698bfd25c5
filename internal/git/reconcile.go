package git

import (
	"context"
	"slices"
)

// reconcile is the slow path of a move, taken when read-tree refuses or inTheWay finds a file. If
// the move would overwrite work of the user's, it changes nothing. Otherwise it stages
// the files that already have their new content, and returns the tree to move on from.
func (m *move) reconcile(ctx context.Context) (ID, error) {
	r := m.repo
	v, err := m.survey(ctx)
	if err != nil {
		return "", err
	}
	if len(v.obstacles) > 0 {
		return "", blockedByFiles(overwriteReason, v.obstacles)
	}
	for _, c := range v.displaced {
		if err := r.keepStaged(ctx, c.Path, c.New); err != nil {
			return "", err
		}
	}
	if err := r.stage(ctx, v.restage); err != nil {
		return "", err
	}
	if _, err := r.git(ctx, "update-index", "-q", "--ignore-submodules", "--refresh"); unlessNo(err) != nil {
		return "", err
	}
	return r.Edit(ctx, m.from, v.settled...)
}

// verdict sorts the changed paths by what the user's index and files hold there.
type verdict struct {
	obstacles []string // work of the user's
	settled   []Change // changes that are made already
	restage   []Change // index entries to write
	displaced []Change // staged versions that restage overwrites
}

func (m *move) survey(ctx context.Context) (v verdict, err error) {
	if err := m.repo.checkIdle(ctx); err != nil {
		return v, err
	}
	index, err := m.repo.readIndex(ctx)
	if err != nil {
		return v, err
	}
	if len(index.unmerged) > 0 {
		return v, blockedByFiles("there are conflicts in %s: resolve them", index.unmerged)
	}
	var paths []string
	for _, c := range m.changes {
		if c.New.IsZero() || !m.deletes(c.Path) {
			paths = append(paths, c.Path)
		}
	}
	files, err := m.repo.hashFiles(ctx, paths, index)
	if err != nil {
		return v, err
	}
	v.obstacles = slices.DeleteFunc(m.inTheWay(), func(path string) bool {
		_, judgedBelow := findChange(m.changes, path)
		return judgedBelow
	})
	for _, c := range m.changes {
		v.judge(c, index.entries[c.Path], files[c.Path])
	}
	return v, nil
}

func (v *verdict) judge(c Change, staged, file Entry) {
	switch {
	case staged == c.New: // the file stays, with whatever edit it holds
		v.settled = append(v.settled, c)
	case staged == c.Old && file.IsZero() && !c.New.IsZero(): // nothing to lose
	case staged == c.Old && file == c.Old: // unchanged, though git may have to look again
		v.restage = append(v.restage, Change{Path: c.Path, New: c.Old})
	case file == c.New || file.ID == c.New.ID && c.Old.ID != c.New.ID:
		v.settled, v.restage = append(v.settled, c), append(v.restage, c)
		if !staged.IsZero() && staged.ID != c.Old.ID && staged.ID != c.New.ID {
			v.displaced = append(v.displaced, Change{Path: c.Path, New: staged})
		}
	default:
		v.obstacles = append(v.obstacles, c.Path)
	}
}

// keepStaged keeps a staged version before the index forgets it. It may hold a
// secret, so it goes in a vault, and the ref's own commit only says where.
func (r *Repo) keepStaged(ctx context.Context, path string, e Entry) error {
	tree, err := r.Edit(ctx, "", Change{Path: path, New: e})
	if err != nil {
		return err
	}
	commit, err := r.Scratch(ctx, tree, "", "Keep a staged version of "+path)
	if err != nil {
		return err
	}
	ref := ourRefs + "recovery/staged/" + string(tree)
	note, err := r.Scratch(ctx, r.emptyTree(), "", "A staged version of "+path+" is kept in "+string(commit))
	if err != nil {
		return err
	}
	return VaultOf(r, ref).Keep(ctx, commit, note)
}
