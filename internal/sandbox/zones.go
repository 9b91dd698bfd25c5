package sandbox

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// A zone is a path, free of links, at which access changes to Read, Write, Deny or Draft.
type zone struct {
	path   string
	access Access
	mode   fs.FileMode
}

// zones is a policy as the file system now stands, parents first.
type zones []zone

func (p Policy) zones() zones {
	found, known := map[string]zone{}, resolver{"/": {"/", fs.ModeDir}}
	for _, r := range p.Rules {
		// A device may be what a start-up file is linked to.
		if at := known.resolve(filepath.Clean(r.Path)); at.path != "" && at.mode&fs.ModeDevice == 0 {
			found[at.path] = zone{at.path, p.toOriginal(r), at.mode}
		}
	}
	var all zones
	for _, path := range slices.Sorted(maps.Keys(found)) {
		if z := found[path]; z.access != all.at(path) {
			all = append(all, z)
		}
	}
	return all
}

// A resolver follows links and caches the results, since most paths of a policy share their parents or are missing.
type resolver map[string]resolved

type resolved struct {
	path string // "" if nothing is there
	mode fs.FileMode
}

func (known resolver) resolve(path string) (at resolved) {
	if at, ok := known[path]; ok || !filepath.IsAbs(path) {
		return at
	}
	if dir := known.resolve(filepath.Dir(path)); dir.mode.IsDir() {
		name := filepath.Join(dir.path, filepath.Base(path))
		info, err := os.Lstat(name)
		if err == nil && info.Mode().Type() == fs.ModeSymlink {
			if name, err = filepath.EvalSymlinks(name); err == nil {
				info, err = os.Lstat(name)
			}
		}
		if err == nil {
			at = resolved{name, info.Mode()}
		}
	}
	known[path] = at
	return at
}

// toOriginal returns the access that a rule gives to the real file, as opposed to its copy.
func (p Policy) toOriginal(r Rule) Access {
	switch r.Access {
	case Copy:
		return Read
	case Redact:
		if !HoldsLogin(r.Path) {
			return Read
		}
		return Deny
	case Login:
		if slices.Contains(p.Home.Open, filepath.Dir(r.Path)) {
			return Read
		}
		return Write
	default:
		return r.Access
	}
}

// at returns the access to a path that is free of links.
func (all zones) at(path string) Access {
	for _, z := range slices.Backward(all) {
		if Within(z.path, path) {
			return z.access
		}
	}
	return Read
}

// below returns the zones that start below dir.
func (all zones) below(dir string) (found zones) {
	for _, z := range all {
		if z.path != dir && Within(dir, z.path) {
			found = append(found, z)
		}
	}
	return found
}

// renamable returns the folders that a command could rename, and that hold a protected zone. Renaming one would move
// that zone.
func (all zones) renamable() (dirs []string) {
	for _, z := range all {
		for dir := filepath.Dir(z.path); z.access != Write && dir != "/"; dir = filepath.Dir(dir) {
			if all.at(filepath.Dir(dir)) == Write && !slices.Contains(dirs, dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}
