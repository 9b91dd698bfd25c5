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
)

// Narrow returns command changed to run the named tests, and as few others as its runner allows. It may return command
// unchanged. The caller must check that the tests did run.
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

// selecting returns command with the selection s passed to its runner p, or unchanged if there is no way to pass it.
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
