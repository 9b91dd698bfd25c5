package ecosystem

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"ralph/internal/text"
)

const (
	pythonSettings = "{pyproject.toml,setup.py,setup.cfg,tox.ini,mypy.ini,.mypy.ini,Pipfile,requirements*.txt,requirements/*.txt}"
	pythonNeeds    = "{pyproject.toml,setup.py,setup.cfg,Pipfile,*requirements*.txt,requirements/*.txt}"
	pytestSettings = "{pytest.ini,pytest.toml,conftest.py,tests/conftest.py}"
	ruffSettings   = "{,.}ruff.toml"
	pythonTests    = "{,tests/,test/,tests/*/}{test_*,*_test}.py"
)

var python = Ecosystem{
	Name:      "python",
	Markers:   []string{pythonSettings, pytestSettings, ruffSettings, pythonTests},
	Languages: map[string]Names{"Python": {".py"}},
	Programs:  Names{"python", "python3", "tox", "nox", "hatch"},

	Gates:  pythonGates,
	Expand: pythonModule,
	Wrappers: map[string]string{
		"uv run": "--with --extra --group --python -p --package", "uvx": "--from --with", "poetry run": "", "pipenv run": "", "pdm run": "",
		"coverage run": "--source --rcfile",
	},
	Tools: map[string]Kind{
		"mypy": Typecheck, "pyright": Typecheck, "ruff check": Lint, "ruff format": Lint, "flake8": Lint, "pylint": Lint, "black": Lint,
		"pytest": Test, "unittest": Test,
	},
	Bare:       Names{"pytest"},
	Unfit:      []string{` --(pdb|looponfail)( |$)`, `^(ptw|twine|black|isort|ruff format)( |$)`},
	Partial:    []string{`\.py( |$)`, ` --collect-only`, `^(\S+=\S+ )*uv run .*--python[ =]`},
	LastResort: []string{` unittest discover `},
	Routine: func(d Dir) string {
		return d.Read("tox.ini") + d.Read("noxfile.py") + d.Read("tox.toml") + d.parse("pyproject.toml").Get("tool.[tox,hatch.envs].0").Raw
	},
	Provides: func(d Dir, program string) bool {
		return program == "unittest" || !Names{"uv", "poetry", "pipenv", "pdm", "python*"}.Match(program) &&
			regexp.MustCompile(`(?m)(^|[\s"'])`+regexp.QuoteMeta(program)+`([\s"'=<>~\[]|$)`).MatchString(readAll(d, pythonNeeds))
	},
	Fallbacks: []string{"python ", "python3 ", "uv run python ", "python3 ", "uv run ", "python3 -m ", "poetry run python ", "python3 ", "poetry run ", "python3 -m "},

	Shimmed: []string{"pytest", "python", "python3", "uv", "poetry"},
	HookEnv: map[string]string{"PYTHONPATH": ":{hooks}"},
	NoTests: func(command string, exit int, lastLine string) bool {
		return exit == 5 && lastLine == "NO TESTS RAN" && !strings.Contains(command, " -k")
	},
	MissingTool: []string{
		// These modules can only be installed programs; any other may be the project's own.
		`^\S*python[\d.]*: No module named '?(pytest|unittest|ruff|mypy|pyright|flake8|pylint|black|isort|coverage|tox|nox)'?$`,
		"^error: Failed to spawn: `([\\w.+-]+)`", `^Command not found: ([\w.+-]+)$`,
	},
	MissingPath: pathIn(`Distribution not found at: file://(\S+)`),

	Manifests: Names{
		"pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt", "*-requirements.txt", "requirements/*.txt", "constraints.txt",
		"uv.lock", "poetry.lock", "Pipfile*", ".python-version",
	},
	Relock: map[string]string{
		"uv.lock": "uv lock --no-build",
		// Poetry 1 needs this flag to keep the other versions, and Poetry 2 refuses it.
		"poetry.lock": "POETRY_VIRTUALENVS_CREATE=0 poetry lock --no-interaction $(poetry lock --help | grep -o -m 1 -e --no-update)",
	},
	Setup: &Setup{
		Roots:      Names{"pyproject.toml", "setup.py", "*requirements.txt", "requirements-dev.txt", "Pipfile"},
		Locks:      Names{"uv.lock", "poetry.lock"},
		Installed:  []string{"{.venv,venv,env}/pyvenv.cfg"},
		OwnInstall: Names{"venv", "virtualenv"},
		Needs: map[string][]string{"pyproject.toml": {
			"project.dependencies", "project.optional-dependencies", "project.scripts", "project.entry-points", "dependency-groups",
			"tool.uv", "tool.poetry.dependencies", "tool.poetry.dev-dependencies", "tool.poetry.group",
		}},
		Workspace: func(d Dir) bool { return d.parse("pyproject.toml").Get("tool.uv.workspace").Exists() },
		Install:   installPython,
	},
	Environment: func(dir string) []string {
		if name := venvIn(dir); name != "" {
			return venvVariables(filepath.Join(dir, name))
		}
		return nil
	},
	Dependencies:  Names{".venv", "*.egg-info", "__pypackages__"},
	InstallMarks:  []string{"pyvenv.cfg"},
	Caches:        Names{".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox"},
	Bytecode:      Names{"__pycache__"},
	PathVariables: []string{"PYTHONPATH", "VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "MYPYPATH"},

	Tests:     &pythonSyntax,
	Select:    map[string]SelectFunc{"pytest": selectPytest, "unittest": selectUnittest},
	Checkers:  Names{"pytest", "unittest", "coverage", "tox", "nox", "mypy", "pyright", "ruff", "flake8", "pylint", "black", "isort"},
	Sectioned: Names{"pyproject.toml", "setup.cfg", "tox.ini"},
}

var pythonSyntax = TestSyntax{
	Extensions:  Names{".py"},
	Files:       Names{"test_*", "*_test", "test", "tests", "conftest"},
	Tokens:      AnyOf(`(#.*)`, tripleQuoted, `'''(?s:.*?)'''`, doubleQuoted, singleQuoted),
	Declaration: AnyOf(`^[ \t]*(?:async )?def (test\w*)\(`),
	Assertion:   AnyOf(`\bassert`, `\braise\b`, `\.(?:raises|warns|fail)\(`),
	Skip:        AnyOf(`[@.](?:skip|skipif|skipIf|skipUnless|skipTest|xfail|expectedFailure|importorskip)\b`, `\bSkipTest\b`, `__test__ *= *False`),
	Overrule: AnyOf(`^collect_ignore`, `\b_exit\(0\)`, `^sys\.exit\(0?\)`,
		`^def pytest_(?:collection_modifyitems|ignore_collect|runtest_makereport|runtest_protocol|runtestloop|pyfunc_call|cmdline_main|sessionfinish)\b`),
	Product: &pythonProduct,
}

var mypyTargets = text.Pattern(`(?m)^\[(tool\.)?mypy\][^\[]*^(files|packages|modules) *=`)

func readAll(d Dir, pattern string) (all string) {
	for _, name := range d.Glob(pattern) {
		all += d.Read(name) + "\n"
	}
	return all
}

func pythonGates(d Dir) (gates []Gate) {
	settings := readAll(d, pythonSettings)
	run := "python3 -m "
	if d.Has("uv.lock") {
		run = "uv run "
	} else if d.Has("poetry.lock") || strings.Contains(settings, "[tool.poetry]") {
		run = "poetry run "
	}

	switch {
	case mypyTargets().MatchString(settings):
		gates = append(gates, Gate{Typecheck, run + "mypy"})
	case !strings.Contains(settings, "[tool.mypy]") && !strings.Contains(settings, "[mypy]"):
	case d.Has("src"):
		gates = append(gates, Gate{Typecheck, run + "mypy src"})
	default:
		gates = append(gates, Gate{Typecheck, run + "mypy ."})
	}
	if strings.Contains(settings, "[tool.ruff") || d.Has(ruffSettings) {
		gates = append(gates, Gate{Lint, run + "ruff check ."})
	}

	needsPytest := func(name string) bool {
		source := d.Read(name)
		return !strings.Contains(source, "TestCase") || strings.Contains(source, "import pytest") || strings.HasSuffix(name, "_test.py")
	}
	switch files := d.Glob(pythonTests); {
	case strings.Contains(settings, "pytest"), d.Has(pytestSettings), slices.ContainsFunc(files, needsPytest):
		gates = append(gates, Gate{Test, run + "pytest"})
	case len(files) > 0:
		if !strings.HasSuffix(run, "-m ") {
			run += "python -m "
		}
		command := run + "unittest discover -v"
		if top, _, nested := strings.Cut(files[0], "/"); nested && !d.Has(top+"/__init__.py") {
			command += " -s " + top
		}
		gates = append(gates, Gate{Test, command})
	}
	return gates
}

// pythonModule takes `python -m name` for the program of that name.
func pythonModule(d Dir, args []string) []Script {
	i := slices.Index(args, "-m")
	if i < 0 || strings.TrimRight(args[0], "0123456789.") != "python" || slices.ContainsFunc(args[:i], Names{"*.py"}.Match) {
		return nil
	}
	return []Script{{Dir: d, Text: strings.Join(args[i+1:], " ")}}
}
