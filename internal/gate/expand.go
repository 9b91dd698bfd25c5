package gate

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"ralph/internal/ecosystem"
	"ralph/internal/text"
)

// An expansion lists what a command runs, as far as reading can tell. Tasks and shell scripts are followed by name, and
// nothing is evaluated.
type expansion struct {
	programs  []program
	tasks     []string  // the tasks, and the scripts with their arguments, that the command itself names
	within    []string  // every task that it reaches
	started   []program // every command that it reaches, with its wrappers
	texts     []string  // the text of the command, and of every task and script that it reaches
	functions []string  // those that its scripts declare
	seen      map[[2]string]bool
}

// A program is one command, without wrappers such as env, and the folder that it runs in.
type program struct {
	dir  ecosystem.Dir
	file string   // as the command names it
	args []string // the first without its folder
	fed  bool     // it reads another command's output
}

func expandCommand(d ecosystem.Dir, command string) *expansion {
	x := &expansion{seen: map[[2]string]bool{}}
	x.script(ecosystem.Script{Dir: d, Text: command}, false)
	return x
}

// script adds every simple command of s, whatever branch it is in; inTask says that s lies within a task.
func (x *expansion) script(s ecosystem.Script, inTask bool) {
	x.within = append(x.within, s.Task)
	if s.Task != "" && !inTask {
		x.tasks, inTask = append(x.tasks, s.Task), true
	}
	key := [2]string{s.Dir.Path, s.Text}
	if x.seen[key] {
		return
	}
	x.seen[key], x.texts = true, append(x.texts, s.Text)
	script := readShell(s.Text)
	x.functions = append(x.functions, script.functions...)
	for _, c := range script.calls {
		x.command(s.Dir.Sub(c.dir), c, inTask)
	}
}

var (
	builtins      = ecosystem.Names{"for", "cd", "pushd", "popd", "echo", "printf", "true", ":", "exit", "return", "set", "unset", "trap", "shift", "mkdir", "rm", "dirname", "pwd"}
	shellWrappers = map[string]string{"env": "-u", "exec": "", "time": "", "nice": "-n", "nohup": "", "timeout": "-k -s", "xvfb-run": "-s"}
	wrapperOption = text.Pattern(`^-|=|^[\d.]+[smh]?$`)
)

// command adds one simple command: the scripts that it runs, or else the program itself.
func (x *expansion) command(d ecosystem.Dir, c call, inTask bool) {
	args := c.words
	if len(args) > 0 {
		x.started = append(x.started, program{d, args[0], args, c.fed})
	}
	if args = withoutWrappers(args); len(args) == 0 || builtins.Match(args[0]) {
		return
	}
	p := program{d, args[0], append([]string{path.Base(args[0])}, args[1:]...), c.fed}
	// Do not expand a known check, even if it looks like a task (bun test) or is a script (./gradlew test).
	var scripts []ecosystem.Script
	if _, kind := p.tool(); kind == 0 {
		scripts = scriptsOf(p)
	}
	// What a script does with its arguments is not known, so such a call also counts as a program.
	if scripts == nil || strings.Contains(scripts[0].Task, " ") {
		x.programs = append(x.programs, p)
	}
	for _, s := range scripts {
		x.script(s, inTask)
	}
}

// withoutWrappers returns the command that wrappers such as env or uv run start.
func withoutWrappers(args []string) []string {
	for n := min(2, len(args)); n > 0; n-- {
		name := path.Base(strings.Join(args[:n], " "))
		valued, wraps := shellWrappers[name]
		for _, e := range ecosystem.All {
			if flags, ok := e.Wrappers[name]; ok {
				valued, wraps = flags, true
			}
		}
		if !wraps {
			continue
		}
		for args = args[n:]; len(args) > 0 && wrapperOption().MatchString(args[0]); args = args[1:] {
			if len(args) > 1 && slices.Contains(strings.Fields(valued), args[0]) {
				args = args[1:]
			}
		}
		return withoutWrappers(args)
	}
	return args
}

var (
	// A script in a source folder is the product under test, unless its name marks it as a check.
	productScript = text.Pattern(`(^|/)(src|bin|lib|libexec|cmd|app)/`)
	checkScript   = text.Pattern(`(?i)(^|[/_.-])(check|verif|validat|lint|gates?\b|ci\b|smoke|typecheck|tests?\b|run_?tests|e2e)`)
)

// scriptsOf returns the tasks or the shell script that p runs, or nil.
func scriptsOf(p program) []ecosystem.Script {
	for _, e := range ecosystem.All {
		if e.Expand != nil {
			if scripts := e.Expand(p.dir, p.args); scripts != nil {
				return scripts
			}
		}
	}
	file, operands, isShell := p.file, p.operands(), shells.Match(p.args[0])
	switch script, inline := inlineScript(p.args); {
	case inline:
		return []ecosystem.Script{{Dir: p.dir, Text: script}}
	case isShell && len(operands) > 0:
		file, operands = operands[0], operands[1:]
	case !strings.Contains(file, "/"):
		return nil
	}
	// A path that starts with a variable is looked for in the folder itself, and one level down.
	if rest := withoutComputedStart(file); rest != file {
		file = cmp.Or(append(p.dir.Glob("{,*/}"+strings.TrimLeft(rest, "./")), file)...)
	}
	source := p.dir.Read(file)
	isShell = isShell || isShellScript(file, source)
	isProduct := productScript().MatchString(file) && !checkScript().MatchString(file)
	if source == "" || path.IsAbs(file) || !isShell || isProduct {
		return nil
	}
	return []ecosystem.Script{{Task: strings.Join(append([]string{path.Base(file)}, operands...), " "), Dir: p.dir, Text: source}}
}

// operands returns the arguments without flags, "$@", and words such as clean that may precede a subcommand.
func (p program) operands() []string {
	return slices.DeleteFunc(slices.Clone(p.args[1:]), ecosystem.Names{"-*", "$@", "clean*", "pipefail"}.Match)
}

// tool returns the name and kind of the known check that p is, or its program and zero.
func (p program) tool() (string, ecosystem.Kind) {
	for _, words := range [][]string{p.operands(), p.args[1:], nil} {
		name := strings.Join(append([]string{p.args[0]}, words[:min(1, len(words))]...), " ")
		for _, e := range ecosystem.All {
			if kind := e.Tools[name]; kind != 0 {
				return name, kind
			}
		}
	}
	return p.args[0], 0
}
