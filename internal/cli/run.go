package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	"ralph/internal/config"
	"ralph/internal/forge"
	"ralph/internal/format"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/runs"
	"ralph/internal/text"
	"ralph/internal/turn"
	"ralph/internal/ui"
	"ralph/internal/ui/live"
	"ralph/internal/usage"
	"ralph/internal/worker"
)

// RunCommand returns `run`. Another binary passes adapt to have other machines serve turns and gates.
func RunCommand(adapt func(context.Context, *runs.Options) error) *cobra.Command {
	var what subject
	cmd := &cobra.Command{
		Use:   "run [PLAN] [N]",
		Short: "Run a plan, or resume it",
		Long: `Run a plan, or resume it: the same command goes on where it stopped.

With no PLAN, ralph looks in the usual places. N is --max-iterations. On the default
branch it first switches to a branch of its own. Each flag is also a key of ralph.toml.`,
		Example: `  ralph run
  ralph run plans/prd.json -j 4 --max-cost 20
  ralph run --prompt "Make the tests pass" --gate "npm test"
  ralph run --prompt "Fix the lint warnings" --until "npm run lint"`,
		Args: cobra.MaximumNArgs(2),
	}
	flags := config.AddFlags(cmd.Flags())
	flags.Remote = adapt != nil
	what.addFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		arg, err := planArgument(cmd, args)
		if err != nil {
			return err
		}
		src, err := what.load(cmd, arg)
		if err != nil {
			return err
		}
		c, o, err := options(cmd.Context(), src, flags)
		switch {
		case err != nil:
			return err
		case c.DryRun:
			return dryRun(cmd.OutOrStdout(), src, o)
		case src.Plan.Status.Phase == plan.Finished:
			if o.Run = owingRun(src, c.PR); o.Run == "" {
				printProblems(src.Plan)
				fmt.Fprintf(cmd.ErrOrStderr(), "%s is done already.\n", text.Plain(src.Plan.Path))
				return nil
			}
		}
		if err = usage.Wrap(c.ChooseAgents(&o.Settings)); err == nil && adapt != nil {
			err = adapt(cmd.Context(), &o)
		}
		if err != nil {
			return err
		}
		return run(cmd.Context(), cmd.OutOrStdout(), c, o)
	}
	return cmd
}

// planArgument returns PLAN, and passes N on to its flag.
func planArgument(cmd *cobra.Command, args []string) (string, error) {
	if err := refuseInLane(); err != nil || len(args) == 0 {
		return "", err
	}
	last := args[len(args)-1]
	_, fileErr := os.Stat(last)
	switch isFile := fileErr == nil; {
	case len(args) == 2 && !isNumber(last):
		return "", usage.Errorf("%q is not a number of iterations: give one plan, as in `ralph run PLAN 20`", last)
	case len(args) == 1 && (!isNumber(last) || isFile):
		return last, nil
	}
	return strings.Join(args[:len(args)-1], ""), usage.Wrap(cmd.Flags().Set("max-iterations", last))
}

func isNumber(arg string) bool {
	_, err := strconv.Atoi(arg)
	return err == nil
}

// refuseInLane keeps an agent from starting a loop of its own, or settling its own items.
func refuseInLane() error {
	if worker.InLane() {
		return usage.Errorf("that command is the owner's; inside a run, an agent has `ralph gate`")
	}
	return nil
}

// options settles everything for a run of src but its agents.
func options(ctx context.Context, src format.Source, flags *config.Flags) (c *config.Config, o runs.Options, err error) {
	if c, err = config.Load(src.Workdir, flags); err != nil {
		return nil, o, usage.Wrap(err)
	}
	if !c.DryRun && src.Plan.Status.Phase != plan.Finished {
		if err := settleModel(ctx, src.Plan.Status, c); err != nil {
			return nil, o, err
		}
	}
	o = runs.Options{Workdir: src.Workdir, Format: src.Format, Plan: src.Plan, Command: commandLine(os.Args)}
	o.Settings, err = c.Settings(src.Plan.Policy)
	if o.Settings.MaxFound = max(c.MaxFound, 0); src.Plan.Policy.Pick == plan.Repeat {
		o.Settings.Until = src.Plan.Items[0].Verify
	}
	return c, o, usage.Wrap(err)
}

// commandLine returns argv as it could be typed again.
func commandLine(argv []string) string {
	words := []string{filepath.Base(argv[0])}
	for _, arg := range argv[1:] {
		quoted, _ := syntax.Quote(arg, syntax.LangBash) // an argument cannot hold the NUL that it refuses
		words = append(words, quoted)
	}
	return strings.Join(words, " ")
}

func dryRun(out io.Writer, src format.Source, o runs.Options) error {
	found, _, err := gatesOf(src, o.Settings)
	if err != nil {
		return err
	}
	first, err := turn.FirstPrompt(o.Workdir, o.Plan, o.Settings, found.Gates)
	if err != nil {
		return err
	}
	ui.Check(out, src.Plan, found.Gates, setupOf(src.Workdir, o.Settings))
	_, err = fmt.Fprintf(out, "\nThe first prompt:\n\n%s", text.Plain(first))
	return err
}

// run is one invocation of the engine, shown as the output allows.
func run(ctx context.Context, out io.Writer, c *config.Config, o runs.Options) (err error) {
	// A reader that goes away, as in `ralph run | head`, must not end the run.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	onScreen := !c.JSON && live.Suits()
	if !ui.Fancy(out) {
		patient := newOutput(out)
		out, o.Aborting = patient, patient.stop
	}
	switch {
	case c.JSON:
		lines := json.NewEncoder(out)
		o.Observe = func(e journal.Event, _ *journal.State) { _ = lines.Encode(e) } // the journal has it too
	case !onScreen:
		o.Observe = ui.Plain(out)
	}
	e, err := forge.Open(ctx, c, o)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, e.Close()) }()
	printProblems(o.Plan)
	if onScreen {
		err = runOnScreen(ctx, e)
	} else {
		err = e.Execute(ctx)
	}
	if !c.JSON {
		ui.Summary(out, e.State())
	}
	if err != nil && e.State().End.Reason == journal.Errored {
		return fault{err}
	} else if err != nil {
		return err
	}
	return outcome(e.State())
}

func printProblems(of *plan.Plan) {
	for _, p := range of.Problems {
		place := of.Path
		if p.Line > 0 {
			place += ":" + strconv.Itoa(p.Line)
		}
		fmt.Fprintf(os.Stderr, "%s: %s: %s\n", text.Plain(place), p.Severity, text.Plain(p.Message))
	}
}

// outcome returns nil for a complete run, and else the exit code for how it ended.
func outcome(s *journal.State) error {
	switch s.End.Status {
	case journal.Complete:
		return nil
	case journal.Interrupted:
		return exit(exitInterrupted)
	}
	return exit(exitStopped)
}
