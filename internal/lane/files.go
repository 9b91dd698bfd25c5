package lane

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// relativeTo returns path relative to dir, and whether it is dir or lies in it.
func relativeTo(dir, path string) (rel string, ok bool) {
	rel, err := filepath.Rel(dir, path)
	return rel, err == nil && filepath.IsLocal(rel)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

// walk visits what can be read of root, in order, by paths relative to it ("."
// first). It enters a folder if visit returns true, and follows no link.
func walk(root string, visit func(rel string, info fs.FileInfo) bool) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // what cannot be read is passed over
		}
		rel := cmp.Or(strings.TrimPrefix(path[len(root):], "/"), ".")
		if info, err := entry.Info(); err == nil && !visit(rel, info) && info.IsDir() {
			return filepath.SkipDir
		}
		return nil
	})
}

// restorePermissions gives the owner back the use of everything under root.
func restorePermissions(root string) {
	walk(root, func(rel string, info fs.FileInfo) bool {
		var need fs.FileMode
		switch {
		case info.IsDir():
			need = 0o700
		case info.Mode().IsRegular():
			need = 0o400
		}
		if info.Mode()&need != need {
			_ = os.Chmod(filepath.Join(root, rel), info.Mode()|need) // if it fails, so does what needed it
		}
		return true
	})
}

// remove is os.RemoveAll, also for folders that were left locked.
func remove(path string) error {
	err := os.RemoveAll(path)
	if errors.Is(err, fs.ErrPermission) {
		restorePermissions(path)
		err = os.RemoveAll(path)
	}
	return err
}

// empty makes dir an empty folder. One that exists stays the same folder, which
// a sandbox's rule may be tied to.
func empty(dir string) error {
	if !isDir(dir) {
		return errors.Join(remove(dir), os.MkdirAll(dir, 0o755))
	}
	if err := os.Chmod(dir, 0o755); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		err = errors.Join(err, remove(filepath.Join(dir, entry.Name())))
	}
	return err
}
