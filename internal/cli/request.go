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

	"github.com/spf13/cobra"

	"ralph/internal/control"
	"ralph/internal/format"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/runs"
	"ralph/internal/text"
	"ralph/internal/ui"
	"ralph/internal/usage"
)

func stopCommand() *cobra.Command {
	var now bool
	cmd := &cobra.Command{
		Use:   "stop",
		Short: "Stop the run after the items under way",
		Example: `  ralph stop
  ralph stop --now`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return request(cmd.Context(), cmd.OutOrStdout(), stopRequest(now))
		},
	}
	cmd.Flags().BoolVar(&now, "now", false, "end the agents at once; their work is kept")
	return cmd
}

func stopRequest(now bool) control.Request {
	if now {
		return control.Request{Verb: control.StopNow}
	}
	return control.Request{Verb: control.Stop}
}

func steerCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "steer TEXT",
		Short:   "Add a note to every later prompt of the run",
		Example: `  ralph steer "Use the existing date helper; add no dependency"`,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return request(cmd.Context(), cmd.OutOrStdout(), control.Request{Verb: control.Steer, Text: strings.Join(args, " ")})
		},
	}
}

func retryCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "retry [ITEM...]",
		Short: "Give blocked or held items a new budget",
		Long:  "Give items a new budget; with no ITEM, all that are blocked or held. If no run is under way, `ralph run` then takes them up.",
		Example: `  ralph retry
  ralph retry US-002 US-005`,
		ValidArgsFunction: completeItems(func(it *journal.Item) bool { return it.State == plan.Blocked || it.State == plan.Held }),
		RunE: func(cmd *cobra.Command, args []string) error {
			return request(cmd.Context(), cmd.OutOrStdout(), control.Request{Verb: control.Retry, Items: args})
		},
	}
}

func acceptCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "accept ITEM...",
		Short:             "Take held items as they are; their gates must still pass",
		Example:           "  ralph accept US-003",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeItems(func(it *journal.Item) bool { return it.State == plan.Held }),
		RunE: func(cmd *cobra.Command, args []string) error {
			return request(cmd.Context(), cmd.OutOrStdout(), control.Request{Verb: control.Accept, Items: args})
		},
	}
}

// request hands r to the live engine, or with none, opens the run to carry it out.
func request(ctx context.Context, out io.Writer, r control.Request) (err error) {
	home, state, err := latestRun()
	if err = cmp.Or(refuseInLane(), err); err != nil {
		return err
	}
	if err := r.Check(state); err != nil {
		return err
	}
	if err := control.Send(home, r); !errors.Is(err, control.ErrNotLive) {
		if err == nil {
			fmt.Fprintln(out, "The run has been told.")
		}
		return err
	}
	// A note can wait for the conversation's next step. All else needs the checkout to itself.
	if stops := r.Verb == control.Stop || r.Verb == control.StopNow; home.Leased() && stops {
		return endHosted(ctx, out, state, r.Verb)
	} else if home.Leased() && (r.Verb == control.Retry || r.Verb == control.Accept) {
		if err := endHosted(ctx, io.Discard, state, control.Stop); err != nil {
			return err
		}
		fmt.Fprintln(out, "The conversation's loop was stopped for this.")
	}
	if r.Verb != control.Retry && r.Verb != control.Accept && r.Verb != control.Steer && r.Verb != control.Unsteer {
		fmt.Fprintln(out, "No run is under way.")
		return nil
	}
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
	if err := e.Handle(ctx, r); err != nil {
		return err
	}
	fmt.Fprintln(out, "Next:", text.Plain(state.Start.Command))
	for _, id := range r.Items {
		if it := e.State().Item(id); r.Verb == control.Accept && it != nil && it.State != plan.Done {
			return exit(exitStopped)
		}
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
	src := format.Loop(filepath.Join(root, state.Workdir), state.Prompt, state.Promise)
	if state.Path != "" {
		// The engine reads the plan from the run itself, so the checkout need not have it.
		src.Format, src.Plan = format.Named(state.Format), &plan.Plan{Path: state.Path}
	}
	o = runs.Options{Run: state.ID, Workdir: src.Workdir, Format: src.Format, Plan: src.Plan, Command: state.Start.Command}
	if err := json.Unmarshal(state.Start.Settings, &o.Settings); err != nil {
		return o, usage.Errorf("run %s never got as far as starting: run it again first", state.ID)
	}
	return o, nil
}
