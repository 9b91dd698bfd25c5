package gate

import (
	"encoding/json"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"
)

const packageManagers = "npm pnpm yarn bun"

// A manifest is a package.json; the zero value stands for a missing or broken one.
type manifest struct {
	Name            string
	PackageManager  string
	Scripts         map[string]string
	Dependencies    map[string]string
	DevDependencies map[string]string
	Workspaces      json.RawMessage
}

func readManifest(fsys fs.FS, dir string) manifest {
	source, _ := read(fsys, path.Join(dir, "package.json"))
	var m manifest
	_ = json.Unmarshal([]byte(strings.TrimPrefix(source, "\ufeff")), &m) // keys of the right type are still read
	return m
}

// has reports whether a script exists and is not the placeholder of npm init.
func (m manifest) has(script string) bool {
	return m.Scripts[script] != "" && !strings.Contains(m.Scripts[script], "no test specified")
}

// members returns the folders of the workspaces that dir declares.
func members(fsys fs.FS, dir string) []string {
	var list struct{ Packages []string }
	if source, ok := read(fsys, path.Join(dir, "pnpm-workspace.yaml")); ok {
		_ = yaml.Unmarshal([]byte(source), &list) // a broken list has no members
	} else if raw := readManifest(fsys, dir).Workspaces; json.Unmarshal(raw, &list.Packages) != nil {
		_ = json.Unmarshal(raw, &list) // the form {"packages": […]}, or none
	}
	var dirs []string
	for _, pattern := range list.Packages {
		pattern, negated := strings.CutPrefix(pattern, "!")
		found, _ := doublestar.Glob(fsys, path.Join(dir, pattern, "package.json"))
		for _, name := range found {
			dirs = slices.DeleteFunc(dirs, func(d string) bool { return d == path.Dir(name) })
			if !negated && !strings.Contains(name, "node_modules/") {
				dirs = append(dirs, path.Dir(name))
			}
		}
	}
	return dirs
}

// packageManager follows npm, pnpm, yarn, bun or node --run into the scripts that it runs.
func (s *shell) packageManager(c call) bool {
	manager, valued := c.args[0], "--prefix --dir -C --cwd --filter -F --workspace --loglevel"
	if manager == "npm" {
		valued += " -w"
	}
	flags, words := options(c.args[1:], valued)
	dir := c.dir
	for _, to := range values(flags, "--prefix --dir -C --cwd") {
		dir, _ = resolve(dir, to)
	}
	for dir != path.Dir(dir) && !exists(s.fsys, path.Join(dir, "package.json")) {
		dir = path.Dir(dir)
	}
	chosen := slices.DeleteFunc(values(flags, "--filter -F --workspace -w"), func(v string) bool { return v == "" })
	all := len(values(flags, "--workspaces -ws --ws -r --recursive")) > 0 || slices.Contains(c.args, "-ws")
	switch arg(words, 0) {
	case "workspace":
		chosen, words = []string{arg(words, 1)}, words[min(2, len(words)):]
	case "workspaces":
		all, words = true, slices.DeleteFunc(words[1:], func(w string) bool { return w == "foreach" })
	}
	explicit := among(arg(words, 0), "run run-script")
	if explicit {
		words = words[1:]
	}
	script := arg(words, 0)
	switch {
	case manager == "bun" && !explicit && among(script, "test build"):
		return false
	case among(script, "t tst") && !explicit:
		script = "test"
	}
	if all || len(chosen) > 0 {
		if slices.Contains(c.args, "-ws") {
			chosen = nil
		}
		return s.inMembers(dir, chosen, script)
	}
	if s.runScript(dir, script) {
		return true
	}
	if manager == "npm" || manager == "node" || script == "" || among(script, "test install add publish") {
		return false
	}
	s.exec(c.args[slices.Index(c.args[1:], script)+1:], false) // the others also start a dependency's program
	return true
}

// inMembers follows a script in the chosen workspaces: in all, if none is chosen by plain name or path.
func (s *shell) inMembers(dir string, chosen []string, script string) bool {
	all := members(s.fsys, dir)
	named := slices.DeleteFunc(slices.Clone(all), func(member string) bool {
		return !slices.ContainsFunc(chosen, func(name string) bool {
			return path.Join(dir, name) == member || name == readManifest(s.fsys, member).Name
		})
	})
	if len(named) == 0 || len(named) < len(chosen) {
		named = all
		s.spanning = append(s.spanning, dir)
	}
	found := false
	for _, member := range named {
		found = s.runScript(member, script) || found
	}
	return found
}

// runScript follows a script, with those that run before and after it.
func (s *shell) runScript(dir, script string) bool {
	m := readManifest(s.fsys, dir)
	if !m.has(script) {
		return false
	}
	if s.first("package", dir, script) {
		for _, name := range []string{"pre" + script, script, "post" + script} {
			s.packages[dir] = append(s.packages[dir], name)
			s.shell(dir).source(m.Scripts[name])
		}
	}
	return true
}

// taskRunner follows the tools that run several scripts at once.
func (s *shell) taskRunner(c call) bool {
	found := false
	names := slices.Sorted(maps.Keys(readManifest(s.fsys, c.dir).Scripts))
	for _, word := range c.args[1:] {
		switch pattern := strings.TrimPrefix(word, "npm:"); {
		case among(c.args[0], "turbo lerna nx"):
			found = s.inMembers(c.dir, nil, word[strings.IndexByte(word, '=')+1:]) || found
		case c.args[0] == "concurrently" && strings.Contains(word, " "):
			s.child().source(word)
			found = true
		default:
			for _, name := range names {
				if matched, _ := path.Match(pattern, name); matched {
					found = s.runScript(c.dir, name) || found
				}
			}
		}
	}
	return found
}
