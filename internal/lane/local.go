package lane

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// includeFile names more ignored files to copy, in the syntax of .gitignore.
const includeFile = ".worktreeinclude"

func isEnvFile(p string) bool { return strings.HasPrefix(path.Base(p), ".env") }

// findLocalFiles lists the ignored files of the checkout that every lane gets.
func (c *Cache) findLocalFiles(ctx context.Context) ([]string, error) {
	found, err := c.ignoredFiles()
	if err != nil {
		return nil, fmt.Errorf("list the checkout's ignored files: %w", err)
	}
	found = slices.DeleteFunc(slices.Clone(found), func(p string) bool { return !isEnvFile(p) })
	if list := filepath.Join(c.repo.Root, includeFile); exists(list) {
		included, err := c.repo.IgnoredMatching(ctx, list)
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", includeFile, err)
		}
		found = append(found, included...)
	}
	slices.Sort(found)
	return slices.DeleteFunc(slices.Compact(found), func(p string) bool { return !c.copyable(p) }), nil
}

// copyable reports whether the checkout has a plain file at p that setup does not make.
func (c *Cache) copyable(p string) bool {
	for dir := range parents(p) {
		if bytecodeFolders.Match(path.Base(dir)) || holdsDependencies(filepath.Join(c.repo.Root, dir)) {
			return false
		}
	}
	full := filepath.Join(c.repo.Root, p)
	info, err := os.Stat(full)
	return err == nil && info.Mode().IsRegular() && readable(full) == nil
}

// CopyLocalFiles gives another checkout of the project, at dir, the ignored files that lanes get.
func (c *Cache) CopyLocalFiles(dir string) error {
	local, err := c.localFiles()
	if err != nil {
		return err
	}
	for _, p := range local {
		from, to := filepath.Join(c.repo.Root, p), filepath.Join(dir, p)
		info, err := os.Stat(from)
		if err != nil || exists(to) {
			continue
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(to), 0o755), cloneFile(from, to, info.Mode())); err != nil {
			return fmt.Errorf("copy %s into %s: %w", p, dir, err)
		}
	}
	return nil
}

// copyLocalFiles copies those local files, and those of briefing, that changed on either side.
func (l *Lane) copyLocalFiles(ctx context.Context, briefing []string) error {
	local, err := l.files.cache.localFiles()
	if err != nil {
		return err
	}
	copied := map[string]string{}
	for _, p := range slices.Concat(local, briefing) {
		from, to := filepath.Join(l.files.repo.Root, p), filepath.Join(l.Dir, p)
		entry, err := l.files.repo.Lookup(ctx, l.files.tree, p)
		if err != nil {
			return err
		}
		info, err := os.Stat(from)
		if err != nil || entry.ID != "" {
			continue
		}
		if stamps := stamp(from) + " " + stamp(to); stamps == l.record.Copied[p] {
			copied[p] = stamps
			continue
		}
		if _, ok := l.clearPath(p); ok {
			if err := cloneFile(from, to, info.Mode()); err != nil {
				return fmt.Errorf("copy %s into the lane: %w", p, err)
			}
			copied[p] = stamp(from) + " " + stamp(to)
		}
	}
	if maps.Equal(copied, l.record.Copied) {
		return nil
	}
	for p := range l.record.Copied {
		if entry, err := l.files.repo.Lookup(ctx, l.files.tree, p); err == nil && entry.ID == "" && copied[p] == "" {
			l.clearPath(p)
		}
	}
	l.record.Copied = copied
	return l.record.save(l.State)
}
