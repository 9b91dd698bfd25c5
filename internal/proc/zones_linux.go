package proc

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// zone is a real path, free of symlinks up to its last part, at which writing
// starts or stops being denied.
type zone struct {
	path   string
	denied bool
	info   fs.FileInfo // nil if nothing is there
}

// zones is a confinement as the file system now stands, parents first.
type zones []zone

func (c Confinement) zones() zones {
	denied := map[string]bool{}
	for _, path := range c.Deny {
		if strings.HasSuffix(path, "/") {
			_ = os.MkdirAll(path, 0o700) // what we cannot make, a command cannot either
		}
		// A symlink must neither be replaced nor be written through.
		denied[filepath.Join(RealPath(filepath.Dir(filepath.Clean(path))), filepath.Base(path))] = true
		denied[RealPath(filepath.Clean(path))] = true
	}
	for _, path := range c.Allow {
		denied[RealPath(filepath.Clean(path))] = false
	}
	var all zones
	for _, path := range slices.Sorted(maps.Keys(denied)) {
		info, _ := os.Lstat(path)
		device := info != nil && info.Mode()&fs.ModeDevice != 0 // a start-up file linked to /dev/null
		if !device && denied[path] != all.denies(path) {
			all = append(all, zone{path, denied[path], info})
		}
	}
	return all
}

func (all zones) denies(path string) bool {
	for _, z := range slices.Backward(all) {
		if z.path == path || below(z.path, path) {
			return z.denied
		}
	}
	return false
}

// split reports whether a zone starts somewhere below dir.
func (all zones) split(dir string) bool {
	return slices.ContainsFunc(all, func(z zone) bool { return below(dir, z.path) })
}

func below(dir, path string) bool {
	return path != dir && strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}
