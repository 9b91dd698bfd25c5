package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"ralph/internal/journal"
	"ralph/internal/ui"
	"ralph/internal/usage"
)

func logCommand() *cobra.Command {
	var follow bool
	cmd := &cobra.Command{
		Use:   "log [ITEM]",
		Short: "Show the prompts, the agents' actions, the refusals and the gates' output",
		Example: `  ralph log -f
  ralph log US-001`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeItems(func(*journal.Item) bool { return true }),
		RunE: func(cmd *cobra.Command, args []string) error {
			home, state, err := latestRun()
			if err != nil {
				return err
			}
			item := strings.Join(args, "")
			if state.Item(item) == nil {
				return usage.Errorf("the plan has no item %q: `ralph status` lists them", item)
			}
			return ui.Log(cmd.Context(), cmd.OutOrStdout(), home, state.ID, item, follow)
		},
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on until the run ends")
	return cmd
}
