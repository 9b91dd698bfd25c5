package sandbox

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A Home gives a command stand-ins for the home folder and for other open folders. A stand-in
// lends each entry of the real folder, with the access that the rules give. What
// the command makes in it stays there, where no shell of the user's reads it.
//
// Under mounts a stand-in takes the place of the real folder. Elsewhere it holds
// symbolic links, and HOME names it.
type Home struct {
	Dir     string   // holds the stand-ins; one command at a time may use it
	Path    string   // the real home folder, or ""
	Account string   // the home folder that the system has on record, which Java goes by
	Open    []string // the folders with stand-ins; those between Path and an open one are open too

	// Patterns of what commands make: what Clear keeps, and within that, what it does not.
	Lasting, Fleeting []string
}

// Close takes away the stand-ins of dir and of the folders below it.
func (h *Home) Close(dir string) {
	h.Open = slices.DeleteFunc(h.Open, func(open string) bool { return Within(dir, open) })
}

// roots returns the open folders that exist and lie in no other.
func (h Home) roots() (roots []string) {
	for _, dir := range h.Open {
		if !slices.Contains(h.Open, filepath.Dir(dir)) && isDir(dir) {
			roots = append(roots, dir)
		}
	}
	slices.Sort(roots)
	return roots
}

// standIn returns the place in Dir of a path below one of the roots, or "".
func (h Home) standIn(roots []string, path string) string {
	for _, root := range slices.Backward(roots) {
		if !Within(root, path) {
			continue
		}
		if root == h.Path {
			return "home" + path[len(root):]
		}
		sum := sha256.Sum256([]byte(root))
		return fmt.Sprintf("home-%x%s", sum[:4], path[len(root):])
	}
	return ""
}

const ledgerFile = "ledger.json"

// A ledger tells what commands made in the stand-ins from what was put there. Its paths start at Home.Dir.
type ledger struct {
	Open     []string
	Given    map[string]Access // Read for an entry that is lent, else the kind of copy
	Lasting  []string
	Fleeting []string
	Kept     []string // see Keep
}

// readLedger takes a missing or torn ledger for an empty one, so that all is cleared.
func readLedger(root *os.Root) (l ledger) {
	data, _ := root.ReadFile(ledgerFile)
	if json.Unmarshal(data, &l) != nil {
		return ledger{}
	}
	return l
}

func (l ledger) write(root *os.Root) error {
	data, err := json.Marshal(l)
	if err != nil {
		return err
	}
	// Not truncated in place, which would have ext4 wait for the disk.
	return errors.Join(root.RemoveAll(ledgerFile), root.WriteFile(ledgerFile, data, 0o600))
}

// made lists the copies, and the topmost of what commands made, that nothing keeps.
func (l ledger) made(root *os.Root, dir string) (names []string) {
	entries, _ := fs.ReadDir(root.FS(), dir)
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		matches := func(pattern string) bool {
			ok, _ := path.Match(pattern, name)
			return ok
		}
		leads := func(to string) bool { return strings.HasPrefix(to, name+"/") }
		switch {
		case name == ledgerFile || l.Given[name] == Read:
		case l.Given[name] != "":
			names = append(names, name)
		case entry.IsDir() && (slices.Contains(l.Open, name) || slices.ContainsFunc(l.Lasting, leads) || slices.ContainsFunc(l.Kept, leads)):
			names = append(names, l.made(root, name)...)
		case !slices.Contains(l.Kept, name) && !slices.ContainsFunc(l.Lasting, matches):
			names = append(names, name)
		}
	}
	return names
}

// Clear removes from the stand-ins in dir what commands have made, but for what is
// lasting, and what Keep has kept.
func Clear(dir string) error { return tidy(dir, func(*os.Root, *ledger) {}) }

// Reset is Clear, and also removes what Keep has kept.
func Reset(dir string) error { return tidy(dir, func(_ *os.Root, l *ledger) { l.Kept = nil }) }

// Keep is Clear, but keeps from now on all that commands have made and that is not fleeting.
func Keep(dir string) error {
	return tidy(dir, func(root *os.Root, l *ledger) { l.Kept = append(l.Kept, l.made(root, ".")...) })
}

func tidy(dir string, amend func(*os.Root, *ledger)) error {
	root, err := os.OpenRoot(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer root.Close()
	l := readLedger(root)
	kept := len(l.Kept)
	for _, pattern := range l.Fleeting {
		names, _ := fs.Glob(root.FS(), pattern)
		for _, name := range names {
			if l.Given[name] != Read {
				err = errors.Join(err, remove(root, name))
			}
		}
	}
	if amend(root, &l); len(l.Kept) != kept {
		l.Kept = slices.DeleteFunc(l.Kept, func(name string) bool { return l.Given[name] != "" })
		err = errors.Join(err, l.write(root))
	}
	for _, name := range l.made(root, ".") {
		err = errors.Join(err, remove(root, name))
	}
	if err != nil {
		return fmt.Errorf("clear %s: %w", dir, err)
	}
	return nil
}

// remove is RemoveAll, also for folders that were left locked.
func remove(root *os.Root, name string) error {
	err := root.RemoveAll(name)
	if errors.Is(err, fs.ErrPermission) {
		_ = root.Chmod(path.Dir(name), 0o700)
		_ = fs.WalkDir(root.FS(), name, func(name string, entry fs.DirEntry, _ error) error {
			if entry != nil && entry.IsDir() {
				_ = root.Chmod(name, 0o700) // if it fails, so does the removal
			}
			return nil
		})
		err = root.RemoveAll(name)
	}
	return err
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (l ledger) equal(other ledger) bool {
	return slices.Equal(l.Open, other.Open) && maps.Equal(l.Given, other.Given) &&
		slices.Equal(l.Lasting, other.Lasting) && slices.Equal(l.Fleeting, other.Fleeting)
}
