package runs

import (
	"context"
	"encoding/json"
	"errors"

	"ralph/internal/config"
	"ralph/internal/hidden"
	"ralph/internal/journal"
	"ralph/internal/usage"
)

// warnUnhidden warns the owner if agents can read the hidden tests.
func (r *Run) warnUnhidden(ctx context.Context) error {
	s := r.opts.Settings
	if s.Hidden == "" {
		return nil
	}
	why := r.local.CanHide()
	if s.Hosted {
		why = errors.New("your own conversation does the work")
	}
	if why == nil {
		return nil
	}
	return r.log.Warnf(ctx, "The tests in %s cannot be hidden from the agents (%v). They still have to pass.", s.Hidden, why)
}

// findHidden settles the folder of hidden tests. One that the plan's last run had stays until the owner says otherwise.
func (r *Run) findHidden(earlier *journal.State) (err error) {
	s := &r.opts.Settings
	if s.KeepHidden {
		last, err := r.lastRun("", earlier)
		if err != nil || last == nil {
			return err
		}
		s.Hidden = recordedSettings(last).Hidden
	}
	if s.Hidden == "" {
		return nil
	}
	if s.Hidden, s.HiddenSum, err = hidden.Folder(s.Hidden, r.Repo.Root); err != nil && s.KeepHidden {
		return usage.Errorf("the plan's last run had hidden tests, and --hidden='' goes on without them: %w", err)
	}
	return err
}

// gainedHidden reports whether there are hidden tests that the run's last invocation did not have.
func gainedHidden(s config.Settings, state *journal.State) bool {
	return s.Hidden != "" && s.HiddenSum != recordedSettings(state).HiddenSum
}

// recordedSettings returns those of a run's last invocation, or none.
func recordedSettings(state *journal.State) (s config.Settings) {
	_ = json.Unmarshal(state.Start.Settings, &s) // a run that never started has none
	return s
}
