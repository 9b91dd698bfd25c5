package engine

import (
	"fmt"
	"os"

	"ralph/internal/proc"
)

// setGuard notes the repository's config and hooks where an agent could change them.
func (e *Engine) setGuard() (err error) {
	unconfined := proc.CanConfine()
	if unconfined != nil && e.settings.Sandbox && !e.opts.Hosted {
		e.warnf("Agents and gates can write outside their lanes here: %v.", unconfined)
	}
	if !e.opts.Hosted && (unconfined != nil || !e.settings.Sandbox || e.settings.InPlace) {
		e.guard, err = e.Repo.GuardDigest()
	}
	return err
}

func (e *Engine) checkGuard() error {
	if e.guard == "" {
		return nil
	}
	now, err := e.Repo.GuardDigest()
	if err == nil && now != e.guard {
		err = fmt.Errorf("the git config or hooks in %s changed during the run, and an agent could have done it: look them over, then run the same command again", e.Repo.CommonDir)
	}
	return err
}

// reportSetAside names the start-up files that appeared while a confined command ran.
func (e *Engine) reportSetAside() {
	home, _ := os.UserHomeDir() // with none, nothing was denied there
	for _, name := range proc.SetAside(proc.PrivatePaths(home)) {
		e.warnf("A start-up file appeared while an agent or a gate ran, and was renamed to %s: delete it, or rename it back if it is yours.", name)
	}
}
