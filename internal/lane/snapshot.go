package lane

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ralph/internal/git"
	"ralph/internal/text"
)

// snapshot stores the files as a tree. It scans once, and reads only what
// changed. Submodules keep their commits; skip names kept folders that the scan
// need not enter.
func (c *checkout) snapshot(ctx context.Context, keep keepSet, skip []string) (git.ID, error) {
	if !c.readOnly && !isDir(c.dir()) {
		if err := empty(c.dir()); err != nil {
			return "", err
		}
	}
	var before git.IndexCopy
	if !c.readOnly { // the user's index may be split or sparse
		before = c.CopyIndex(c.tree)
	}
	paths, err := c.pendingPaths(ctx, keep, skip)
	if err == nil && len(paths) > 0 {
		c.tree = ""
		err = c.stage(ctx, paths)
	}
	if err == nil && c.start != "" && slices.ContainsFunc(paths, isIgnoreFile) {
		// A file that only an earlier snapshot added goes once it is ignored.
		err = c.DropIgnored(ctx, c.start)
	}
	if err == nil && c.tree == "" {
		c.tree, err = c.Tree(ctx, before)
	}
	if err != nil {
		c.tree, c.tidy = "", false
		return "", fmt.Errorf("snapshot %s: %w", c.dir(), err)
	}
	return c.tree, nil
}

// pendingPaths lists the paths whose state belongs in a snapshot and is not in the index.
func (c *checkout) pendingPaths(ctx context.Context, keep keepSet, skip []string) ([]string, error) {
	var s git.Survey
	for entered := map[string]bool{}; ; {
		err := c.withAccess(func() (err error) {
			s, err = c.Changes(ctx, skip)
			return err
		})
		if err != nil {
			return nil, err
		}
		if s.Untracked, err = c.withoutToolOutput(ctx, s.Untracked, keep); err != nil {
			return nil, err
		}
		// A scaffolder's nested repository counts as the plain folder it would be
		// without its .git. A linked worktree is another checkout, not work.
		nested := slices.DeleteFunc(slices.Clone(s.Untracked), func(p string) bool {
			return !strings.HasSuffix(p, "/") || entered[p] || !isDir(filepath.Join(c.dir(), p, ".git"))
		})
		if len(nested) == 0 {
			break
		}
		for _, p := range nested {
			entered[p] = true
		}
		if err := c.withAccess(func() error { return c.enter(ctx, nested) }); err != nil {
			return nil, err
		}
	}
	// Changed paths come first, so that a deleted file makes way for a new folder of its name.
	var paths []string
	for _, p := range s.Changed {
		if c.differs(ctx, p) {
			paths = append(paths, c.outermost(p))
		}
	}
	changed := len(paths)
	c.linked = nil
	for _, p := range s.Untracked {
		if strings.HasSuffix(p, "/") {
			c.linked, c.tidy = append(c.linked, p), false
		} else {
			paths = append(paths, p)
		}
	}
	return paths, c.DropRespelled(ctx, paths[changed:])
}

// outermost returns p, or the link that has taken the place of a folder above it.
func (c *checkout) outermost(p string) string {
	for dir := range parents(p) {
		if isLink(filepath.Join(c.dir(), dir)) {
			p = dir
		}
	}
	return p
}

// enter makes the next survey list the files of nested repositories. In a lane
// their .git folders are moved aside, next to the index.
func (c *checkout) enter(ctx context.Context, dirs []string) (err error) {
	if c.readOnly {
		return c.Enter(ctx, dirs)
	}
	for _, dir := range dirs {
		if !exists(filepath.Join(c.dir(), dir, ".git")) {
			continue
		}
		aside := filepath.Join(filepath.Dir(c.Index), "nested-"+text.Slug(c.prefix+dir)+".git")
		err = errors.Join(err, remove(aside), os.Rename(filepath.Join(c.dir(), dir, ".git"), aside))
	}
	return err
}

// withoutToolOutput drops from untracked what the engine provisioned, and what lies in a
// dependency or cache folder that the project does not track.
func (c *checkout) withoutToolOutput(ctx context.Context, untracked []string, keep keepSet) (work []string, err error) {
	foreign := map[string]bool{}
	isForeign := func(dir string) bool {
		verdict, ok := foreign[dir]
		if !ok {
			name, full := path.Base(dir), filepath.Join(c.dir(), dir)
			verdict = bytecodeFolders.Match(name)
			if holdsDependencies(full) || cacheFolders.Match(name) || exists(filepath.Join(full, "CACHEDIR.TAG")) {
				tracked, failed := c.Tracks(ctx, dir)
				verdict, err = !tracked, errors.Join(err, failed)
			}
			foreign[dir] = verdict
		}
		return verdict
	}
	for _, p := range untracked {
		switch {
		case keep.holds(c.prefix + strings.TrimSuffix(p, "/")):
		// A link may stand in for a dependency folder.
		case dependencyFolders.Match(path.Base(p)), slices.ContainsFunc(slices.Collect(parents(p)), isForeign):
			c.tidy = false
		default:
			work = append(work, p)
		}
	}
	return work, err
}

func (c *checkout) stage(ctx context.Context, paths []string) error {
	if c.readOnly {
		return c.Stage(ctx, slices.DeleteFunc(paths, c.unreadable))
	}
	// Git compares times by the second, and rereads only files that are as new as
	// its index. A backdated one could change again unseen within this second.
	now := time.Now()
	for _, p := range paths {
		full := filepath.Join(c.dir(), p)
		if info, err := os.Lstat(full); err == nil && info.Mode().IsRegular() && info.ModTime().Unix() < changed(info).Unix() {
			_ = os.Chtimes(full, time.Time{}, now) // at worst it stays as it was
		}
	}
	return c.withAccess(func() error { return c.Stage(ctx, paths) })
}

func (c *checkout) unreadable(p string) bool {
	full := filepath.Join(c.dir(), p)
	return !isLink(full) && errors.Is(readable(full), fs.ErrPermission)
}
