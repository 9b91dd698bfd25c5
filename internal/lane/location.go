package lane

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"ralph/internal/proc"
)

// locations returns the folder for the lanes of all checkouts, and the one in the
// user's cache folder, where lanes may also be found. They differ if that is hidden:
// web servers, globs and watchers pass over every path below a dot folder.
func locations() (shared, cached string, err error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", "", fmt.Errorf("find a folder for lanes: %w; set HOME", err)
	}
	hidden := func(dir string) bool { return strings.Contains(dir, "/.") }
	cached = filepath.Join(proc.RealPath(cache), "ralph", "lanes")
	if home, err := os.UserHomeDir(); err == nil && hidden(cached) && unix.Access(home, unix.W_OK) == nil {
		if shared = proc.RealPath(filepath.Join(home, "ralph-lanes")); !hidden(shared) {
			return shared, cached, nil
		}
	}
	return cached, cached, nil
}

// Former opens the lane of that name that an earlier version left in the cache
// folder, if it may hold a turn's work. Otherwise it returns nil.
func (c *Cache) Former(name string) (*Lane, error) {
	if c.former == c.dir || !exists(filepath.Join(stateDir(c.former, name), markFile)) {
		return nil, nil
	}
	return c.open(c.former, name)
}

func stateDir(dir, name string) string { return filepath.Join(dir, "state", name) }
