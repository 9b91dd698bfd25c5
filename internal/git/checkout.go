package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"
)

// Dirty lists the checkout's changed and untracked files, sorted. It takes no lock.
func (r *Repo) Dirty(ctx context.Context) ([]string, error) {
	out, err := r.run(ctx, call{args: []string{"status", "--porcelain", "-z", "--untracked-files=all", "--no-renames"}})
	if err != nil {
		return nil, err
	}
	paths := splitNUL(out)
	for i, line := range paths {
		paths[i] = strings.TrimSuffix(line[len("XY "):], "/")
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

// Ignored returns those of paths that git ignores and does not track. They need not exist.
func (r *Repo) Ignored(ctx context.Context, paths ...string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	// check-ignore refuses literal pathspecs. "./" keeps a leading colon from
	// being magic, and the index is asked apart, since here a path would be a glob.
	var stdin strings.Builder
	for _, path := range paths {
		stdin.WriteString("./" + path + "\x00")
	}
	out, err := r.run(ctx, call{
		args: []string{"check-ignore", "--no-index", "-z", "--stdin"}, env: []string{"GIT_LITERAL_PATHSPECS=0"}, stdin: stdin.String(),
	})
	if err != nil {
		return nil, unlessNo(err)
	}
	index, err := r.readIndex(ctx)
	if err != nil {
		return nil, err
	}
	var ignored []string
	for _, path := range splitNUL(out) {
		if path = strings.TrimPrefix(path, "./"); index.entries[path].IsZero() {
			ignored = append(ignored, path)
		}
	}
	return ignored, nil
}

// Exclude makes git ignore path in this repository alone. It adds no line twice.
func (r *Repo) Exclude(path string) error {
	if err := r.exclude(path); err != nil {
		return fmt.Errorf("make git ignore %s: %w", path, err)
	}
	return nil
}

func (r *Repo) exclude(path string) error {
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?")
	pattern := "/" + escape.Replace(strings.TrimPrefix(path, "/"))
	file := filepath.Join(r.CommonDir, "info", "exclude")
	data, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for line := range strings.Lines(string(data)) {
		if strings.TrimRight(line, "\r\n") == pattern {
			return nil
		}
	}
	if len(data) > 0 && !bytes.HasSuffix(data, []byte("\n")) {
		pattern = "\n" + pattern
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = f.WriteString(pattern + "\n")
	return errors.Join(err, f.Close())
}

// HashFile stores the checkout's file as git add would. The Entry is zero if there is no such file.
func (r *Repo) HashFile(ctx context.Context, path string) (Entry, error) {
	if err := checkPath(path); err != nil {
		return Entry{}, err
	}
	info, err := r.lstatFile(path)
	if info == nil {
		return Entry{}, err
	}
	settings, err := r.config(ctx)
	if err != nil {
		return Entry{}, err
	}
	// The index matters only for line ends, and for modes that the file system cannot hold.
	if info.Mode().IsRegular() && settings.enabled("core.filemode") {
		data, err := os.ReadFile(r.onDisk(path))
		if err != nil {
			return Entry{}, fmt.Errorf("store %s: %w", path, err)
		}
		if !bytes.Contains(data, []byte("\r")) {
			mode := Regular
			if info.Mode()&0o100 != 0 {
				mode = Executable
			}
			id, err := r.bind(call{args: []string{"hash-object", "-w", "--stdin", "--path=" + path}, stdin: string(data)}).text(ctx)
			return Entry{mode, ID(id)}, err
		}
	}
	index, err := r.readIndex(ctx, path)
	if err != nil {
		return Entry{}, err
	}
	files, err := r.hashFiles(ctx, []string{path}, index)
	return files[path], err
}

// Restore writes a blob into the checkout as git checkout would, in one step,
// and leaves the index alone. The zero Entry removes the file.
func (r *Repo) Restore(ctx context.Context, path string, e Entry) error {
	if err := checkPath(path); err != nil {
		return err
	}
	info, err := r.lstatFile(path)
	file := r.onDisk(path)
	switch {
	case err != nil || e.IsZero() && info == nil:
		return err
	case e.IsZero():
		return os.Remove(file)
	case r.fileAbove(path) != "":
		return fmt.Errorf("restore %s: %s is not a folder", path, r.fileAbove(path))
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return fmt.Errorf("restore %s: %w", path, err)
	}
	if e.Mode == Symlink {
		target, err := r.Read(ctx, e.ID)
		if err != nil {
			return err
		}
		return renameio.Symlink(string(target), file)
	}
	permissions := renameio.WithPermissions(fileModes[e.Mode] | 0o022)
	if info != nil && info.Mode().IsRegular() && info.Mode()&0o100 == fileModes[e.Mode]&0o100 {
		permissions = renameio.WithStaticPermissions(info.Mode().Perm())
	}
	return r.replace(path, permissions, func(w io.Writer) error {
		_, err := r.run(ctx, call{args: []string{"cat-file", "--filters", "--path=" + path, string(e.ID)}, stdout: w})
		return err
	})
}

// WriteFile gives a file of the checkout new content, in one step. Its mode stays.
func (r *Repo) WriteFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(r.onDisk(path)), 0o777); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	permissions := renameio.WithPermissions(0o666)
	if info, err := os.Stat(r.onDisk(path)); err == nil {
		permissions = renameio.WithStaticPermissions(info.Mode().Perm())
	}
	return r.replace(path, permissions, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// replace writes path by renaming a temporary file. That lies in the git directory,
// so that one left by a crash does not show in git status, unless that is on another disk.
func (r *Repo) replace(path string, permissions renameio.Option, fill func(io.Writer) error) error {
	draftIn := func(dir string) error {
		pending, err := renameio.NewPendingFile(r.onDisk(path), permissions, renameio.WithTempDir(dir))
		if err != nil {
			return err
		}
		defer func() { _ = pending.Cleanup() }()
		if err := fill(pending); err != nil {
			return err
		}
		return pending.CloseAtomicallyReplace()
	}
	err := draftIn(r.GitDir)
	if errors.Is(err, syscall.EXDEV) {
		err = draftIn(filepath.Dir(r.onDisk(path)))
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

func (r *Repo) onDisk(path string) string { return filepath.Join(r.Root, path) }

// lstatFile returns nil unless git would see a file or a symlink at path.
func (r *Repo) lstatFile(path string) (fs.FileInfo, error) {
	info, err := os.Lstat(r.onDisk(path))
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || r.fileAbove(path) != "":
		return nil, nil
	case err != nil || info.Mode().Type()&^fs.ModeSymlink != 0:
		return nil, err
	}
	return info, nil
}

// fileAbove returns the file or symlink that stands where path needs a folder, or "".
func (r *Repo) fileAbove(path string) string {
	for folder := range lineage(path) {
		if folder == path {
			break
		}
		if info, err := os.Lstat(r.onDisk(folder)); err == nil && !info.IsDir() {
			return folder
		}
	}
	return ""
}
