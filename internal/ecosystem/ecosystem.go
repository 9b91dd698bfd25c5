// Package ecosystem holds what ralph knows of each language and its tools: how
// to find a project's checks, read their results and install its dependencies.
// It starts no process; gate and lane do the work.
package ecosystem

import (
	"embed"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// All lists the ecosystems in the order in which detection asks them. Task
// runners come first, since they hold the project's own choice of commands.
var All = []*Ecosystem{
	&makefile, &justfile, &taskfile, &mise,
	&node, &deno, &golang, &python, &rust, &maven, &gradle, &dotnet, &ruby, &php, &elixir, &swift, &dart, &cmake, &others,
}

// An Ecosystem is a language, a build tool or a task runner. Any field may be left out.
// Patterns are regular expressions.
type Ecosystem struct {
	Name    string
	Markers []string // globs; a folder that has one is a project of this ecosystem
	Rooted  bool     // its tools work only inside such a folder, unless they are given its path

	Languages   map[string]Names // by name, the extensions of those that its programs run
	Programs    Names            // its programs, besides those of Tools and Wrappers
	Interpreter string           // what its tools need when the project has its own copy of them

	// Finding gates. Gates and Task are asked only about a folder with a marker.
	Gates      func(Dir) []Gate
	Task       func(d Dir, name string) string     // the command that runs the project's task of that name, or ""
	Expand     func(d Dir, args []string) []Script // what a command of this ecosystem starts in its turn, or nil
	Wrappers   map[string]string                   // commands that run the rest of their arguments, each with its flags that take a value
	Tools      map[string]Kind                     // programs, or programs with a subcommand, that are checks
	OffPath    Names                               // tools that only a wrapper or a task can start
	Bare       Names                               // tools whose name alone, in prose, is a command and no mere mention
	Unfit      []string                            // patterns of commands that watch, serve, publish or rewrite files
	Partial    []string                            // patterns of commands that check only a part of the project
	LastResort []string                            // patterns of its Gates that rest only on the names of test files, and yield to a test task
	Routine    func(Dir) string                    // the text that says what its runner of environments, such as tox, runs
	Provides   func(d Dir, program string) bool    // whether setup installs one of its tools
	Fallbacks  []string                            // in pairs, the start of a command, and what replaces it if its program is not installed

	// Reading results.
	Shimmed     []string                                             // programs that hooks/shim.sh stands in for
	HookEnv     map[string]string                                    // variables that load Hooks; a value that starts with a separator is appended
	ReadEvents  func(Recorder) Reader                                // for the files that the shim names after this ecosystem
	ReadOutput  func(Recorder) Reader                                // for the gate's output
	Reports     []string                                             // globs of the JUnit files that its tools write
	NoTests     func(command string, exit int, lastLine string) bool // whether a failure only means that there are no tests yet
	MissingTool []string                                             // patterns of output, whose group names a program that is not installed
	MissingPath func(d Dir, output string) string                    // the path dependency that the output says is missing, or ""

	// Telling tests and gates from the product.
	Tests     *TestSyntax
	Checkers  Names // tools whose settings lie in files, sections or keys that are named after them
	Sectioned Names // files that hold the sections of several tools, and dependencies
	Selectors []Selector

	// Running only some tests, by the runner's name in Tools.
	Select map[string]SelectFunc

	// Provisioning lanes.
	Manifests     Names                     // files, or folder/file, after whose change setup runs again
	Setup         *Setup                    // nil if dependencies go to a cache of the user's, when first needed
	Relock        map[string]string         // by lock file, the command that adds to it what the manifests now ask for, and runs no install script
	Checksums     Names                     // those of them that choose no version, as the manifest has every one
	Environment   func(dir string) []string // the variables that turn on what is installed in dir; a PATH goes before the present one
	Dependencies  Names                     // folders that an install fills
	InstallMarks  []string                  // files that mark such a folder, whatever its name
	InnerCaches   Names                     // folders that tools later add to such a folder
	Caches        Names                     // folders that are not work, unless the project tracks them
	Bytecode      Names                     // folders that are never work, and may appear anywhere
	BuildCache    func(dir string) []string // if dir holds build output, the paths in it that may stay between checks
	PathVariables []string                  // variables that may lead into the user's checkout
}

// Hooks holds the folder hooks: the shim, and the plugins that make test runners report.
//
//go:embed hooks/*.sh hooks/*.cjs hooks/*.py hooks/*.dist-info hooks/ralph.*
var Hooks embed.FS

// A Kind is a sort of check. Gates mostly run in the order of their kinds.
type Kind int

// The kinds. The zero value is no check.
const (
	Typecheck Kind = iota + 1
	Lint
	Test
	Build
	E2E
)

func (k Kind) String() string { return [...]string{"", "typecheck", "lint", "test", "build", "e2e"}[k] }

// A Gate is a command that checks a project.
type Gate struct {
	Kind    Kind
	Command string
}

// A Script is shell text that a command runs.
type Script struct {
	Task string // the name that it was asked for by; "" if the command itself holds the text
	Dir  Dir
	Text string
}

// Gather joins one list of every ecosystem.
func Gather[S ~[]E, E any](field func(*Ecosystem) S) (all S) {
	for _, e := range All {
		all = append(all, field(e)...)
	}
	return all
}

// AnyOf compiles, on first use, a pattern that matches any of the patterns given.
func AnyOf(patterns ...string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?m)" + strings.Join(patterns, "|")) })
}

// Captured returns the group that took part in the last match of re in s, or "".
func Captured(re *regexp.Regexp, s string) string {
	matches := re.FindAllStringSubmatch(s, -1)
	if len(matches) == 0 {
		return ""
	}
	return strings.Join(matches[len(matches)-1][1:], "")
}

// pathIn returns a MissingPath that takes the path from the group of one of the patterns.
func pathIn(patterns ...string) func(Dir, string) string {
	re := AnyOf(patterns...)
	return func(_ Dir, output string) string { return Captured(re(), output) }
}

// Names is a list of names, each with at most one *.
type Names []string

// Match reports whether name is one of them.
func (n Names) Match(name string) bool {
	return slices.ContainsFunc(n, func(pattern string) bool {
		first, last, wild := strings.Cut(pattern, "*")
		rest, ok := strings.CutPrefix(name, first)
		return ok && (rest == last || wild && strings.HasSuffix(rest, last))
	})
}
