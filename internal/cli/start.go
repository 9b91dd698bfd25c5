package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ralph/internal/control"
	"ralph/internal/git"
	"ralph/internal/host"
	"ralph/internal/journal"
	"ralph/internal/runs"
	"ralph/internal/ui"
	"ralph/internal/usage"
)

func startCommand() *cobra.Command {
	var session string
	cmd := &cobra.Command{
		Use:   "start [PLAN] [N]",
		Short: "Bind the loop to this conversation, and print its first step",
		Long: `Bind a loop to one conversation, and print its first step. The stop hook gives it the rest.

Alone, it takes up the latest run as that was set up. With PLAN, --prompt or other
settings, or with no run yet, it does what setup does first.`,
		Example: `  ralph start
  ralph start plans/prd.json 20`,
		Args: cobra.MaximumNArgs(2),
	}
	h := newHosting(cmd)
	cmd.Flags().StringVar(&session, "session", "", "the conversation's `ID` (default: the one that runs this command)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		arg, err := planArgument(cmd, args)
		if err != nil {
			return err
		}
		o, err := h.latestOr(cmd, arg)
		if err != nil {
			return err
		}
		o.Observe = ui.Plain(cmd.OutOrStdout())
		return hosted(cmd.Context(), o, func(l *host.Loop) error {
			if handed, err := l.Start(cmd.Context(), host.NewLease(session), cmd.OutOrStdout()); handed || err != nil {
				return err
			}
			return outcome(l.State())
		})
	}
	return cmd
}

// latestOr returns the options of the latest run, unless the command describes another.
func (h *hosting) latestOr(cmd *cobra.Command, arg string) (runs.Options, error) {
	const limit = "max-iterations"
	describes := arg != ""
	cmd.Flags().Visit(func(f *pflag.Flag) { describes = describes || f.Name != "session" && f.Name != limit })
	_, state, err := latestRun()
	if describes || errors.Is(err, journal.ErrNoRun) {
		return h.options(cmd, arg)
	} else if err != nil {
		return runs.Options{}, err
	}
	o, err := recorded(state)
	if err == nil && cmd.Flags().Changed(limit) {
		if o.Settings.MaxIterations, err = cmd.Flags().GetInt(limit); o.Settings.MaxIterations < 1 {
			err = usage.Errorf("--%s is %d: give a number from 1", limit, o.Settings.MaxIterations)
		}
	}
	return o, err
}

func cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "cancel",
		Short:   "End a conversation's loop, and keep its record",
		Long:    "End a conversation's loop. Its commits, files and record stay, and `ralph start` or `ralph run` takes it up again.",
		Example: "  ralph cancel",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := refuseInLane(); err != nil {
				return err
			}
			home, state, err := latestRun()
			switch leased := home.Leased(); {
			case err != nil && leased:
				return errors.Join(fmt.Errorf("the conversation is let go, but the run's record cannot be updated: %w", err), host.Release(home))
			case err != nil && !errors.Is(err, journal.ErrNoRun):
				return err
			case leased && control.Send(home, control.Request{Verb: control.Cancel}) == nil:
				fmt.Fprintln(cmd.OutOrStdout(), "The run has been told.")
			case leased || err == nil && state.End.Reason == journal.NotStarted:
				return endHosted(cmd.Context(), cmd.OutOrStdout(), state, control.Cancel)
			case home.Live():
				return usage.Errorf("the run under way is no conversation's: `ralph stop` ends it")
			case hasForeignLoop():
				return usage.Errorf("ralph has no loop here, but %s marks one of another Ralph plugin: end it with that plugin's own cancel", foreignPointer)
			default:
				fmt.Fprintln(cmd.OutOrStdout(), "No loop is under way.")
			}
			return nil
		},
	}
}

// foreignPointer is the file, at a project's root, by which another plugin's stop hook finds its loop.
const foreignPointer = ".ralph-loop"

// hasForeignLoop reports whether foreignPointer names a folder that holds an active loop's file.
func hasForeignLoop() bool {
	root, _, _ := git.Locate(".") // outside a repository, the current folder is the root
	base, err := readText(filepath.Join(root, foreignPointer))
	if err != nil {
		return false
	}
	if base = strings.TrimSpace(base); !filepath.IsAbs(base) {
		base = filepath.Join(root, base)
	}
	_, err = os.Stat(filepath.Join(base, "loop.md"))
	return err == nil
}

// endHosted stops a loop that waits for its conversation.
func endHosted(ctx context.Context, out io.Writer, state *journal.State, verb control.Verb) error {
	o, err := recorded(state)
	if err != nil {
		return err
	}
	l, err := host.Open(ctx, o, host.Outside{}) // so that no broken setting can stand in the way
	if err != nil {
		return err
	}
	err = l.End(ctx, verb)
	ui.Summary(out, l.State())
	return errors.Join(err, l.Close())
}
