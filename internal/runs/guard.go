package runs

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"ralph/internal/proc"
)

// setGuard notes the repository's config and hooks where an agent could change them.
func (r *Run) setGuard(ctx context.Context) (err error) {
	s, unconfined := r.opts.Settings, proc.CanConfine()
	if s.Hosted || unconfined == nil && s.Sandbox && !s.InPlace {
		return nil
	}
	if r.guard, err = r.Repo.GuardDigest(); err != nil || unconfined == nil || !s.Sandbox {
		return err
	}
	return r.log.Warnf(ctx, "Agents and gates can write outside their lanes here: %v.", unconfined)
}

func (r *Run) checkGuard() error {
	if r.guard == "" {
		return nil
	}
	now, err := r.Repo.GuardDigest()
	if err == nil && now != r.guard {
		err = fmt.Errorf("the git config or hooks in %s changed during the run, and an agent could have done it: look them over, then run the same command again", r.Repo.CommonDir)
	}
	return err
}

// reportSetAside names the start-up files that appeared while a confined command ran.
func (r *Run) reportSetAside(ctx context.Context) (err error) {
	home, _ := os.UserHomeDir() // with none, nothing was denied there
	for _, name := range proc.SetAside(proc.PrivatePaths(home)) {
		err = cmp.Or(err, r.log.Warnf(ctx, "A start-up file appeared while an agent or a gate ran, and was renamed to %s: delete it, or rename it back if it is yours.", name))
	}
	return err
}
