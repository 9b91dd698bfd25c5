package ecosystem

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"ralph/internal/text"
)

var (
	makefile = taskRunner("make", "make", readMakefile, "GNUmakefile", "makefile", "Makefile")
	justfile = taskRunner("just", "just", readMakefile, "justfile", "Justfile", ".justfile")
)

// taskRunner returns the Ecosystem of a program that reads its tasks from the first of files that exists.
// run is the command that a task's name is appended to, and read parses the file.
func taskRunner(program, run string, read func(r *rules, file string), files ...string) Ecosystem {
	readRules := func(d Dir, files []string) *rules {
		file := d.First(files...)
		return Remember(d, program+" "+file, func() *rules {
			r := &rules{d, "", map[string][]string{}, map[string][]string{}, map[string]string{"MAKE": "make", "CURDIR": "."}}
			read(r, file)
			return r
		})
	}
	return Ecosystem{
		Name:     program,
		Markers:  files,
		Programs: Names{program},
		Partial:  []string{"^" + program + " .*="},
		Task: func(d Dir, name string) string {
			if _, ok := readRules(d, files).recipes[name]; !ok {
				return ""
			}
			return run + " " + name
		},
		Expand: func(d Dir, args []string) []Script {
			if args[0] != program {
				return nil
			}
			d, args = d.chdir(args[1:], "-C", "--directory")
			if len(args) > 0 && run == program+" "+args[0] {
				args = args[1:]
			}
			if i := slices.Index(args, "-f"); i >= 0 && i+1 < len(args) {
				return readRules(d, args[i+1:i+2]).scripts(slices.Delete(args, i, i+2))
			}
			return readRules(d, files).scripts(args)
		},
	}
}

// rules are a task runner's tasks. A Makefile or justfile is read by line patterns.
// Every branch of a conditional counts, and no function is evaluated.
type rules struct {
	dir            Dir
	first          string              // the default target
	needs, recipes map[string][]string // by target
	vars           map[string]string
}

var (
	includeLine  = text.Pattern(`^(?:[s-]?include|import\??) (.+)`)
	variableLine = text.Pattern(`^\s*(?:export |override )*([\w.-]+)\s*([:+?]*)=\s*(.*)`)
	ruleLine     = text.Pattern(`^@?([^\s#][^:#]*)::?([^;#]*)(?:;(.*))?`)
	reference    = text.Pattern(`\$\$|\$[({][^(){}]*[)}]|\{\{[^{}]*\}\}`)
	cannedRecipe = text.Pattern(`\$[({](?:call )?([\w-]+)`)
	notAGoal     = text.Pattern(`^-|=|^\d*$`)
	continuation = strings.NewReplacer("\\\r\n", " ", "\\\n", " ", "\r", "")
)

func readMakefile(r *rules, file string) { r.read(file, map[string]bool{}) }

func (r *rules) read(file string, seen map[string]bool) {
	if seen[path.Clean(file)] {
		return
	}
	seen[path.Clean(file)] = true
	var targets []string
	for line := range strings.SplitSeq(continuation.Replace(r.dir.Read(file)), "\n") {
		if indented := strings.HasPrefix(line, "\t") || strings.HasPrefix(line, " "); indented && targets != nil {
			r.add(targets, "", line)
		} else if name, ok := strings.CutPrefix(line, "define "); ok {
			targets = []string{"$" + strings.Trim(name, " :=")} // a canned recipe, needed by those that name it
		} else if m := includeLine().FindStringSubmatch(line); m != nil {
			for pattern := range strings.FieldsSeq(r.expand(m[1])) {
				for _, name := range r.dir.Glob(strings.Trim(pattern, `"'`)) {
					r.read(name, seen)
				}
			}
		} else if m := variableLine().FindStringSubmatch(line); m != nil {
			if _, set := r.vars[m[1]]; m[2] == "+" {
				r.vars[m[1]] += " " + m[3]
			} else if m[2] != "?" || !set {
				r.vars[m[1]] = m[3]
			}
			targets = nil
		} else if m := ruleLine().FindStringSubmatch(line); m != nil {
			targets = strings.Fields(r.expand(m[1]))
			r.add(targets, m[2], m[3])
		}
	}
}

func (r *rules) add(targets []string, needs, command string) {
	for _, target := range targets {
		if r.first == "" && strings.IndexAny(target, ".%$") != 0 {
			r.first = target
		}
		r.needs[target] = append(r.needs[target], needs)
		r.recipes[target] = append(r.recipes[target], command)
	}
}

// expand puts in the values of variables. One that is not set, like a function, is empty.
func (r *rules) expand(s string) string {
	const depth, limit = 6, 64 << 10 // a variable may name itself
	for range depth {
		s = reference().ReplaceAllStringFunc(s[:min(len(s), limit)], func(ref string) string {
			value := r.vars[strings.Trim(ref, "$(){} ")]
			switch {
			case ref == "$$":
				return ref
			case ref[0] == '{':
				return strings.Trim(value, `"'`)
			}
			return value[:min(len(value), 1000)]
		})
	}
	return strings.ReplaceAll(s, "$$", "$")
}

// scripts returns the recipe lines of the targets among args, or of the default one, after those of all that they need.
func (r *rules) scripts(args []string) (scripts []Script) {
	goals := slices.DeleteFunc(slices.Clone(args), func(word string) bool { return notAGoal().MatchString(word) })
	if len(goals) == 0 {
		goals = []string{cmp.Or(r.vars[".DEFAULT_GOAL"], r.first)}
	}
	seen := map[string]bool{}
	var add func(goal, name string)
	add = func(goal, name string) {
		for _, target := range r.matching(name) {
			if seen[target] {
				continue
			}
			seen[target] = true
			for need := range strings.FieldsSeq(r.expand(strings.Join(r.needs[target], " "))) {
				add(goal, strings.Trim(need, "()")) // just writes a need with arguments as (name argument)
			}
			for _, line := range r.recipes[target] {
				for _, m := range cannedRecipe().FindAllStringSubmatch(line, -1) {
					add(goal, "$"+m[1])
				}
				scripts = append(scripts, Script{goal, r.dir, strings.TrimLeft(r.expand(line), "@+- \t")})
			}
		}
	}
	for _, goal := range goals {
		add(goal, goal)
	}
	return scripts
}

// matching returns the target of that name. With none, it returns the pattern rules that match it,
// such as test-%, or the targets that it matches as a glob.
func (r *rules) matching(name string) (targets []string) {
	if _, ok := r.recipes[name]; ok || strings.HasPrefix(name, "$") {
		return []string{name}
	}
	for target := range r.recipes {
		if (Names{strings.Replace(target, "%", "*", 1)}).Match(name) || (Names{name}).Match(target) {
			targets = append(targets, target)
		}
	}
	return slices.Sorted(slices.Values(targets))
}
