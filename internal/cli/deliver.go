package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"ralph/internal/checkout"
	"ralph/internal/config"
	"ralph/internal/control"
	"ralph/internal/format"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/runs"
	"ralph/internal/text"
	"ralph/internal/ui"
	"ralph/internal/usage"
)

// patience is how long a request waits for a run that holds the lock and does not listen, as one that is starting or ending.
const patience = 10 * time.Second

// request has the live engine carry out r, or with none, opens the run to do so. It writes what happens next to out.
func request(ctx context.Context, out io.Writer, r control.Request) error {
	home, state, err := latestRun()
	if err = cmp.Or(refuseInLane(), err); err != nil {
		return err
	}
	return requestOf(ctx, out, home, state, r)
}

// requestOf is request, for a caller that has read the latest run already.
func requestOf(ctx context.Context, out io.Writer, home journal.Home, state *journal.State, r control.Request) error {
	for began := time.Now(); ; {
		err := deliver(ctx, out, home, state, r)
		if _, busy := errors.AsType[*checkout.BusyError](err); !busy || ctx.Err() != nil || time.Since(began) > patience {
			return err
		}
		time.Sleep(50 * time.Millisecond)
		if home, state, err = latestRun(); err != nil {
			return err
		}
	}
}

func deliver(ctx context.Context, out io.Writer, home journal.Home, state *journal.State, r control.Request) error {
	err := r.Check(state)
	if err != nil {
		return err
	}
	if r.Verb.Lasts() {
		err = control.Deliver(ctx, home, state.ID, r)
	} else {
		err = control.Send(home, r)
	}
	if !errors.Is(err, control.ErrNotLive) {
		if err == nil {
			fmt.Fprintln(out, "The run has been told.")
		}
		return err
	}
	// A note can wait for the conversation's next step. A change of the plan needs the checkout to itself.
	switch leased := home.Leased(); {
	case leased && r.Verb.Halt() != nil:
		return endHosted(ctx, out, state, r.Verb)
	case !r.Verb.Lasts():
		fmt.Fprintln(out, "No run is under way.")
		return nil
	case leased && r.Verb.ChangesPlan():
		if err := endHosted(ctx, io.Discard, state, control.Stop); err != nil {
			return err
		}
		fmt.Fprintln(out, "The conversation's loop was stopped for this.")
	}
	return handle(ctx, out, state, r)
}

// handle carries out a request on a run that is not under way.
func handle(ctx context.Context, out io.Writer, state *journal.State, r control.Request) (err error) {
	o, err := recorded(state)
	if err != nil {
		return err
	}
	o.Observe = ui.Lines(out)
	e, err := runs.Open(ctx, o)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, e.Close()) }()
	if err := e.Handle(ctx, r); errors.Is(err, runs.ErrOver) {
		return handOn(ctx, out, e, r)
	} else if err != nil {
		return err
	}
	for _, id := range r.Items {
		if it := e.State().Item(id); r.Verb == control.Accept && state.Item(id) != nil && it != nil && it.State != plan.Done {
			return control.Haltf(journal.ItemsHeld, "%s did not land: %s", id, cmp.Or(text.Brief(it.Why), e.State().End.Detail))
		}
	}
	if r.Verb == control.Dismiss {
		fmt.Fprintf(out, "Dismissed %s.\n", text.Plain(strings.Join(r.Items, ", ")))
	}
	if r.Verb.ChangesPlan() || state.End.Status != journal.Complete { // a note or a dismissal gives a complete run no work
		fmt.Fprintln(out, "Next:", text.Plain(state.Start.Command))
	}
	return nil
}

// recorded returns the options that a run was last started with.
func recorded(state *journal.State) (o runs.Options, err error) {
	cwd, err := workingDir()
	if err != nil {
		return o, err
	}
	_, root := journal.Locate(cwd)
	var settings config.Settings
	if err := json.Unmarshal(state.Start.Settings, &settings); err != nil {
		return o, usage.Errorf("run %s never got as far as starting: run it again first", state.ID)
	}
	src := format.Loop(filepath.Join(root, state.Workdir), state.Prompt, state.Promise, settings.Until)
	if state.Path != "" {
		// The engine reads the plan from the run itself, so the checkout need not have it.
		src.Format, src.Plan = format.Named(state.Format), &plan.Plan{Path: state.Path}
	}
	return runs.Options{Run: state.ID, Workdir: src.Workdir, Format: src.Format, Plan: src.Plan, Settings: settings, Command: state.Start.Command}, nil
}
