package worker

import (
	"slices"

	"ralph/internal/agent"
	"ralph/internal/proc"
	"ralph/internal/text"
)

// Withheld returns the sorted names of the user's variables that neither a gate
// nor any of the agents gets.
func (l *Local) Withheld(agents []agent.Spec) []string {
	keep := l.opts.PassEnv
	for _, a := range agents {
		keep = slices.Concat(keep, a.Login())
	}
	return proc.Withheld(l.environ, keep)
}

// withheldFrom returns a note for an agent that could not log in, or "".
func (l *Local) withheldFrom(a agent.Spec) string {
	names := slices.DeleteFunc(l.Withheld([]agent.Spec{a}), func(name string) bool { return name == "SSH_AUTH_SOCK" })
	if len(names) == 0 {
		return ""
	}
	return " (withheld from it: " + text.Few(names, 8) + "; --pass-env NAME lets one through)"
}
