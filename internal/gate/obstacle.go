package gate

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/ecosystem"
	"ralph/internal/text"
)

var (
	// A shell's "not found" counts only together with the exit status 126 or 127.
	notStarted = text.Pattern(`(?m)\] Error 12[67]$|exit code 12[67]\b|ELIFECYCLE`)
	notFound   = text.Pattern(`(?m)^(?:.*: ([\w.+@-]+): (?:command )?not found` +
		`|(?:g?make(?:\[\d+\])?|\S*env): ['‘]?([\w.+@-]+)['’]?: (?:No such file or directory|Command not found|Permission denied))$`)
	notInstalled = ecosystem.AnyOf(ecosystem.Gather(func(e *ecosystem.Ecosystem) []string { return e.MissingTool })...)
)

// obstacle returns the cause and the fix if a gate failed for a reason that no
// change to the project's code can mend, and else "".
func obstacle(dir string, r Result, output string) string {
	program := ecosystem.Captured(notInstalled(), output)
	if program == "" && (r.Exit == 126 || r.Exit == 127 || notStarted().MatchString(output)) {
		program = ecosystem.Captured(notFound(), output)
	}
	// If tests ran and failed, the message is one that a test printed.
	if program != "" && (r.Tests == nil || len(r.Tests.Failed) == 0) {
		return installAdvice(program)
	}
	if path := outsideDependency(dir, r.Gate.Command, output); path != "" {
		return fmt.Sprintf("the project depends on %s, which lies outside the repository and so is not in a lane: "+
			"run with --in-place, or move the dependency into the repository", text.OneLine(path, 300))
	}
	return ""
}

func installAdvice(program string) string {
	return text.OneLine(program, 100) + " is not installed, or not on PATH: install it, have --setup install it, or choose other gates with --gate"
}

// outsideDependency returns a missing path that the output names, if it lies outside the repository as seen from every
// folder in which the command runs a program. Otherwise it returns "".
func outsideDependency(dir, command, output string) string {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return ""
	}
	root := repositoryRoot(dir)
	workdir, _ := filepath.Rel(root, dir) // root is dir or above it
	programs := expandCommand(ecosystem.OnDisk(root, workdir), command).programs
	programs = slices.CompactFunc(programs, func(a, b program) bool { return a.dir.Path == b.dir.Path })
	path := ""
	for _, p := range programs {
		for _, e := range ecosystem.All {
			if path == "" && e.MissingPath != nil {
				path = e.MissingPath(p.dir, output)
			}
		}
	}
	reachable := func(p program) bool {
		target := path
		if !filepath.IsAbs(path) {
			target = filepath.Join(root, p.dir.Path, path)
		}
		_, err := os.Stat(target)
		return err == nil || strings.HasPrefix(target+"/", root+"/")
	}
	if slices.ContainsFunc(programs, reachable) {
		return ""
	}
	return path
}
