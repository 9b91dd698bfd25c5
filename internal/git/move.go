package git

import (
	"cmp"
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
	staged   []string          // files that only the index has
}

func (r *Repo) newMove(from, to ID) (*move, error) {
	fromTree, errFrom := r.commitsTree(from)
	toTree, errTo := r.commitsTree(to)
	if err := cmp.Or(errFrom, errTo); err != nil {
		return nil, err
	}
	changes, err := r.Diff(fromTree, toTree)
	m := &move{repo: r, from: fromTree, to: toTree, changes: changes, deleted: map[string]string{}, folders: map[string]bool{}}
	for _, c := range changes {
		if c.New.IsZero() {
			m.deleted[strings.ToLower(c.Path)] = c.Path
			continue
		}
		for folder := range lineage(path.Dir(c.Path)) {
			m.folders[folder] = true
		}
	}
	return m, err
}

func (r *Repo) commitsTree(commit ID) (ID, error) {
	if commit == "" {
		return r.emptyTree(), nil
	}
	c, err := r.ReadCommit(commit)
	return c.Tree, err
}

// checkOut updates the index and the files, or refuses and changes nothing, and
// then commits the transaction. A shell says "commit" for us, so that once files
// have begun to change the branch follows even if we are killed.
func (m *move) checkOut(transaction *proc.Pipe) error {
	c := m.repo.bind(call{args: []string{"read-tree", "-m", "-u", string(m.from), string(m.to)}, stdout: transaction.Writer})
	c.wrapper = []string{"/bin/sh", "-c", `"$@" >&2 && echo commit`, "sh"}
	if _, err := c.run(); err != nil {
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

// reconcile looks at each changed path, after git or inTheWay has objected. If
// nothing of the user's is at stake it brings the index in line with the files,
// so that checkOut passes. Otherwise it changes nothing.
func (m *move) reconcile() error {
	r := m.repo
	if err := r.checkIdle(); err != nil {
		return err
	}
	index, err := r.readIndex()
	if err != nil {
		return err
	}
	if len(index.unmerged) > 0 {
		return blockedByFiles("there are conflicts in %s: resolve them", index.unmerged)
	}
	var paths []string
	for _, c := range m.changes {
		if c.New.IsZero() || !m.deletes(c.Path) {
			paths = append(paths, c.Path)
		}
	}
	files, err := r.hashFiles(paths, index)
	if err != nil {
		return err
	}
	obstacles := slices.DeleteFunc(m.inTheWay(), func(path string) bool {
		_, judgedBelow := findChange(m.changes, path)
		return judgedBelow
	})
	var restage []Change
	var displaced []Change
	for _, c := range m.changes {
		staged, file := index.entries[c.Path], files[c.Path]
		switch {
		case staged == c.New && !m.folders[c.Path]:
			// Git leaves the file alone, with whatever edit it holds.
		case staged == c.Old && file.IsZero() && !c.New.IsZero():
		case staged == c.Old && file == c.Old:
			restage = append(restage, Change{Path: c.Path, New: c.Old}) // it may have been touched
		case file == c.New || file.ID == c.New.ID && c.Old.ID != c.New.ID:
			restage = append(restage, c)
			if !staged.IsZero() && staged.Mode != Submodule && staged.ID != c.Old.ID && staged.ID != c.New.ID {
				displaced = append(displaced, Change{Path: c.Path, New: staged})
			}
		default:
			obstacles = append(obstacles, c.Path)
		}
	}
	if len(obstacles) > 0 {
		return blockedByFiles(overwriteReason, obstacles)
	}
	for _, c := range displaced {
		if err := r.keepStaged(c.Path, c.New); err != nil {
			return err
		}
	}
	if err := r.stage(restage); err != nil {
		return err
	}
	_, err = r.git("update-index", "-q", "--ignore-submodules", "--refresh")
	return unlessNo(err)
}

// keepStaged keeps a staged version reachable before the index forgets it. It
// is wrapped in a commit, as everything else under recovery is.
func (r *Repo) keepStaged(path string, e Entry) error {
	tree, err := r.Edit("", Change{Path: path, New: e})
	if err != nil {
		return err
	}
	commit, err := r.Scratch(tree, "", "Keep a staged version of "+path)
	if err != nil {
		return err
	}
	return r.SetRef(ourRefs+"recovery/staged/"+string(tree), commit)
}
