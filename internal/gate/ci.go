package gate

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"ralph/internal/ecosystem"
	"ralph/internal/text"
)

// A ci holds the commands of a project's GitHub workflows and GitLab pipeline. Conditions on jobs are ignored.
type ci struct {
	*expansion // of all steps
	steps      []step
	words      string // names of actions, their inputs, and the values of matrices
	sources    string // the text of its files
	lastLine   int    // of the latest step
}

type step struct {
	ecosystem.Script
	file string
}

var (
	onChange   = text.Pattern(`\b(push|pull_request|merge_group|workflow_call)\b`)
	expression = text.Pattern(`\$\{\{.*?\}\}`)
)

func readCI(fsys fs.FS) *ci {
	root := ecosystem.Dir{FS: fsys, Path: "."}
	c := &ci{expansion: expandCommand(root, "")}
	for _, file := range root.Glob("{.github/workflows/*.y{,a}ml,.github/actions/*/action.y{,a}ml,.gitlab-ci.yml,.gitlab/{,ci/}*.yml}") {
		var doc yaml.Node
		// A broken file is left for the forge to report.
		if source := root.Read(file); (!strings.Contains(file, "/workflows/") || onChange().MatchString(source)) && yaml.Unmarshal([]byte(source), &doc) == nil {
			c.sources += source + "\n"
			c.read(&doc, "", step{ecosystem.Script{Dir: root}, file})
		}
	}
	for _, s := range c.steps {
		c.script(s.Script, false)
	}
	return c
}

// read gathers the steps below n, which is the value of key.
func (c *ci) read(n *yaml.Node, key string, at step) {
	switch {
	case n.Kind == yaml.MappingNode:
		for _, way := range [][]string{{"defaults", "run", "working-directory"}, {"working-directory"}} {
			if dir := valueAt(n, way); dir != "" {
				at.Dir.Path = ecosystem.Dir{}.Sub(dir).Path
			}
		}
		for i := 1; i < len(n.Content); i += 2 {
			if key == "with" || key == "matrix" {
				c.read(n.Content[i], key, at)
			} else {
				c.read(n.Content[i], n.Content[i-1].Value, at)
			}
		}
	case n.Kind != yaml.ScalarNode:
		for _, child := range n.Content {
			c.read(child, key, at)
		}
	case key == "run" || key == "script":
		at.Text = expression().ReplaceAllLiteralString(n.Value, "$CI_VALUE")
		// GitLab runs a job's lines in one shell.
		if last := len(c.steps) - 1; key == "script" && last >= 0 && n.Line == c.lastLine+1 {
			c.steps[last].Text += "\n" + at.Text
		} else {
			c.steps = append(c.steps, at)
		}
		c.lastLine = n.Line
	case key == "uses" || key == "with" || key == "matrix":
		c.words += n.Value + "\n"
	}
}

func valueAt(n *yaml.Node, keys []string) string {
	if len(keys) == 0 {
		return n.Value
	}
	for i := 1; i < len(n.Content); i += 2 {
		if n.Content[i-1].Value == keys[0] {
			return valueAt(n.Content[i], keys[1:])
		}
	}
	return ""
}

func (c *ci) isFile(name string) bool {
	return slices.ContainsFunc(c.steps, func(s step) bool { return s.file == name })
}

// checksIn returns the CI commands that can serve unchanged as gates of d: the linters, and the first test command.
func (c *ci) checksIn(d ecosystem.Dir) (lints, tests []candidate) {
	seen := map[string]bool{}
	for _, s := range c.steps {
		for line := range strings.SplitSeq(strings.NewReplacer("\\\n", " ", "&&", "\n").Replace(s.Text), "\n") {
			line = strings.Join(strings.Fields(line), " ")
			if s.Dir.Path != d.Path || changesContext().MatchString(line) {
				break
			} else if seen[line] {
				continue
			}
			seen[line] = true
			kind := kindOfLine(d, line)
			if kind == 0 || kind > ecosystem.Test || kind == ecosystem.Test && tests != nil {
				continue
			}
			if found := newCandidate(d, ecosystem.Gate{Kind: kind, Command: line}, s.file); !found.fit() {
				continue
			} else if found.tests() {
				tests = append(tests, found)
			} else if slices.ContainsFunc(found.programs, program.isCheck) {
				lints = append(lints, found)
			}
		}
	}
	return lints, tests
}

var changesContext = text.Pattern(`^(cd|pushd|if|for|while|case|source|\.) `)

func (p program) isCheck() bool {
	_, kind := p.tool()
	return kind != 0
}

func (c *ci) runsTask(x candidate) bool {
	return slices.ContainsFunc(x.tasks, func(task string) bool { return slices.Contains(c.within, task) })
}

// buildsFirst reports whether CI runs a build task among found before any test task. The tests may then load what it
// builds, which a fresh checkout lacks.
func (c *ci) buildsFirst(found []candidate) bool {
	first := func(kind ecosystem.Kind) int {
		return slices.IndexFunc(c.tasks, func(task string) bool {
			return slices.ContainsFunc(found, func(x candidate) bool { return x.Kind == kind && slices.Contains(x.tasks, task) })
		})
	}
	build := first(ecosystem.Build)
	return build >= 0 && build < first(ecosystem.Test)
}

// spellsOut reports whether x is a test task whose every command CI runs itself, perhaps with more arguments.
func (c *ci) spellsOut(x candidate) bool {
	return x.tests() && len(x.programs) > 0 && !slices.ContainsFunc(x.programs, func(mine program) bool {
		return !slices.ContainsFunc(c.programs, func(theirs program) bool {
			return mine.dir.Path == theirs.dir.Path && slices.Equal(mine.args, theirs.args[:min(len(mine.args), len(theirs.args))])
		})
	})
}

// unused returns a predicate for the candidates of d that the project does not run itself, in CI or through a runner
// such as tox. If the project runs none of them, only a last resort can be unused. Tests of the main language are unused
// only if they come from a task named check, or are a guess that the project's own test task replaces.
func (c *ci) unused(d ecosystem.Dir, found []candidate) func(candidate) bool {
	routine := ""
	for _, e := range ecosystem.All {
		if e.Routine != nil && len(found) > 0 {
			routine += e.Routine(d)
		}
	}
	words := c.words + routine + d.Read(".pre-commit-config.yaml")
	named := func(word string) bool { // but not as the heading of its settings
		return strings.Contains(words, word) && regexp.MustCompile(`(^|[^\w\[.])`+regexp.QuoteMeta(word)+`\b`).MatchString(words)
	}
	runs := func(x candidate) bool {
		return c.runsTask(x) || c.spellsOut(x) || slices.ContainsFunc(x.tasks, named) || slices.ContainsFunc(x.programs, func(mine program) bool {
			tool, kind := mine.tool()
			return kind != 0 && (named(strings.TrimSuffix(strings.TrimSuffix(tool, " run"), " check")) ||
				x.Kind != ecosystem.Build && slices.ContainsFunc(c.programs, func(theirs program) bool { name, _ := theirs.tool(); return name == tool }))
		})
	}
	known := slices.ContainsFunc(found, runs)
	tested := slices.ContainsFunc(found, func(x candidate) bool { return x.tests() && runs(x) })
	replaced := func(guess candidate) bool {
		return slices.ContainsFunc(found, func(own candidate) bool {
			if own.guess || !own.tests() || own.checkKind() != ecosystem.Test || !own.fit() {
				return false
			}
			covers := own.covers(mainLanguage(d))
			return covers && runs(own) || (covers || own.opaque()) && lastResort().MatchString(guess.Command)
		})
	}
	return func(x candidate) bool {
		switch {
		case !x.tests():
			return known && !runs(x)
		case runs(x):
			return false
		case x.guess && replaced(x) && x.covers(mainLanguage(d)):
			return true
		}
		return tested && (slices.Contains(x.tasks, "check") || !x.covers(mainLanguage(d)))
	}
}

var lastResort = ecosystem.AnyOf(ecosystem.Gather(func(e *ecosystem.Ecosystem) []string { return e.LastResort })...)

// chosen drops the candidates of the subfolders of d that CI skips. CI counts as choosing only if it names at least two
// subfolders, and has no command in d that tests them all.
func (c *ci) chosen(d ecosystem.Dir, found []candidate) []candidate {
	named := map[string]bool{}
	for _, x := range found {
		folder := d.Sub(x.folder).Path
		if hasWord(c.sources, folder) && strings.Contains(x.folder, "/") || slices.Contains(strings.Fields(c.words), path.Base(folder)) ||
			slices.ContainsFunc(c.started, func(p program) bool {
				return strings.HasPrefix(p.dir.Path+"/", folder+"/") || slices.Contains(p.args[1:], folder)
			}) {
			named[x.folder] = true
		}
	}
	forAll := slices.ContainsFunc(c.started, func(p program) bool {
		return p.dir.Path == d.Path && (p.args[0] == "for" || slices.ContainsFunc(p.args[1:], testWord().MatchString))
	})
	if len(named) < 2 || forAll {
		return found
	}
	return slices.DeleteFunc(found, func(x candidate) bool { return !named[x.folder] })
}

var testWord = text.Pattern(`^tests?\b`)

// hasWord reports whether s holds word, and not as the start of a longer name.
func hasWord(s, word string) bool {
	return strings.Contains(s, word) && regexp.MustCompile(regexp.QuoteMeta(word)+`($|[^\w-])`).MatchString(s)
}
