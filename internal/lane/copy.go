package lane

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"ralph/internal/proc"
)

const (
	copyWorkers = 8
	textLimit   = 1 << 20 // a larger file is not read as text
)

func readable(path string) error { return unix.Access(path, unix.R_OK) }

// stamp is a value that changes whenever the file at path does.
func stamp(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return "none"
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano(), changed(info).UnixNano())
}

func copyFile(from, to string, mode fs.FileMode) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode.Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}

// clearPath clears the lane's path p for a copy. It refuses a path that a link
// would lead elsewhere.
func (l *Lane) clearPath(p string) (full string, ok bool) {
	full = filepath.Join(l.Dir, p)
	dir := filepath.Dir(full)
	return full, proc.RealPath(dir) == dir && os.MkdirAll(dir, 0o755) == nil && remove(full) == nil
}

// Copy copies the checkout's file or folder p into the lane, so that
// nothing in it leads back to the checkout. Its caches stay behind.
func (in *installer) Copy(ctx context.Context, p string) error {
	l := in.Lane
	root := l.files.repo.Root
	from := proc.RealPath(filepath.Join(root, p))
	if !exists(from) {
		return nil
	}
	if entry, err := l.files.repo.Lookup(ctx, l.files.tree, p); err != nil || entry.ID != "" {
		return err
	}
	to, ok := l.clearPath(p)
	if !ok {
		return nil
	}
	var copies errgroup.Group
	var err error
	copies.SetLimit(copyWorkers)
	walk(from, func(rel string, info fs.FileInfo) bool {
		src, dst := filepath.Join(from, rel), filepath.Join(to, rel)
		switch {
		case err != nil || innerCaches.Match(rel):
			return false
		case info.IsDir():
			err = os.Mkdir(dst, info.Mode().Perm()|0o700)
		case info.Mode()&fs.ModeSymlink != 0:
			copies.Go(func() error { return l.copyLink(src, dst, from, to) })
		case !info.Mode().IsRegular():
		case info.Size() < textLimit && (strings.HasPrefix(rel, ".") && filepath.Dir(rel) == "." || filepath.Base(filepath.Dir(rel)) == ".bin"):
			// pnpm writes absolute paths into its shims and records.
			copies.Go(func() error {
				data, err := os.ReadFile(src)
				data = bytes.ReplaceAll(data, []byte(root+"/"), []byte(l.Dir+"/"))
				return errors.Join(err, os.WriteFile(dst, data, info.Mode().Perm()))
			})
		default:
			copies.Go(func() error { return cloneFile(src, dst, info.Mode()) })
		}
		return true
	})
	if err := errors.Join(err, copies.Wait()); err != nil {
		return fmt.Errorf("copy %s into the lane: %w", p, err)
	}
	return nil
}

// copyLink copies the link src, which lies in the folder from, to dst in the folder to.
func (l *Lane) copyLink(src, dst, from, to string) error {
	target, err := os.Readlink(src)
	if err != nil {
		return err
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(src), target)
	}
	if rel, ok := relativeTo(from, target); ok {
		target = filepath.Join(to, rel)
	} else {
		target = l.repoint(target)
	}
	if _, ok := relativeTo(l.Dir, target); ok {
		target, _ = filepath.Rel(filepath.Dir(dst), target)
	}
	return os.Symlink(target, dst)
}
