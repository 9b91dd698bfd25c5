package ecosystem

import (
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"ralph/internal/text"
)

// A nodePackage is a folder and its package.json.
type nodePackage struct {
	dir     Dir
	name    string
	scripts map[string]string
}

func readPackage(d Dir) nodePackage {
	return Remember(d, "package", func() nodePackage {
		manifest := d.parse("package.json")
		p := nodePackage{d, manifest.Get("name").Str, map[string]string{}}
		for name, script := range manifest.Get("scripts").Map() {
			p.scripts[name] = script.Str
		}
		return p
	})
}

// has reports whether a script exists and is not the placeholder of npm init.
func (p nodePackage) has(script string) bool {
	return p.scripts[script] != "" && !strings.Contains(p.scripts[script], "no test specified")
}

// run returns a script, with those that run before and after it, or nil.
func (p nodePackage) run(script string) []Script {
	if !p.has(script) {
		return nil
	}
	return []Script{{script, p.dir, p.scripts["pre"+script]}, {script, p.dir, p.scripts[script]}, {script, p.dir, p.scripts["post"+script]}}
}

// workspaces returns the packages that d declares as its workspaces.
func workspaces(d Dir) []nodePackage {
	return Remember(d, "workspaces", func() []nodePackage { return findWorkspaces(d) })
}

func findWorkspaces(d Dir) (members []nodePackage) {
	var list struct{ Packages []string }
	if yaml.Unmarshal([]byte(d.Read("pnpm-workspace.yaml")), &list) != nil || list.Packages == nil {
		for _, pattern := range d.parse("package.json").Get("[workspaces.packages,workspaces].0").Array() {
			list.Packages = append(list.Packages, pattern.Str)
		}
	}
	for _, pattern := range list.Packages {
		pattern, negated := strings.CutPrefix(pattern, "!")
		for _, name := range d.Glob(path.Join(pattern, "package.json")) {
			dir := d.Sub(path.Dir(name))
			members = slices.DeleteFunc(members, func(p nodePackage) bool { return p.dir.Path == dir.Path })
			if !negated && !strings.Contains(name, "node_modules/") {
				members = append(members, readPackage(dir))
			}
		}
	}
	return members
}

var packageName = text.Pattern(`^[\w@][\w@/.-]*$`)

// nodeTask returns the command for the script of that name, or for those of the workspaces if the root has none.
func nodeTask(d Dir, name string) string {
	m, chosen := managerOf(d)
	for above := d; !chosen && above.Path != "."; m, chosen = managerOf(above) {
		above = above.Sub("..")
	}
	run := m.name + " run " + name
	if name == "test" && m.name != "bun" { // bun test is bun's own runner
		run = m.name + " test"
	}
	if readPackage(d).has(name) {
		return run
	}
	var each []string
	found, placeholder := false, false
	for _, p := range workspaces(d) {
		found, placeholder = found || p.has(name), placeholder || p.scripts[name] != "" && !p.has(name)
		if p.has(name) && packageName().MatchString(p.name) {
			each = append(each, m.name+" "+m.member+" "+p.name+" run "+name)
		}
	}
	switch {
	case found && !placeholder && m.name == "npm":
		return run + " --workspaces --if-present"
	case found && !placeholder && m.name == "pnpm":
		return "pnpm -r run " + name
	}
	return strings.Join(each, " && ")
}

var (
	workspaceWords = Names{"--workspace*", "workspace", "workspaces", "-ws", "--ws", "-r", "--recursive", "--filter*", "-F"}
	runWords       = Names{"-*", "run", "run-script"}
)

// nodeScripts returns the scripts of package.json that a command names.
func nodeScripts(d Dir, args []string) (scripts []Script) {
	program := args[0]
	switch program {
	case "npm", "pnpm", "yarn", "bun", "node":
		return managerScripts(d, program, args[1:])
	case "turbo", "lerna", "nx":
		for _, p := range workspaces(d) {
			for _, word := range args[1:] {
				for name := range strings.SplitSeq(word[strings.IndexByte(word, '=')+1:], ",") {
					scripts = append(scripts, p.run(name)...)
				}
			}
		}
	case "run-s", "run-p", "npm-run-all", "concurrently":
		p := readPackage(d)
		for _, word := range args[1:] {
			if program == "concurrently" && strings.Contains(word, " ") {
				scripts = append(scripts, Script{Dir: d, Text: word})
			}
			pattern, _, _ := strings.Cut(strings.TrimPrefix(word, "npm:"), " ")
			for name := range p.scripts {
				if matched, _ := path.Match(pattern, name); matched {
					scripts = append(scripts, p.run(name)...)
				}
			}
		}
	}
	return scripts
}

// managerScripts returns the script that a package manager's arguments name, in the packages that they choose.
func managerScripts(d Dir, manager string, args []string) (scripts []Script) {
	if manager == "node" && !slices.Contains(args, "--run") {
		return nil
	}
	d, args = d.chdir(args, "--prefix", "--dir", "-C", "--cwd")
	d = d.Closest("package.json")
	if slices.ContainsFunc(args, workspaceWords.Match) || manager == "npm" && slices.Contains(args, "-w") {
		members := workspaces(d)
		named := slices.DeleteFunc(slices.Clone(members), func(p nodePackage) bool {
			return !slices.ContainsFunc(args, func(word string) bool {
				word = word[strings.IndexByte(word, '=')+1:]
				return word == p.name || d.Sub(word).Path == p.dir.Path
			})
		})
		if len(named) > 0 {
			members = named
		}
		for _, p := range members {
			if i := slices.IndexFunc(args, p.has); i >= 0 {
				scripts = append(scripts, p.run(args[i])...)
			}
		}
		if scripts != nil {
			return scripts
		}
	}
	i := slices.IndexFunc(args, func(word string) bool { return !runWords.Match(word) })
	if i < 0 || manager == "bun" && i == 0 && args[i] == "build" {
		return nil
	}
	if args[i] == "t" {
		return readPackage(d).run("test")
	}
	if scripts = readPackage(d).run(args[i]); scripts != nil || manager == "npm" || manager == "node" {
		return scripts
	}
	return []Script{{Dir: d, Text: strings.Join(args[i:], " ")}} // the others also start a dependency's program
}
