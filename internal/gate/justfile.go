package gate

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"ralph/internal/text"
)

const justfileNames = "justfile Justfile .justfile"

// A justfile is what just reads, imports and all.
type justfile struct {
	files    []string
	settings []string // every line outside the recipes
	recipes  map[string]*recipe
	first    string
	vars     []string // pairs of {{name}} and value
}

type recipe struct {
	needs []string
	head  string
	body  []string
}

var (
	justRecipe = text.Pattern(`^@?([\w-]+)[^:]*:([^=].*)?$`)
	justString = text.Pattern(`^(?:import\?? |(?:export )?([\w-]+) *:=) *["']([^"']*)["']$`)
)

func readJustfile(fsys fs.FS, dir string) *justfile {
	j := &justfile{recipes: map[string]*recipe{}}
	j.include(fsys, firstOf(fsys, dir, justfileNames))
	return j
}

func (j *justfile) include(fsys fs.FS, name string) {
	source, ok := read(fsys, name)
	if !ok || slices.Contains(j.files, name) {
		return
	}
	j.files = append(j.files, name)
	current, attributes := &recipe{}, ""
	for _, raw := range logicalLines(source) {
		line := joined(raw)
		switch m := justRecipe().FindStringSubmatch(line); {
		case line == "" || raw[0] == '#':
		case raw[0] == ' ' || raw[0] == '\t':
			current.body = append(current.body, line)
		case line[0] == '[':
			attributes += line
		case m != nil:
			current = &recipe{head: attributes + line, needs: makeWord().FindAllString(m[2], -1)}
			if j.recipes[m[1]], attributes = current, ""; j.first == "" {
				j.first = m[1]
			}
		default:
			j.settings = append(j.settings, line)
			if m := justString().FindStringSubmatch(line); m != nil && m[1] == "" {
				j.include(fsys, path.Join(path.Dir(name), m[2]))
			} else if m != nil {
				j.vars = append(j.vars, "{{"+m[1]+"}}", m[2], "{{ "+m[1]+" }}", m[2])
			}
		}
	}
}

// reach returns the named recipes, or the first one, and those that they depend on.
func (j *justfile) reach(names []string) []*recipe {
	if len(names) == 0 {
		names = []string{j.first}
	}
	var found []*recipe
	for queue := slices.Clone(names); len(queue) > 0; queue = queue[1:] {
		if r := j.recipes[queue[0]]; r != nil && !slices.Contains(found, r) {
			found, queue = append(found, r), append(queue, r.needs...)
		}
	}
	return found
}

// essence returns all that bears on running the named recipes.
func (j *justfile) essence(names []string) string {
	parts := slices.Clone(j.settings)
	for _, r := range j.reach(names) {
		parts = append(append(parts, r.head), r.body...)
	}
	return strings.Join(parts, "\n")
}

// just follows just into the recipes that it runs.
func (s *shell) just(c call) bool {
	dir := c.dir
	for dir != path.Dir(dir) && firstOf(s.fsys, dir, justfileNames) == "" {
		dir = path.Dir(dir)
	}
	_, names := options(c.args[1:], "")
	if !s.first(append([]string{"just", dir}, names...)...) {
		return true
	}
	j := readJustfile(s.fsys, dir)
	recipes := j.reach(names)
	if len(recipes) == 0 {
		return false
	}
	s.justs = append(s.justs, call{dir: dir, args: names})
	vars := strings.NewReplacer(j.vars...)
	for _, r := range recipes {
		lines := r.body
		if strings.HasPrefix(arg(lines, 0), "#!") {
			lines = []string{strings.Join(lines, "\n")}
		}
		for _, line := range lines {
			s.shell(dir).source(strings.TrimLeft(vars.Replace(line), "@-"))
		}
	}
	return true
}
