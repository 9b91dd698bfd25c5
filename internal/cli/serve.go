package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"ralph/internal/git"
	"ralph/internal/ui/report"
)

func serveCommand() *cobra.Command {
	var addr string
	var issues bool
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Show the report live in a browser, where you can answer, accept, revise, steer and stop",
		Example: "  ralph serve",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if issues || showsIssues(cmd.Context()) {
				return serveIssues(cmd.Context(), cmd.OutOrStdout(), addr)
			}
			home, _, err := latestRun()
			if err != nil {
				return err
			}
			return withRepo(cmd.Context(), func(repo *git.Repo) error {
				return report.Serve(cmd.Context(), addr, home, repo, asker(cmd.Context()), func(url string) {
					fmt.Fprintln(cmd.OutOrStdout(), url)
				})
			})
		},
	}
	cmd.Flags().StringVar(&addr, "addr", "127.0.0.1:0", "listen on this loopback `ADDRESS`; port 0 is any free one")
	cmd.Flags().BoolVar(&issues, "issues", false, "show the issues of ralph watch (default where there is no run)")
	return cmd
}
