package lane

import (
	"errors"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"

	"ralph/internal/ecosystem"
)

// Folders that tools fill. Unless the project tracks one, it is never work.
var (
	dependencyFolders = ecosystem.Gather(func(e *ecosystem.Ecosystem) ecosystem.Names { return e.Dependencies })
	cacheFolders      = ecosystem.Gather(func(e *ecosystem.Ecosystem) ecosystem.Names { return e.Caches })
	innerCaches       = ecosystem.Gather(func(e *ecosystem.Ecosystem) ecosystem.Names { return e.InnerCaches })
	bytecodeFolders   = ecosystem.Gather(func(e *ecosystem.Ecosystem) ecosystem.Names { return e.Bytecode })
	installMarks      = ecosystem.Gather(func(e *ecosystem.Ecosystem) []string { return e.InstallMarks })
)

// holdsDependencies reports whether an install filled the folder, going by its name or a file in it.
func holdsDependencies(dir string) bool {
	return dependencyFolders.Match(filepath.Base(dir)) || slices.ContainsFunc(installMarks, func(mark string) bool { return exists(filepath.Join(dir, mark)) })
}

// parents yields the folders above p, nearest first, without ".".
func parents(p string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := path.Dir(p); dir != "." && yield(dir); {
			dir = path.Dir(dir)
		}
	}
}

// A keepSet holds the untracked paths that cleaning must leave, as true,
// and the folders above them, as false.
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

// prune removes root/p, except what is kept, and any build cache that may stay.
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
	default:
		for _, e := range ecosystem.All {
			if e.BuildCache == nil {
				continue
			}
			cache := keepSet{}
			for _, inner := range e.BuildCache(full) {
				cache.add(path.Join(p, inner))
			}
			if len(cache) > 0 {
				return cache.prune(root, p)
			}
		}
	}
	return remove(full)
}
