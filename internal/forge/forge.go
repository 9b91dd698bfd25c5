// Package forge takes a run to the world outside the repository: a pull request,
// the owner's tracker, and notifications. It reads the journal, and does only
// what the owner's settings ask for.
package forge

import (
	"context"
	"errors"
	"fmt"

	"ralph/internal/config"
	"ralph/internal/journal"
	"ralph/internal/runs"
	"ralph/internal/text"
	"ralph/internal/usage"
)

// A Run is a run whose Execute also opens the pull request, updates the tracker and sends notifications.
type Run struct {
	*runs.Run
	workdir string
	pulls   *destination // nil without --pr
	tracker *reporter
	alerts  *notifier
}

// Open is runs.Open under the owner's settings. What --pr or the tracker
// lacks is a usage error, which comes before any change.
func Open(ctx context.Context, c *config.Config, o runs.Options) (_ *Run, err error) {
	e := &Run{workdir: o.Workdir}
	if c.PR {
		if e.pulls, err = destinationOf(ctx, o, c.Tracker.Kind); err != nil {
			return nil, usage.Errorf("--pr: %w", err)
		}
	}
	if e.tracker, err = newReporter(ctx, e, c.Tracker); err != nil {
		return nil, usage.Errorf("[tracker]: %w", err)
	}
	e.alerts = newNotifier(e, c.Notify)
	show := o.Observe
	o.Observe = func(event journal.Event, s *journal.State) {
		if show != nil {
			show(event, s)
		}
		e.tracker.observe(event, s)
		e.alerts.observe(event, s)
	}
	if e.Run, err = runs.Open(ctx, o); err != nil {
		return nil, err
	}
	return e, nil
}

// Execute is the run's own Execute. It returns when all that it had to say has been sent,
// or has had its time. Only a pull request that failed adds to its error.
func (e *Run) Execute(ctx context.Context) error {
	s := e.State()
	wasComplete := s.End.Status == journal.Complete
	e.tracker.catchUp(s)
	flushTracker, flushAlerts := e.tracker.start(ctx), e.alerts.start(ctx)
	err := e.Run.Execute(ctx)
	flushTracker()
	flushAlerts()

	var pullErr error
	if e.pulls != nil && err == nil {
		if pullErr = e.publish(ctx); pullErr != nil {
			pullErr = fmt.Errorf("no pull request: %w\nThe work is safe on %s, and the same command tries again", pullErr, s.Branch)
		}
	}
	if !wasComplete && (s.End.Status == journal.Complete || s.End.Status == journal.Stopped) {
		e.alerts.send(ctx, ending(s, pullErr))
	}
	return errors.Join(err, pullErr)
}

// sayf journals a notice or a warning. It drops the error, since the engine's next write fails too.
func (e *Run) sayf(kind journal.Type, format string, args ...any) {
	_ = e.Record(journal.Event{Type: kind, Text: text.OneLine(fmt.Sprintf(format, args...), 500)})
}
