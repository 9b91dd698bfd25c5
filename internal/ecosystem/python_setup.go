package ecosystem

import (
	"context"
	_ "embed"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/text"
)

// devExtras are the names that projects give to what their tests need.
var devExtras = []string{"dev", "test", "tests", "testing", "lint"}

//go:embed layer.py
var layerScript string

func isVenv(dir string) bool { return dir != "" && OnDisk(dir, ".").Has("pyvenv.cfg") }

// venvIn returns the name of the virtual environment in dir, or "".
func venvIn(dir string) string {
	for _, name := range []string{".venv", "venv", "env"} {
		if isVenv(filepath.Join(dir, name)) {
			return name
		}
	}
	return ""
}

func venvVariables(venv string) []string {
	return []string{"PATH=" + filepath.Join(venv, "bin"), "VIRTUAL_ENV=" + venv}
}

// userVenv returns the path of the environment that the user works in for the
// project, or "", and the name to give the lane's.
func userVenv(in Installer, p *Project) (dir, name string) {
	project := filepath.Join(p.Checkout, p.Dir)
	if name := venvIn(project); name != "" && p.has("uv.lock") {
		return filepath.Join(project, name), ".venv"
	} else if name != "" {
		return filepath.Join(project, name), name
	}
	in.Watch(filepath.Join(project, ".venv"))
	for _, dir := range []string{in.Getenv("VIRTUAL_ENV"), filepath.Join(p.Checkout, ".venv")} {
		if isVenv(dir) {
			return dir, ".venv"
		}
	}
	return "", ".venv"
}

// installPython builds an environment that sees the user's third-party
// packages and the lane's own code, and installs into it what they lack.
func installPython(ctx context.Context, in Installer, p *Project) error {
	source, name := userVenv(in, p)
	venv := path.Join(p.Dir, name)
	manifest := OnDisk(p.Lane, p.Dir).parse("pyproject.toml")
	isPackage := p.has("setup.py") || manifest.Get("project").Exists() || manifest.Get("build-system").Exists()
	uv, same := p.has("uv.lock"), p.sameNeeds()

	// With nothing to build on, uv picks the interpreter itself.
	if source != "" || !uv {
		if err := layer(ctx, in, p, source, venv, isPackage); exitCode(err) == 127 && source == "" {
			return nil // no Python here: a gate that needs it says so
		} else if err != nil {
			return err
		}
	}
	var extras []string
	for _, extra := range devExtras {
		if manifest.Get("project.optional-dependencies."+extra).Exists() || p.has("setup.py") && !uv {
			extras = append(extras, extra)
		}
	}
	command := pythonCommand(p, isPackage, extras)
	if satisfied := source != "" && same && !uv; satisfied || p.CopyOnly || command == "" {
		return nil
	}
	full := filepath.Join(p.Lane, venv)
	vars := append(venvVariables(full), "UV_PROJECT_ENVIRONMENT="+full, "PIP_DISABLE_PIP_VERSION_CHECK=1")
	retries := []string{"PIP_RETRIES=1"}
	if same {
		retries = []string{"PIP_RETRIES=0", "UV_HTTP_RETRIES=0"}
	}
	err := in.Shell(ctx, command, append(vars, retries...)...)
	if isLock := (Names{"*.lock"}).Match; exitCode(err) == 127 && slices.ContainsFunc(p.Files, isLock) {
		in.Logf("pip installs the dependencies of %s, without the lockfile", p.Dir)
		p.Files = slices.DeleteFunc(p.Files, isLock)
		return installPython(ctx, in, p)
	}
	if exitCode(err) == 0 || !same || source == "" && uv {
		return err
	}
	in.Logf("using the packages that you have installed for %s", p.Dir)
	if uv {
		in.Export("UV_NO_SYNC=1") // or `uv run` would try again
	}
	return nil
}

// layer makes the environment venv on top of source, or of the Python on PATH.
func layer(ctx context.Context, in Installer, p *Project, source, venv string, isPackage bool) error {
	interpreter := "python3"
	if source != "" {
		interpreter = filepath.Join(source, "bin", "python")
		for _, site := range OnDisk(source, ".").Glob("lib/*/site-packages") {
			in.Watch(filepath.Join(source, site))
		}
	}
	argv := []string{interpreter, "-B", "-", filepath.Join(p.Lane, venv), p.Checkout, p.Lane}
	if isPackage {
		argv = append(argv, filepath.Join(p.Lane, p.Dir))
	}
	return in.Exec(ctx, "make "+venv+" from "+interpreter, layerScript, argv...)
}

func pythonCommand(p *Project, isPackage bool, extras []string) string {
	switch {
	case p.has("uv.lock"):
		return strings.Join(append([]string{"uv sync --frozen --inexact --all-packages"}, extras...), " --extra ")
	case p.has("poetry.lock"):
		return strings.Join(append([]string{"poetry install --no-interaction"}, extras...), " --extras ")
	case p.has("Pipfile.lock"):
		return "pipenv sync --dev"
	}
	var args string
	for _, file := range p.Files {
		rel := strings.TrimPrefix(file, p.Dir+"/")
		kind := strings.Trim(strings.NewReplacer("requirements", "", ".txt", "").Replace(rel), "-_/")
		if strings.HasSuffix(rel, ".txt") && (kind == "" || kind == "base" || slices.Contains(devExtras, kind)) {
			args += " -r " + text.ShellWord(rel)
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
