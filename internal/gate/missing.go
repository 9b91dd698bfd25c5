package gate

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"ralph/internal/ecosystem"
	"ralph/internal/plan"
	"ralph/internal/proc"
)

// Missing returns the programs that a command names and the shell cannot find.
// It runs none of them. A path is left out, since a plan may have yet to write it.
func Missing(ctx context.Context, command string) []string {
	script := readShell(command)
	if !script.parsed {
		return nil
	}
	var names []string
	for _, c := range script.calls {
		if len(c.words) > 0 && !slices.Contains(names, c.words[0]) {
			names = append(names, c.words[0])
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return name == "" || strings.ContainsAny(name, "/$") || slices.Contains(script.functions, name) ||
			proc.Run(ctx, proc.Command{Argv: append(proc.Shell(`command -v -- "$0"`), name)}) == nil
	})
}

// Installed returns a predicate for the programs on PATH, or in an environment of the project in workdir, such as
// .venv.
func Installed(workdir string) func(program string) bool {
	search := os.Getenv("PATH")
	for _, e := range ecosystem.All {
		if e.Environment != nil {
			search += ":" + proc.Getenv(e.Environment(workdir), "PATH")
		}
	}
	return func(program string) bool { return onPath(search, program) }
}

// CheckInstalled returns an error if a gate itself names a program that is neither installed nor brought by setup.
func CheckInstalled(fsys fs.FS, dir string, gates []plan.Gate, installed func(string) bool) error {
	for _, g := range gates {
		for _, name := range lacking(expandCommand(ecosystem.Dir{FS: fsys, Path: path.Clean(dir)}, g.Command).direct(), installed) {
			if slices.Contains(strings.Fields(g.Command), name) || name == owners()[name].Interpreter {
				return fmt.Errorf("the gate `%s` cannot run: %s", g.Command, installAdvice(name))
			}
		}
	}
	return nil
}

// direct returns the commands that are looked up on PATH. That excludes modules, as in `python3 -m pytest`.
func (x *expansion) direct() []program {
	all := strings.Join(x.texts, "\n")
	return slices.DeleteFunc(slices.Clone(x.started), func(p program) bool { return strings.Contains(all, " -m "+p.file) })
}

// lacking returns the known programs that are neither installed nor provided by setup.
func lacking(programs []program, installed func(string) bool) (names []string) {
	for _, p := range programs {
		e := owners()[path.Base(p.file)]
		if e != nil && strings.Contains(p.file, "/") {
			p.file = e.Interpreter
		}
		if e != nil && p.file != "" && !slices.Contains(names, p.file) && !installed(p.file) && (e.Provides == nil || !e.Provides(p.dir, p.file)) {
			names = append(names, p.file)
		}
	}
	return names
}

var fallbacks = strings.NewReplacer(ecosystem.Gather(func(e *ecosystem.Ecosystem) []string { return e.Fallbacks })...)

// runnable adapts the candidates to the installed programs. It bypasses a missing wrapper, and drops a check that
// cannot run. It keeps the only tests of the main language even then, so that the owner is told to install their
// program.
func (s *search) runnable(d ecosystem.Dir, found []candidate) (kept []candidate) {
	if s.installed == nil {
		return found
	}
	lacks := func(c candidate) []string {
		// Behind `python3 -m` or `uv run` a linter may be missing too. uvx fetches its own.
		if c.fast() && !strings.Contains(strings.Join(c.texts, "\n"), "uvx ") {
			return lacking(slices.Concat(c.started, c.programs), s.installed)
		}
		return lacking(c.direct(), s.installed)
	}
	wanted := withoutCovered(found)
	note := func(c candidate, outcome string) {
		if slices.ContainsFunc(wanted, func(w candidate) bool { return w.expansion == c.expansion }) {
			s.notes = append(s.notes, fmt.Sprintf("%s is not installed, so `%s` %s.", lacks(c)[0], c.Command, outcome))
		}
	}
	var stuck []candidate
	for _, c := range found {
		if lacks(c) == nil {
			kept = append(kept, c)
		} else if other := newCandidate(d, ecosystem.Gate{Kind: c.Kind, Command: fallbacks.Replace(c.Command)}, c.from); lacks(other) == nil && !strings.Contains(other.Command, "-m -") {
			kept = append(kept, other)
			note(c, "is run as `"+other.Command+"`")
		} else {
			stuck = append(stuck, c)
		}
	}
	var required []string
	slices.SortStableFunc(stuck, func(a, b candidate) int { return cmp.Compare(b.Kind, a.Kind) }) // tests before linters
	for _, c := range stuck {
		language := mainLanguage(d)
		testsLanguage := func(c candidate) bool { return c.tests() && (c.covers(language) || language == "" || c.opaque()) }
		if c.tests() && !slices.ContainsFunc(kept, testsLanguage) && (testsLanguage(c) || !slices.ContainsFunc(kept, candidate.tests)) {
			kept, required = append(kept, c), append(required, lacks(c)...)
		} else if c.fast() && slices.Contains(required, lacks(c)[0]) {
			kept = append(kept, c)
		} else {
			note(c, "is left out")
		}
	}
	return kept
}
