package git

import (
	"io/fs"
	"os"
)

// stagedFiles remembers which files an index adds to a tree, for as long as that
// index file is not written again. So a run asks git once, not for every item.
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

// stagedAdditions lists the files that the index has and tree has not. It may list more.
func (r *Repo) stagedAdditions(tree ID) ([]string, error) {
	if known := r.staged.Load(); known != nil && known.tree == tree {
		index, err := os.Stat(r.indexFile())
		if err == nil && os.SameFile(index, known.index) && index.ModTime().Equal(known.index.ModTime()) && index.Size() == known.index.Size() {
			return known.paths, nil
		}
	}
	out, err := r.run(call{args: []string{"diff-index", "--cached", "--name-only", "--diff-filter=A", "-z", string(tree), "--"}})
	return splitNUL(out), err
}

// checkStagedFiles refuses a move that puts a file where the user has staged a
// folder, or the reverse. Git would drop the staged file without a word.
func (m *move) checkStagedFiles() error {
	staged, err := m.repo.stagedAdditions(m.from)
	if err != nil {
		return err
	}
	var clashes []string
	for _, path := range staged {
		if _, overtaken := findChange(m.changes, path); !overtaken {
			m.staged = append(m.staged, path)
		}
		for above := range lineage(path) {
			c, _ := findChange(m.changes, above)
			if above == path && m.folders[path] || above != path && !c.New.IsZero() {
				clashes = append(clashes, path)
			}
		}
	}
	if len(clashes) > 0 {
		return blockedByFiles(overwriteReason, clashes)
	}
	return nil
}
