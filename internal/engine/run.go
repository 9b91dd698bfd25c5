package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/text"
)

// Run works through the plan until it is complete or must stop, and records how
// it ended in State().End. The error is one outside the plan, or ErrYield.
func (e *Engine) Run(ctx context.Context) error {
	return e.invoke(ctx, func(ctx context.Context) error {
		if e.settings.MaxTime > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithDeadlineCause(ctx, e.state.StartedAt.Add(e.settings.MaxTime), stopped(journal.MaxTime, "--max-time of %s is used up", e.settings.MaxTime))
			defer cancel()
		}
		return e.schedule(ctx)
	})
}

// Prepare records the run and its settings, and starts nothing.
func (e *Engine) Prepare(ctx context.Context) error {
	return e.invoke(ctx, func(context.Context) error { return stopped(journal.NotStarted, "the loop is set up, and not started") })
}

// invoke frames work as one invocation. A complete run is left as it is.
func (e *Engine) invoke(ctx context.Context, work func(context.Context) error) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.state.End.Status == journal.Complete {
		return e.reaffirm()
	}
	ctx, e.abort = context.WithCancelCause(ctx)
	defer e.abort(nil)
	closeInbox := e.openInbox()

	err := e.begin()
	if err == nil {
		err = work(ctx)
	}
	e.outside(closeInbox)
	if e.goesOn(err) {
		return e.yield(err)
	} else if errors.Is(err, ErrYield) { // the owner's word came just as the turn was handed over
		err = e.halt
	}
	return e.end(err)
}

// reaffirm makes a complete run the latest one again, for status.
func (e *Engine) reaffirm() error {
	e.emit(journal.Event{Type: journal.Ended, End: &e.state.End})
	return e.fault
}

func (e *Engine) begin() error {
	if err := e.takeOver(); err != nil {
		return err
	}
	rejoins := e.rejoins()
	if rejoins {
		e.rejoin()
	} else {
		e.noteAbandoned()
	}
	e.loadBar()
	if err := e.sync(); err != nil {
		return err
	}
	if !rejoins {
		if err := e.announce(); err != nil {
			return err
		}
	}
	return errors.Join(e.setGuard(), e.mirror(nil))
}

func (e *Engine) announce() error {
	s := e.settings
	recorded, err := json.Marshal(s)
	if err != nil {
		return fmt.Errorf("record the settings: %w", err)
	}
	_, declared := s.DeclaredGates(e.plan)
	e.emit(journal.Event{Type: journal.Started, Start: &journal.Start{
		Command: e.opts.Command, Agent: s.Agent.String(), Jobs: s.Jobs, MaxIterations: e.maxIterations(), MaxAttempts: s.MaxAttempts,
		Gates: e.allGates(), Detected: !declared, Growing: e.growing, InPlace: s.InPlace, Commit: s.Commit, Hosted: e.opts.Hosted, Settings: recorded,
	}})
	if !s.Commit {
		return nil
	}
	dirty, err := e.Repo.Dirty(context.TODO())
	dirty = slices.DeleteFunc(dirty, func(name string) bool {
		_, isBook := e.book(name)
		return isBook || name == e.InRoot(e.plan.Files.Loop) || name == e.InRoot(ConfigFile)
	})
	if len(dirty) > 0 && !leftInPlace(e.state) {
		e.noticef("Your uncommitted files are left alone, and stay out of the commits: %s.", some(dirty))
	}
	return err
}

// some lists the first few of many names.
func some(names []string) string { return text.Few(names, 5) }

// end settles the books, and records why the invocation is over.
func (e *Engine) end(cause error) error {
	end, err := journal.End{Status: journal.Interrupted}, error(nil)
	stop, isStop := errors.AsType[*stopError](cause)
	switch {
	case cause == nil:
		end.Status = journal.Complete
	case isStop:
		end, e.fault = stop.End, nil
		err = e.writeLessons()
	case !errors.Is(cause, context.Canceled):
		err = cause
	}
	e.reportSetAside()
	if err == nil && e.state.Behind != "" {
		how := e.whyBehind()
		if end.Status == journal.Complete {
			end = stopped(journal.BranchBehind, "%s", how).End
		} else {
			end.Detail = strings.TrimPrefix(end.Detail+". "+how, ". ")
		}
	}
	if err = errors.Join(err, e.mirror(&end), e.saveBar()); err != nil {
		end = stopped(journal.Errored, "%s", text.Plain(err.Error())).End
	}
	e.emit(journal.Event{Type: journal.Ended, End: &end})
	if e.state.End != end {
		return errors.Join(err, e.fault)
	}
	return err
}

// writeLessons makes the closing commit of plan and progress files, if they lack anything.
func (e *Engine) writeLessons() error {
	if err := e.sync(); err != nil || e.agentInCheckout() {
		return err
	}
	return e.updateBooks("chore(ralph): record what did not land")
}
