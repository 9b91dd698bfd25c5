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

// These match the messages of hook managers and shells about a missing program.
var (
	managerLacks = ecosystem.AnyOf("^Executable `\\S+` not found", `Task failed to spawn: .*`, `^.* \[ENOENT\]$`)
	shellLacks   = ecosystem.AnyOf(`^[ \t]*\S+: (?:(?:line )?\d+: )?[\w./@-]+: (?:command )?not found\r?$`)
	failedForIt  = ecosystem.AnyOf(`(?:status|code):? 127\b`)
)

// missingTool returns the message that shows that a hook failed because a program is missing, or "". It does not count
// if the hook went on without the program, or if a changed file is what calls it.
func missingTool(r gate.Result, changes []git.Change) string {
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

// blanked returns changes that stage the same files without the work: a new file is empty, and an existing one only
// changes its mode.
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

// addsNothing reports whether a hook's failure r is no worse than without the work. idle is its result with nothing
// staged, and blank with the blanked files. Both must be red, r must share a line with idle, and r must have no line
// that both lack.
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

// varying matches what differs between runs: times, counts, ids and temporary files. It also matches punctuation.
var varying = text.Pattern(`\S*/tmp\S*|\w*\d\w*|\PL`)

// linesOf counts the lines that a run printed, ignoring the parts that vary.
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
