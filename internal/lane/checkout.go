package lane

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/git"
	"ralph/internal/proc"
)

// A checkout is the files of one repository in a lane: the project's, or a submodule's.
type checkout struct {
	*source
	*git.Workspace
	cache    *Cache
	root     string // of the lane
	prefix   string // of this repository in the lane: "" or "sub/dir/"
	readOnly bool   // it is the user's own checkout, and is never written

	tree       git.ID // what the index holds; "" if not known
	start      git.ID // what the index held before any snapshot, if known
	tidy       bool   // the files match the index, and any others are ignored or kept
	justFilled bool   // all files were written at once, and RefreshSoon has not been called since
	scripts    scripts
	modules    []*module
	linked     []string // untracked folders with a .git file, which the last snapshot left out
}

func (c *checkout) dir() string { return filepath.Join(c.root, c.prefix) }

// present reports whether the folder is still there, and not a link to some other place.
func (c *checkout) present() bool { return isDir(c.dir()) && proc.RealPath(c.dir()) == c.dir() }

// reset brings the files to tree. A checkout that is not tidy also loses every
// other file that is not kept.
func (c *checkout) reset(ctx context.Context, tree git.ID, keep keepSet) error {
	err := c.update(ctx, tree, keep)
	if err != nil {
		// Start again from an empty folder.
		c.tree, c.modules = "", nil
		if err = errors.Join(empty(c.dir()), os.RemoveAll(c.Index)); err == nil {
			err = c.fill(ctx, tree)
		}
	}
	if err != nil {
		return fmt.Errorf("check out %s in %s: %w", tree.Short(), c.dir(), err)
	}
	c.tree, c.start, c.tidy = tree, tree, true
	if err := errors.Join(c.enableScripts(ctx), c.findModules(ctx)); err != nil {
		return err
	}
	for _, m := range c.modules {
		if err := m.restore(ctx, keep); err != nil {
			return err
		}
	}
	return nil
}

// fill checks tree out into the empty folder. Lanes take turns at it, so that the first
// are at work while the last are filled, and then do not all need the cores at the same moments.
func (c *checkout) fill(ctx context.Context, tree git.ID) error {
	if filling := c.cache.filling; filling.TryAcquire(1) || filling.Acquire(ctx, 1) == nil {
		defer filling.Release(1)
		c.justFilled = true
		return c.Checkout(ctx, "", tree)
	}
	return context.Cause(ctx)
}

// update brings the files to tree by changing those that differ. It fails if there are none to start from.
func (c *checkout) update(ctx context.Context, tree git.ID, keep keepSet) error {
	if !isDir(c.dir()) || !exists(c.Index) {
		return fs.ErrNotExist
	}
	if c.tree == "" || !c.tidy {
		// A link in a folder's place must go before git writes below it.
		if err := c.clean(ctx, keep); err != nil {
			return err
		}
		c.tree = ""
	}
	if c.tree == tree {
		return nil
	}
	if err := c.Checkout(ctx, c.tree, tree); err != nil {
		return err
	}
	if len(c.modules) > 0 {
		// Git leaves the files of a submodule that is gone.
		return c.clean(ctx, keep)
	}
	return nil
}

// survey lists the tracked files that differ and all that is untracked, here
// and in submodules, by paths from the lane's root.
func (c *checkout) survey(ctx context.Context) (all git.Survey, err error) {
	if !c.present() {
		return all, fmt.Errorf("%s: %w", c.dir(), fs.ErrNotExist)
	}
	var own git.Survey
	err = c.withAccess(func() (err error) {
		own, err = c.Everything(ctx)
		return err
	})
	for _, p := range own.Changed {
		if c.differs(ctx, p) {
			all.Changed = append(all.Changed, c.prefix+p)
		}
	}
	for _, p := range own.Untracked {
		all.Untracked = append(all.Untracked, c.prefix+strings.TrimSuffix(p, "/"))
		// Git finds a moved folder's files unchanged through a link in its place.
		if isLink(filepath.Join(c.dir(), p)) {
			if entry, _ := c.repo.Lookup(ctx, c.tree, p); entry.Mode == git.Dir {
				all.Changed = append(all.Changed, c.prefix+p)
			}
		}
	}
	c.tidy = c.tidy && len(all.Changed) == 0
	for _, m := range c.modules {
		if !m.present() {
			all.Changed, c.tidy = append(all.Changed, path.Clean(m.prefix)), false
			continue
		}
		inner, failed := m.survey(ctx)
		all.Changed, all.Untracked = append(all.Changed, inner.Changed...), append(all.Untracked, inner.Untracked...)
		err = errors.Join(err, failed)
	}
	return all, err
}

// differs compares a file that git lists as changed with its stored bytes. Git also lists
// an untouched file that was committed before its line-ending rule, as gradlew.bat often was.
func (c *checkout) differs(ctx context.Context, p string) bool {
	if c.module(p) != nil {
		return false
	}
	full := filepath.Join(c.dir(), p)
	info, err := os.Lstat(full)
	if err != nil || !info.Mode().IsRegular() || info.Size() > textLimit {
		return true
	}
	mode := git.Regular
	if info.Mode()&0o100 != 0 {
		mode = git.Executable
	}
	entry, err := c.repo.Lookup(ctx, c.tree, p)
	if err != nil || entry.Mode != mode {
		return true
	}
	if size, err := c.repo.Size(ctx, entry.ID); err != nil || size != info.Size() {
		return true
	}
	stored, errStored := c.repo.Read(ctx, entry.ID)
	found, errFound := os.ReadFile(full)
	return errStored != nil || errFound != nil || !bytes.Equal(stored, found)
}

// clean removes every untracked file that is not kept, ignored or not.
func (c *checkout) clean(ctx context.Context, keep keepSet) error {
	s, err := c.survey(ctx)
	for _, p := range s.Untracked {
		err = errors.Join(err, keep.prune(c.root, p))
	}
	return err
}

// withAccess runs step, and if it is denied access, restores the lane's permissions and
// runs it again. In the user's own checkout, unreadable files are left out instead.
func (c *checkout) withAccess(step func() error) error {
	err := step()
	switch {
	case !errors.Is(err, fs.ErrPermission):
		return err
	case c.readOnly:
		return nil
	}
	restorePermissions(filepath.Dir(c.root))
	return step()
}

// ignoresChanged reports whether going from the present tree to another one
// changes a .gitignore, and so could turn an ignored file into work.
func (c *checkout) ignoresChanged(ctx context.Context, tree git.ID) bool {
	changes, err := c.repo.Diff(ctx, c.tree, tree)
	return err != nil || slices.ContainsFunc(changes, func(ch git.Change) bool { return isIgnoreFile(ch.Path) })
}

func isIgnoreFile(p string) bool { return path.Base(p) == ".gitignore" }
