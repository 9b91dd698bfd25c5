package gate

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"
)

const makefileNames = "GNUmakefile makefile Makefile" // in the order that make tries them

// A makefile is what make reads in one folder, includes and all.
type makefile struct {
	fsys       fs.FS
	dir        string
	files      []string
	statements []*statement
	vars       map[string]string
	budget     int // of expansions, which a variable that names itself would never end
}

// A statement is a rule, an assignment, or any other directive.
type statement struct {
	text     string // with the conditionals around it
	variable string
	targets  []string
	needs    string
	recipe   []string
}

var (
	makeAssignment = lazy(`^(?:(?:export|override)\s+)*(?:define\s+)?([^\s:=#+?!]+)\s*(:*=|[+?!]=)\s*(.*)$`)
	makeRule       = lazy(`^((?:\$\([^)]*\)|[^:=])+)::?([^;]*)(?:;(.*))?$`)
	makeReference  = lazy(`\$\$|\$[({][^(){}]*[)}]|\$[@<^*?]`)
	makeWord       = lazy(`[\w.-]+`)
)

// readMakefile reads the named file, or else the one that make would choose in dir.
func readMakefile(fsys fs.FS, dir, name string) *makefile {
	here := path.Join(virtualRoot, dir)
	m := &makefile{fsys: fsys, dir: dir, budget: stepLimit, vars: map[string]string{"MAKE": "make", "CURDIR": here, "PWD": here}}
	m.include(cmp.Or(name, firstOf(fsys, dir, makefileNames)))
	return m
}

// logicalLines splits source at the line ends that no backslash escapes, and keeps every byte.
func logicalLines(source string) []string {
	var lines []string
	start, end := 0, 0
	for line := range strings.Lines(source) {
		if end += len(line); end == len(source) || !strings.HasSuffix(strings.TrimRight(line, "\r\n"), `\`) {
			lines, start = append(lines, source[start:end]), end
		}
	}
	return lines
}

func joined(line string) string {
	return strings.TrimSpace(strings.ReplaceAll(strings.ReplaceAll(line, "\\\r\n", " "), "\\\n", " "))
}

func (m *makefile) include(name string) {
	source, ok := read(m.fsys, name)
	if !ok || slices.Contains(m.files, name) {
		return
	}
	m.files = append(m.files, name)
	var conditions []string
	var rule, define *statement
	for _, raw := range logicalLines(source) {
		line := joined(raw)
		context := strings.Join(conditions, "\n") + "\n"
		if define != nil {
			if define.text += "\n" + line; line == "endef" {
				define = nil
			} else {
				m.vars[define.variable] += line + "\n"
			}
			continue
		}
		if raw[0] == '\t' && rule != nil {
			rule.text += context + line
			rule.recipe = append(rule.recipe, line)
			continue
		}
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		s := &statement{text: context + strings.Join(words, " ")}
		switch first := arg(words, 0); {
		case first == "":
			continue
		case among(first, "ifeq ifneq ifdef ifndef"):
			conditions = append(conditions, line)
			continue
		case first == "else" && len(conditions) > 0:
			conditions[len(conditions)-1] += line
			continue
		case first == "endif" && len(conditions) > 0:
			conditions = conditions[:len(conditions)-1]
			continue
		case among(first, "include -include sinclude"):
			for pattern := range strings.FieldsSeq(m.expand(strings.Join(words[1:], " "))) {
				pattern, _ = resolve(m.dir, pattern)
				found, _ := fs.Glob(m.fsys, pattern)
				for _, file := range found {
					m.include(file)
				}
			}
		case first == "define":
			s.variable, define = arg(words, 1), s
		default:
			m.parse(s, strings.TrimSpace(line))
		}
		if m.statements, rule = append(m.statements, s), nil; s.targets != nil {
			rule = s
		}
	}
}

func (m *makefile) parse(s *statement, line string) {
	if a := makeAssignment().FindStringSubmatch(line); a != nil {
		s.variable = a[1]
		switch _, set := m.vars[a[1]]; {
		case a[2] == "+=":
			m.vars[a[1]] += " " + a[3]
		case a[2] != "?=" || !set:
			m.vars[a[1]] = a[3]
		}
	} else if r := makeRule().FindStringSubmatch(line); r != nil {
		s.targets, s.needs = strings.Fields(m.expand(r[1])), r[2]
		if r[3] != "" {
			s.recipe = []string{r[3]}
		}
	}
}

// unknown stands for what only make itself could work out.
const unknown = "\x02"

func (m *makefile) expand(s string) string { return m.expandWithin(s, 8) }

func (m *makefile) expandWithin(s string, depth int) string {
	if !strings.Contains(s, "$") {
		return s
	}
	return makeReference().ReplaceAllStringFunc(s, func(ref string) string {
		name := strings.Trim(ref[1:], "(){}")
		value, set := m.vars[name]
		switch m.budget -= 1 + len(value)/100; {
		case ref == "$$":
			return "$"
		case set && depth > 0 && m.budget > 0:
			return m.expandWithin(value, depth-1)
		case set || strings.ContainsAny(name, " :@<^*?"):
			return unknown
		}
		return ""
	})
}

// goals returns those given, or else the default one.
func (m *makefile) goals(given []string) []string {
	if len(given) > 0 {
		return given
	}
	if goal := m.expand(m.vars[".DEFAULT_GOAL"]); goal != "" {
		return []string{goal}
	}
	for _, s := range m.statements {
		if target := arg(s.targets, 0); target != "" && target[0] != '.' && !strings.Contains(target, "%") {
			return []string{target}
		}
	}
	return nil
}

// reach returns the rules that making the goals may use, and the names that it asks for.
func (m *makefile) reach(goals []string) (rules []*statement, wanted map[string]bool) {
	byTarget, patterns := map[string][]*statement{}, []string{}
	for _, s := range m.statements {
		for _, target := range s.targets {
			if byTarget[target] == nil && strings.Contains(target, "%") {
				patterns = append(patterns, target)
			}
			byTarget[target] = append(byTarget[target], s)
		}
	}
	wanted = map[string]bool{}
	for queue := slices.Clone(m.goals(goals)); len(queue) > 0; queue = queue[1:] {
		name := queue[0]
		if wanted[name] {
			continue
		}
		wanted[name] = true
		for _, pattern := range patterns {
			prefix, suffix, _ := strings.Cut(pattern, "%")
			if strings.HasPrefix(name, prefix) && strings.HasSuffix(name, suffix) || strings.Contains(name, unknown) {
				queue = append(queue, pattern)
			}
		}
		for _, s := range byTarget[name] {
			rules = append(rules, s)
			queue = append(queue, strings.Fields(m.expand(s.needs))...)
		}
	}
	return rules, wanted
}

// implicitVariables act on a recipe that does not name them.
const implicitVariables = "SHELL .SHELLFLAGS .RECIPEPREFIX MAKE MAKEFLAGS GNUMAKEFLAGS VPATH PATH CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS"

// essence returns all that bears on making the goals. Other targets, and the
// variables that only they use, are left out.
func (m *makefile) essence(goals []string) string {
	rules, wanted := m.reach(goals)
	used := map[*statement]bool{}
	byVariable := map[string][]*statement{}
	for _, s := range m.statements {
		switch first := arg(s.targets, 0); {
		case s.variable != "":
			byVariable[s.variable] = append(byVariable[s.variable], s)
			if among(s.variable, implicitVariables) || strings.Contains(s.text, "export ") || strings.Contains(s.text, "(eval ") {
				rules = append(rules, s)
			}
		case first == "" && !strings.Contains(s.text, "include "), among(first, ".IGNORE .ONESHELL .DEFAULT .EXPORT_ALL_VARIABLES .POSIX"):
			rules = append(rules, s)
		}
	}
	for ; len(rules) > 0; rules = rules[1:] {
		if s := rules[0]; !used[s] {
			used[s] = true
			for _, word := range makeWord().FindAllString(s.text, -1) {
				rules = append(rules, byVariable[word]...)
				delete(byVariable, word)
			}
		}
	}
	parts := slices.Clone(m.goals(goals))
	for _, s := range m.statements {
		if used[s] {
			parts = append(parts, s.text)
		}
	}
	for _, name := range m.phony() {
		// It matters only where a file of that name would otherwise count as the target, made.
		if wanted[name] && exists(m.fsys, path.Join(m.dir, name)) {
			parts = append(parts, ".PHONY: "+name)
		}
	}
	return strings.Join(parts, "\n")
}

func (m *makefile) phony() []string {
	var names []string
	for _, s := range m.statements {
		if arg(s.targets, 0) == ".PHONY" {
			names = append(names, strings.Fields(m.expand(s.needs))...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// make follows make into the recipes that it may run.
func (s *shell) make(c call) bool {
	flags, words := options(c.args[1:], "-C --directory -f --file --makefile -I -o -W")
	dir, name := c.dir, ""
	for _, to := range values(flags, "-C --directory") {
		dir, _ = resolve(dir, to)
	}
	for _, file := range values(flags, "-f --file --makefile") {
		name, _ = resolve(dir, file)
	}
	if !s.first(append([]string{"make", dir, name}, words...)...) {
		return true
	}
	m := readMakefile(s.fsys, dir, name)
	goals := slices.DeleteFunc(words, func(word string) bool {
		variable, value, assigns := strings.Cut(word, "=")
		if assigns {
			m.vars[variable] = value
		}
		return assigns || duration().MatchString(word) // the 4 of -j 4
	})
	rules, _ := m.reach(goals)
	if len(rules) == 0 {
		return false
	}
	s.makes = append(s.makes, call{dir: dir, args: append([]string{name}, goals...)})
	for _, rule := range rules {
		for _, line := range rule.recipe {
			s.shell(dir).source(strings.TrimLeft(m.expand(line), "@+- \t"))
		}
	}
	return true
}
