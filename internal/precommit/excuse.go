package precommit

import (
	"cmp"
	"slices"
	"strings"

	"ralph/internal/ecosystem"
	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/text"
)

// What hook managers and shells say of a program that is not installed.
var (
	managerLacks = ecosystem.AnyOf("^Executable `\\S+` not found", `Task failed to spawn: .*`, `^.* \[ENOENT\]$`)
	shellLacks   = ecosystem.AnyOf(`^[ \t]*\S+: (?:(?:line )?\d+: )?[\w./@-]+: (?:command )?not found\r?$`)
	failedForIt  = ecosystem.AnyOf(`(?:status|code):? 127\b`)
)

// lacking returns the words in which a run said that it failed for want of a program, or "".
// A program that the hook goes on without is no excuse, and neither is one that the work calls.
func lacking(r gate.Result, changes []git.Change) string {
	said := shellLacks().FindString(r.Output)
	switch {
	case slices.ContainsFunc(changes, func(c git.Change) bool { return strings.HasPrefix(strings.TrimPrefix(said, "./"), c.Path+":") }):
		return ""
	case r.Status == gate.CannotRun:
		return cmp.Or(said, r.Summary)
	case said != "" && (r.Exit == 127 || failedForIt().MatchString(r.Output) || r.LastLine() == strings.TrimSpace(said)):
		return said
	}
	return managerLacks().FindString(r.Output)
}

// blanked returns changes that stage the same files with none of the work in them: a new file is empty, and an old one only gets another mode.
func blanked(changes []git.Change, empty git.ID) (blank []git.Change) {
	for _, c := range changes {
		switch {
		case c.Old.IsZero() && c.New.Mode != git.Submodule:
			c.New = git.Entry{Mode: git.Regular, ID: empty}
		case c.Old.Mode == git.Regular:
			c.New = git.Entry{Mode: git.Executable, ID: c.Old.ID}
		case c.Old.Mode == git.Executable:
			c.New = git.Entry{Mode: git.Regular, ID: c.Old.ID}
		default:
			continue
		}
		blank = append(blank, c)
	}
	return blank
}

func failsTests(r gate.Result) bool {
	return r.Status == gate.Red && r.Tests != nil && len(r.Tests.Failed)+len(r.Tests.Broken) > 0
}

// addsNothing reports whether the work gave a red hook nothing more to complain of: it fails with nothing
// staged, in some of the same words, and has no line that it lacks both then and with the files blanked.
func addsNothing(r, idle, blank gate.Result) bool {
	if idle.Status != gate.Red || blank.Status != gate.Red || r.Exit != blank.Exit {
		return false
	}
	whenIdle, whenBlank := linesOf(idle), linesOf(blank)
	shared := len(whenIdle) == 0
	for line, n := range linesOf(r) {
		if n > max(whenIdle[line], whenBlank[line]) {
			return false
		}
		shared = shared || whenIdle[line] > 0
	}
	return shared
}

// varying matches times, counts, ids and temporary files.
var varying = text.Pattern(`\S*/tmp\S*|\w*\d\w*|\PL`)

// linesOf counts the lines that a run printed, by their words.
func linesOf(r gate.Result) map[string]int {
	counts := map[string]int{}
	output, _, _ := strings.Cut(r.Output, changesHeading)
	for line := range strings.Lines(output) {
		if words := varying().ReplaceAllString(line, ""); words != "" {
			counts[words]++
		}
	}
	return counts
}
