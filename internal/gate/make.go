package gate

import (
	"path"
	"slices"
	"strings"
)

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
