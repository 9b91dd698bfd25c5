package gate

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"ralph/internal/ecosystem"
	"ralph/internal/proc"
	"ralph/internal/text"
)

// A Part is a file of a gate that has changed.
type Part struct {
	Path  string
	Role  Role
	Named bool // the command itself runs it
	// Content is the new file with the gate's share of it as it was. If it is nil,
	// the old file goes back whole, or the new one is taken away.
	Content []byte
}

// AsItWas returns those of the changed paths that are part of a command in before,
// and what to lay over after to get that command as it was.
func AsItWas(before, after fs.FS, dir, command string, changed []string) ([]Part, error) {
	if len(changed) == 0 {
		return nil, nil
	}
	old, now := &checkedFS{FS: before}, &checkedFS{FS: after}
	c := comparison{readMakeup(ecosystem.Dir{FS: old, Path: path.Clean(dir)}, command), ecosystem.Dir{FS: old}, ecosystem.Dir{FS: now}}
	var parts []Part
	for _, file := range changed {
		p := c.part(file)
		if p.Role != 0 && !slices.ContainsFunc(parts, func(known Part) bool { return known.Path == p.Path }) {
			p.Named = c.named[file]
			parts = append(parts, p)
		}
	}
	if err := cmp.Or(old.err, now.err); err != nil {
		return nil, fmt.Errorf("read the files of the gate `%s`: %w", command, err)
	}
	return parts, nil
}

// A comparison is a command's makeup in one tree, and the roots of that tree and of another.
type comparison struct {
	*makeup
	before, after ecosystem.Dir
}

// part returns what a changed file is to the gate. Its Role is zero if it is nothing, or the gate's share is the same.
func (c comparison) part(file string) Part {
	role, name := c.files[file], path.Base(file)
	if c.files[path.Dir(file)] == Script && path.Ext(file) == ".go" && !ecosystem.IsTest(file) { // go run names a folder
		role = Script
	}
	switch goal := c.shadowedGoal(file); {
	case goal != "":
		return Part{Path: goal, Role: Recipe}
	case name == "package.json":
		return c.mixed(file, Recipe, c.packageAsItWas)
	case c.tools["make"] && makefiles.Match(name), c.tools["just"] && justfiles.Match(name):
		if role = Recipe; len(c.tasks) == 0 { // the goal may be one that the work is to write
			role = Operand
		}
		return c.withNewSources(file, role)
	case role >= Program && role != Setting, role == Operand && !c.isSetting(file):
		return c.withNewSources(file, role)
	case c.sourced[file] && exits(c.after.Read(file)) > exits(c.before.Read(file)), c.shadowsProgram(file):
		return Part{Path: file, Role: Script}
	case path.Ext(file) == ".sh" && ecosystem.IsTest(file) && !ecosystem.IsTestData(file) && len(c.seen) > 1 && present(c.before.FS, file):
		return c.withNewSources(file, Script) // a script or task may find it by a path that is computed
	}
	return c.setting(file, role == Setting)
}

// mixed returns a file of which only a share belongs to the gate. revert puts that share back.
func (c comparison) mixed(file string, role Role, revert func(file, old, now string) string) Part {
	old, now := c.before.Read(file), c.after.Read(file)
	if content := revert(file, old, now); content != now {
		return Part{Path: file, Role: role, Content: []byte(content)}
	}
	return Part{}
}

// withNewSources returns a script or recipe file, which goes back whole but for the sources that it has come to list.
func (c comparison) withNewSources(file string, role Role) Part {
	old, now := c.before.Read(file), c.after.Read(file)
	switch content := c.carry(path.Dir(file), old, now); {
	case content == old:
		return Part{Path: file, Role: role}
	case content != now:
		return Part{Path: file, Role: role, Content: []byte(content)}
	}
	return Part{}
}

var (
	makefiles      = ecosystem.Names{"GNUmakefile", "makefile", "Makefile", "Makefile.*", "*.mk", "*.mak"}
	justfiles      = ecosystem.Names{"justfile", "Justfile", ".justfile", "*.just"}
	successfulExit = text.Pattern(`(?m)^[^#\n]*\bexit( +0)? *($|[;}'"#\r])`)
)

// exits counts the places where a script ends, with success, the shell that sources it.
func exits(source string) int { return len(successfulExit().FindAllStringIndex(source, -1)) }

// shadowedGoal returns the new file or folder, at or above file, that makes make think that it has nothing to do.
func (c comparison) shadowedGoal(file string) string {
	if !c.tools["make"] {
		return ""
	}
	for _, d := range c.dirs {
		rest, inside := strings.CutPrefix(file, d.Path+"/")
		name, _, _ := strings.Cut(rest, "/")
		goal := path.Join(d.Path, name)
		if !inside && d.Path != "." || present(c.before.FS, goal) {
			continue
		}
		rules := joined(d.Read("GNUmakefile") + "\n" + d.Read("makefile") + "\n" + d.Read("Makefile"))
		target := `(?:[^\n:=]*\s)?` + regexp.QuoteMeta(name)
		if regexp.MustCompile(`(?m)^`+target+`(\s[^\n:=]*)?:($|[^=])`).MatchString(rules) &&
			!regexp.MustCompile(`(?m)^\.PHONY *:`+target+`(\s|$)`).MatchString(rules) {
			return goal
		}
	}
	return ""
}

// shadowsProgram reports whether a new file would run in place of an installed program.
func (c comparison) shadowsProgram(file string) bool {
	name := path.Base(file)
	module, isModule := strings.CutSuffix(name, ".py")
	if module == "__init__" || module == "__main__" {
		module = path.Base(path.Dir(file))
	}
	shadows := isModule && c.tools[module] && checkers.Match(module) || c.setsPath && c.tools[name] && proc.Installed(name)
	return shadows && !present(c.before.FS, file)
}

func present(fsys fs.FS, name string) bool {
	_, err := fs.Stat(fsys, name) // a checkedFS keeps any other error
	return err == nil
}
