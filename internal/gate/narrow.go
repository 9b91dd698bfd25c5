package gate

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"ralph/internal/ecosystem"
	"ralph/internal/text"
)

var (
	// openEnd matches a command that ends in plain words, to which more can be added.
	openEnd = text.Pattern(`(^|[;&\n])[^|<>#$` + "`" + `(){};&\n]*[^\s|<>#$` + "`" + `(){};&]$`)
	// scriptCall matches a command that ends by running a script of package.json.
	scriptCall = text.Pattern(`\b(npm|pnpm|yarn) (?:test|t|run [\w:.-]+)$`)
	formatters = ecosystem.Names{"gofmt", "gofumpt", "goimports", "rustfmt", "clang-format", "shfmt", "isort", "standard", "xo"}
)

// Narrow returns a command that runs the named tests of another, and as few others as
// it can tell its runner to. That may be the command itself. The caller must see that they did run.
func Narrow(fsys fs.FS, dir, command string, names []string) (string, error) {
	files := &checkedFS{FS: fsys}
	workdir := ecosystem.Dir{FS: files, Path: path.Clean(dir)}
	x := expandCommand(workdir, command)
	runners := slices.DeleteFunc(slices.Clone(x.programs), func(p program) bool { return selectorOf(p) == nil })
	if len(runners) == 1 {
		var tests []ecosystem.TestName
		for _, name := range names {
			unit, title := Split(name)
			tests = append(tests, ecosystem.TestName{Unit: unit, Title: title})
		}
		p := runners[0]
		command = x.selecting(strings.TrimSpace(command), p, selectorOf(p)(p.dir, workdir, p.args, tests))
	}
	if files.err != nil {
		return "", fmt.Errorf("read the gate `%s`: %w", command, files.err)
	}
	return command, nil
}

func selectorOf(p program) ecosystem.SelectFunc {
	name, _ := p.tool()
	for _, e := range ecosystem.All {
		if f := e.Select[name]; f != nil {
			return f
		}
	}
	return nil
}

// selecting returns command with a selection for its runner p.
func (x *expansion) selecting(command string, p program, s ecosystem.Selection) string {
	endsInRunner := func(script string) bool {
		words, args := strings.Fields(strings.NewReplacer(`"`, "", `'`, "").Replace(script)), strings.Fields(strings.Join(p.args, " "))
		return openEnd().MatchString(strings.TrimSpace(script)) && len(words) >= len(args) &&
			path.Base(words[len(words)-len(args)]) == args[0] && slices.Equal(words[len(words)-len(args)+1:], args[1:])
	}
	// Arguments reach only the one script that the command names.
	tasks := slices.Compact(slices.DeleteFunc(slices.Clone(x.within), func(task string) bool { return task == "" }))
	call := scriptCall().FindStringSubmatch(command)
	switch {
	case endsInRunner(command):
		if s.Replace != "" && strings.Count(command+" ", " "+s.Replace+" ") == 1 {
			command = strings.Replace(command, " "+s.Replace, quoteAll(s.With), 1)
		}
		return command + quoteAll(s.Args)
	case call != nil && len(s.Args) > 0 && len(tasks) == 1 && slices.ContainsFunc(x.texts, endsInRunner):
		if call[1] == "npm" {
			command += " --"
		}
		return command + quoteAll(s.Args)
	case s.Variable != "":
		return fmt.Sprintf(`export %s="${%[1]s-} "%s; %s`, s.Variable, text.ShellWord(s.Value), command)
	}
	return command
}

// quoteAll returns the words for a shell, each after a space.
func quoteAll(words []string) (quoted string) {
	for _, word := range words {
		quoted += " " + text.ShellWord(word)
	}
	return quoted
}

// A Nature says what sorts of check a command is made of.
type Nature struct {
	Lints bool // it starts a linter, a formatter or a type checker
	Tests bool // it starts a test runner, or a program that may be one
}

// NatureOf reads what a command starts.
func NatureOf(fsys fs.FS, dir, command string) (n Nature, err error) {
	files := &checkedFS{FS: fsys}
	for _, p := range expandCommand(ecosystem.Dir{FS: files, Path: path.Clean(dir)}, command).programs {
		switch name, kind := p.tool(); {
		case kind == ecosystem.Lint, kind == ecosystem.Typecheck, formatters.Match(name):
			n.Lints = true
		case kind != ecosystem.Build:
			n.Tests = true
		}
	}
	if files.err != nil {
		return n, fmt.Errorf("read the gate `%s`: %w", command, files.err)
	}
	return n, nil
}

// Message returns what the summary of r quotes of a failed test or a broken unit. It quotes only the first few.
func (r Result) Message(name string) (message string, ok bool) {
	for _, note := range []string{"", " (did not build, load or finish)"} {
		_, rest, found := strings.Cut(r.Summary+"\n", "\nFAIL "+text.OneLine(name, 120)+note+"\n")
		if !found {
			continue
		}
		for line := range strings.Lines(rest) {
			if strings.HasPrefix(line, "FAIL ") || strings.HasPrefix(line, "… and ") {
				break
			}
			message += strings.TrimPrefix(line, "    ")
		}
		return strings.TrimSpace(message), true
	}
	return "", false
}
