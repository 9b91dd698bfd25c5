package gate

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"ralph/internal/text"
)

// A trace is what a command is made of, as far as reading can tell.
type trace struct {
	fsys     fs.FS
	calls    []call              // the programs that it comes down to
	texts    []string            // the command, and every script and recipe on the way
	scripts  []string            // files that are part of the gate as a whole
	sourced  []string            // files of the product that run in the gate's own shell
	packages map[string][]string // the package.json scripts that it runs, by folder
	spanning []string            // the folders whose workspaces it goes through
	makes    []call              // args are the makefile named, or "", and then the goals
	justs    []call              // args are the recipes
	visited  map[string]bool
	steps    int
}

// A call is one program, without wrappers such as env or uv run, and its folder.
type call struct {
	dir    string
	args   []string
	module bool   // it was started by python -m
	search string // the PATH that a script set for it
}

// stepLimit bounds the reading of scripts that call each other without end.
const stepLimit = 200_000

// follow reads a command through the scripts and build files that it calls.
func follow(fsys fs.FS, dir, command string) *trace {
	t := &trace{fsys: fsys, packages: map[string][]string{}, visited: map[string]bool{}}
	t.shell(dir).source(command)
	return t
}

// first reports whether this is the first visit to a place.
func (t *trace) first(place ...string) bool {
	key := strings.Join(place, "\x00")
	seen := t.visited[key]
	t.visited[key] = true
	return !seen
}

// wrappers run the rest of their arguments. Each has the flags that take a value.
var wrappers = map[string]string{
	"env": "-u", "exec": "", "command": "", "time": "", "nice": "-n", "nohup": "", "timeout": "-k -s", "xvfb-run": "-s",
	"cross-env": "", "dotenv": "-e", "c8": "-r", "nyc": "-r", "npx": "-p --package", "bunx": "", "uvx": "--from --with",
	"corepack": "", "pnpm exec": "", "npm exec": "", "yarn exec": "", "poetry run": "", "pipenv run": "", "pdm run": "",
	"uv run": "--with --extra --group --python -p --package", "coverage run": "--source --rcfile",
}

// unwrap returns the command that wrappers start.
func unwrap(args []string) (_ []string, module bool) {
	for len(args) > 0 {
		name, n := path.Base(args[0]), 1
		if _, two := wrappers[name+" "+arg(args, 1)]; two {
			name, n = name+" "+args[1], 2
		}
		if i := slices.Index(args, "-m"); i > 0 && i+1 < len(args) && (isPython(name) && operand(args[1:i]) == "" || name == "coverage run") {
			args, module = args[i+1:], true
			continue
		}
		valued, wraps := wrappers[name]
		if !wraps || name == "command" && arg(args, 1) == "-v" {
			break
		}
		args = args[n:]
		for len(args) > 0 && (strings.HasPrefix(args[0], "-") || strings.Contains(args[0], "=") || duration().MatchString(args[0])) {
			if among(args[0], valued) && len(args) > 1 {
				args = args[1:]
			}
			args = args[1:]
		}
	}
	return args, module
}

var (
	duration = text.Pattern(`^[\d.]+[smh]?$`)
	// checkName matches the paths of scripts that are evidently there to check.
	checkName = text.Pattern(`(?i)(^|[/_.-])(check|verif|validat|lint|gates?\b|ci\b|smoke|typecheck|qa\b|tests?\b|test_|run_?tests|e2e|pre-?commit)`)
	// checkFile is stricter, since a file in another language is usually the product.
	checkFile  = text.Pattern(`(?i)^((check|verify|lint|gates?|ci|smoke|typecheck|run[_-]?(tests|checks))([_.-]|$))`)
	testFile   = text.Pattern(`(?i)(^|/)test_[^/]*$|[._-](test|spec)\.\w+$`)
	judgeName  = text.Pattern(`(?i)assert|expect|check|verif|fail|tests?($|_)|^(die|ok|pass|run|step)$`)
	helperName = text.Pattern(`(?i)lib|common|helper|util|env|assert|setup|func|config|vars`)
)

const (
	toolFolders    = "scripts script tools hack ci .ci .github .ralph"
	productFolders = "src bin lib cmd app libexec"
)

// exec follows one simple command.
func (s *shell) exec(args []string, captured bool) {
	args, module := unwrap(args)
	if len(args) == 0 {
		return
	}
	c := call{dir: s.dir, args: append([]string{path.Base(args[0])}, args[1:]...), module: module, search: s.vars["PATH"]}
	followed := false
	switch name := c.args[0]; {
	case name == "cd" || name == "pushd":
		if dir, ok := resolve(s.dir, operand(args[1:])); ok {
			s.previous, s.dir = s.dir, dir
		}
		return
	case name == "popd":
		s.dir = s.previous
		return
	case args[0] == "." || name == "source":
		followed = s.script(args[1:], true, true, captured)
	case among(name, "sh bash dash zsh ksh"):
		followed = s.interpret(args[1:], captured)
	case name == "make" || name == "gmake":
		followed = s.make(c)
	case name == "just":
		followed = s.just(c)
	case among(name, packageManagers) || name == "node" && arg(args, 1) == "--run":
		followed = s.packageManager(c)
	case among(name, "run-s run-p npm-run-all concurrently turbo lerna nx"):
		followed = s.taskRunner(c)
	case isPython(name) || among(name, "node tsx ts-node ruby perl php deno"):
		if !slices.Contains(args, "--test") {
			s.foreign(operand(args[1:]))
		}
	case name == "go" && arg(args, 1) == "run":
		s.foreign(operand(args[2:]))
	case strings.Contains(args[0], "/"):
		followed = s.script(args, false, false, captured)
	}
	if !followed && !among(c.args[0], "echo printf true : exit return set export unset trap shift mkdir rm dirname pwd") {
		s.calls = append(s.calls, c)
	}
}

// interpret follows the arguments of sh.
func (s *shell) interpret(args []string, captured bool) bool {
	for len(args) > 1 && strings.HasPrefix(args[0], "-") {
		switch flag := args[0]; {
		case strings.HasPrefix(flag, "--"):
		case strings.Contains(flag, "n"): // only its syntax is checked
			return false
		case strings.Contains(flag, "c"):
			s.child().source(args[1])
			return true
		case strings.HasSuffix(flag, "o"):
			args = args[1:]
		}
		args = args[1:]
	}
	return s.script(args, true, false, captured)
}

// script follows a file that is run or sourced, unless it is the product under
// test: the old product must never be laid over the new.
func (s *shell) script(args []string, isShell, sourced, captured bool) bool {
	name, ok := resolve(s.dir, arg(args, 0))
	source, exists := read(s.fsys, name)
	if !ok || !exists || strings.ContainsRune(source, 0) {
		return false
	}
	if line, _, _ := strings.Cut(source, "\n"); !isShell && strings.HasPrefix(line, "#!") && !strings.Contains(line, "sh") {
		s.foreign(args[0])
		return false
	}
	underTest := captured || inFolder(name, productFolders)
	if sourced {
		underTest = (underTest || strings.Contains(path.Base(s.vars["0"]), "test")) && !helperName().MatchString(path.Base(name))
		if defines, judges := library(source); defines {
			underTest = !judges
		}
	}
	if underTest && !checkName().MatchString(name) && !inFolder(name, toolFolders) {
		if sourced {
			s.sourced = append(s.sourced, name)
		}
		return false
	}
	if !s.first(append([]string{"script", s.dir, name}, args[1:]...)...) {
		return true
	}
	s.scripts = append(s.scripts, name)
	inner := s
	if !sourced {
		inner = s.child()
		inner.vars["0"] = virtualRoot + "/" + name
		inner.params(args[1:])
	}
	outer := inner.vars["BASH_SOURCE"]
	inner.vars["BASH_SOURCE"] = virtualRoot + "/" + name
	inner.source(source)
	inner.vars["BASH_SOURCE"] = outer
	return true
}

// library reports whether a script defines functions, and whether one of them
// gives verdicts. If none does, a gate that sources the script is testing it.
func library(source string) (defines, judges bool) {
	for stmt, err := range syntax.NewParser().StmtsSeq(strings.NewReader(source)) {
		if err != nil {
			break
		}
		if function, ok := stmt.Cmd.(*syntax.FuncDecl); ok && function.Name != nil {
			defines, judges = true, judges || judgeName().MatchString(function.Name.Value)
		}
	}
	return defines, judges
}

// foreign notes a script in another language, if it is evidently a check.
func (s *shell) foreign(file string) {
	name, ok := resolve(s.dir, file)
	source, exists := read(s.fsys, name)
	base := path.Base(name)
	evident := checkFile().MatchString(base) || inFolder(name, toolFolders) && checkName().MatchString(base)
	if ok && exists && evident && !testFile().MatchString(name) && !inFolder(name, productFolders) {
		s.scripts = append(s.scripts, name)
		s.texts = append(s.texts, source)
	}
}

func isPython(name string) bool { return strings.TrimRight(name, "0123456789.") == "python" }

func inFolder(name, folders string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(name), "/"), func(dir string) bool { return among(dir, folders) })
}
