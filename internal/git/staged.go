package git

import (
	"context"
	"io/fs"
	"os"
)

// stagedFiles remembers which files an index adds to a tree or takes from it, until
// the index is written again. So a run asks git once, not for every item.
type stagedFiles struct {
	index fs.FileInfo
	tree  ID
	paths []string
}

func (r *Repo) noteStaged(tree ID, paths []string) {
	if index, err := os.Stat(r.indexFile()); err == nil {
		r.staged.Store(&stagedFiles{index, tree, paths})
	}
}

// stagedPaths lists the files that only one of the index and tree has.
func (r *Repo) stagedPaths(ctx context.Context, tree ID) ([]string, error) {
	if known := r.staged.Load(); known != nil && known.tree == tree {
		index, err := os.Stat(r.indexFile())
		if err == nil && os.SameFile(index, known.index) && index.ModTime().Equal(known.index.ModTime()) && index.Size() == known.index.Size() {
			return known.paths, nil
		}
	}
	out, err := r.run(ctx, call{args: []string{"diff-index", "--cached", "--name-only", "--diff-filter=AD", "-z", string(tree), "--"}})
	return splitNUL(out), err
}

// checkStagedFiles refuses the moves in which git would drop, without a word, a
// file that the user has added to the index or taken out of it.
func (m *move) checkStagedFiles(ctx context.Context) error {
	staged, err := m.repo.stagedPaths(ctx, m.from)
	if err != nil {
		return err
	}
	var clashes []string
	for _, path := range staged {
		c, changed := findChange(m.changes, path)
		if !changed {
			m.staged = append(m.staged, path)
		}
		var clash bool
		if changed && c.New.IsZero() { // no longer tracked, so unprotected if it is ignored
			info, _ := m.repo.lstatFile(path)
			clash = info != nil
		} else {
			clash = m.folders[path] || m.writesAbove(path)
		}
		if clash {
			clashes = append(clashes, path)
		}
	}
	if len(clashes) > 0 {
		return blockedByFiles(overwriteReason, clashes)
	}
	return nil
}

// writesAbove reports whether the move puts a file where path needs a folder.
func (m *move) writesAbove(path string) bool {
	for folder := range lineage(path) {
		if c, _ := findChange(m.changes, folder); folder != path && !c.New.IsZero() {
			return true
		}
	}
	return false
}
