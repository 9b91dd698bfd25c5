package gate

import (
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/ecosystem"
	"ralph/internal/plan"
	"ralph/internal/text"
)

var (
	// environments are the wrappers that put a project's own programs on PATH.
	environments = ecosystem.Names{"uv run", "poetry run", "pipenv run", "pdm run", "bundle exec"}
	// ownWords are the shell commands, other than those in builtins, that may have no program on PATH.
	ownWords = ecosystem.Names{".", "source", "[", "test", "false", "read", "eval", "exec", "command", "wait", "kill", "break", "continue", "type", "ulimit", "umask"}
)

const findModule = `import importlib.util as u, sys; sys.exit(not u.find_spec(sys.argv[1]))`

// Probe returns a quick command that fails in a lane that lacks a program or module of the gates. It returns "" if all
// are installed. A failure is not proof: the gates may not need everything that they name.
func Probe(fsys fs.FS, dir string, gates []plan.Gate, installed func(string) bool) (string, error) {
	files, dir := &checkedFS{FS: fsys}, path.Clean(dir)
	var probes []string
	for _, g := range gates {
		x := expandCommand(ecosystem.Dir{FS: files, Path: dir}, g.Command)
		for _, p := range x.direct() {
			if probe := p.probe(installed); probe != "" && !slices.Contains(x.functions, p.file) {
				probes = append(probes, fmt.Sprintf("(cd %s && %s)", text.ShellWord(relative(dir, p.dir.Path)), probe))
			}
		}
	}
	if files.err != nil {
		return "", fmt.Errorf("read what the gates run: %w", files.err)
	}
	slices.Sort(probes)
	return strings.Join(slices.Compact(probes), " && "), nil
}

func (p program) probe(installed func(string) bool) string {
	args, wrapper := withoutWrappers(p.args), ""
	if len(args) == 0 || strings.ContainsAny(args[0], "/$") || builtins.Match(args[0]) || ownWords.Match(args[0]) {
		return ""
	} else if start := strings.Join(p.args[:min(2, len(p.args))], " "); environments.Match(start) {
		wrapper = start + " "
	}
	name := text.ShellWord(args[0])
	switch {
	case len(args) > 2 && strings.HasPrefix(args[0], "python") && args[1] == "-m" && owners()[args[2]] != nil:
		return fmt.Sprintf("%s%s -c %s %s", wrapper, name, text.ShellWord(findModule), args[2])
	case wrapper != "":
		return wrapper + `sh -c 'command -v "$0"' ` + name
	case installed(args[0]):
		return ""
	}
	return "PATH=node_modules/.bin:" + text.ShellWord(relative(p.dir.Path, "node_modules/.bin")) + ":$PATH && command -v " + name
}

// relative returns the path to as seen from the folder from. Both start at the root.
func relative(from, to string) string {
	way, _ := filepath.Rel("/"+from, "/"+to) // both are absolute
	return way
}
