package lane

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/ecosystem"
	"ralph/internal/git"
)

// droppedLimit bounds the files that Dropped stores.
const droppedLimit = 500

var (
	// byproducts are the extensions of text that tools leave behind.
	byproducts = strings.Fields(`bak cache cmake cov d deps err gcov info lcov local lock log map orig out pid prof rej status swp tap temp tmp trace trx tsbuildinfo`)
	// outputFolders are filled by a build, where they lie at the top of a project.
	outputFolders = ecosystem.Names{
		"_*", "build*", "*-build", "cmake-build*", "dist*", "out", "output", "target", "obj", "vendor", "deps", "tmp", "temp", "log", "logs", "var", "*cache",
		"coverage*", "htmlcov", "*report", "*reports", "*-results", "site", "storybook-static", "*.egg-info", "CMakeFiles",
	}
	reportFiles    = ecosystem.Names{"coverage*", "*report.json", "*report.html", "*results.json", "*.min.js", "*.min.css", "junit*.xml", "*report.xml", "*results.xml", "cmakecache.txt"}
	settingsFiles  = ecosystem.Names{"*.json", "*.jsonc", "*.toml", "*.yml", "*.yaml"}
	projectMarkers = ecosystem.Gather(func(e *ecosystem.Ecosystem) []string { return e.Markers })
)

// Dropped stores the files that were written since Mark and look like work, but
// that no snapshot holds: git ignores them, or they are the owner's uncommitted
// documents and scripts. It follows a Snapshot.
func (l *Lane) Dropped(ctx context.Context) (files []git.Change, err error) {
	mark, err := os.Stat(l.markFile())
	if err != nil {
		return nil, err
	}
	left, err := l.untracked(ctx, l.files.tree, "")
	if err != nil {
		return nil, err
	}
	keep := l.record.keep()
	var paths []string
	for _, top := range left {
		walk(filepath.Join(l.Dir, top), func(rel string, info fs.FileInfo) bool {
			p := path.Join(top, rel)
			if keep[p] || len(paths) >= droppedLimit || info.IsDir() && l.isOutput(p) {
				return false
			}
			// One that the owner has too is made by their tools.
			if info.Mode().IsRegular() && !changed(info).Before(mark.ModTime()) && looksWritten(p) && !exists(filepath.Join(l.files.repo.Root, p)) {
				paths = append(paths, p)
			}
			return true
		})
	}
	// Settings are left out: an agent's CLI rewrites them, and they may hold tokens.
	paths = append(paths, slices.DeleteFunc(l.editedCopies(), func(p string) bool {
		return !documents.Match(p) && (!looksWritten(p) || settingsFiles.Match(path.Base(p)))
	})...)
	slices.Sort(paths)
	for _, p := range paths {
		full := filepath.Join(l.Dir, p)
		info, err := os.Lstat(full)
		if err != nil || !info.Mode().IsRegular() || info.Size() > textLimit || readable(full) != nil {
			continue
		}
		data, err := os.ReadFile(full)
		if err != nil {
			return nil, err
		}
		if slices.Contains(data, 0) { // built, not written
			continue
		}
		id, err := l.files.repo.WriteBlob(ctx, data)
		if err != nil {
			return nil, err
		}
		files = append(files, git.Change{Path: p, New: git.Entry{Mode: git.Regular, ID: id}})
	}
	return files, nil
}

func looksWritten(p string) bool {
	name := strings.ToLower(path.Base(p))
	ext := strings.TrimPrefix(path.Ext(name), ".")
	return (ext != "" || path.Base(path.Dir(p)) == "bin") && !slices.Contains(byproducts, ext) && name[0] != '.' &&
		!sensitiveNames.Match(name) && !ecosystem.IsManifest(p) && !reportFiles.Match(name)
}

// isOutput reports whether tools filled the lane's untracked folder dir.
func (l *Lane) isOutput(dir string) bool {
	name, full := path.Base(dir), filepath.Join(l.Dir, dir)
	if name[0] == '.' || holdsDependencies(full) || cacheFolders.Match(name) || bytecodeFolders.Match(name) ||
		exists(filepath.Join(full, "CACHEDIR.TAG")) || exists(filepath.Join(full, ".git")) {
		return true
	}
	builds := outputFolders.Match(name) || name == "bin" && ecosystem.OnDisk(full, ".").Has("{Debug,Release}")
	return builds && (name == dir || ecosystem.OnDisk(l.Dir, path.Dir(dir)).Has(projectMarkers...))
}
