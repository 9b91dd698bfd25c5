package lane

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"ralph/internal/ecosystem"
	"ralph/internal/git"
)

// auxiliaryFolders hold projects that are installed only if the user has done so.
var auxiliaryFolders = ecosystem.Names{"doc", "docs", "website", "example*", "sample*", "template*", "fixtures", "testdata", "test", "tests", "vendor", "third_party", ".*"}

// projectGroups are folders that hold a repository's projects one level further down.
var projectGroups = []string{"apps", "packages", "services"}

// A project is a folder to install for.
type project struct {
	ecosystem.Project
	optional bool // nothing says that the gates need it
}

// Manifests names the files in dir whose dependencies a lane gets without being
// told, and reports whether those put programs on the lane's PATH.
func Manifests(dir string) (names []string, addsPrograms bool) {
	entries, _ := os.ReadDir(dir) // a folder that cannot be read holds no project
	for _, entry := range entries {
		for _, e := range ecosystem.All {
			if e.Setup != nil && e.Setup.Roots.Match(entry.Name()) {
				names, addsPrograms = append(names, entry.Name()), addsPrograms || e.Environment != nil
			}
		}
	}
	return names, addsPrograms
}

// A manifestList holds the manifests of the last tree that it was asked about, since every
// new lane asks about the same one. It is safe for concurrent use.
type manifestList struct {
	mu    sync.Mutex
	tree  git.ID
	paths []string
}

// in returns the paths of tree's manifests and lockfiles. The caller must not change them.
func (m *manifestList) in(ctx context.Context, repo *git.Repo, tree git.ID) ([]string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.tree != tree {
		files, err := repo.Diff(ctx, "", tree)
		if err != nil {
			return nil, err
		}
		m.tree, m.paths = tree, git.Paths(slices.DeleteFunc(files, func(c git.Change) bool { return !ecosystem.IsManifest(c.Path) }))
	}
	return m.paths, nil
}

// projects finds what there is to install for the workdir: the projects that
// hold it, those just below it, and any that the user has installed.
func (l *Lane) projects(ctx context.Context) (found []*project, err error) {
	all, err := l.files.cache.manifests.in(ctx, l.files.repo, l.files.tree)
	if err != nil {
		return nil, fmt.Errorf("look for manifests: %w", err)
	}
	workdir := path.Clean(l.files.repo.Prefix)
	for _, e := range ecosystem.All {
		if e.Setup == nil {
			continue
		}
		manifests := map[string][]string{workdir: nil}
		for _, file := range all {
			if dir, ok := e.ManifestDir(file); ok && !slices.ContainsFunc(strings.Split(dir, "/"), dependencyFolders.Match) {
				manifests[dir] = append(manifests[dir], file)
			}
		}
		found = append(found, l.projectsOf(e, workdir, manifests)...)
	}
	// The project nearest to the workdir comes first, so that its programs come first on PATH.
	distance := func(p *project) int {
		if rel, holds := relativeTo(p.Dir, workdir); holds {
			return depth(rel)
		}
		return depth(workdir) + 1
	}
	slices.SortStableFunc(found, func(a, b *project) int { return distance(a) - distance(b) })
	return found, nil
}

// projectsOf groups one ecosystem's manifests, given by folder, into projects.
func (l *Lane) projectsOf(e *ecosystem.Ecosystem, workdir string, manifests map[string][]string) (found []*project) {
	root := l.files.repo.Root
	var workspaces []*project
	// A workspace comes before its members.
	for _, dir := range slices.SortedFunc(maps.Keys(manifests), func(a, b string) int { return cmp.Or(depth(a)-depth(b), strings.Compare(a, b)) }) {
		has := func(names ecosystem.Names) bool {
			return slices.ContainsFunc(manifests[dir], func(f string) bool { return names.Match(path.Base(f)) })
		}
		if w := enclosing(workspaces, dir); w != nil && !has(e.Setup.Locks) {
			w.Members, w.Files = append(w.Members, dir), append(w.Files, manifests[dir]...)
			continue
		}
		installed := ecosystem.OnDisk(root, dir).Has(e.Setup.Installed...)
		_, holds := relativeTo(dir, workdir)
		if !installed && (!has(e.Setup.Roots) || !holds && !nearby(workdir, dir)) {
			continue
		}
		// Beside a project that needs no setup, such as a Go module, a manifest is often there for tooling alone.
		here := ecosystem.OnDisk(l.Dir, dir)
		tooling := slices.ContainsFunc(ecosystem.All, func(other *ecosystem.Ecosystem) bool {
			return other.Setup == nil && other.Gates != nil && here.Has(other.Markers...)
		})
		p := &project{optional: !installed && (!holds || tooling)}
		p.Project = ecosystem.Project{Ecosystem: e, Lane: l.Dir, Checkout: root, Dir: dir, Members: []string{dir}, Files: manifests[dir]}
		if found = append(found, p); e.Setup.Workspace != nil && e.Setup.Workspace(here) {
			workspaces = append(workspaces, p)
		}
	}
	return found
}

func depth(dir string) int {
	if dir == "." {
		return 0
	}
	return 1 + strings.Count(dir, "/")
}

func enclosing(workspaces []*project, dir string) *project {
	for _, w := range slices.Backward(workspaces) {
		if _, ok := relativeTo(w.Dir, dir); ok {
			return w
		}
	}
	return nil
}

// nearby reports whether dir is where a project below workdir usually lies, as frontend/ or apps/web/.
func nearby(workdir, dir string) bool {
	rel, ok := relativeTo(workdir, dir)
	parent := path.Dir(rel)
	return ok && !auxiliaryFolders.Match(path.Base(rel)) && (parent == "." || slices.Contains(projectGroups, parent))
}
