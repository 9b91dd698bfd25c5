package lane

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Lay copies the files of a folder over the lane's workdir, in place of whatever is in their way.
// The caller must Erase the lane before git runs there again, since a filter could store the hidden files.
func (l *Lane) Lay(dir string) error {
	to := l.Dir
	if err := makeDir(to); err != nil {
		return err
	}
	for _, name := range splitPath(l.files.repo.Prefix) {
		to = filepath.Join(to, name)
		if err := makeDir(to); err != nil {
			return err
		}
	}
	if err := lay(dir, to, 0); err != nil {
		return fmt.Errorf("copy the hidden tests: %w", err)
	}
	return nil
}

func splitPath(path string) []string {
	if path = filepath.Clean(path); path == "." {
		return nil
	}
	return append(splitPath(filepath.Dir(path)), filepath.Base(path))
}

// makeDir makes path a folder that can be written, and no link to one.
func makeDir(path string) error {
	if isDir(path) {
		return os.Chmod(path, 0o755)
	}
	return errors.Join(remove(path), os.Mkdir(path, 0o755))
}

// lay follows links, since what they lead to is hidden from the lane.
func lay(from, to string, depth int) error {
	const depthLimit = 40
	entries, err := os.ReadDir(from)
	if depth > depthLimit {
		return fmt.Errorf("%s leads round in a circle", from)
	}
	for _, entry := range entries {
		from, to := filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())
		var info fs.FileInfo
		if info, err = os.Stat(from); err != nil {
			return err
		}
		switch {
		case entry.Name() == ".git":
		case info.IsDir():
			if err = makeDir(to); err == nil {
				err = lay(from, to, depth+1)
			}
		case info.Mode().IsRegular():
			var data []byte
			if data, err = os.ReadFile(from); err == nil {
				err = errors.Join(remove(to), os.WriteFile(to, data, info.Mode().Perm()|0o600))
			}
		}
		if err != nil {
			return err
		}
	}
	return err
}

// Erase removes all that the lane holds and all that is known of it. Call it just after Open, or just before Close.
func (l *Lane) Erase() error {
	l.record = record{}
	err := errors.Join(empty(l.Home), empty(l.Scratch), remove(l.StandIns))
	entries, _ := os.ReadDir(l.State)
	for _, entry := range entries {
		if path := filepath.Join(l.State, entry.Name()); path != l.lock.Path() {
			err = errors.Join(err, remove(path))
		}
	}
	if err != nil {
		return fmt.Errorf("erase the lane %s: %w", l.Home, err)
	}
	return nil
}
