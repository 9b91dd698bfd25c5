package lane

import (
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/proc"
)

// pathVariables say where programs and code are loaded from.
var pathVariables = []string{"PATH", "PYTHONPATH", "NODE_PATH", "VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "MYPYPATH", "GOWORK", "RUBYLIB", "BUNDLE_GEMFILE", "PERL5LIB"}

// Environ returns env as a command in the lane needs it: nothing leads into the
// user's checkout or to a repository above the lane, and the lane's Python
// environments come first.
func (l *Lane) Environ(env []string) []string {
	env = slices.Clone(env)
	for i, entry := range env {
		if name, value, _ := strings.Cut(entry, "="); slices.Contains(pathVariables, name) {
			dirs := filepath.SplitList(value)
			for j, dir := range dirs {
				dirs[j] = l.repoint(dir)
			}
			env[i] = name + "=" + strings.Join(dirs, ":")
		}
	}
	for _, venv := range slices.Backward(l.stock.Venvs) {
		env = activate(env, filepath.Join(l.Dir, venv))
	}
	return proc.Setenv(env, append([]string{"GIT_CEILING_DIRECTORIES=" + l.Home}, l.stock.Env...)...)
}

// WithVenvOf returns env with the Python environment in dir active, unless another is.
func WithVenvOf(dir string, env []string) []string {
	for _, name := range venvNames {
		if venv := filepath.Join(dir, name); proc.Getenv(env, "VIRTUAL_ENV") == "" && isVenv(venv) {
			return activate(env, venv)
		}
	}
	return env
}

func activate(env []string, venv string) []string {
	return proc.Setenv(proc.PrependPath(env, filepath.Join(venv, "bin")), "VIRTUAL_ENV="+venv)
}

// repoint returns the lane's counterpart of a path in the user's checkout, and any other path as it is.
func (l *Lane) repoint(path string) string {
	if !filepath.IsAbs(path) {
		return path
	}
	for _, form := range []string{path, proc.RealPath(path)} {
		if rel, ok := relativeTo(l.files.repo.Root, form); ok {
			return filepath.Join(l.Dir, rel)
		}
	}
	return path
}
