package gate

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"ralph/internal/ecosystem"
	"ralph/internal/text"
)

// A Role says how a file belongs to a gate. The greater the value, the more certain that it does.
type Role int

// The roles.
const (
	Operand Role = iota + 1 // may be code under test: it is only mentioned, or its output is examined
	Program                 // may be code under test: the command itself runs it
	Setting                 // configures a tool that the gate uses
	Recipe                  // a Makefile, a justfile, or the scripts of a package.json
	Script                  // clearly a check
)

// An inventory lists the files and tools that a command uses, as far as reading can tell. Nothing is evaluated.
type inventory struct {
	files    map[string]Role
	named    map[string]bool     // the files that the command itself runs
	sourced  map[string]bool     // code under test that the gate's own shell sources
	tools    map[string]bool     // the programs that it starts, and the stems of its scripts
	dirs     []ecosystem.Dir     // where it may start them
	tasks    map[string][]string // the tasks that it runs, by folder
	setsPath bool
	seen     map[[2]string]bool
}

func readInventory(d ecosystem.Dir, command string) *inventory {
	m := &inventory{
		files: map[string]Role{}, named: map[string]bool{}, sourced: map[string]bool{},
		tools: map[string]bool{}, tasks: map[string][]string{}, seen: map[[2]string]bool{},
	}
	m.read([]ecosystem.Dir{d}, command, true)
	return m
}

var (
	// passesOn matches the words that run the rest of the command.
	passesOn     = ecosystem.Names{"command", "$*"}
	interpreters = append(ecosystem.Names{"python*", "node", "tsx", "ts-node", "bun", "deno", "ruby", "perl", "php", "bats"}, shells...)
	// readers take files that they do not run.
	readers     = ecosystem.Names{"test", "[", "[[", "grep", "cat", "cmp", "diff", "ls", "wc", "jq", "cp", "chmod", "git", "echo", "shellcheck", "shfmt"}
	configFlags = ecosystem.Names{"-c", "-p", "--config*", "--rcfile", "--project", "-r", "--require", "--import"}
	configFile  = text.Pattern(`\.(ini|toml|cfg|jsonc?|ya?ml)$|(?i)(conf(ig)?|rc|setup)(\.[^/]*)?$`)
	// checkNamed matches the paths of scripts that are evidently there to check.
	checkNamed  = text.Pattern(`(?i)(^|[/_.-])(check|verif|validat|lint|gates?\b|ci\b|smoke|typecheck|qa\b|tests?(\b|_)|run_?tests|runner\b|r?spec\b|e2e|pre-?commit)`)
	judges      = text.Pattern(`(?mi)^\s*(function +)?(\w*(assert|expect|check|verif|fail|test)\w*|die|ok|pass|run|step) *(\(\)|\{)`)
	asserts     = text.Pattern(`(?m)^(assert\b|require\(.(node:)?assert[^()]*\)\.)`) // as soon as it is run
	toolFolders = ecosystem.Names{"scripts", "script", "tools", "hack", "ci", ".ci", ".github", ".ralph"}
	codeFolders = ecosystem.Names{"src", "lib", "libexec", "cmd", "app", "internal", "pkg"}
	scriptTypes = ecosystem.Names{"", ".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl"}
)

// read adds every simple command of a script, whose paths may start from any of dirs.
// top says that the script is the gate's own command.
func (m *inventory) read(dirs []ecosystem.Dir, script string, top bool) {
	key := [2]string{dirs[0].Path, script}
	if m.seen[key] {
		return
	}
	m.seen[key] = true
	m.setsPath = m.setsPath || strings.Contains(script, "PATH=")
	calls := readShell(script).calls
	for n, c := range calls {
		for _, value := range c.values {
			m.mention(dirs, value, Script)
		}
		words, examined := c.words, c.examined || c.kept && (!top || n < len(calls)-1)
		for i, word := range words {
			if i > 0 && (ecosystem.Names{"cd", "pushd", "-C"}).Match(words[i-1]) {
				dirs = withDirs(dirs, dirs[len(dirs)-1].Sub(withoutComputedStart(word)), dirs[0].Sub(word))
			}
		}
		m.command(dirs, words, top, examined)
	}
	m.dirs = withDirs(m.dirs, dirs...)
}

// withDirs adds those of more that exist and are not in dirs yet.
func withDirs(dirs []ecosystem.Dir, more ...ecosystem.Dir) []ecosystem.Dir {
	for _, d := range more {
		if !slices.ContainsFunc(dirs, func(known ecosystem.Dir) bool { return known.Path == d.Path }) && present(d.FS, d.Path) {
			dirs = append(slices.Clip(dirs), d)
		}
	}
	return dirs
}

// command adds one simple command.
func (m *inventory) command(dirs []ecosystem.Dir, words []string, top, examined bool) {
	for len(words) > 0 && passesOn.Match(words[0]) && !strings.Contains(words[0], "/") {
		words = words[1:]
	}
	args := withoutWrappers(words)
	for _, wrapper := range words[:len(words)-len(args)] {
		m.tools[wrapper] = true
	}
	if len(args) == 0 {
		return
	}
	program := path.Base(args[0])
	if script, inline := inlineScript(args); inline {
		m.tools[program] = true
		m.read(dirs, script, top)
		return
	}
	if readers.Match(args[0]) {
		m.tools[program] = true
		return
	}
	file := runBy(dirs, args)
	if file != args[0] {
		m.tools[program] = true
	}
	for _, found := range filesAt(dirs, file) {
		m.run(dirs, found, args[0], top, examined)
	}
	for i, word := range args[1:] {
		flag, value, joined := strings.Cut(word, "=")
		if !joined {
			flag, value = args[i], word
		}
		switch {
		case configFlags.Match(flag) && configFile().MatchString(value) && (file == "" || flag == "-r"):
			for _, found := range filesAt(dirs, value) {
				m.files[found] = max(m.files[found], Setting)
			}
		case flag == "-f" && (program == "make" || program == "just"):
			for _, found := range filesAt(dirs, value) {
				m.files[found] = Recipe
			}
		case flag == "-f" && (program == "awk" || program == "sed"):
			for _, found := range filesAt(dirs, value) {
				m.run(dirs, found, program, top, examined)
			}
		case program == "for":
			m.mention(dirs, word, Script)
		case strings.ContainsAny(word, " \n") && !interpreters.Match(program): // it may be a command, as for eval, trap or xargs
			m.read(dirs, word, false)
		case word != file:
			m.mention(dirs, value, Operand)
		}
	}
	m.expand(dirs, append([]string{program}, args[1:]...), top)
}

// runBy returns the word of args that names the file to run, or "".
func runBy(dirs []ecosystem.Dir, args []string) string {
	program := path.Base(args[0])
	if !interpreters.Match(program) && (program != "go" || !slices.Contains(args, "run")) {
		if strings.Contains(args[0], "/") {
			return args[0]
		}
		return ""
	}
	for i := 1; i < len(args); i++ {
		switch word := args[i]; {
		case word == "-m" && i+1 < len(args):
			return strings.ReplaceAll(args[i+1], ".", "/") + "{,/__main__}.py"
		case ecosystem.Names{"-n", "-c", "-l", "--check", "--test"}.Match(word): // it is parsed, or handed to a runner
			return ""
		case i == 1 && (program == "bun" || program == "deno") && word != "run" && path.Ext(word) == "": // a subcommand
			return ""
		case !strings.HasPrefix(word, "-") && !configFlags.Match(args[i-1]) && len(filesAt(dirs, word)) > 0:
			return word
		}
	}
	return ""
}

// expand reads the tasks that a command runs.
func (m *inventory) expand(dirs []ecosystem.Dir, args []string, top bool) {
	for _, d := range dirs {
		for _, e := range ecosystem.All {
			if e.Expand == nil {
				continue
			}
			for _, s := range e.Expand(d, slices.Clone(args)) {
				if s.Task != "" {
					m.tasks[s.Dir.Path] = append(m.tasks[s.Dir.Path], s.Task)
				}
				m.read([]ecosystem.Dir{s.Dir}, s.Text, top && s.Task == "")
			}
		}
	}
}

// run adds a file that the program by runs or sources, with a role that says whether it is a check or code under test.
// Reverting code under test along with the gate would hide a break in it.
func (m *inventory) run(dirs []ecosystem.Dir, file, by string, top, examined bool) {
	source := ecosystem.Dir{FS: dirs[0].FS}.Read(file)
	isShell := shells.Match(path.Base(by)) || isShellScript(file, source)
	inProduct := ecosystem.InFolder(file, codeFolders) || ecosystem.InFolder(file, ecosystem.Names{"bin"})
	isCheck := checkNamed().MatchString(file) && (isShell || !ecosystem.InFolder(file, codeFolders))
	switch {
	case isCheck:
	case by == "." || by == "source":
		isCheck = judges().MatchString(source) || ecosystem.InFolder(file, toolFolders) || helperNamed().MatchString(file) && !strings.Contains(source, "()")
		m.sourced[file] = !isCheck
	case isShell && !examined:
		isCheck = !inProduct
	case !examined:
		isCheck = !inProduct && asserts().MatchString(source)
	}
	if target, err := fs.ReadLink(dirs[0].FS, file); err == nil && source != "" {
		m.run(dirs, path.Join(path.Dir(file), target), by, top, examined)
	}
	m.named[file] = m.named[file] || top && (isCheck || !examined)
	switch {
	case isCheck:
		m.script(dirs, file, source, isShell)
	case top && !examined:
		if m.files[file] = max(m.files[file], Program); isShell {
			m.read(dirs, source, false)
		}
	case top || ecosystem.InFolder(file, toolFolders):
		m.files[file] = max(m.files[file], Operand)
	}
}

var helperNamed = text.Pattern(`(?i)(lib|common|helper|util|env|setup|config|vars)[^/]*$`)

func (m *inventory) script(dirs []ecosystem.Dir, file, source string, isShell bool) {
	m.files[file], m.tools[stem(file)] = Script, true
	if isShell {
		m.read(withDirs(dirs, ecosystem.Dir{FS: dirs[0].FS, Path: path.Dir(file)}), source, false)
	}
}

// mention adds the scripts that a word names, if they look like checks or tools.
func (m *inventory) mention(dirs []ecosystem.Dir, word string, role Role) {
	if !strings.ContainsAny(word, "./") {
		return
	}
	for _, file := range filesAt(dirs, word) {
		source := ecosystem.Dir{FS: dirs[0].FS}.Read(file)
		switch isCheck := checkNamed().MatchString(file); {
		case source == "", !scriptTypes.Match(path.Ext(file)), ecosystem.InFolder(file, codeFolders):
		case isCheck && role == Script:
			m.script(dirs, file, source, isShellScript(file, source))
		case ecosystem.IsTest(file) && !isShellScript(file, source):
		case isCheck || ecosystem.InFolder(file, toolFolders):
			m.files[file] = max(m.files[file], Operand)
		}
	}
}

// filesAt returns the paths, from the root, that a word or glob names from any of dirs.
func filesAt(dirs []ecosystem.Dir, word string) (files []string) {
	word = withoutComputedStart(word)
	if word == "" || path.IsAbs(word) || strings.Contains(word, "**") {
		return nil
	}
	for _, d := range dirs {
		for _, name := range d.Glob(word) {
			files = append(files, path.Join(d.Path, name))
		}
	}
	return files
}

// stem returns a file's name up to its first dot, a leading one aside.
func stem(file string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(path.Base(file), "."), ".")
	return name
}
