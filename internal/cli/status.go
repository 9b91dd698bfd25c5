package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/text"
	"ralph/internal/ui"
	"ralph/internal/usage"
)

func statusCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show where the latest run stands, and what it needs from you",
		Example: `  ralph status
  ralph status --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			home, state, err := latestRun()
			if err != nil {
				return err
			}
			if err := noteMoved(cmd.Context(), state); err != nil {
				return err
			}
			if asJSON {
				return ui.StatusJSON(cmd.OutOrStdout(), home, state)
			}
			ui.Status(cmd.OutOrStdout(), home, state)
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// noteMoved qualifies the word "complete" where the branch is no longer what passed the gates.
func noteMoved(ctx context.Context, s *journal.State) error {
	if s.End.Status != journal.Complete || !s.Start.Commit {
		return nil
	}
	return withRepo(ctx, func(repo *git.Repo) error {
		at, err := repo.Resolve(ctx, "refs/heads/"+s.Branch)
		if at != "" && at != s.Tip {
			s.End.Detail = fmt.Sprintf("%s has changed since: the same command runs the gates on it as it is now", s.Branch)
		}
		return err
	})
}

// latestRun returns the latest run of the checkout that holds the current folder.
func latestRun() (journal.Home, *journal.State, error) {
	cwd, err := workingDir()
	if err != nil {
		return "", nil, err
	}
	home, _ := journal.Locate(cwd)
	state, err := home.Latest()
	if errors.Is(err, journal.ErrNoRun) {
		err = usage.Wrap(err)
	}
	return home, state, err
}

// completeItems offers the ids of the latest run's items that wanted accepts.
func completeItems(wanted func(*journal.Item) bool) cobra.CompletionFunc {
	return func(*cobra.Command, []string, string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
		if _, state, err := latestRun(); err == nil {
			for _, it := range state.Items {
				if wanted(it) {
					ids = append(ids, cobra.CompletionWithDesc(text.OneLine(it.ID, 200), ui.Title(it)))
				}
			}
		}
		return ids, cobra.ShellCompDirectiveNoFileComp
	}
}
