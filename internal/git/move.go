package git

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/proc"
)

const overwriteReason = "your changes to %s would be overwritten: commit them or move them aside"

// move takes the user's index and files from one commit to another.
type move struct {
	repo     *Repo
	from, to ID // trees
	changes  []Change
	deleted  map[string]string // the deleted paths, by their lower-case form
	folders  map[string]bool   // the folders that the written files lie in
	staged   []string          // what stagedPaths will list after the move
}

func (r *Repo) newMove(ctx context.Context, from, to ID) (*move, error) {
	fromTree, errFrom := r.commitsTree(ctx, from)
	toTree, errTo := r.commitsTree(ctx, to)
	if err := cmp.Or(errFrom, errTo); err != nil {
		return nil, err
	}
	changes, err := r.Diff(ctx, fromTree, toTree)
	m := r.moveBy(changes)
	m.from, m.to = fromTree, toTree
	return m, err
}

// moveBy returns a move that knows its changes, and no trees.
func (r *Repo) moveBy(changes []Change) *move {
	m := &move{repo: r, changes: changes, deleted: map[string]string{}, folders: map[string]bool{}}
	for _, c := range changes {
		if c.New.IsZero() {
			m.deleted[strings.ToLower(c.Path)] = c.Path
			continue
		}
		for folder := range lineage(path.Dir(c.Path)) {
			m.folders[folder] = true
		}
	}
	return m
}

func (r *Repo) commitsTree(ctx context.Context, commit ID) (ID, error) {
	if commit == "" {
		return r.emptyTree(), nil
	}
	c, err := r.ReadCommit(ctx, commit)
	return c.Tree, err
}

// refusals are read-tree's words for stopping before it has changed anything.
var refusals = []string{"not uptodate", "would be overwritten", "would be removed", "would lose", "resolve your current index", ".lock': File exists"}

// perform makes the move and commits the transaction. Ordinarily that is one
// run of git, which protects tracked files; it would overwrite an ignored one.
func (m *move) perform(ctx context.Context, transaction *proc.Pipe) error {
	if err := m.checkStagedFiles(ctx); err != nil {
		return err
	}
	if len(m.inTheWay()) == 0 {
		err := m.checkOut(ctx, m.from, transaction)
		if err == nil || !slices.ContainsFunc(refusals, func(words string) bool { return strings.Contains(err.Error(), words) }) {
			return err
		}
	}
	start, err := m.reconcile(ctx)
	if err != nil {
		return err
	}
	return m.checkOut(ctx, start, transaction)
}

// checkOut takes the index and the files from the tree start to m.to, and
// then commits the transaction. A shell says "commit" for us, so that once files
// have begun to change the branch follows even if we are killed.
func (m *move) checkOut(ctx context.Context, start ID, transaction *proc.Pipe) error {
	c := m.repo.bind(call{args: []string{"read-tree", "-m", "-u", string(start), string(m.to)}, stdout: transaction.Writer})
	c.wrapper = []string{"/bin/sh", "-c", `"$@" >&2 && echo commit`, "sh"}
	if _, err := c.run(ctx); err != nil {
		return err
	}
	m.repo.noteStaged(m.to, m.staged)
	_, err := transaction.ReadString('\n')
	return err
}

// inTheWay lists what stands where the move puts a file, and git does not track there.
func (m *move) inTheWay() []string {
	var paths []string
	for _, c := range m.changes {
		if c.New.IsZero() {
			continue
		}
		if file := m.repo.fileAbove(c.Path); file != "" {
			paths = append(paths, file)
			continue
		}
		info, err := os.Lstat(m.repo.onDisk(c.Path))
		switch {
		case err != nil || info.IsDir() && c.New.Mode == Submodule:
		case info.IsDir():
			paths = append(paths, m.filesIn(c.Path)...)
		case c.Old.IsZero() || c.Old.Mode == Submodule:
			paths = append(paths, c.Path)
		}
	}
	return slices.DeleteFunc(paths, m.deletes)
}

func (m *move) filesIn(folder string) (paths []string) {
	_ = filepath.WalkDir(m.repo.onDisk(folder), func(file string, d fs.DirEntry, err error) error {
		if err != nil || !d.IsDir() {
			paths = append(paths, folder+strings.TrimPrefix(file, m.repo.onDisk(folder)))
		}
		return nil
	})
	return paths
}

// deletes reports whether the move deletes the file at path, perhaps under a
// name that differs in case, on a file system that does not tell them apart.
func (m *move) deletes(path string) bool {
	if c, ok := findChange(m.changes, path); ok && c.New.IsZero() {
		return true
	}
	twin, ok := m.deleted[strings.ToLower(path)]
	if !ok {
		return false
	}
	a, errA := os.Lstat(m.repo.onDisk(path))
	b, errB := os.Lstat(m.repo.onDisk(twin))
	return errA == nil && errB == nil && os.SameFile(a, b)
}
