package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"ralph/internal/config"
	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/recheck"
	"ralph/internal/text"
	"ralph/internal/usage"
)

func verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify [RANGE]",
		Short: "Run a branch's gates again, commit by commit, in a clean checkout",
		Long: `Run on each landed commit, in a clean checkout, the gates that its trailers record.
It needs no journal, so it works in any clone. RANGE defaults to what this branch has
over the default branch. Exit 3 means that a commit failed.

The commands come from the commits: verify only a branch whose tests you would run.`,
		Example: `  ralph verify
  ralph verify main..ralph/csv-export`,
		Args: cobra.MaximumNArgs(1),
	}
	flags := config.AddFlags(cmd.Flags(), "setup", "gate_timeout", "pass_env", "allow_path", "no_sandbox")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		out := cmd.OutOrStdout()
		return withRepo(cmd.Context(), func(repo *git.Repo) error {
			c, err := config.Load(repo.Root, flags)
			if err != nil {
				return usage.Wrap(err)
			}
			passed, failed := 0, 0
			err = recheck.Run(cmd.Context(), repo, strings.Join(args, ""), c.GateSettings(), func(commit git.Commit, results []gate.Result) {
				fmt.Fprintln(out, commit.ID.Short(), text.OneLine(commit.Subject(), 100))
				for _, r := range results {
					printResult(out, "  ", r)
				}
				switch {
				case len(results) == 0:
					fmt.Fprintln(out, "  records no gate")
				case results[len(results)-1].Status == gate.Green:
					passed++
				default:
					failed++
				}
			})
			if err != nil {
				return err
			}
			fmt.Fprintf(out, "%s passed, %d failed.\n", text.Plural(passed, "commit"), failed)
			if failed > 0 {
				return exit(exitStopped)
			}
			return nil
		})
	}
	return cmd
}
