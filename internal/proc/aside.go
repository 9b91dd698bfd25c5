package proc

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// deniedPaths holds what was at each denied path when a command started, or nil. No mount can
// cover a missing path, and a placeholder would change what shells and git do. So
// whatever appears at one is renamed. It is never deleted: the user may have made it.
type deniedPaths map[string]fs.FileInfo

func (s deniedPaths) note(paths []string) {
	for _, path := range paths {
		path = filepath.Clean(path)
		if _, seen := s[path]; !seen {
			s[path], _ = os.Lstat(path)
		}
	}
}

func (s deniedPaths) setAside() {
	for path, was := range s {
		aside, free := asideNames(path)
		// What was there may have been another command's, and set aside since.
		stray := func(name string) bool {
			info, _ := os.Lstat(name)
			return os.SameFile(was, info)
		}
		if was == nil || slices.ContainsFunc(aside, stray) {
			_ = os.Rename(path, free) // nearly always there is nothing to rename
		}
	}
	clear(s)
}

// asideNames returns the names to which things at path were set aside, and the next.
func asideNames(path string) (taken []string, free string) {
	for free = filepath.Clean(path) + ".ralph-refused"; ; free += "~" {
		if _, err := os.Lstat(free); err != nil {
			return taken, free
		}
		taken = append(taken, free)
	}
}

// SetAside returns what was made at any of the denied paths, by its name now.
func SetAside(paths []string) (found []string) {
	for _, path := range paths {
		taken, _ := asideNames(path)
		found = append(found, taken...)
	}
	return found
}
