package lane

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"time"

	"ralph/internal/git"
)

// A listing is what a folder held, compared with its tree.
type listing struct {
	tree      git.ID
	changed   time.Time // the folder's change time, if that was old enough for a later change to show
	untracked []string
	folders   []git.Change // the tracked ones
}

// untracked lists what the lane's folder dir holds beside tree. It reads only the
// folders that have changed since it last did, so it costs a turn no scan.
func (l *Lane) untracked(ctx context.Context, tree git.ID, dir string) (paths []string, err error) {
	list, err := l.list(ctx, tree, dir)
	if err != nil {
		return nil, err
	}
	paths = append(paths, list.untracked...)
	for _, folder := range list.folders {
		inner, err := l.untracked(ctx, folder.New.ID, folder.Path)
		if err != nil {
			return nil, err
		}
		paths = append(paths, inner...)
	}
	return paths, nil
}

func (l *Lane) list(ctx context.Context, tree git.ID, dir string) (listing, error) {
	const clockStep = 2 * time.Second // the coarsest of file systems
	list, full := listing{tree: tree}, filepath.Join(l.Dir, dir)
	if info, err := os.Lstat(full); err == nil && time.Since(changed(info)) > clockStep {
		list.changed = changed(info)
		if last := l.listings[dir]; last.tree == tree && last.changed.Equal(list.changed) {
			return last, nil
		}
	}
	found, _ := os.ReadDir(full) // the snapshot has just read it
	for _, file := range found {
		entry, err := l.files.repo.Lookup(ctx, tree, file.Name())
		if err != nil {
			return list, err
		} else if entry.IsZero() {
			list.untracked = append(list.untracked, path.Join(dir, file.Name()))
		} else if entry.Mode == git.Dir {
			list.folders = append(list.folders, git.Change{Path: path.Join(dir, file.Name()), New: entry})
		}
	}
	l.listings[dir] = list
	return list, nil
}
