package lane

import (
	"bytes"
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"ralph/internal/ecosystem"
	"ralph/internal/git"
)

const (
	droppedLimit = 500   // bounds the files that Dropped stores
	visitLimit   = 20000 // bounds the files that it looks at
	// handmadeLimit is the most files that a folder such as build/ has, if no tool filled it.
	handmadeLimit = 20
)

var (
	// byproducts are the extensions of text that tools leave behind.
	byproducts = strings.Fields(`bak cache cmake cov d deps err gcov info lcov local lock log map orig out pid prof rej status swp tap temp tmp trace trx tsbuildinfo`)
	// outputFolders are filled by a build, where they lie at the top of a project.
	outputFolders = ecosystem.Names{
		"_*", "build*", "*-build", "cmake-build*", "dist*", "out", "output", "target", "obj", "vendor", "deps", "tmp", "temp", "log", "logs", "var", "*cache",
		"coverage*", "htmlcov", "*report", "*reports", "*-results", "site", "storybook-static", "*.egg-info", "CMakeFiles",
	}
	// sharedFolders are those of outputFolders in which people keep source too.
	sharedFolders  = ecosystem.Names{"build*", "out", "output", "site", "target", "var"}
	reportFiles    = ecosystem.Names{"coverage*", "*report.json", "*report.html", "*results.json", "*.min.js", "*.min.css", "junit*.xml", "*report.xml", "*results.xml", "cmakecache.txt"}
	settingsFiles  = ecosystem.Names{"*.json", "*.jsonc", "*.toml", "*.yml", "*.yaml"}
	projectMarkers = ecosystem.Gather(func(e *ecosystem.Ecosystem) []string { return e.Markers })
)

// Dropped stores the files that were written since Mark and look like work, but
// that no snapshot holds: git ignores them, or they are the owner's uncommitted
// documents, scripts and agent settings. Call it after Snapshot.
func (l *Lane) Dropped(ctx context.Context) ([]git.Change, error) {
	mark, err := os.Stat(l.markFile())
	if err != nil {
		return nil, err
	}
	paths, err := l.ignoredWork(ctx, l.record.keep(), func(p string, info fs.FileInfo) bool {
		// One that the owner has too is made by their tools.
		return !changed(info).Before(mark.ModTime()) && !exists(filepath.Join(l.files.repo.Root, p))
	})
	if err != nil {
		return nil, err
	}
	local, _ := l.files.cache.localFiles() // an error here has failed Reset
	return l.store(ctx, append(paths, slices.DeleteFunc(l.editedCopies(), func(p string) bool {
		if slices.Contains(local, p) { // the project's own tools rewrite such settings
			return !documents.Match(p) && (!looksWritten(p) || settingsFiles.Match(path.Base(p)))
		}
		return sameSettings(filepath.Join(l.files.repo.Root, p), filepath.Join(l.Dir, p))
	})...))
}

// sameSettings reports whether two JSON files differ only as they do when a CLI has tidied one.
func sameSettings(a, b string) bool {
	var x, y map[string]any
	if json.Unmarshal(readHead(a), &x) != nil || json.Unmarshal(readHead(b), &y) != nil {
		return false
	}
	delete(x, "$schema")
	delete(y, "$schema")
	return reflect.DeepEqual(x, y)
}

// MarkCheckout is Mark for a turn in the checkout, which now holds tree. It notes the ignored files that are there.
func (l *Lane) MarkCheckout(ctx context.Context, turn string, tree git.ID) error {
	before, err := l.checkoutAt(tree).ignoredWork(ctx, nil, func(string, fs.FileInfo) bool { return true })
	if err != nil {
		return err
	}
	return os.WriteFile(l.checkoutMark(), []byte(strings.Join(append([]string{turn}, before...), "\x00")), 0o600)
}

// DroppedInCheckout is Dropped for the ignored files that turn has added to the checkout, which now holds tree.
func (l *Lane) DroppedInCheckout(ctx context.Context, turn string, tree git.ID) ([]git.Change, error) {
	mark, err := os.Stat(l.checkoutMark())
	data, _ := os.ReadFile(l.checkoutMark())
	noted := strings.Split(string(data), "\x00")
	if err != nil || noted[0] != turn {
		return nil, nil //nolint:nilerr // without its mark, nothing can be put down to the turn
	}
	before := slices.Sorted(slices.Values(noted[1:]))
	view := l.checkoutAt(tree)
	paths, err := view.ignoredWork(ctx, nil, func(p string, info fs.FileInfo) bool {
		_, was := slices.BinarySearch(before, p)
		return !was && !changed(info).Before(mark.ModTime())
	})
	if err != nil {
		return nil, err
	}
	return view.store(ctx, paths)
}

func (l *Lane) checkoutMark() string { return filepath.Join(l.State, "ignored") }

// checkoutAt returns the user's checkout as a lane, to be listed and read.
func (l *Lane) checkoutAt(tree git.ID) *Lane {
	return &Lane{Dir: l.files.repo.Root, files: checkout{source: l.files.source, tree: tree}, listings: l.listings}
}

// ignoredWork lists the wanted files beside the lane's tree that look like work.
func (l *Lane) ignoredWork(ctx context.Context, keep keepSet, wanted func(p string, info fs.FileInfo) bool) (paths []string, err error) {
	left, err := l.untracked(ctx, l.files.tree, "")
	visited := 0
	for _, top := range left {
		walk(filepath.Join(l.Dir, top), func(rel string, info fs.FileInfo) bool {
			p := path.Join(top, rel)
			switch visited++; {
			case keep[p] || visited > visitLimit:
				return false
			case info.IsDir():
				return !l.isOutput(p)
			case info.Mode().IsRegular() && looksWritten(p) && wanted(p, info):
				paths = append(paths, p)
			}
			return true
		})
	}
	return paths, err
}

// store writes the blobs of those of the lane's files that are text.
func (l *Lane) store(ctx context.Context, paths []string) (files []git.Change, err error) {
	slices.Sort(paths)
	for _, p := range paths {
		full := filepath.Join(l.Dir, p)
		info, err := os.Lstat(full)
		if err != nil || !info.Mode().IsRegular() || info.Size() > textLimit || readable(full) != nil || len(files) == droppedLimit {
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
	return builds && (name == dir || ecosystem.OnDisk(l.Dir, path.Dir(dir)).Has(projectMarkers...)) && (!sharedFolders.Match(name) || !l.handmade(full))
}

// handmade reports whether a folder holds a few files of source, and no sign of a build: nothing
// binary, minified or marked as generated, and no namesake of a file in the project's own folders.
func (l *Lane) handmade(dir string) bool {
	stems, source, built := map[string]bool{}, false, false
	files := 0
	walk(dir, func(rel string, info fs.FileInfo) bool {
		if built || info.IsDir() {
			return !built
		}
		data := readHead(filepath.Join(dir, rel))
		files++
		built = files > handmadeLimit || !looksWritten(rel) && path.Ext(rel) != "" || looksGenerated(data)
		source = source || ecosystem.SyntaxOf(rel) != nil || bytes.HasPrefix(data, []byte("#!")) || path.Ext(rel) == ".sh"
		stems[stem(rel)] = true
		return true
	})
	if built || !source {
		return false
	}
	for folder := range l.listings {
		entries, _ := os.ReadDir(filepath.Join(l.Dir, folder))
		if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !e.IsDir() && stems[stem(e.Name())] }) {
			return false
		}
	}
	return true
}

func looksGenerated(data []byte) bool {
	const longLine = 500
	return slices.Contains(data, 0) || bytes.Contains(bytes.ToLower(data[:min(len(data), longLine)]), []byte("generated")) ||
		slices.ContainsFunc(bytes.Split(data, []byte("\n")), func(line []byte) bool { return len(line) > longLine })
}

// stem is a file's name up to its first dot.
func stem(p string) string {
	name, _, _ := strings.Cut(path.Base(p), ".")
	return name
}
