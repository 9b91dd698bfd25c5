package lane

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"
)

// An ecosystem is a family of package managers that install into the project.
// Go and Rust keep dependencies in a cache of the user's, and need nothing.
type ecosystem struct {
	manifests  []string // names of the files that say what to install
	roots      []string // those that make their folder a project
	locks      []string // those that make it one of its own, even inside a workspace
	folders    []string // where it installs
	ownInstall []string // words by which a configured setup shows that it makes that folder
	// gathers reports whether the project in dir also installs for the folders below it.
	gathers func(dir string) bool
	install func(context.Context, *installer, *project) error
}

// otherManifests are files after whose change a setup runs again, although none is detected for them.
var otherManifests = []string{"go.mod", "go.sum", "go.work", "Cargo.toml", "Cargo.lock", "Gemfile*", "composer.json", "composer.lock", "mix.exs", "mix.lock", "pom.xml", "build.gradle*", "*.prisma"}

// asides are folders whose projects are installed only if the user has done so.
var asides = []string{"doc", "docs", "website", "example*", "sample*", "template*", "fixtures", "testdata", "test", "tests", "vendor", "third_party", ".*"}

// groups are folders that hold a repository's projects one level further down.
var groups = []string{"apps", "packages", "services"}

var ecosystems = []*ecosystem{&node, &python}

func ecosystemOf(file string) *ecosystem {
	for _, e := range ecosystems {
		if named(e.manifests, path.Base(file)) {
			return e
		}
	}
	if path.Base(path.Dir(file)) == "requirements" && path.Ext(file) == ".txt" {
		return &python
	}
	return nil
}

// A project is a folder with dependencies of its own.
type project struct {
	*ecosystem
	dir      string
	members  []string // folders that it installs for, dir first
	files    []string // their manifests
	optional bool     // nothing says that the gates need it
}

func (p *project) has(name string) bool { return slices.Contains(p.files, path.Join(p.dir, name)) }

// projects finds what there is to install for the workdir: the projects that
// hold it, those just below it, and any that the user has installed.
func (l *Lane) projects(ctx context.Context) (found []*project, err error) {
	repo := l.files.repo
	all, err := repo.Diff(ctx, "", l.files.tree)
	if err != nil {
		return nil, err
	}
	workdir := path.Clean(repo.Prefix)
	for _, e := range ecosystems {
		manifests := map[string][]string{workdir: nil}
		dirs := []string{workdir}
		for _, c := range all {
			if ecosystemOf(c.Path) == e && !strings.Contains(c.Path, "node_modules/") {
				dir := strings.TrimSuffix("/"+path.Dir(c.Path), "/requirements")
				dir = path.Clean(strings.TrimPrefix(dir, "/"))
				manifests[dir], dirs = append(manifests[dir], c.Path), append(dirs, dir)
			}
		}
		// A workspace comes before its members.
		slices.SortFunc(dirs, func(a, b string) int { return cmp.Or(depth(a)-depth(b), strings.Compare(a, b)) })
		var workspaces []*project
		for _, dir := range slices.Compact(dirs) {
			own := func(names []string) bool {
				return slices.ContainsFunc(manifests[dir], func(f string) bool { return named(names, path.Base(f)) })
			}
			if w := enclosing(workspaces, dir); w != nil && !own(e.locks) {
				w.members, w.files = append(w.members, dir), append(w.files, manifests[dir]...)
				continue
			}
			installed := slices.ContainsFunc(e.folders, func(name string) bool { return exists(filepath.Join(repo.Root, dir, name)) })
			_, holds := relativeTo(dir, workdir)
			if !installed && (!own(e.roots) || !holds && !nearby(workdir, dir)) {
				continue
			}
			// Beside a Go or Rust project, a manifest is often there for its tooling alone.
			tooling := exists(filepath.Join(l.Dir, dir, "go.mod")) || exists(filepath.Join(l.Dir, dir, "Cargo.toml"))
			p := &project{ecosystem: e, dir: dir, members: []string{dir}, files: manifests[dir], optional: !installed && (!holds || tooling)}
			if found = append(found, p); e.gathers(filepath.Join(l.Dir, dir)) {
				workspaces = append(workspaces, p)
			}
		}
	}
	// The nearest to the workdir leads, and so does its Python environment.
	distance := func(p *project) int {
		if rel, holds := relativeTo(p.dir, workdir); holds {
			return depth(rel)
		}
		return depth(workdir) + 1
	}
	slices.SortStableFunc(found, func(a, b *project) int { return distance(a) - distance(b) })
	return found, nil
}

func depth(dir string) int {
	if dir == "." {
		return 0
	}
	return 1 + strings.Count(dir, "/")
}

func enclosing(workspaces []*project, dir string) *project {
	for _, w := range slices.Backward(workspaces) {
		if _, ok := relativeTo(w.dir, dir); ok {
			return w
		}
	}
	return nil
}

// nearby reports whether dir is where a project below workdir usually lies, as frontend/ or apps/web/.
func nearby(workdir, dir string) bool {
	rel, ok := relativeTo(workdir, dir)
	parent := path.Dir(rel)
	return ok && !named(asides, path.Base(rel)) && (parent == "." || slices.Contains(groups, parent))
}

// matches reports whether the lane's manifests ask for the same packages as the checkout's.
func (in *installer) matches(p *project) bool {
	return !slices.ContainsFunc(p.files, func(file string) bool {
		return needs(filepath.Join(in.Dir, file)) != needs(filepath.Join(in.files.repo.Root, file))
	})
}

// needKeys are the parts of a manifest that bear on what is installed.
var needKeys = map[string][]string{
	"package.json":   {"dependencies", "devDependencies", "optionalDependencies", "peerDependencies", "overrides", "resolutions", "pnpm", "workspaces", "scripts.preinstall", "scripts.install", "scripts.postinstall", "scripts.prepare"},
	"pyproject.toml": {"project.dependencies", "project.optional-dependencies", "project.scripts", "project.entry-points", "dependency-groups", "tool.uv", "tool.poetry.dependencies", "tool.poetry.dev-dependencies", "tool.poetry.group"},
}

// needs returns what a manifest asks for, in a form to compare; "" is nothing.
func needs(file string) (asked string) {
	keys, structured := needKeys[filepath.Base(file)]
	if !structured {
		return strings.Join(strings.Fields(string(readManifest(file))), " ")
	}
	manifest := parseManifest(file)
	for _, key := range keys {
		if value := manifest.Get(key); value.Exists() && (value.Type != gjson.JSON || len(value.Get("@values").Array()) > 0) {
			sorted, _ := json.Marshal(value.Value())
			asked += key + string(sorted)
		}
	}
	return asked
}

func readManifest(file string) []byte {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	data, _ := os.ReadFile(file)
	return bytes.TrimPrefix(data, []byte("\ufeff"))
}

// parseManifest reads JSON or TOML. A broken file is left for the project's own tools to report.
func parseManifest(file string) gjson.Result {
	data := readManifest(file)
	if filepath.Ext(file) == ".toml" {
		var doc any
		_ = toml.Unmarshal(data, &doc)
		data, _ = json.Marshal(doc)
	}
	return gjson.ParseBytes(data)
}
