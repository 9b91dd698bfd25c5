package gate

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"ralph/internal/text"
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
	makeAssignment = text.Pattern(`^(?:(?:export|override)\s+)*(?:define\s+)?([^\s:=#+?!]+)\s*(:*=|[+?!]=)\s*(.*)$`)
	makeRule       = text.Pattern(`^((?:\$\([^)]*\)|[^:=])+)::?([^;]*)(?:;(.*))?$`)
	makeReference  = text.Pattern(`\$\$|\$[({][^(){}]*[)}]|\$[@<^*?]`)
	makeWord       = text.Pattern(`[\w.-]+`)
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
