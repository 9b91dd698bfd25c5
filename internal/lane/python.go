package lane

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"ralph/internal/proc"
)

var python = ecosystem{
	manifests:  []string{"pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt", "*-requirements.txt", "constraints.txt", "uv.lock", "poetry.lock", "Pipfile*", ".python-version"},
	roots:      []string{"pyproject.toml", "setup.py", "*requirements.txt", "requirements-dev.txt", "Pipfile"},
	locks:      []string{"uv.lock", "poetry.lock"},
	folders:    []string{".venv/pyvenv.cfg", "venv/pyvenv.cfg", "env/pyvenv.cfg"},
	ownInstall: []string{"venv", "virtualenv"},
	gathers: func(dir string) bool {
		return parseManifest(filepath.Join(dir, "pyproject.toml")).Get("tool.uv.workspace").Exists()
	},
	install: installPython,
}

var venvNames = []string{".venv", "venv", "env"}

// devExtras are the names that projects give to what their tests need.
var devExtras = []string{"dev", "test", "tests", "testing", "lint"}

//go:embed layer.py
var layerScript string

func isVenv(dir string) bool { return exists(filepath.Join(dir, "pyvenv.cfg")) }

// useVenv puts the lane's environment at p, if there is one, on PATH.
func (in *installer) useVenv(p string) {
	if isVenv(filepath.Join(in.Dir, p)) && !slices.Contains(in.stock.Venvs, p) {
		in.stock.Venvs = append(in.stock.Venvs, p)
	}
}

// userVenv finds the environment that the user works in for the project, and
// the name that the lane's gets.
func (in *installer) userVenv(p *project) (dir, name string) {
	root := in.files.repo.Root
	for _, name := range venvNames {
		if dir := filepath.Join(root, p.dir, name); isVenv(dir) {
			if p.has("uv.lock") {
				name = ".venv"
			}
			return dir, name
		}
	}
	in.borrows(filepath.Join(root, p.dir, ".venv"))
	for _, dir := range []string{proc.Getenv(in.Env, "VIRTUAL_ENV"), filepath.Join(root, ".venv")} {
		if dir != "" && isVenv(dir) {
			return dir, ".venv"
		}
	}
	return "", ".venv"
}

// installPython builds an environment that sees the user's third-party
// packages and the lane's own code, and installs into it what they lack.
func installPython(ctx context.Context, in *installer, p *project) error {
	source, name := in.userVenv(p)
	venv := path.Join(p.dir, name)
	defer in.useVenv(venv)
	manifest := parseManifest(filepath.Join(in.Dir, p.dir, "pyproject.toml"))
	isPackage := p.has("setup.py") || manifest.Get("project").Exists() || manifest.Get("build-system").Exists()
	uv, matches := p.has("uv.lock"), in.matches(p)

	// With nothing to build on, uv picks the interpreter itself.
	if source != "" || !uv {
		if err := in.layer(ctx, p, source, venv, isPackage); err != nil {
			if failed, ok := errors.AsType[*SetupError](err); ok && failed.Exit == 127 && source == "" {
				return nil // no Python here: a gate that needs it says so
			}
			return err
		}
	}
	if in.Command != "" || source != "" && matches && !uv {
		return nil
	}
	var extras []string
	for _, extra := range devExtras {
		if manifest.Get("project.optional-dependencies."+extra).Exists() || p.has("setup.py") && !uv {
			extras = append(extras, extra)
		}
	}
	command := pythonCommand(p, isPackage, extras)
	if command == "" {
		return nil
	}
	full := filepath.Join(in.Dir, venv)
	env := proc.Setenv(activate(in.Environ(in.Env), full), "UV_PROJECT_ENVIRONMENT="+full, "PIP_DISABLE_PIP_VERSION_CHECK=1", "PIP_RETRIES=1")
	if matches {
		env = proc.Setenv(env, "PIP_RETRIES=0", "UV_HTTP_RETRIES=0")
	}
	err := in.shell(ctx, p.dir, env, command)
	if _, failed := errors.AsType[*SetupError](err); !failed || !matches || source == "" && uv {
		return err
	}
	fmt.Fprintf(in.Log, "ralph: using the packages that you have installed for %s\n", p.dir)
	if uv {
		in.stock.Env = proc.Setenv(in.stock.Env, "UV_NO_SYNC=1") // or `uv run` would try again
	}
	return nil
}

// layer makes the environment venv on top of source, or of the Python on PATH.
func (in *installer) layer(ctx context.Context, p *project, source, venv string, isPackage bool) error {
	interpreter := "python3"
	if source != "" {
		interpreter = filepath.Join(source, "bin", "python")
		sites, _ := fs.Glob(os.DirFS(source), "lib/*/site-packages")
		for _, site := range sites {
			in.borrows(filepath.Join(source, site))
		}
	}
	dir := filepath.Join(in.Dir, p.dir)
	argv := []string{interpreter, "-B", "-", filepath.Join(in.Dir, venv), in.files.repo.Root, in.Dir}
	if isPackage {
		argv = append(argv, dir)
	}
	return in.run(ctx, "make "+venv+" from "+interpreter, proc.Command{Argv: argv, Dir: dir, Env: in.Env, Stdin: strings.NewReader(layerScript)})
}

func pythonCommand(p *project, isPackage bool, extras []string) string {
	switch {
	case p.has("uv.lock"):
		return strings.Join(append([]string{"uv sync --frozen --inexact --all-packages"}, extras...), " --extra ")
	case p.has("poetry.lock"):
		return strings.Join(append([]string{"poetry install --no-interaction"}, extras...), " --extras ")
	case p.has("Pipfile.lock"):
		return "pipenv sync --dev"
	}
	var args string
	for _, file := range p.files {
		rel, _ := relativeTo(p.dir, file)
		kind := strings.Trim(strings.NewReplacer("requirements", "", ".txt", "").Replace(rel), "-_/")
		if strings.HasSuffix(rel, ".txt") && (kind == "" || kind == "base" || slices.Contains(devExtras, kind)) {
			quoted, _ := syntax.Quote(rel, syntax.LangPOSIX)
			args += " -r " + quoted
		}
	}
	if isPackage {
		args += " -e " + strings.TrimSuffix("'.["+strings.Join(extras, ",")+"]", "[]") + "'"
	}
	if args == "" {
		return ""
	}
	// The second try builds with the tools at hand, which needs no network.
	install := "python -m pip install" + args
	return "{ python -c 'import pip' 2>/dev/null || python -m ensurepip; } && { " + install + " || " + install + " --no-build-isolation; }"
}
