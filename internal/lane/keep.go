package lane

import (
	"errors"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Folders that tools fill. Unless the project tracks one, it is never work.
var (
	dependencyFolders = []string{"node_modules", ".venv", "*.egg-info", "__pypackages__", "bower_components", ".pnpm-store"}
	cacheFolders      = []string{"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox", ".turbo", ".parcel-cache", ".next", ".nuxt", ".svelte-kit", ".gradle"}
	// folderMarks are files by which such a folder is known, whatever its name.
	folderMarks = []string{"pyvenv.cfg", "CACHEDIR.TAG"}
)

// named reports whether name is one of patterns, each with at most one *.
func named(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(p string) bool {
		first, last, wild := strings.Cut(p, "*")
		rest, ok := strings.CutPrefix(name, first)
		return ok && (rest == last || wild && strings.HasSuffix(rest, last))
	})
}

// parents yields the folders above p, nearest first, without ".".
func parents(p string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := path.Dir(p); dir != "." && yield(dir); {
			dir = path.Dir(dir)
		}
	}
}

// A keepSet holds the untracked paths that the engine put in a lane, as true,
// and the folders that lead to them, as false.
type keepSet map[string]bool

// add keeps each path whole; one that ends in a slash is kept as an empty folder.
func (k keepSet) add(paths ...string) {
	for _, p := range paths {
		k[p] = true
		for dir := range parents(p) {
			if _, ok := k[dir]; !ok {
				k[dir] = false
			}
		}
	}
}

func (k keepSet) holds(p string) bool {
	for dir := range parents(p) {
		if k[dir] {
			return true
		}
	}
	return k[p]
}

// prune removes root/p, except what is kept.
func (k keepSet) prune(root, p string) error {
	full := filepath.Join(root, p)
	switch _, leads := k[p]; {
	case k.holds(p):
		return nil
	case !isDir(full):
	case leads:
		entries, err := os.ReadDir(full)
		for _, entry := range entries {
			err = errors.Join(err, k.prune(root, path.Join(p, entry.Name())))
		}
		return err
	case path.Base(p) == "target" && exists(filepath.Join(full, ".rustc_info.json")):
		objects := keepSet{}
		objects.add(cargoCache(p)...)
		return objects.prune(root, p)
	}
	return remove(full)
}

// cargoCache names what Cargo checks against the sources before each use. It
// stays, so that a check does not rebuild the world; the programs themselves go.
func cargoCache(target string) []string {
	paths := []string{target + "/.rustc_info.json", target + "/CACHEDIR.TAG"}
	for _, profile := range []string{"debug", "release"} {
		for _, dir := range []string{".fingerprint", "build", "deps", "incremental"} {
			paths = append(paths, path.Join(target, profile, dir))
		}
	}
	return paths
}
