package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"ralph/internal/agent"
	"ralph/internal/config"
	"ralph/internal/swarm"
	"ralph/internal/text"
	"ralph/internal/ui"
	"ralph/internal/usage"
)

func swarmCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "swarm MANIFEST",
		Short: "Plan and run several goals, each in its own clone",
		Long: `Plan and run several goals, each in its own clone of HEAD.

Each result goes to refs/ralph/swarm/<run>/<id>; nothing is merged or pushed. The
manifest is JSON:

  {"version": 1, "jobs": 4, "sessions": [{"id": "api", "goal": "add a health endpoint"}]}

-j is how many goals run at once. Every budget holds for each goal by itself.`,
		Example: "  ralph swarm goals.json",
		Args:    cobra.MatchAll(allGiven, cobra.MaximumNArgs(1)),
	}
	runKeys := []string{"gate_jobs", "review", "no_validate", "no_overlap"}
	flags := config.AddFlags(cmd.Flags(), slices.Concat(planKeys, runKeys, []string{"jobs", "max_iterations"})...)
	cmd.Flags().Lookup("gate-jobs").Usage = "gate `N` candidates at once in each goal's run"
	cmd.Flags().Lookup("jobs").Usage, cmd.Flags().Lookup("jobs").DefValue = "work on `N` goals at once (default: as the manifest says, else 4)", "0"
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if err := refuseInLane(); err != nil {
			return err
		}
		o := swarm.Options{RunOnly: flags.Args(runKeys...), Report: reportGoal(cmd.ErrOrStderr())}
		if o.Manifest, err = readManifest(args[0]); err != nil {
			return usage.Wrap(err)
		}
		if o.Workdir, err = workingDir(); err != nil {
			return err
		}
		settings, err := planSettings(o.Workdir, flags)
		if err != nil {
			return usage.Wrap(err)
		}
		if cmd.Flags().Changed("jobs") {
			o.Jobs, _ = cmd.Flags().GetInt("jobs") // it was read as a number above
		}
		if cmd.Flags().Changed("max-iterations") {
			o.MaxIterations = settings.MaxIterations
		}
		o.PassEnv = append(o.PassEnv, settings.PassEnv...)
		o.Flags = flags.Args(slices.DeleteFunc(slices.Clone(planKeys), func(key string) bool { return key == "pass_env" })...)
		o.Login = agent.Logins(settings.Agents())

		s, err := swarm.Open(cmd.Context(), o)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, s.Close()) }()
		fmt.Fprintf(cmd.ErrOrStderr(), "%s from %s, %d at a time. Clones and logs: %s\n",
			text.Plural(len(o.Sessions), "goal"), s.Base().Short(), min(o.Jobs, len(o.Sessions)), s.Dir)
		switch complete := printOutcomes(cmd.OutOrStdout(), s.Run(cmd.Context())); {
		case complete:
			return nil
		case cmd.Context().Err() != nil:
			return exit(exitInterrupted)
		}
		return exit(exitStopped)
	}
	return cmd
}

func readManifest(name string) (swarm.Manifest, error) {
	content, err := readText(name)
	if os.IsNotExist(err) {
		return swarm.Manifest{}, usage.Errorf("there is no manifest at %s: `ralph swarm --help` shows one", name)
	} else if err != nil {
		return swarm.Manifest{}, err
	}
	return swarm.Parse(name, []byte(content))
}

func reportGoal(out io.Writer) func(swarm.Outcome) {
	var mu sync.Mutex
	return func(o swarm.Outcome) {
		mu.Lock()
		defer mu.Unlock()
		fmt.Fprintf(out, "%s: %s\n", o.ID, o.State)
	}
}

// printOutcomes prints each goal's outcome, and reports whether all are complete.
func printOutcomes(out io.Writer, outcomes []swarm.Outcome) bool {
	complete, width := 0, 0
	for _, o := range outcomes {
		if width = max(width, len(o.ID)); o.State == swarm.Complete {
			complete++
		}
	}
	fmt.Fprintf(out, "%d of %s complete.\n", complete, text.Plural(len(outcomes), "goal"))
	for _, o := range outcomes {
		fmt.Fprintln(out, " ", ui.Join("  ", ui.Pad(o.ID, width), string(o.State), o.Ref))
		if o.Detail != "" {
			fmt.Fprintln(out, "     ", text.OneLine(o.Detail, 400))
		}
	}
	return complete == len(outcomes)
}
