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

// A Part is a changed file that belongs to a gate.
type Part struct {
	Path  string
	Role  Role
	Named bool // the command itself runs it
	// Content is the new file with only the gate's portion reverted. If it is nil, the whole file is reverted:
	// restored, or removed if it is new.
	Content []byte
}

// AsItWas returns the changed paths that belong to a gate's command in the tree before. Laying the parts over the tree
// after restores the gate as it was.
func AsItWas(before, after fs.FS, dir, command string, changed []string) ([]Part, error) {
	if len(changed) == 0 {
		return nil, nil
	}
	old, now := &checkedFS{FS: before}, &checkedFS{FS: after}
	c := comparison{readInventory(ecosystem.Dir{FS: old, Path: path.Clean(dir)}, command), ecosystem.Dir{FS: old}, ecosystem.Dir{FS: now}}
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

// A comparison holds the roots of two trees, and the inventory of a command in the first.
type comparison struct {
	*inventory
	before, after ecosystem.Dir
}

// part classifies a changed file. The Role is zero if the file does not belong to the gate, or the gate's portion is
// unchanged.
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

// mixed returns the part for a file of which only a portion belongs to the gate. revert restores that portion.
func (c comparison) mixed(file string, role Role, revert func(file, old, now string) string) Part {
	old, now := c.before.Read(file), c.after.Read(file)
	if content := revert(file, old, now); content != now {
		return Part{Path: file, Role: role, Content: []byte(content)}
	}
	return Part{}
}

// withNewSources returns the part for a script or recipe. It is reverted whole, except for the source files that it
// newly lists.
func (c comparison) withNewSources(file string, role Role) Part {
	old, now := c.before.Read(file), c.after.Read(file)
	switch content := c.keepNewSources(path.Dir(file), old, now); {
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

// exits counts a script's successful exits. In a sourced file, each would end the gate early.
func exits(source string) int { return len(successfulExit().FindAllStringIndex(source, -1)) }

// shadowedGoal returns a new file or folder, at or above file, that has the name of a target that is not .PHONY. make
// would skip that target as up to date. It returns "" if there is none.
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
