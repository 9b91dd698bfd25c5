package runs

import (
	"context"
	"encoding/json"
	"errors"

	"ralph/internal/config"
	"ralph/internal/journal"
)

// warnUnhidden says so if agents can read the hidden tests.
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

// gainedHidden reports whether the owner now names hidden tests that the run's last invocation did not have.
func (r *Run) gainedHidden(state *journal.State) bool {
	var was config.Settings
	_ = json.Unmarshal(state.Start.Settings, &was) // with none recorded, it had none
	return r.opts.Settings.Hidden != "" && r.opts.Settings.Hidden != was.Hidden
}
