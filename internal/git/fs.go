package git

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"
)

// maxLinks bounds the symlinks followed for one path.
const maxLinks = 40

var fileModes = map[Mode]fs.FileMode{
	Regular: 0o644, Executable: 0o755, Symlink: fs.ModeSymlink | 0o777, Dir: fs.ModeDir | 0o755, Submodule: fs.ModeDir | 0o755,
}

// FS shows a tree as a file system, with ReadFile, ReadDir, Stat and ReadLink.
// It follows symlinks that stay inside the tree. A submodule is an empty folder.
func (r *Repo) FS(ctx context.Context, tree ID) fs.FS { return treeFS{ctx, r, tree} }

type treeFS struct {
	ctx  context.Context // fs.FS has no other way to take one
	repo *Repo
	root ID
}

func (t treeFS) Open(name string) (fs.File, error) {
	n, err := t.node("open", name, true)
	if err != nil {
		return nil, err
	}
	f := &file{node: n}
	var data []byte
	if n.IsDir() {
		f.entries, err = t.ReadDir(name)
	} else {
		data, err = t.repo.Read(t.ctx, n.entry.ID)
	}
	if err != nil {
		return nil, err
	}
	f.Reader = bytes.NewReader(data)
	return f, nil
}

func (t treeFS) ReadFile(name string) ([]byte, error) {
	n, err := t.node("read", name, true)
	if err != nil {
		return nil, err
	}
	if n.IsDir() {
		return nil, &fs.PathError{Op: "read", Path: name, Err: syscall.EISDIR}
	}
	return t.repo.Read(t.ctx, n.entry.ID)
}

func (t treeFS) ReadDir(name string) ([]fs.DirEntry, error) {
	n, err := t.node("readdir", name, true)
	if err != nil || n.entry.Mode == Submodule {
		return nil, err
	}
	if !n.IsDir() {
		return nil, &fs.PathError{Op: "readdir", Path: name, Err: syscall.ENOTDIR}
	}
	records, err := t.repo.readTree(t.ctx, n.entry.ID)
	entries := make([]fs.DirEntry, len(records))
	for i, rec := range records {
		entries[i] = &node{tree: t, name: rec.name(), entry: rec.entry()}
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

func (t treeFS) Stat(name string) (fs.FileInfo, error)  { return t.stat(name, true) }
func (t treeFS) Lstat(name string) (fs.FileInfo, error) { return t.stat(name, false) }

func (t treeFS) stat(name string, follow bool) (fs.FileInfo, error) {
	n, err := t.node("stat", name, follow)
	if err != nil {
		return nil, err
	}
	return n.Info()
}

func (t treeFS) ReadLink(name string) (string, error) {
	n, err := t.node("readlink", name, false)
	if err != nil {
		return "", err
	}
	if n.entry.Mode != Symlink {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: fs.ErrInvalid}
	}
	target, err := t.repo.Read(t.ctx, n.entry.ID)
	return string(target), err
}

func (t treeFS) node(op, name string, follow bool) (*node, error) {
	e, err := t.walk(name, follow)
	if err != nil {
		return nil, &fs.PathError{Op: op, Path: name, Err: err}
	}
	return &node{tree: t, name: path.Base(name), entry: e}, nil
}

// walk resolves name, and its last element too if follow is set.
func (t treeFS) walk(name string, follow bool) (Entry, error) {
	if !fs.ValidPath(name) {
		return Entry{}, fs.ErrInvalid
	}
	trail, ahead := []Entry{{Dir, t.root}}, strings.Split(name, "/")
	for links := 0; len(ahead) > 0; {
		here, step := trail[len(trail)-1], ahead[0]
		ahead = ahead[1:]
		if here.Mode != Dir || step == ".." && len(trail) == 1 {
			return Entry{}, fs.ErrNotExist
		}
		e, err := t.repo.Lookup(t.ctx, here.ID, step)
		switch {
		case err != nil:
			return Entry{}, err
		case step == "" || step == ".":
		case step == "..":
			trail = trail[:len(trail)-1]
		case e.IsZero():
			return Entry{}, fs.ErrNotExist
		case e.Mode == Symlink && (follow || len(ahead) > 0):
			target, err := t.repo.Read(t.ctx, e.ID)
			if err != nil {
				return Entry{}, err
			}
			if links++; links > maxLinks || path.IsAbs(string(target)) {
				return Entry{}, fs.ErrNotExist
			}
			ahead = append(strings.Split(string(target), "/"), ahead...)
		default:
			trail = append(trail, e)
		}
	}
	return trail[len(trail)-1], nil
}

// node is a fs.DirEntry and, once Info has read its size, a fs.FileInfo.
type node struct {
	tree  treeFS
	name  string
	entry Entry
	size  int64
}

func (n *node) Name() string       { return n.name }
func (n *node) Mode() fs.FileMode  { return fileModes[n.entry.Mode] }
func (n *node) Type() fs.FileMode  { return n.Mode().Type() }
func (n *node) IsDir() bool        { return n.Mode().IsDir() }
func (n *node) Size() int64        { return n.size }
func (n *node) ModTime() time.Time { return time.Time{} }
func (n *node) Sys() any           { return n.entry }

func (n *node) Info() (_ fs.FileInfo, err error) {
	info := *n
	if !n.IsDir() {
		info.size, err = n.tree.repo.Size(n.tree.ctx, n.entry.ID)
	}
	return &info, err
}

// file is an open file or folder.
type file struct {
	*bytes.Reader
	node    *node
	entries []fs.DirEntry // those not yet read
}

func (f *file) Stat() (fs.FileInfo, error) { return f.node.Info() }
func (f *file) Close() error               { return nil }

func (f *file) ReadDir(count int) ([]fs.DirEntry, error) {
	if count > 0 && len(f.entries) == 0 {
		return nil, io.EOF
	}
	if count <= 0 || count > len(f.entries) {
		count = len(f.entries)
	}
	entries := f.entries[:count]
	f.entries = f.entries[count:]
	return entries, nil
}
