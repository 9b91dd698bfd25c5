package gate

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"ralph/internal/text"
)

// pythonTools are modules that python -m can only mean as installed programs.
var pythonTools = []string{"pytest", "unittest", "ruff", "mypy", "pyright", "flake8", "pylint", "black", "isort", "coverage", "tox", "nox"}

var (
	// A shell's complaint counts only beside the exit status that goes with it.
	notStarted = text.Pattern(`(?m)\] Error 12[67]$|exit code 12[67]\b|ELIFECYCLE`)
	notFound   = text.Pattern(`(?m)^(?:.*: ([\w.+@-]+): (?:command )?not found` +
		`|(?:g?make(?:\[\d+\])?|\S*env): ['‘]?([\w.+@-]+)['’]?: (?:No such file or directory|Command not found|Permission denied))$`)
	notInstalled = text.Pattern(`(?m)^(?:\S*python[\d.]*: No module named '?(` + strings.Join(pythonTools, "|") + `)'?$` +
		"|error: Failed to spawn: `([\\w.+-]+)`|Command not found: ([\\w.+-]+)$" +
		"|error: no such (?:sub)?command: `([\\w-]+)`|error: '(cargo-[\\w-]+)' is not installed)")
	missingPath = text.Pattern(`replacement directory (\S+) does not exist|reading (\S+)/go\.mod: open ` +
		`|cannot load module (\S+) listed in go\.work|Distribution not found at: file://(\S+)` +
		"|failed to read `([^`]+)/Cargo\\.toml`")
	missingPackage = text.Pattern(`Cannot find (?:module|package) '([^'./][^']*)'`)
)

// obstacle returns the cause and the fix if a gate failed for a reason that no
// change to the project's code can mend, and else "".
func obstacle(dir string, r Result, output string) string {
	program := captured(notInstalled(), output)
	if program == "" && (r.Exit == 126 || r.Exit == 127 || notStarted().MatchString(output)) {
		program = captured(notFound(), output)
	}
	// What a failing test printed is no news about the gate itself.
	if program != "" && (r.Tests == nil || len(r.Tests.Failed) == 0) {
		return fmt.Sprintf("%s is not installed, or not on PATH: install it, have --setup install it, or choose other gates with --gate",
			text.OneLine(program, 100))
	}
	if path := outsideDependency(dir, r.Gate.Command, output); path != "" {
		return fmt.Sprintf("the project depends on %s, which lies outside the repository and so is not in a lane: "+
			"run with --in-place, or move the dependency into the repository", text.OneLine(path, 300))
	}
	return ""
}

// captured returns the group that took part in the last match.
func captured(re *regexp.Regexp, s string) string {
	matches := re.FindAllStringSubmatch(s, -1)
	if len(matches) == 0 {
		return ""
	}
	return strings.Join(matches[len(matches)-1][1:], "")
}

// outsideDependency returns a missing path that the output blames, if it lies
// outside the repository from wherever the command may have started its tools.
func outsideDependency(dir, command, output string) string {
	path, name := captured(missingPath(), output), captured(missingPackage(), output)
	if path == "" && name == "" {
		return ""
	}
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return ""
	}
	root := repositoryRoot(dir)
	workdir, _ := filepath.Rel(root, dir)
	fsys := os.DirFS(root)
	calls := follow(fsys, workdir, command).calls
	if path == "" {
		for _, c := range calls {
			if path = readManifest(fsys, c.dir).localDependency(name); path != "" {
				break
			}
		}
	}
	reachable := func(c call) bool {
		target := path
		if !filepath.IsAbs(path) {
			target = filepath.Join(root, c.dir, path)
		}
		_, err := os.Stat(target)
		return err == nil || strings.HasPrefix(target+"/", root+"/")
	}
	if path == "" || slices.ContainsFunc(calls, reachable) {
		return ""
	}
	return path
}

func repositoryRoot(dir string) string {
	for at := dir; at != filepath.Dir(at); at = filepath.Dir(at) {
		if _, err := os.Lstat(filepath.Join(at, ".git")); err == nil {
			return at
		}
	}
	return dir
}
