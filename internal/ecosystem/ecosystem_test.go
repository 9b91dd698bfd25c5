package ecosystem

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/bmatcuk/doublestar/v4"
)

// files maps paths to contents.
type files map[string]string

func (f files) dir(name string) Dir {
	fsys := fstest.MapFS{}
	for file, content := range f {
		fsys[file] = &fstest.MapFile{Data: []byte(content)}
	}
	return Dir{fsys, name}
}

// A slip in an ecosystem's data would otherwise show only on a project that needs it.
func TestEveryEcosystemIsWellFormed(t *testing.T) {
	shim, err := Hooks.ReadFile("hooks/shim.sh")
	if err != nil {
		t.Fatal(err)
	}
	tools := map[string]bool{}
	for _, e := range All {
		if (e.Gates != nil || e.Task != nil) && len(e.Markers) == 0 {
			t.Errorf("%s has gates but no marker, so is never asked for them", e.Name)
		}
		for _, glob := range slices.Concat(e.Markers, e.Reports) {
			if !doublestar.ValidatePattern(glob) {
				t.Errorf("%s: bad glob %s", e.Name, glob)
			}
		}
		for _, pattern := range slices.Concat(e.Unfit, e.Partial, e.MissingTool) {
			re, err := regexp.Compile(pattern)
			if err != nil || re.MatchString("") || slices.Contains(e.MissingTool, pattern) && re.NumSubexp() != 1 {
				t.Errorf("%s: bad pattern %s: %v", e.Name, pattern, err)
			}
		}
		for _, name := range slices.Concat(e.Manifests, e.Dependencies, e.Caches, e.Bytecode, e.OffPath) {
			if strings.Count(name, "*") > 1 || strings.ContainsAny(name, "{?[") {
				t.Errorf("%s: %s is a glob, not a name", e.Name, name)
			}
		}
		for tool := range e.Tools {
			if tools[tool] {
				t.Errorf("%s: another ecosystem has the tool %s", e.Name, tool)
			}
			tools[tool] = true
		}
		if e.ReadEvents != nil && !strings.Contains(string(shim), "$events/"+e.Name+".") {
			t.Errorf("the shim writes no file for %s", e.Name)
		}
	}
}

func TestManifestDir(t *testing.T) {
	for file, want := range map[string]string{
		"pyproject.toml": ".", "api/uv.lock": "api", "requirements/dev.txt": ".", "api/requirements/requirements.txt": "api",
		"docs/notes.txt": "", "requirements/README.md": "", "package.json": "",
	} {
		if dir, ok := python.ManifestDir(file); ok != (want != "") || ok && dir != want {
			t.Errorf("%s: got %q, %v; want %q", file, dir, ok, want)
		}
	}
	if !IsManifest("app/build.gradle.kts") || IsManifest("app/Main.kt") {
		t.Error("only the build file is a manifest")
	}
}

func TestDirTakesItsOwnPathLiterally(t *testing.T) {
	d := files{"app/[id]/a.txt": "\ufefftext", "app/i/b.txt": "", "top.txt": ""}.dir("app/[id]")
	if got := d.Glob("*.txt"); !slices.Equal(got, []string{"a.txt"}) || d.Read("a.txt") != "text" || d.Read(".") != "" {
		t.Errorf("got %q holding %q", got, d.Read("a.txt"))
	}
	if got := d.Glob("../../*.txt"); len(got) != 1 || path.Join(d.Path, got[0]) != "top.txt" || d.Has("../../../*") {
		t.Errorf("above the folder: got %q", got)
	}
}

func TestExpand(t *testing.T) {
	project := files{
		"Makefile":         ".PHONY: all\nGO ?= go\nGO ?= other\nall: vet\n\t@$(GO) test $$PKG\nvet: ; -${GO} vet\nunused:\n\tfalse\n",
		"justfile":         "import 'more.just'\nflag := '-v'\ntest: lint\n  pytest {{ flag }}\n",
		"more.just":        "lint:\n  @ruff check\n",
		"package.json":     `{"workspaces": ["p/*", "!p/c"], "scripts": {"pretest": "tsc", "test": "jest"}}`,
		"p/a/package.json": `{"name": "a", "scripts": {"test": "mocha"}}`,
		"p/b/package.json": `{"name": "b", "scripts": {"test": "vitest"}}`,
		"p/c/package.json": `{"name": "c", "scripts": {"test": "ava"}}`,
	}
	for command, want := range map[string]string{
		"make":                     ".: go vet; .: go test $PKG",
		"make -j 4 A=b vet":        ".: go vet",
		"make absent":              "",
		"just test":                ".: ruff check; .: pytest -v",
		"npm test":                 ".: tsc; .: jest",
		"npm test --workspaces":    "p/a: mocha; p/b: vitest",
		"pnpm --filter=b run test": "p/b: vitest",
		"npm --prefix p/c test":    "p/c: ava",
		"yarn eslint .":            ".: eslint .",
		"npm install":              "",
		"python3.12 -B -m mypy .":  ".: mypy .",
		"python tool.py -m x":      "",
	} {
		var got []string
		for _, e := range All {
			if e.Expand == nil {
				continue
			}
			for _, s := range e.Expand(project.dir("."), strings.Fields(command)) {
				if s.Text != "" {
					got = append(got, s.Dir.Path+": "+s.Text)
				}
			}
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%s: got %q, want %s", command, got, want)
		}
	}
}
