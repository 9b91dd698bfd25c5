package worker

import (
	"slices"
	"strings"

	"ralph/internal/agent"
	"ralph/internal/gate"
	"ralph/internal/proc"
	"ralph/internal/secret"
	"ralph/internal/text"
)

// Withheld returns the sorted names of the user's variables that neither a gate
// nor any of the agents gets.
func (l *Local) Withheld(agents []agent.Spec) []string {
	return proc.Withheld(l.environ, slices.Concat(l.opts.PassEnv, agent.Logins(agents)))
}

// withheldFrom returns a note for an agent that could not log in, or "".
func (l *Local) withheldFrom(a agent.Spec) string {
	names := slices.DeleteFunc(l.Withheld([]agent.Spec{a}), func(name string) bool { return name == "SSH_AUTH_SOCK" || secret.IsForgeToken(name) })
	if len(names) == 0 {
		return ""
	}
	return " (withheld from it: " + text.Few(names, 8) + "; --pass-env NAME lets one through)"
}

// scrub returns the user's environment less its secrets, except those named by keep or PassEnv.
func (l *Local) scrub(keep []string) []string {
	keep = slices.Concat(l.opts.PassEnv, keep)
	env, _ := proc.Scrub(l.environ, keep)
	return proc.Setenv(env, proc.StandIns(l.environ, keep, l.secrets.EnvFiles())...)
}

// noteWithheld adds to a failure the withheld variables that it names, or whose stand-in it may have met.
func (l *Local) noteWithheld(r *gate.Result) {
	if r.Status == gate.Green {
		return
	}
	env, said := l.scrub(nil), r.Gate.Command+"\n"+r.Output
	names := slices.DeleteFunc(l.Withheld(nil), func(name string) bool {
		return !strings.Contains(said, name) && proc.Getenv(env, name) != secret.Withheld
	})
	if len(names) > 0 {
		r.Summary += "\nralph withheld " + text.Few(names, 8) + " from this command. The owner can let one through with --pass-env NAME."
	}
}
