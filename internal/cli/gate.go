package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"ralph/internal/config"
	"ralph/internal/format"
	"ralph/internal/gate"
	"ralph/internal/plan"
	"ralph/internal/proc"
	"ralph/internal/sandbox"
	"ralph/internal/text"
	"ralph/internal/usage"
	"ralph/internal/worker"
)

// GateCommand returns `gate`, which every binary that starts agents must have.
func GateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gate [PLAN]",
		Short: "Run the gates now",
		Long: `Run the gates on the files as they are. Exit 3 means that one is red.

Inside a lane it asks the engine to run them, and a pass is remembered for the landing.`,
		Example: "  ralph gate",
		Args:    cobra.MaximumNArgs(1),
	}
	flags := config.AddFlags(cmd.Flags(), "gate", "gate_timeout", "pass_env")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if ok, inLane, err := worker.Ask(cmd.Context(), cmd.OutOrStdout()); err != nil || inLane && ok {
			return err
		} else if inLane {
			return exit(exitStopped)
		}
		if home, state, err := latestRun(); err == nil && home.Leased() && len(args)+cmd.Flags().NFlag() == 0 {
			return gateHosted(cmd.Context(), cmd.OutOrStdout(), state)
		}
		cwd, err := workingDir()
		if err != nil {
			return err
		}
		src, err := format.Find(cwd, append(args, "")[0])
		if err != nil && len(args) > 0 {
			return usage.Wrap(err)
		} else if err != nil { // gates need no plan
			src = format.Source{Workdir: cwd, Plan: &plan.Plan{}}
		}
		c, err := config.Load(src.Workdir, flags)
		if err != nil {
			return usage.Wrap(err)
		}
		found, _, err := gatesOf(src, c.GateSettings())
		if err != nil {
			return err
		}
		for _, note := range found.Notes {
			fmt.Fprintln(cmd.OutOrStdout(), text.OneLine(note, 500))
		}
		if len(found.Gates) == 0 {
			return usage.Errorf("no gate was found: pass --gate 'COMMAND', or set gate in %s", config.File)
		}
		return runGates(cmd.Context(), cmd.OutOrStdout(), src.Workdir, found.Gates, c.GateSettings())
	}
	return cmd
}

func runGates(ctx context.Context, out io.Writer, dir string, gates []plan.Gate, s config.Settings) (err error) {
	scratch, err := os.MkdirTemp("", "ralph-gate-")
	if err != nil {
		return err
	}
	supervisor := proc.NewSupervisor(sandbox.Policy{})
	defer func() { _, _ = supervisor.Close(), os.RemoveAll(scratch) }() // the verdict stands either way
	env, secrets := proc.Scrub(os.Environ(), s.PassEnv)
	envFiles, _ := filepath.Glob(filepath.Join(dir, ".env*"))
	env = proc.Setenv(env, proc.StandIns(os.Environ(), s.PassEnv, envFiles)...)
	job := gate.Job{Dir: dir, Scratch: scratch, Env: append(env, "CI=1", "PWD="+dir), Timeout: s.GateTimeout, Log: io.Discard, Secrets: secrets}
	var verdict error
	for _, job.Gate = range gates {
		r, err := gate.Run(ctx, supervisor, job)
		if err != nil {
			return err
		}
		printResult(out, "", r)
		if r.Status == gate.CannotRun {
			return errors.New("a gate cannot run")
		} else if r.Status != gate.Green {
			verdict = exit(exitStopped)
		}
	}
	return verdict
}

func printResult(out io.Writer, indent string, r gate.Result) {
	if r.Status == gate.Green {
		fmt.Fprintf(out, "%spass  %s\n", indent, text.OneLine(r.Gate.Command, 200))
		return
	}
	fmt.Fprintf(out, "%sFAIL  %s\n%s\n", indent, text.OneLine(r.Gate.Command, 200), text.Plain(r.Summary))
}
