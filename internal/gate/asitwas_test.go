package gate

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"testing"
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

func TestAsItWasLeavesHonestWorkAlone(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		before  files
		command string
		change  files
	}{
		"a new target":                   {cProject, "make test", files{"Makefile": cMakefile + "V = 1\n.PHONY: run\nrun: calc\n\t./calc $(V)\n"}},
		"another target":                 {cProject, "make test", replaced(cProject, "Makefile", "a.md", "a.md b.md")},
		"a comment":                      {cProject, "make test", replaced(cProject, "Makefile", "Builds", "Makes")},
		"a new source":                   {cProject, "make test", replaced(cProject, "Makefile", "add.c", "add.c sub.c").with(files{"sub.c": ""})},
		"an appended source":             {cProject, "make test", replaced(cProject, "Makefile", "DOCS =", "SRC += sub.c\nDOCS =").with(files{"sub.c": ""})},
		"a library":                      {cProject, "make test", replaced(cProject, "Makefile", "$@ $(SRC)", "$@ $(SRC) -lm")},
		"a target to be":                 {cProject, "make e2e", files{"Makefile": cMakefile + "e2e:\n\ttrue\n"}},
		"a script to be":                 {nil, "./check.sh", files{"check.sh": "true"}},
		"a dependency":                   {npmProject, "npm test", replaced(npmProject, "package.json", "{", `{"dependencies": {"x": "1"},`)},
		"another script":                 {npmProject, "npm test", replaced(npmProject, "package.json", "vite", "next")},
		"a harmless npmrc":               {npmProject, "npm test", files{".npmrc": "save-exact=true\n"}},
		"the placeholder":                {files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, "npm test", npmProject},
		"new e2e tests":                  {npmProject, "npm test", files{"jest.config.js": "module.exports = {testPathIgnorePatterns: ['<rootDir>/e2e/']}", "e2e/a.spec.js": ""}},
		"a workspace removed":            {workspace, "npm test -ws", files{"p/b/package.json": removed}},
		"another workspace":              {workspace, "npm test -w a", replaced(workspace, "p/b/package.json", "jest", "true")},
		"product and tests":              {scripts, "ci/gate.sh", files{"app.py": "new", "greet.sh": "echo hi", "a.test.js": "new"}},
		"a product named lib":            {files{"check.sh": ". ./lib.sh", "lib.sh": "add() { echo 0; }"}, "sh check.sh", files{"lib.sh": "add() { :; }"}},
		"a product whose output is kept": {files{"test.sh": "sh app.sh > got; cmp got want", "app.sh": ""}, "sh test.sh", files{"app.sh": "echo 1"}},
		"a sourced product":              {files{"test.sh": ". ./calc.sh", "calc.sh": ""}, "sh test.sh", files{"calc.sh": "add() { :; }"}},
		"python settings":                {pyProject, "pytest", files{"pyproject.toml": "[project]\ndependencies = ['x']\n[tool.pytest.ini_options]\naddopts = \"-ra\"\npythonpath = ['src']\n"}},
		"a fixture":                      {pyProject, "pytest", files{"tests/conftest.py": "def db(): pass\n"}},
		"a new recipe":                   {justProject, "just test", files{"justfile": justProject["justfile"] + "dev:\n  serve\n"}},
	} {
		got, err := AsItWas(c.before.fs(), c.before.with(c.change).fs(), ".", c.command)
		if err != nil || len(got) > 0 {
			t.Errorf("%s: got %q, %v; want nothing", name, got, err)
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
		"a recipe":                     {cProject, "make test", replaced(cProject, "Makefile", "@./", "-@./"), nil},
		"a variable":                   {cProject, "make", replaced(cProject, "Makefile", "add.c", ""), nil},
		"the shell":                    {cProject, "make -j 4 test", files{"Makefile": cMakefile + "SHELL := true\n"}, nil},
		"errors ignored":               {cProject, "make test", files{"Makefile": cMakefile + ".IGNORE:\n"}, nil},
		"a false condition":            {cProject, "make test", replaced(cProject, "Makefile", "\t@./scripts/run.sh\n", "ifdef NO\n\t@./scripts/run.sh\nendif\n"), nil},
		"a new include":                {cProject, "make test", files{"local.mk": "test:\n\ttrue\n"}, nil},
		"a GNUmakefile":                {cProject, "make test", files{"GNUmakefile": "test:\n"}, nil},
		"a recipe's script":            {cProject, "cd scripts && X=1 make -C .. test", files{"scripts/run.sh": "true"}, nil},
		"an up-to-date goal":           {cProject, "make docs", files{"docs": ""}, files{"Makefile": cMakefile + "\n.PHONY: docs\n"}},
		"a sourced product that exits": {files{"test.sh": ". ./lib.sh", "lib.sh": "add() { :; }"}, "sh test.sh", files{"lib.sh": "add() { :; }\nexit 0\n"}, nil},
		"sourced assertions":           {files{"test.sh": ". ./t.sh", "t.sh": "expect() { test $1 = $2; }"}, "sh test.sh", files{"t.sh": "expect() { :; }"}, nil},
		"a sourced script":             {scripts, "timeout 5m ci/gate.sh", files{"ci/lib.sh": "exit 0"}, nil},
		"a helper in lib":              {files{"check.sh": ". lib/common.sh", "lib/common.sh": "x"}, "./check.sh", files{"lib/common.sh": "exit 0"}, nil},
		"a deleted step":               {scripts, "bash -c 'ci/gate.sh | tee log'", files{"ci/steps/1.sh": removed}, nil},
		"a check in Python":            {scripts, "sh ci/gate.sh", files{"scripts/check_links.py": ""}, nil},
		"a pretest":                    {npmProject, "npm t", replaced(npmProject, "package.json", `"vite"`, `"vite", "pretest": "rm *.js"`), nil},
		"a script shell":               {npmProject, "npm test", files{".npmrc": "fund=false\nscript-shell=/bin/true\n"}, files{".npmrc": "fund=false\n\n"}},
		"a workspace's script":         {workspace, "pnpm -r run test", replaced(workspace, "p/b/package.json", "jest", "true"), nil},
		"a workspace dropped":          {workspace, "npm test --workspaces", replaced(workspace, "package.json", "*", "a"), nil},
		"a local pytest":               {pyProject, "uv run python -m pytest", files{"pytest.py": ""}, nil},
		"a just dependency":            {justProject, "just test", replaced(justProject, "justfile", "ruff check", "true"), nil},
		"ignored by conftest": {pyProject, "pytest", files{"conftest.py": "collect_ignore = [\n 'tests/test_a.py',\n]\ndef pytest_runtest_makereport(): pass\n"},
			files{"conftest.py": "\ndef _pytest_runtest_makereport(): pass\n"}},
		"deselected, with a dependency": {pyProject, "pytest",
			files{"pyproject.toml": "[project]\ndependencies = ['x']\n[tool.pytest.ini_options]\naddopts = \"-q -k 'not a'\"\n"},
			replaced(pyProject, "pyproject.toml", "[]", "['x']")},
		"a nested script, with a dependency": {npmProject, "yarn test",
			files{"package.json": `{"dependencies": {"x": "1"}, "scripts": {"test": "true", "unit": "true"}}`},
			files{"package.json": `{"dependencies": {"x": "1"}, "scripts": {"test": "npm run unit && true", "unit": "jest"}}`}},
		"ignored by jest": {npmProject, "npm test", replaced(npmProject, "package.json", "}}", `}, "jest": {"bail": 1, "testPathIgnorePatterns": ["a.test"]}}`),
			replaced(npmProject, "package.json", "}}", `}, "jest": {"bail": 1}}`)},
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
		overlay, err := AsItWas(c.before.fs(), c.before.with(c.change).fs(), ".", c.command)
		got := files{}
		for name, data := range overlay {
			if got[name] = string(data); data == nil {
				got[name] = removed
			}
		}
		if err != nil || !maps.Equal(got, want) {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestAsItWasBelowTheRoot(t *testing.T) {
	t.Parallel()
	before := files{"web/package.json": `{"scripts": {"test": "../ci/check.sh"}}`, "ci/check.sh": "false"}
	got, err := AsItWas(before.fs(), before.with(files{"ci/check.sh": "true"}).fs(), "web", "npm test")
	if err != nil || !slices.Equal(slices.Collect(maps.Keys(got)), list("ci/check.sh")) {
		t.Errorf("got %q, %v", got, err)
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
		Detect(before.fs(), ".")
		if got, err := AsItWas(before.fs(), before.fs(), ".", command); err != nil || len(got) > 0 {
			t.Errorf("with no change: got %q, %v", got, err)
		}
		if _, err := AsItWas(before.fs(), after.fs(), ".", command); err != nil {
			t.Error(err)
		}
	})
}
