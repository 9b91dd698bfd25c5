package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"ralph/internal/config"
	"ralph/internal/host"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/runs"
	"ralph/internal/text"
	"ralph/internal/ui"
	"ralph/internal/usage"
)

// A hosting holds the flags that setup and start share.
type hosting struct {
	subject
	flags *config.Flags
}

func newHosting(cmd *cobra.Command) *hosting {
	h := &hosting{flags: config.AddFlags(cmd.Flags(), "model", "effort", "gate", "no_gates", "setup", "max_iterations", "max_attempts", "max_time",
		"gate_timeout", "review", "no_validate", "commit", "pass_env", "allow_path", "no_sandbox", "pr")}
	cmd.Flags().Lookup("max-iterations").Usage = "stop after `N` fresh agent contexts (default 50)"
	cmd.Flags().Lookup("model").Usage = "the `MODEL` for each step's sub-agent (default: the plan's, else the host's)"
	cmd.Flags().Lookup("effort").Usage = "the effort `LEVEL` for each step's sub-agent"
	h.addFlags(cmd)
	return h
}

// options reads the plan and the settings. For a plan that is done already, it
// says so and returns exit 0.
func (h *hosting) options(cmd *cobra.Command, arg string) (o runs.Options, err error) {
	src, err := h.load(cmd, arg)
	if err != nil {
		return o, err
	}
	if src.Plan.Status.Phase == plan.Finished {
		fmt.Fprintf(cmd.OutOrStdout(), "%s is done already.\n", text.Plain(src.Plan.Path))
		return o, exit(exitOK)
	}
	c, err := config.Load(src.Workdir, h.flags)
	if err != nil {
		return o, usage.Wrap(err)
	}
	if c.MaxCost > 0 {
		fmt.Fprintln(os.Stderr, "ralph: max_cost does not hold here, since a conversation does not report its cost")
	}
	// A model in a settings file is for the headless agent, which may be another vendor's.
	c.Model, c.Effort = cmd.Flag("model").Value.String(), cmd.Flag("effort").Value.String()
	if err := settleModel(cmd.Context(), src.Plan.Status, c); err != nil {
		return o, err
	}
	o = runs.Options{Workdir: src.Workdir, Format: src.Format, Plan: src.Plan}
	o.Settings, err = c.Settings(src.Plan.Policy)
	o.Settings.Agent = host.Agent(c.Model, c.Effort)
	return o, usage.Wrap(err)
}

// hosted opens a loop for the length of use, with the tracker and the notifications that the settings name now.
func hosted(ctx context.Context, o runs.Options, use func(*host.Loop) error) error {
	c, err := config.Load(o.Workdir, nil)
	if err != nil {
		return usage.Wrap(err)
	}
	l, err := host.Open(ctx, o, host.Outside{PR: o.Settings.PR, Tracker: c.Tracker, Notify: c.Notify})
	if err != nil {
		return err
	}
	return errors.Join(use(l), l.Close())
}

func setupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "setup [PLAN] [N]",
		Short: "Set a loop up for a conversation, and start nothing",
		Long: `Settle a loop's order, gates and branch, for ` + "`ralph start`" + ` to take up inside
an interactive agent. It needs no agent, and starts nothing. N is --max-iterations.`,
		Example: `  ralph setup plans/prd.json
  ralph setup --prompt "Make the tests pass" --gate "npm test"`,
		Args: cobra.MaximumNArgs(2),
	}
	h := newHosting(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		arg, err := planArgument(cmd, args)
		if err != nil {
			return err
		}
		o, err := h.options(cmd, arg)
		if err != nil {
			return err
		}
		return hosted(cmd.Context(), o, func(l *host.Loop) error { return setUp(cmd, l, o.Plan) })
	}
	return cmd
}

// setUp records the loop, and prints its order, its gates and what to do next.
func setUp(cmd *cobra.Command, l *host.Loop, p *plan.Plan) error {
	if err := l.Setup(cmd.Context()); err != nil {
		return err
	}
	s, out := l.State(), cmd.OutOrStdout()
	if s.End.Reason != journal.NotStarted {
		ui.Summary(out, s)
		return outcome(s)
	}
	ui.Check(out, p, s.Start.Gates, "")
	// ralph cannot see which model a conversation runs, so the conversation has to ask.
	if p.Status.Model == "" && p.Status.SuggestedModel != "" && !cmd.Flags().Changed("model") && !interactive() {
		fmt.Fprintf(out, "\nThe plan suggests %s, which `ralph start` will confirm for good.\n"+
			"If this conversation runs another model, first ask the person: the suggested one, this conversation's, or another?\n"+
			"Unless they take the suggestion, repeat this command with --model and --effort.\n",
			text.OneLine(modelAndEffort(p.Status.SuggestedModel, cmp.Or(cmd.Flag("effort").Value.String(), p.Status.SuggestedEffort)), 160))
	}
	fmt.Fprintf(out, "\nSet up, and not started: %s, at most %s.\nTo begin, have a conversation run `ralph start`.\n", ui.Where(s), text.Plural(s.Start.MaxIterations, "iteration"))
	return nil
}
