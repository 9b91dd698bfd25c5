package lane

import (
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/ecosystem"
	"ralph/internal/proc"
)

// pathVariables say where programs and code are loaded from.
var pathVariables = append(ecosystem.Gather(func(e *ecosystem.Ecosystem) []string { return e.PathVariables }), "PATH")

// Environ returns env as a command in the lane needs it: nothing leads into the
// user's checkout or to a repository above the lane, and what setup installed
// comes first.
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
	return proc.Setenv(l.ownDaemons(extend(env, l.record.Env)), "GIT_CEILING_DIRECTORIES="+l.Home)
}

// ownDaemons keeps build tools from sharing a daemon with another lane or with the
// user. A daemon has the confinement of the lane that started it, and ends with its commands.
func (l *Lane) ownDaemons(env []string) []string {
	gradle := `"-Dorg.gradle.daemon.registry.base=` + filepath.Join(l.Scratch, "gradle") + `" -Dorg.gradle.project.kotlin.compiler.execution.strategy=in-process`
	return proc.Setenv(env,
		"GRADLE_OPTS="+strings.TrimSpace(proc.Getenv(env, "GRADLE_OPTS")+" "+gradle),
		"MVND_DAEMON_STORAGE="+filepath.Join(l.Scratch, "mvnd"),
		"SCCACHE_SERVER_UDS="+filepath.Join(l.Scratch, "sccache"),
		"MSBUILDDISABLENODEREUSE=1", "DOTNET_CLI_USE_MSBUILD_SERVER=0", "UseSharedCompilation=false",
	)
}

// Activate returns env with what is installed in dir turned on, such as a
// virtual environment, unless env already has one of that kind.
func Activate(dir string, env []string) []string {
	taken := func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return name != "PATH" && proc.Getenv(env, name) != ""
	}
	for _, e := range ecosystem.All {
		if e.Environment == nil {
			continue
		}
		if vars := e.Environment(dir); !slices.ContainsFunc(vars, taken) {
			env = extend(env, vars)
		}
	}
	return env
}

// extend returns env with vars set, the first of a name winning. A PATH in vars goes before env's.
func extend(env, vars []string) []string {
	for _, pair := range slices.Backward(vars) {
		if dir, ok := strings.CutPrefix(pair, "PATH="); ok {
			env = proc.PrependPath(env, dir)
		} else {
			env = proc.Setenv(env, pair)
		}
	}
	return env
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
