package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
)

const manifestFile = "manifest.json"

// A manifest records what ralph put in the stand-ins, to tell it from what commands made. Its paths are relative to
// Home.Dir.
type manifest struct {
	Open     []string
	Given    map[string]Access // Read for a link or mount point, else the kind of copy
	Lasting  []string
	Fleeting []string
	Kept     []string // see Keep
}

// readManifest returns an empty manifest if the file is missing or damaged, so that everything is cleared.
func readManifest(root *os.Root) (m manifest) {
	data, _ := root.ReadFile(manifestFile)
	if json.Unmarshal(data, &m) != nil {
		return manifest{}
	}
	return m
}

func (m manifest) write(root *os.Root) error {
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	// Truncating the file in place would make ext4 wait for the disk.
	return errors.Join(root.RemoveAll(manifestFile), root.WriteFile(manifestFile, data, 0o600))
}

func (m manifest) equal(other manifest) bool {
	return slices.Equal(m.Open, other.Open) && maps.Equal(m.Given, other.Given) &&
		slices.Equal(m.Lasting, other.Lasting) && slices.Equal(m.Fleeting, other.Fleeting)
}

// removable lists what Clear removes below dir: the copies, and whatever commands made that is neither lasting nor
// kept. A folder that goes whole is listed once.
func (m manifest) removable(root *os.Root, dir string) (names []string) {
	entries, _ := fs.ReadDir(root.FS(), dir)
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		matches := func(pattern string) bool {
			ok, _ := path.Match(pattern, name)
			return ok
		}
		leads := func(to string) bool { return strings.HasPrefix(to, name+"/") }
		switch {
		case name == manifestFile || m.Given[name] == Read:
		case m.Given[name] != "":
			names = append(names, name)
		case entry.IsDir() && (slices.Contains(m.Open, name) || slices.ContainsFunc(m.Lasting, leads) || slices.ContainsFunc(m.Kept, leads)):
			names = append(names, m.removable(root, name)...)
		case !slices.Contains(m.Kept, name) && !slices.ContainsFunc(m.Lasting, matches):
			names = append(names, name)
		}
	}
	return names
}

// Clear removes what commands made in the stand-ins in dir, except lasting files and those that Keep kept.
func Clear(dir string) error { return tidy(dir, func(*os.Root, *manifest) {}) }

// Reset is like Clear, and also removes what Keep kept.
func Reset(dir string) error { return tidy(dir, func(_ *os.Root, m *manifest) { m.Kept = nil }) }

// Keep is like Clear, but first marks all that commands have made as kept, except fleeting files.
func Keep(dir string) error {
	return tidy(dir, func(root *os.Root, m *manifest) { m.Kept = append(m.Kept, m.removable(root, ".")...) })
}

func tidy(dir string, amend func(*os.Root, *manifest)) error {
	root, err := os.OpenRoot(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer root.Close()
	m := readManifest(root)
	kept := len(m.Kept)
	for _, pattern := range m.Fleeting {
		names, _ := fs.Glob(root.FS(), pattern)
		for _, name := range names {
			if m.Given[name] != Read {
				err = errors.Join(err, remove(root, name))
			}
		}
	}
	if amend(root, &m); len(m.Kept) != kept {
		m.Kept = slices.DeleteFunc(m.Kept, func(name string) bool { return m.Given[name] != "" })
		err = errors.Join(err, m.write(root))
	}
	for _, name := range m.removable(root, ".") {
		err = errors.Join(err, remove(root, name))
	}
	if err != nil {
		return fmt.Errorf("clear %s: %w", dir, err)
	}
	return nil
}

// remove is like RemoveAll, and also removes folders that lack write permission.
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
