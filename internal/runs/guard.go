package runs

import (
	"context"
	"fmt"

	"ralph/internal/git"
	"ralph/internal/proc"
	"ralph/internal/sandbox"
	"ralph/internal/text"
)

// setGuard warns of what confinement cannot do on this machine. Where an agent could change the
// repository's config and hooks, it takes their digest for checkGuard.
func (r *Run) setGuard(ctx context.Context) (err error) {
	s := r.opts.Settings
	if s.Hosted {
		return nil
	}
	system, unconfined := proc.Enforcer()
	if !s.Sandbox || s.InPlace || unconfined != nil || system.Means == sandbox.Seatbelt {
		r.guard, err = r.Repo.GuardDigest()
	}
	switch gaps := r.local.Gaps(); {
	case err != nil || !s.Sandbox:
		return err
	case unconfined != nil:
		return r.log.Warnf(ctx, "Agents and gates can write outside their lanes here: %v.", unconfined)
	case gaps != "":
		return r.log.Warnf(ctx, "Agents and gates are confined by %s here: %s.", system.Means, gaps)
	}
	return nil
}

// checkGuard fails if the config or the hooks have changed since setGuard.
func (r *Run) checkGuard() error {
	if r.guard == "" {
		return nil
	}
	now, err := r.Repo.GuardDigest()
	if changed := git.GuardChanges(r.guard, now); err == nil && len(changed) > 0 {
		err = fmt.Errorf("the git config or hooks in %s changed during the run (%s), and an agent could have done it: look them over, then run the same command again",
			r.Repo.CommonDir, text.Few(changed, 3))
	}
	return err
}
