package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"ralph/internal/journal"
	"ralph/internal/text"
	"ralph/internal/ui"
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

// latestRun returns the latest run of the checkout that holds the current folder.
func latestRun() (journal.Home, *journal.State, error) {
	cwd, err := workingDir()
	if err != nil {
		return "", nil, err
	}
	home, _ := journal.Locate(cwd)
	state, err := home.Latest()
	if errors.Is(err, journal.ErrNoRun) {
		err = usage(err)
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
