package gate

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"ralph/internal/text"
)

// taskNames are the usual names of scripts and targets. Of each row, the first that exists is taken.
var taskNames = []struct {
	kind  kind
	names string
}{
	{typecheck, "typecheck type-check check-types check:types types tsc"},
	{lint, "lint lint:check"},
	{test, "test test:ci test:run test:unit tests"},
	{test, "check"},
	{build, "build"},
	{e2e, "test:e2e e2e test-e2e"},
}

// tasks returns a candidate for each usual name for which command returns one that is fit to be a gate.
func tasks(fsys fs.FS, dir string, command func(name string) string) []candidate {
	var found []candidate
	for _, row := range taskNames {
		for name := range strings.FieldsSeq(row.names) {
			c := candidate{kind: row.kind, command: command(name)}
			if calls := follow(fsys, dir, c.command).calls; len(calls) > 0 && !slices.ContainsFunc(calls, call.unfit) {
				if name == "check" {
					c.kind = kindOfCalls(calls, c.kind)
				}
				found = append(found, c)
				break
			}
		}
	}
	return found
}

// kindOfCalls returns the weightiest kind among the calls, or fallback if one is unknown.
func kindOfCalls(calls []call, fallback kind) kind {
	weightiest := noKind
	for _, c := range calls {
		if toolKinds[c.tool()] == noKind {
			return fallback
		}
		weightiest = max(weightiest, toolKinds[c.tool()])
	}
	return min(weightiest, test)
}

func makeGates(fsys fs.FS, dir string) []candidate {
	m, j := readMakefile(fsys, dir, ""), readJustfile(fsys, dir)
	return tasks(fsys, dir, func(name string) string {
		switch {
		case slices.ContainsFunc(m.statements, func(s *statement) bool { return slices.Contains(s.targets, name) }):
			return "make " + name
		case j.recipes[name] != nil:
			return "just " + name
		}
		return ""
	})
}

func nodeGates(fsys fs.FS, dir string) []candidate {
	if !exists(fsys, path.Join(dir, "package.json")) {
		return nil
	}
	root, manager := readManifest(fsys, dir), packageManagerOf(fsys, dir)
	var workspaces []manifest
	for _, member := range members(fsys, dir) {
		workspaces = append(workspaces, readManifest(fsys, member))
	}
	return tasks(fsys, dir, func(name string) string {
		run := manager + " run " + name
		if name == "test" && manager != "bun" { // bun test is bun's own runner
			run = manager + " test"
		}
		if root.has(name) {
			return run
		}
		having := slices.DeleteFunc(slices.Clone(workspaces), func(m manifest) bool { return !m.has(name) })
		placeholder := slices.ContainsFunc(workspaces, func(m manifest) bool { return m.Scripts[name] != "" && !m.has(name) })
		switch {
		case len(having) == 0:
			return ""
		case manager == "npm" && !placeholder:
			return run + " --workspaces --if-present"
		case manager == "pnpm" && !placeholder:
			return "pnpm -r run " + name
		}
		var each []string
		for _, m := range having {
			if packageName().MatchString(m.Name) {
				each = append(each, manager+" "+workspaceFlags[manager]+" "+m.Name+" run "+name)
			}
		}
		return strings.Join(each, " && ")
	})
}

var (
	packageName    = text.Pattern(`^[\w@][\w@/.-]*$`)
	workspaceFlags = map[string]string{"npm": "-w", "pnpm": "--filter", "yarn": "workspace", "bun": "--filter"}
)

// packageManagerOf goes by the packageManager key or the lockfile, in dir or above.
func packageManagerOf(fsys fs.FS, dir string) string {
	for ; ; dir = path.Dir(dir) {
		if name, _, _ := strings.Cut(readManifest(fsys, dir).PackageManager, "@"); among(name, packageManagers) {
			return name
		}
		lockfile := path.Base(firstOf(fsys, dir, "pnpm-lock.yaml pnpm-workspace.yaml yarn.lock bun.lock bun.lockb package-lock.json"))
		for manager := range strings.FieldsSeq(packageManagers) {
			if strings.HasPrefix(lockfile, manager) {
				return manager
			}
		}
		if lockfile == "package-lock.json" || dir == path.Dir(dir) {
			return "npm"
		}
	}
}

// goGates leaves out go vet: go test builds every package and runs vet's surest
// checks, and vet could not be worked down while tests do not compile yet.
func goGates(fsys fs.FS, dir string) []candidate {
	if !exists(fsys, path.Join(dir, "go.mod")) {
		return nil
	}
	return []candidate{{kind: test, command: "go test ./..."}}
}

func rustGates(fsys fs.FS, dir string) []candidate {
	manifest, ok := read(fsys, path.Join(dir, "Cargo.toml"))
	if !ok {
		return nil
	}
	scope := ""
	if strings.Contains(manifest, "[workspace]") {
		scope = " --workspace"
	}
	found := []candidate{{kind: test, command: "cargo test" + scope}}
	if strings.Contains(manifest, "lints.clippy]") || firstOf(fsys, dir, "clippy.toml .clippy.toml") != "" {
		found = append(found, candidate{kind: lint, command: "cargo clippy" + scope})
	}
	return found
}

var mypyTargets = text.Pattern(`(?m)^\[(tool\.)?mypy\][^\[]*^(files|packages|modules) *=`)

func pythonGates(fsys fs.FS, dir string) []candidate {
	folder, err := fs.Sub(fsys, dir)
	if err != nil {
		return nil
	}
	names, _ := doublestar.Glob(folder, "{pyproject.toml,setup.py,setup.cfg,tox.ini,mypy.ini,.mypy.ini,Pipfile,requirements*.txt,requirements/*.txt}")
	settings := ""
	for _, name := range names {
		source, _ := read(folder, name)
		settings += source + "\n"
	}
	run := "python3 -m "
	if exists(folder, "uv.lock") {
		run = "uv run "
	} else if exists(folder, "poetry.lock") || strings.Contains(settings, "[tool.poetry]") {
		run = "poetry run "
	}

	var found []candidate
	if mypyTargets().MatchString(settings) {
		found = append(found, candidate{kind: typecheck, command: run + "mypy"})
	} else if strings.Contains(settings, "[tool.mypy]") || strings.Contains(settings, "[mypy]") {
		found = append(found, candidate{kind: typecheck, command: run + "mypy " + cmp.Or(firstOf(folder, ".", "src"), ".")})
	}
	if strings.Contains(settings, "[tool.ruff") || firstOf(folder, ".", "ruff.toml .ruff.toml") != "" {
		found = append(found, candidate{kind: lint, command: run + "ruff check ."})
	}
	if command := pythonTests(folder, settings, run); command != "" {
		found = append(found, candidate{kind: test, command: command})
	}
	return found
}

// pythonTests chooses pytest where the project names it or its tests need it, and else unittest.
func pythonTests(folder fs.FS, settings, run string) string {
	if strings.Contains(settings, "pytest") || firstOf(folder, ".", "pytest.ini pytest.toml conftest.py tests/conftest.py") != "" {
		return run + "pytest"
	}
	files, _ := doublestar.Glob(folder, "{,tests/,test/,tests/*/}{test_*,*_test}.py")
	if len(files) == 0 {
		return ""
	}
	for _, name := range files {
		if source, _ := read(folder, name); !strings.Contains(source, "TestCase") || strings.Contains(source, "import pytest") || strings.HasSuffix(name, "_test.py") {
			return run + "pytest"
		}
	}
	if !strings.HasSuffix(run, "-m ") {
		run += "python -m "
	}
	command := run + "unittest discover -v"
	if top, _, nested := strings.Cut(files[0], "/"); nested && !exists(folder, top+"/__init__.py") {
		command += " -s " + top
	}
	return command
}
