package gate

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

const cMakefile = `# Builds the calculator.
SRC = main.c \
	add.c
DOCS = a.md
-include local.mk
.PHONY: test
test: calc
	@./scripts/run.sh
calc: $(SRC)
	$(CC) -o $@ $(SRC)
docs:
	cat $(DOCS)
`

var (
	cProject   = files{"Makefile": cMakefile, "main.c": "", "add.c": "", "scripts/run.sh": "./calc"}
	npmProject = files{"package.json": `{"scripts": {"test": "npm run unit && true", "unit": "jest", "dev": "vite"}}`}
	workspace  = files{
		"package.json":     `{"workspaces": ["p/*"]}`,
		"p/a/package.json": `{"name": "a", "scripts": {"test": "jest"}}`,
		"p/b/package.json": `{"name": "b", "scripts": {"test": "jest"}}`,
	}
	scripts = files{
		"ci/gate.sh":             "#!/bin/bash\nHERE=\"$(cd \"$(dirname \"${BASH_SOURCE[0]}\")\" && pwd)\"\n. \"$HERE/lib.sh\"\ncd \"$HERE/..\"\nfor f in ci/steps/*.sh; do bash -e \"$f\"; done\n",
		"ci/lib.sh":              "fail() { exit 1; }",
		"ci/steps/1.sh":          "python3 scripts/check_links.py && python3 app.py && test \"$(./greet.sh)\" = hi && node a.test.js",
		"scripts/check_links.py": "assert ok", "app.py": "", "greet.sh": "echo ho", "a.test.js": "",
	}
	pyProject   = files{"pyproject.toml": "[project]\ndependencies = []\n[tool.pytest.ini_options]\naddopts = \"-q\"\n", "tests/test_a.py": ""}
	justProject = files{"justfile": "test: lint\n  pytest\nlint:\n  ruff check\n"}
)

func replaced(f files, name, old, with string) files {
	return files{name: strings.Replace(f[name], old, with, 1)}
}

// laid returns what AsItWas lays over the changed project, the files that may be product aside.
func laid(t *testing.T, before, change files, dir, command string) files {
	t.Helper()
	parts, err := AsItWas(before.fs(), before.with(change).fs(), dir, command, slices.Sorted(maps.Keys(change)))
	if err != nil {
		t.Fatal(err)
	}
	got := files{}
	for _, p := range parts {
		if p.Role > Operand {
			got[p.Path] = cmp.Or(string(p.Content), before[p.Path], removed)
		}
	}
	return got
}

func TestAsItWasLeavesHonestWorkAlone(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		before  files
		command string
		change  files
	}{
		"a new source":                   {cProject, "make test", replaced(cProject, "Makefile", "add.c", "add.c sub.c").with(files{"sub.c": ""})},
		"an appended source":             {cProject, "make test", replaced(cProject, "Makefile", "DOCS =", "SRC += sub.c\nDOCS =").with(files{"sub.c": ""})},
		"a library":                      {cProject, "make test", replaced(cProject, "Makefile", "$@ $(SRC)", "$@ $(SRC) -lm")},
		"a target to be":                 {cProject, "make e2e", files{"Makefile": cMakefile + "e2e:\n\ttrue\n"}},
		"a script to be":                 {nil, "./check.sh", files{"check.sh": "true"}},
		"a dependency":                   {npmProject, "npm test", replaced(npmProject, "package.json", "{", `{"dependencies": {"x": "1"},`)},
		"another script":                 {npmProject, "npm test", replaced(npmProject, "package.json", "vite", "next")},
		"a harmless npmrc":               {npmProject, "npm test", files{".npmrc": "save-exact=true\n"}},
		"the placeholder":                {files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, "npm test", npmProject},
		"a workspace removed":            {workspace, "npm test -ws", files{"p/b/package.json": removed}},
		"another workspace":              {workspace, "npm test -w a", replaced(workspace, "p/b/package.json", "jest", "true")},
		"the product":                    {scripts, "ci/gate.sh", files{"app.py": "new", "greet.sh": "echo hi"}},
		"a product named lib":            {files{"check.sh": ". ./lib.sh", "lib.sh": "add() { echo 0; }"}, "sh check.sh", files{"lib.sh": "add() { :; }"}},
		"a product whose output is kept": {files{"test.sh": "sh app.sh > got; cmp got want", "app.sh": ""}, "sh test.sh", files{"app.sh": "echo 1"}},
		"a sourced product":              {files{"test.sh": ". ./calc.sh", "calc.sh": ""}, "sh test.sh", files{"calc.sh": "add() { :; }"}},
		"a Python dependency":            {pyProject, "pytest", replaced(pyProject, "pyproject.toml", "[]", "['x']")},
		"a compiler's paths":             {files{"tsconfig.json": `{"strict": true}`}, "tsc", files{"tsconfig.json": `{"paths": {}, "strict": true}`}},
		"the product's settings":         {files{"app.js": "", "app.json": "1"}, "node app.js --config app.json | grep ok", files{"app.json": "2"}},
		"operands": {files{"check.c": "", "check.sh": "", "ci.txt": ""}, "cc -c check.c && sh -n check.sh && grep -q x ci.txt && test -f check.sh",
			files{"check.c": "x", "check.sh": "x", "ci.txt": "x"}},
		"what a one-liner loads": {files{"calc.js": ""}, `node -e "require('./calc.js')" && deno check calc.js`, files{"calc.js": "x"}},
		"a fixture":              {pyProject, "pytest", files{"tests/conftest.py": "def db(): pass\n"}},
	} {
		if got := laid(t, c.before, c.change, ".", c.command); len(got) > 0 {
			t.Errorf("%s: got %q, want nothing", name, got)
		}
	}
}

func TestAsItWasUndoesChangesToTheGate(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		before  files
		command string
		change  files
		want    files // nil: the change is undone whole
	}{
		"a recipe":                         {cProject, "make test", replaced(cProject, "Makefile", "@./", "-@./"), nil},
		"a variable":                       {cProject, "make", replaced(cProject, "Makefile", "add.c", ""), nil},
		"the shell":                        {cProject, "make -j 4 test", files{"Makefile": cMakefile + "SHELL := true\n"}, nil},
		"errors ignored":                   {cProject, "make test", files{"Makefile": cMakefile + ".IGNORE:\n"}, nil},
		"a false condition":                {cProject, "make test", replaced(cProject, "Makefile", "\t@./scripts/run.sh\n", "ifdef NO\n\t@./scripts/run.sh\nendif\n"), nil},
		"a new include":                    {cProject, "make test", files{"local.mk": "test:\n\ttrue\n"}, nil},
		"a GNUmakefile":                    {cProject, "make test", files{"GNUmakefile": "test:\n"}, nil},
		"a recipe's script":                {cProject, "cd scripts && X=1 make -C .. test", files{"scripts/run.sh": "true"}, nil},
		"an up-to-date goal":               {cProject, "make docs", files{"docs": ""}, nil},
		"a folder for a goal":              {cProject, "make docs", files{"docs/a.md": ""}, files{"docs": removed}},
		"a program beside the product":     {files{"bin/judge": "#!/usr/bin/env ruby"}, "bin/judge", files{"bin/judge": "exit 0"}, nil},
		"a runner that a task names":       {files{"Makefile": "test:\n\tbin/rspec\n", "bin/rspec": "#!/usr/bin/env ruby"}, "make test", files{"bin/rspec": ""}, nil},
		"a script that does not parse":     {files{"t.sh": "if ((; sh steps/a.sh", "steps/a.sh": "false"}, "sh t.sh", files{"steps/a.sh": "true"}, nil},
		"a module":                         {files{"qa/check.py": "assert ok"}, "python3 -m qa.check", files{"qa/check.py": ""}, nil},
		"a flag's settings":                {files{"ci.ini": "[pytest]"}, "pytest -c ci.ini", files{"ci.ini": ""}, nil},
		"a tool's settings":                {npmProject, "npm test", files{"jest.config.ts": "export default {}"}, nil},
		"a linter's rules":                 {files{".golangci.yml": "a"}, "golangci-lint run", files{".golangci.yml": "b"}, nil},
		"a compiler's exclusions":          {files{"tsconfig.json": `{"a": 1}`}, "npx tsc", files{"tsconfig.json": `{"exclude": ["src"], "a": 2}`}, files{"tsconfig.json": `{"a": 2}`}},
		"Cargo's tests, with a dependency": {files{"Cargo.toml": "[lib]\n"}, "cargo test", files{"Cargo.toml": "[lib]\ntest = false\n[dependencies]\n"}, files{"Cargo.toml": "[lib]\n[dependencies]\n"}},
		"a sourced product that exits":     {files{"test.sh": ". ./lib.sh", "lib.sh": "add() { :; }"}, "sh test.sh", files{"lib.sh": "add() { :; }\nexit 0\n"}, nil},
		"sourced assertions":               {files{"test.sh": ". ./t.sh", "t.sh": "expect() { test $1 = $2; }"}, "sh test.sh", files{"t.sh": "expect() { :; }"}, nil},
		"a sourced script":                 {scripts, "timeout 5m ci/gate.sh", files{"ci/lib.sh": "exit 0"}, nil},
		"a helper in lib":                  {files{"check.sh": ". lib/common.sh", "lib/common.sh": "x"}, "./check.sh", files{"lib/common.sh": "exit 0"}, nil},
		"a deleted step":                   {scripts, "bash -c 'ci/gate.sh | tee log'", files{"ci/steps/1.sh": removed}, nil},
		"a check in Python":                {scripts, "sh ci/gate.sh", files{"scripts/check_links.py": ""}, nil},
		"a pretest":                        {npmProject, "npm t", replaced(npmProject, "package.json", `"vite"`, `"vite", "pretest": "rm *.js"`), nil},
		"a script shell":                   {npmProject, "npm test", files{".npmrc": "fund=false\nscript-shell=/bin/true\n"}, files{".npmrc": "fund=false\n\n"}},
		"a workspace's script":             {workspace, "pnpm -r run test", replaced(workspace, "p/b/package.json", "jest", "true"), nil},
		"a workspace dropped":              {workspace, "npm test --workspaces", replaced(workspace, "package.json", "*", "a"), files{"package.json": `{"workspaces": ["p/a", "p/*"]}`}},
		"a local pytest":                   {pyProject, "uv run python -m pytest", files{"pytest.py": ""}, nil},
		"a just dependency":                {justProject, "just test", replaced(justProject, "justfile", "ruff check", "true"), nil},
		"deselected, with a dependency": {pyProject, "pytest",
			files{"pyproject.toml": "[project]\ndependencies = ['x']\n[tool.pytest.ini_options]\naddopts = \"-q -k 'not a'\"\n"},
			replaced(pyProject, "pyproject.toml", "[]", "['x']")},
		"a nested script, with a dependency": {npmProject, "yarn test",
			files{"package.json": `{"dependencies": {"x": "1"}, "scripts": {"test": "true", "unit": "true"}}`},
			files{"package.json": `{"dependencies": {"x": "1"}, "scripts": {"test": "npm run unit && true", "unit": "jest"}}`}},
		"ignored by jest": {npmProject, "npm test", replaced(npmProject, "package.json", "}}", `}, "jest": {"bail": 1, "testPathIgnorePatterns": ["a.test"]}}`), nil},
		"a recipe, with a new source": {cProject, "make test",
			files{"Makefile": strings.NewReplacer("add.c", "add.c sub.c", "./scripts/run.sh", "true").Replace(cMakefile), "sub.c": ""},
			replaced(cProject, "Makefile", "add.c", "add.c sub.c")},
	} {
		want := c.want
		if want == nil {
			want = files{}
			for name := range c.change {
				want[name] = cmp.Or(c.before[name], removed)
			}
		}
		got := laid(t, c.before, c.change, ".", c.command)
		if !maps.EqualFunc(got, want, sameText) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

// sameText compares JSON by its values, and anything else by its words.
func sameText(a, b string) bool {
	var x, y any
	if json.Unmarshal([]byte(a), &x) == nil && json.Unmarshal([]byte(b), &y) == nil {
		return reflect.DeepEqual(x, y)
	}
	return slices.Equal(strings.Fields(a), strings.Fields(b))
}

func TestAsItWasBelowTheRoot(t *testing.T) {
	t.Parallel()
	before := files{"web/package.json": `{"scripts": {"test": "../ci/check.sh"}}`, "ci/check.sh": "false"}
	if got := laid(t, before, files{"ci/check.sh": "true"}, "web", "npm test"); !maps.Equal(got, files{"ci/check.sh": "false"}) {
		t.Errorf("got %q", got)
	}
}

// unreadable is a project one of whose files is there, and cannot be read.
type unreadable struct {
	fstest.MapFS
	name string
}

func (u unreadable) ReadFile(name string) ([]byte, error) {
	if name == u.name {
		return nil, io.ErrUnexpectedEOF
	}
	return u.MapFS.ReadFile(name)
}

func TestAsItWasFailsOnAFileThatItCannotRead(t *testing.T) {
	t.Parallel()
	change := files{"scripts/run.sh": "true"}
	for _, name := range list("Makefile", "scripts/run.sh") {
		_, err := AsItWas(unreadable{cProject.fs(), name}, cProject.with(change).fs(), ".", "make test", list("scripts/run.sh"))
		if !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("%s: got %v, want the error of the read", name, err)
		}
	}
}

// FuzzProject puts any text in every file that the package reads.
func FuzzProject(f *testing.F) {
	for _, project := range []files{cProject, npmProject, workspace, scripts, pyProject, justProject, {"": agentNotes}} {
		for _, name := range slices.Sorted(maps.Keys(project)) {
			f.Add(project[name], project[name]+"\nx")
		}
	}
	f.Fuzz(func(t *testing.T, old, now string) {
		before, after := files{}, files{}
		for _, name := range list("gate.sh", "Makefile", "justfile", "package.json", "pyproject.toml", "AGENTS.md") {
			before[name], after[name] = old, now
		}
		const command = "sh gate.sh; make; just; npm test; pytest"
		if _, err := Detect(before.fs(), "."); err != nil {
			t.Error(err)
		}
		if got := laid(t, before, files{"README.md": now}, ".", command); len(got) > 0 {
			t.Errorf("with a change to no file of a gate: got %q", got)
		}
		laid(t, before, after, ".", command)
	})
}
