package cli

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"ralph/internal/config"
	"ralph/internal/watch"
)

func watchCommand() *cobra.Command {
	var o watch.Options
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Turn labelled issues into verified pull requests, and see those through review",
		Long: `Work from the tracker of the git remote: GitHub, GitLab or Gitea.

Each open issue that a maintainer has labelled ralph gets a run in a clone of its own, and
one draft pull request. Answers, reviews, red CI and conflicts go through the same gates.
Settings come from the default branch, and this checkout is left alone.`,
		Example: `  ralph watch
  ralph watch --once -j 4 --max-cost 5`,
		Args: cobra.NoArgs,
	}
	cmd.Flags().BoolVar(&o.Once, "once", false, "do all that is ready, and exit")
	o.Flags = config.AddFlags(cmd.Flags(), "agent", "agent_cmd", "model", "effort", "gate", "no_gates", "setup", "jobs",
		"max_iterations", "max_attempts", "max_cost", "max_time", "timeout", "idle_timeout", "gate_timeout", "wait_timeout",
		"review", "no_validate", "no_overlap", "pass_env", "allow_path", "hidden", "no_sandbox")
	for name, usage := range map[string]string{
		"jobs":     "work on `N` issues at once",
		"max-cost": "stop work on an issue once it has cost `USD`",
		"max-time": "stop one run for an issue after the time `D`",
	} {
		cmd.Flags().Lookup(name).Usage = usage
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if err := refuseInLane(); err != nil {
			return err
		}
		if o.Workdir, err = workingDir(); err != nil {
			return err
		}
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // a reader that goes away must not end the watch
		o.Out = cmd.OutOrStdout()
		return watch.Run(cmd.Context(), o)
	}
	return cmd
}
