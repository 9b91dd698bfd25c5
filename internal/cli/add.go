package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"ralph/internal/control"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/notes"
	"ralph/internal/text"
	"ralph/internal/usage"
)

func addCommand() *cobra.Command {
	var named string
	cmd := &cobra.Command{
		Use:   "add TEXT",
		Short: "Add an item to the plan",
		Long: `Add an item to the end of the plan, in the plan's own format. The first line of TEXT is its title.
A live run takes it up; otherwise the next ` + "`ralph run`" + ` does.`,
		Example: `  ralph add "Export the orders as CSV"
  ralph add --plan plans/prd.json "Document the export"`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, out, r := cmd.Context(), cmd.OutOrStdout(), control.Request{Verb: control.Add, Text: strings.Join(args, " ")}
			if err := cmp.Or(refuseInLane(), r.CheckText()); err != nil {
				return err
			}
			src, err := findPlan(ctx, named)
			if run := runInHand(ctx); run != nil && (named == "" || err == nil && src.Plan.Path == run.Path) {
				return request(ctx, out, r)
			} else if err != nil {
				return err
			}
			added, err := src.Add(notes.Item(r.Text))
			if err != nil {
				return usage.Wrap(err)
			}
			_, err = fmt.Fprintf(out, "Added item %s to %s.\n", text.Plain(added.ID), text.Plain(src.Plan.Path))
			return err
		},
	}
	cmd.Flags().StringVar(&named, "plan", "", "the `PLAN` to add to (default: that of the run in hand, or else the one that is found)")
	return cmd
}

// runInHand returns the latest run, or nil if the owner has moved on from it: its branch is
// gone, or it is complete and they have left that branch.
func runInHand(ctx context.Context) (run *journal.State) {
	home, state, err := latestRun()
	if err != nil || state.Start.Settings == nil {
		return nil
	} else if home.Live() {
		return state
	}
	_ = withRepo(ctx, func(repo *git.Repo) error { // whatever git cannot tell, the plan on disk is there to add to
		branch, _, err := repo.Head(ctx)
		at, _ := repo.Resolve(ctx, "refs/heads/"+state.Branch)
		if err == nil && state.Path != "" && (branch == state.Branch || at != "" && state.Start.Commit && state.End.Status != journal.Complete) {
			run = state
		}
		return nil
	})
	return run
}
