package runs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ralph/internal/config"
	"ralph/internal/control"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/resume"
	"ralph/internal/secret"
	"ralph/internal/source"
	"ralph/internal/text"
	"ralph/internal/turn"
)

// Execute works through the plan until it is complete or must stop, and records how it
// ended in State().End. The error is one outside the plan, or turn.ErrYield.
func (r *Run) Execute(ctx context.Context) error {
	since := r.opened
	if r.rejoins() {
		since = r.State().StartedAt
	}
	ctx, cancel := r.withMaxTime(ctx, since)
	defer cancel()
	return r.invoke(ctx, func(ctx context.Context) error {
		if h := r.log.Head(); r.opts.Serve == nil {
			r.local.Warm(h.Tip, h.Verified, r.opts.Settings.Setup)
		}
		return r.engine.Run(ctx)
	})
}

// Prepare records the run and its settings, and starts nothing.
func (r *Run) Prepare(ctx context.Context) error {
	return r.invoke(ctx, func(context.Context) error {
		return control.Haltf(journal.NotStarted, "the loop is set up, and not started")
	})
}

// ErrOver means that a request would go to a run whose branch has been merged or deleted.
var ErrOver = errors.New("the branch of the last run has been merged or deleted")

// Handle carries out a request while no run is under way. Accepted items are
// gated and landed at once; no agent is started.
func (r *Run) Handle(ctx context.Context, req control.Request) error {
	s := r.State()
	if over, err := resume.Over(ctx, r.Checkout, s); err != nil || over && req.Verb.ChangesPlan() {
		return cmp.Or(err, ErrOver)
	}
	if _, err := r.branch.Sync(ctx); err != nil {
		return err
	}
	if err := req.Check(s); err != nil {
		return err
	}
	if req.Verb != control.Accept || !slices.ContainsFunc(req.Items, func(id string) bool { return s.Item(id) != nil }) {
		return r.handle(ctx, req)
	}
	return r.invoke(ctx, func(ctx context.Context) error {
		keys, err := r.accept(ctx, req.Items)
		if err != nil {
			return err
		}
		return r.engine.LandAccepted(ctx, keys...)
	})
}

// withMaxTime returns a context that halts the run when --max-time has passed since a moment.
func (r *Run) withMaxTime(ctx context.Context, since time.Time) (context.Context, context.CancelFunc) {
	limit := r.opts.Settings.MaxTime
	if limit == 0 {
		return ctx, func() {}
	}
	return context.WithDeadlineCause(ctx, since.Add(limit), control.Haltf(journal.MaxTime, "--max-time of %s is used up", limit))
}

// invoke runs work as one invocation: it journals the start and the end, and meanwhile takes the owner's requests
// and packs new objects. For a complete run it only journals the end again, so that `ralph status` shows that run.
func (r *Run) invoke(ctx context.Context, work func(context.Context) error) error {
	if end := r.State().End; end.Status == journal.Complete {
		return r.log.Append(ctx, journal.Event{Type: journal.Ended, End: &end})
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	if r.opts.Aborting != nil {
		defer context.AfterFunc(ctx, r.opts.Aborting)()
	}
	packer := git.StartPacker(ctx, r.Repo)
	ready := make(chan struct{}) // until it is closed, the engine can only be stopped
	closeInbox, err := r.listen(ctx, abort, ready)
	if err == nil {
		err = r.begin(ctx)
	}
	if close(ready); err == nil {
		err = work(ctx)
	}
	if failed := closeInbox(); failed != nil {
		err = failed
	}
	// What the owner accepted just as the work ran out lands all the same.
	if halt, ok := errors.AsType[*control.Halt](err); ok && slices.Contains([]journal.Reason{journal.Ready, journal.ItemsHeld}, halt.Reason) && ctx.Err() == nil {
		err = r.engine.LandAccepted(ctx)
	}
	if halt, ok := errors.AsType[*control.Halt](err); ok {
		if err = r.branch.Flush(ctx); err == nil || ctx.Err() != nil && errors.Is(err, context.Cause(ctx)) {
			err = halt // what is not written now is still in the journal
		}
	}
	if failed := packer.Close(); failed != nil && ctx.Err() == nil { // nothing is lost but room
		err = cmp.Or(err, r.log.Warnf(ctx, "Could not %v. `git gc` frees the space.", failed))
	}
	if r.goesOn(err) {
		return cmp.Or(r.log.Append(ctx, journal.Event{Type: journal.Yielded}), err)
	} else if errors.Is(err, turn.ErrYield) { // a stop came just as the turn was handed over
		err = r.engine.Halted()
	}
	return r.end(ctx, err)
}

// listen passes the owner's requests to the engine. The function that it returns stops
// that, and returns the error of a request that failed, which has also aborted the run.
func (r *Run) listen(ctx context.Context, abort context.CancelCauseFunc, ready <-chan struct{}) (func() error, error) {
	var failed error
	closeInbox, err := control.Listen(r.Home, func(req control.Request) {
		if req.Verb.Urgent() {
			r.engine.Halt(req.Verb.Halt())
			abort(req.Verb.Halt())
			return
		}
		if <-ready; r.log.Head().Plan == nil {
			return
		}
		if err := r.serve(ctx, req); err != nil && !errors.Is(err, context.Cause(ctx)) {
			failed = err
			abort(err)
		}
	})
	if err != nil {
		return func() error { return nil }, r.log.Warnf(ctx, "Other terminals cannot reach this run (%v): stop it with Ctrl+C.", err)
	}
	return func() error {
		closeInbox()
		return failed
	}, nil
}

func (r *Run) begin(ctx context.Context) error {
	rejoins := r.rejoins()
	if err := r.takeOver(ctx, rejoins); err != nil {
		return err
	}
	if _, err := r.branch.Sync(ctx); err != nil {
		return err
	}
	if !rejoins {
		if err := cmp.Or(r.inherit(ctx), r.announce(ctx)); err != nil {
			return err
		}
	}
	return cmp.Or(r.setGuard(ctx), r.source.Mirror(ctx, source.ProgressOf(r.State())))
}

func (r *Run) announce(ctx context.Context) error {
	s := r.opts.Settings
	recorded, err := json.Marshal(s)
	if err != nil {
		return fmt.Errorf("record the settings: %w", err)
	}
	gates, declared := s.DeclaredGates(r.State().Plan)
	if !declared {
		gates = r.detected
	}
	err = r.log.Append(ctx, journal.Event{Type: journal.Started, Start: &journal.Start{
		Command: r.opts.Command, Agent: s.Agent.String(), Jobs: s.Jobs, MaxIterations: r.engine.MaxIterations(), MaxAttempts: s.MaxAttempts,
		Gates: gates, Detected: !declared, Growing: r.growing, InPlace: s.InPlace, Commit: s.Commit, Hosted: s.Hosted, Settings: recorded,
	}})
	// The notice invites the user to pass a variable on, and a forge's token would let an agent push.
	if names := slices.DeleteFunc(r.local.Withheld(s.Agents()), secret.IsForgeToken); len(names) > 0 && r.opts.Serve == nil {
		err = cmp.Or(err, r.log.Noticef(ctx, "These variables look secret, and are withheld from agents and gates: %s. --pass-env NAME lets one through.", text.Few(names, 20)))
	}
	err = cmp.Or(err, r.warnUnhidden(ctx))
	if p := r.State().Plan; p.Policy.Pick == plan.SinglePass && len(gates) == 0 {
		err = cmp.Or(err, r.log.Warnf(ctx, "%s has no Definition of Done with commands, so no gate checks the finished work.", p.Path))
	}
	for _, note := range r.gateNotes {
		err = cmp.Or(err, r.log.Warnf(ctx, "%s", note))
	}
	if err != nil || !s.Commit || leftInPlace(r.State()) {
		return err
	}
	dirty, err := r.Repo.Dirty(ctx)
	dirty = slices.DeleteFunc(dirty, func(name string) bool {
		_, ours := r.source.File(name)
		return ours || name == r.InRoot(config.File)
	})
	if len(dirty) == 0 {
		return err
	}
	return r.log.Noticef(ctx, "Your uncommitted files are left alone, and stay out of the commits: %s.", text.Few(dirty, 5))
}

// end records why the invocation is over, and returns the error if that is why.
func (r *Run) end(ctx context.Context, cause error) (err error) {
	end := journal.End{Status: journal.Interrupted}
	switch halt, halted := errors.AsType[*control.Halt](cause); {
	case cause == nil:
		end.Status = journal.Complete
	case halted:
		end = halt.End
	case !errors.Is(cause, context.Canceled):
		err = cause
	}
	behind, behindErr := r.branch.WhyBehind(ctx)
	if behind != "" && end.Status == journal.Complete {
		end = control.Haltf(journal.BranchBehind, "%s", behind).End
	} else if behind != "" {
		end.Detail = strings.TrimPrefix(end.Detail+". "+behind, ". ")
	}
	progress := source.ProgressOf(r.State())
	progress.End = &end
	if err = errors.Join(err, behindErr, r.source.Mirror(ctx, progress)); err != nil {
		end = control.Haltf(journal.Errored, "%s", text.Plain(err.Error())).End
	}
	return cmp.Or(err, r.log.Append(ctx, journal.Event{Type: journal.Ended, End: &end}))
}
