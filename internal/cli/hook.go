package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"ralph/internal/format"
	"ralph/internal/gate"
	"ralph/internal/host"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/runs"
	"ralph/internal/text"
)

func hookCommand() *cobra.Command {
	h := host.Hook{Recorded: recordedAt}
	stop := &cobra.Command{
		Use:   "stop",
		Short: "Check a conversation's turn, and give it the next step",
		Long: `Check a conversation's turn, and give it the next step. The host calls this after every
turn, with its message on standard input; ` + "`ralph install`" + ` sets that up. It always exits 0.`,
		Example: "  ralph hook stop --within 9m",
		Run: func(cmd *cobra.Command, _ []string) {
			if os.Getenv("RALPH_ROLE") == "" { // an agent that ralph started is in no conversation
				answerHook(cmd.Context(), cmd.OutOrStdout(), h)
			}
		},
	}
	stop.Flags().DurationVar(&h.Within, "within", host.Patience, "end the checks, and say so, after `D`; keep it below the host's time limit")
	// Hosts take exit 2 as an order to go on, so not even a wrong flag may end in it.
	stop.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		tellHost(cmd.OutOrStdout(), host.Stop{}, host.LetGo(err))
		return nil
	})
	cmd := &cobra.Command{Use: "hook", Short: "Answer an interactive agent's hook", Example: "  ralph hook stop"}
	cmd.AddCommand(stop)
	return cmd
}

func answerHook(ctx context.Context, out io.Writer, h host.Hook) {
	debug.SetTraceback("crash") // or a panic would exit 2
	err := errors.New("this command reads a host's message, not a terminal")
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		h.Stop, err = host.ReadStop(os.Stdin)
	}
	if err != nil {
		tellHost(out, h.Stop, host.LetGo(err))
		return
	}
	tellHost(out, h.Stop, h.Answer(ctx))
}

func tellHost(out io.Writer, s host.Stop, a host.Answer) {
	a.Step, a.Note = text.Plain(a.Step), text.Plain(a.Note)
	if a.Step == "" && a.Note != "" {
		fmt.Fprintln(os.Stderr, a.Note)
	}
	_ = s.Reply(out, a) // a host that does not read has stopped
}

// recordedAt changes to the checkout at root, as a host may start its hook anywhere, and
// returns the options that run was started with.
func recordedAt(root string, run *journal.State) (runs.Options, error) {
	if err := os.Chdir(root); err != nil {
		return runs.Options{}, err
	}
	return recorded(run)
}

// gateHosted is `ralph gate` in a loop that a conversation holds: the run's own
// gates, and its item's verify command. It records nothing, since the agent
// controls this process, and its sandbox may forbid that.
func gateHosted(ctx context.Context, out io.Writer, state *journal.State) error {
	o, err := recorded(state)
	if err != nil {
		return err
	}
	gates := state.Start.Gates
	if state.Start.Growing {
		fsys, dir := gate.OnDisk(o.Workdir)
		found, err := gate.DetectWith(fsys, dir, o.Settings.Installed(o.Workdir))
		if err != nil {
			return err
		}
		gates = found.Gates
	}
	// A plan that the agent has broken is for the hook to refuse.
	asked := state.Hosted()
	if src, err := format.Find(o.Workdir, state.Path); err == nil && state.Path != "" && asked != nil && !asked.Turn.Chooses {
		for _, it := range src.Plan.Items {
			if it.Key == asked.Key && it.Verify != "" {
				gates = append(gates, plan.Gate{Name: "verify " + it.ID, Command: it.Verify})
			}
		}
	}
	if len(gates) == 0 {
		fmt.Fprintln(out, "This loop has no gates.")
	}
	return runGates(ctx, out, o.Workdir, gates, o.Settings)
}
