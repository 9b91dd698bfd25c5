package git

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const inTheWayReason = "%s of yours would be overwritten"

// An Update changes files of the checkout, and leaves the index and the branch alone.
type Update struct {
	repo    *Repo
	changes []Change               // in the order of writing
	seen    map[string]fs.FileInfo // each file as it was when it was judged
}

// NewUpdate looks at the files that sorted changes are about. One that has its new content
// already, or is missing, is no obstacle. Any other that is not as Old has it, and any
// that stands where a new one goes, is a *BlockedError.
func (r *Repo) NewUpdate(ctx context.Context, changes []Change) (*Update, error) {
	changes = slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return c.Old.Mode == Submodule || c.New.Mode == Submodule })
	m, u := r.moveBy(changes), &Update{repo: r, seen: map[string]fs.FileInfo{}}
	respelled, seed := map[string]bool{}, index{entries: map[string]Entry{}}
	for _, c := range changes {
		info, err := r.lstatFile(c.Path)
		if err != nil {
			return nil, err
		}
		u.seen[c.Path], seed.entries[c.Path] = info, c.Old
		respelled[c.Path] = !c.New.IsZero() && m.deletes(c.Path)
	}
	files, err := r.hashFiles(ctx, Paths(changes), seed)
	if err != nil {
		return nil, err
	}
	obstacles := slices.DeleteFunc(m.inTheWay(), func(path string) bool {
		_, judgedBelow := findChange(changes, path)
		return judgedBelow
	})
	for _, c := range changes {
		switch file := files[c.Path]; {
		case file == c.New && !respelled[c.Path]:
		case file.IsZero(), respelled[c.Path], file.ID == c.Old.ID, r.Holds(c.Path, c.Old.ID):
			u.changes = append(u.changes, c)
		default:
			obstacles = append(obstacles, c.Path)
		}
	}
	if len(obstacles) > 0 {
		return nil, blockedByFiles(inTheWayReason, obstacles)
	}
	u.order(m)
	return u, nil
}

// order puts deletions last, so that no crash leaves a renamed file under neither name,
// but for those that make way for a file.
func (u *Update) order(m *move) {
	written := map[string]bool{} // by the lower-case form of the path
	for _, c := range m.changes {
		if !c.New.IsZero() {
			written[strings.ToLower(c.Path)] = true
		}
	}
	rank := func(c Change) int {
		switch {
		case !c.New.IsZero():
			return 1
		case m.folders[c.Path], slices.ContainsFunc(slices.Collect(lineage(strings.ToLower(c.Path))), func(p string) bool { return written[p] }):
			return 0
		}
		return 2
	}
	slices.SortStableFunc(u.changes, func(a, b Change) int { return rank(a) - rank(b) })
}

// Apply writes the files, each in one step. It stops with a *BlockedError at one
// that has changed since NewUpdate. A new Update can finish what it left.
func (u *Update) Apply(ctx context.Context) error {
	r := u.repo
	for _, c := range u.changes {
		now, err := r.lstatFile(c.Path)
		if err != nil {
			return err
		}
		if was := u.seen[c.Path]; now != nil && (was == nil || !os.SameFile(was, now) || was.Size() != now.Size() || !was.ModTime().Equal(now.ModTime())) {
			return blocked(inTheWayReason, c.Path)
		}
		if now == nil && !c.New.IsZero() {
			removeEmpty(r.onDisk(c.Path))
		}
		if err := r.Revise(ctx, c.Path, c.Old, c.New); err != nil {
			return err
		}
		if c.New.IsZero() {
			r.pruneFolders(path.Dir(c.Path))
		}
	}
	return nil
}

// pruneFolders removes a folder and those above it while they are empty. The workdir stays, as a shell may be in it.
func (r *Repo) pruneFolders(dir string) {
	for dir != "." && dir != path.Clean(r.Prefix) && rmdir(r.onDisk(dir)) {
		dir = path.Dir(dir)
	}
}

// removeEmpty removes a folder that holds nothing but folders.
func removeEmpty(dir string) {
	entries, _ := os.ReadDir(dir) // there is seldom such a folder
	for _, entry := range entries {
		if entry.IsDir() {
			removeEmpty(filepath.Join(dir, entry.Name()))
		}
	}
	rmdir(dir)
}

func rmdir(dir string) bool { return syscall.Rmdir(dir) == nil }
