package lane

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"ralph/internal/ecosystem"
	"ralph/internal/git"
	"ralph/internal/sandbox"
)

// A Lane is a checkout that one agent, or one run of gates, has to itself. It is
// not safe for concurrent use.
type Lane struct {
	Home    string // holds Dir, and is all that its commands need to write, with Scratch
	Dir     string // the root of its files
	Scratch string
	State   string // a folder that its commands must not write
	// StandIns holds what its confined commands make in the home folder: see sandbox.Home.
	StandIns string

	files      checkout
	lock       *flock.Flock
	base       git.ID
	record     record
	failed     *SetupError        // of the last setup, if this process ran it
	listings   map[string]listing // by folder
	endRefresh func()             // see RefreshSoon; nil if none is pending
}

// A Start is the state that a lane is brought to.
type Start struct {
	Base, Tree git.ID
	Setup      Setup
	Briefing   []string // see Cache.Briefing
	// Fresh also removes the ignored files that earlier work left.
	Fresh bool
}

// Open claims the named lane until Close. Its files stay as they were left.
func (c *Cache) Open(name string) (*Lane, error) { return c.open(c.dir, name) }

func (c *Cache) open(dir, name string) (*Lane, error) {
	name, lock, err := c.claim(dir, name)
	if err != nil {
		return nil, err
	}
	home := filepath.Join(dir, name)
	l := &Lane{Home: home, Dir: filepath.Join(home, c.name()), Scratch: home + ".scratch", StandIns: home + ".home", State: stateDir(dir, name), lock: lock, listings: map[string]listing{}}
	l.files = checkout{source: c.sources[""], cache: c, root: l.Dir}
	l.files.Workspace = c.repo.Workspace(l.Dir, filepath.Join(l.State, "index"))
	l.record.load(l.State)
	// Only the holder of the lane's lock runs git on these.
	stale, _ := fs.Glob(os.DirFS(l.State), "*index.lock")
	for _, name := range stale {
		err = errors.Join(err, os.Remove(filepath.Join(l.State, name)))
	}
	if err := errors.Join(err, os.MkdirAll(l.Home, 0o700), empty(l.Scratch)); err != nil {
		return nil, errors.Join(fmt.Errorf("open lane %s: %w", name, err), lock.Close())
	}
	return l, nil
}

// Close gives up the lane. Its files stay for the next run.
func (l *Lane) Close() error {
	l.awaitRefresh()
	return l.lock.Close()
}

// Workdir is the folder of the lane in which commands start.
func (l *Lane) Workdir() string { return filepath.Join(l.Dir, l.files.repo.Prefix) }

// Reset brings the lane to s. After a *SetupError all else is in place.
func (l *Lane) Reset(ctx context.Context, s Start) error {
	l.awaitRefresh()
	if err := os.RemoveAll(l.markFile()); err != nil {
		return fmt.Errorf("remove the lane's mark: %w", err)
	}
	files := &l.files
	if s.Fresh || files.tidy && files.ignoresChanged(ctx, s.Tree) {
		files.tidy = false
	}
	l.base = s.Base
	if err := files.reset(ctx, s.Tree, l.record.keep()); err != nil {
		return err
	}
	if err := errors.Join(l.copyLocalFiles(ctx, s.Briefing), l.makeGitDir(), l.clearBeside(), sandbox.Clear(l.StandIns)); err != nil {
		return err
	}
	if err := l.provision(ctx, s.Setup); err != nil {
		files.tidy = false
		return err
	}
	if err := os.MkdirAll(l.Workdir(), 0o755); err != nil || l.failed == nil {
		return err
	}
	return l.failed
}

// beside returns the names in Home. One of them is the folder of the lane's files.
func (l *Lane) beside() (names []string) {
	entries, _ := os.ReadDir(l.Home)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// clearBeside removes what agents and gates left in Home, and keeps what setup left. Agents and tools
// read instructions and settings from the folders above their own, so a file there would reach the next item.
func (l *Lane) clearBeside() (err error) {
	for _, name := range l.beside() {
		if name != filepath.Base(l.Dir) && !slices.Contains(l.record.Beside, name) {
			err = errors.Join(err, remove(filepath.Join(l.Home, name)))
			if l.record.Beside == nil { // an earlier version did not note what setup left
				l.record.Tree = ""
			}
		}
	}
	return err
}

func (l *Lane) makeGitDir() error {
	exclude := slices.Concat([]string(dependencyFolders), cacheFolders, bytecodeFolders, git.Literally(l.record.paths()))
	return l.files.makeGitDir(l.base, exclude)
}

// At reports whether the lane's last snapshot was tree, on base, with no edit in a submodule.
func (l *Lane) At(base, tree git.ID) bool {
	edited := func(m *module) bool { return m.tree != m.want || !m.present() }
	return l.base == base && l.files.tree == tree && isDir(l.Workdir()) && !slices.ContainsFunc(l.files.modules, edited)
}

// Abandon makes the next Reset clean the lane, which holds files that no snapshot has seen.
func (l *Lane) Abandon() { l.files.abandon() }

func (c *checkout) abandon() {
	c.tidy = false
	for _, m := range c.modules {
		m.abandon()
	}
}

// Snapshot stores the lane's files as a tree, without what was provisioned, and
// returns beside it the edits inside submodules.
func (l *Lane) Snapshot(ctx context.Context) (git.ID, []Edit, error) {
	l.awaitRefresh()
	keep := l.record.keep()
	// A lockfile that setup wrote counts as work once the agent has changed it.
	for _, p := range l.record.Generated {
		if ecosystem.IsManifest(p) {
			info, err := os.Lstat(filepath.Join(l.Dir, p))
			keep[p] = err != nil || !info.ModTime().After(l.record.Time)
		}
	}
	tree, err := l.files.snapshot(ctx, keep, l.record.Installed)
	if err != nil {
		return "", nil, err
	}
	edits, err := l.files.edits(ctx, keep)
	return tree, edits, err
}

// Restore undoes what a command did to tracked files, and names them. With
// sweep it also removes every file that the command added.
func (l *Lane) Restore(ctx context.Context, sweep bool) (touched []string, err error) {
	files, keep := &l.files, l.record.keep()
	s, err := files.survey(ctx)
	if err != nil {
		// The lane cannot even be scanned, so every file counts as touched.
		files.abandon()
		return []string{"."}, files.reset(ctx, files.tree, keep)
	}
	if sweep {
		for _, p := range s.Untracked {
			if keep.prune(l.Dir, p) != nil {
				files.abandon()
			}
		}
	} else {
		keep.add(s.Untracked...)
	}
	if len(s.Changed) > 0 {
		err = files.reset(ctx, files.tree, keep)
	}
	return s.Changed, err
}

const markFile = "turn"

func (l *Lane) markFile() string { return filepath.Join(l.State, markFile) }

// Mark records that whatever the lane holds from now on is the work of turn.
// Reset removes the mark before it touches a file.
func (l *Lane) Mark(turn string) error { return os.WriteFile(l.markFile(), []byte(turn+"\n"), 0o600) }

// Marked reports whether the lane may hold some turn's work.
func (l *Lane) Marked() bool { return exists(l.markFile()) }

// Recover readies a lane that a dead process left for Snapshot, if it holds the
// work of turn, which started from tree.
func (l *Lane) Recover(ctx context.Context, turn string, tree git.ID) (ok bool, err error) {
	mark, _ := os.ReadFile(l.markFile())
	if string(mark) != turn+"\n" || !isDir(l.Dir) || !exists(l.files.Index) {
		return false, nil
	}
	err = l.files.adopt(ctx, tree)
	return err == nil, err
}

// adopt finds the submodules of files that were checked out from tree, and touches none.
func (c *checkout) adopt(ctx context.Context, tree git.ID) error {
	c.tree = tree
	err := c.findModules(ctx)
	c.tree, c.start, c.tidy = "", tree, false
	for _, m := range c.modules {
		err = errors.Join(err, m.adopt(ctx, m.want))
	}
	return err
}

// Message returns the message of the last commit made in the lane on top of base, if any.
func (l *Lane) Message(ctx context.Context, base git.ID) string {
	return l.files.repo.BorrowerMessage(ctx, filepath.Join(l.Dir, ".git"), base)
}

// LastWrite returns when anything under dir last changed, git's own files aside.
func LastWrite(dir string) (last time.Time) {
	walk(dir, func(_ string, info fs.FileInfo) bool {
		if info.Name() == ".git" {
			return false
		}
		if at := changed(info); at.After(last) {
			last = at
		}
		return true
	})
	return last
}
