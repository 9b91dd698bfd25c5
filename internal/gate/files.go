package gate

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"ralph/internal/ecosystem"
)

// A checkedFS caches lookups, and records the first error other than "no such file". Its readers can ignore errors and
// check err once at the end.
type checkedFS struct {
	fs.FS
	err     error
	answers map[[2]string]any
}

type answer[T any] struct {
	value T
	err   error
}

// Keep implements ecosystem.Memo.
func (c *checkedFS) Keep(question, name string, answer func() any) any {
	kept, known := c.answers[[2]string{question, name}]
	if !known {
		if kept = answer(); c.answers == nil {
			c.answers = map[[2]string]any{}
		}
		c.answers[[2]string{question, name}] = kept
	}
	return kept
}

func ask[T any](c *checkedFS, verb, name string, read func(fs.FS, string) (T, error)) (T, error) {
	a := ecosystem.Remember(ecosystem.Dir{FS: c, Path: name}, verb, func() (a answer[T]) {
		a.value, a.err = read(c.FS, name)
		return a
	})
	return a.value, a.err
}

func (c *checkedFS) Stat(name string) (fs.FileInfo, error) {
	info, err := ask(c, "stat", name, fs.Stat)
	return info, c.noteLookup(err)
}

func (c *checkedFS) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := ask(c, "list", name, fs.ReadDir)
	if err != nil {
		if info, _ := fs.Stat(c.FS, name); info != nil && !info.IsDir() {
			return nil, err // a glob tried a file
		}
	}
	return entries, c.noteLookup(err)
}

func (c *checkedFS) Lstat(name string) (fs.FileInfo, error) { return fs.Lstat(c.FS, name) }
func (c *checkedFS) ReadLink(name string) (string, error)   { return fs.ReadLink(c.FS, name) }

func (c *checkedFS) ReadFile(name string) ([]byte, error) {
	data, err := ask(c, "read", name, fs.ReadFile)
	c.err = cmp.Or(c.err, err)
	return slices.Clone(data), err
}

// noteLookup records and returns err. An unreadable folder, such as a database's, counts as absent.
func (c *checkedFS) noteLookup(err error) error {
	absent := []error{fs.ErrNotExist, fs.ErrInvalid, fs.ErrPermission, syscall.ENOTDIR, syscall.ELOOP, syscall.ENAMETOOLONG}
	if !slices.ContainsFunc(absent, func(kind error) bool { return errors.Is(err, kind) }) {
		c.err = cmp.Or(c.err, err)
	}
	return err
}

// OnDisk returns the files of the repository that holds workdir, and workdir's path in them.
func OnDisk(workdir string) (fsys fs.FS, dir string) {
	root := repositoryRoot(workdir)
	dir, _ = filepath.Rel(root, workdir) // root is workdir or above it
	return os.DirFS(root), dir
}

func repositoryRoot(dir string) string {
	for at := dir; at != filepath.Dir(at); at = filepath.Dir(at) {
		if _, err := os.Lstat(filepath.Join(at, ".git")); err == nil {
			return at
		}
	}
	return dir
}
