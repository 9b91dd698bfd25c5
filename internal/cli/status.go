package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"ralph/internal/control"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/text"
	"ralph/internal/ui"
	"ralph/internal/ui/live"
	"ralph/internal/usage"
)

func statusCommand() *cobra.Command {
	var asJSON, onScreen bool
	cmd := &cobra.Command{
		Use:   "status [ITEM]",
		Short: "Show where the latest run stands, and what it needs from you",
		Long:  "Show the briefing on the latest run. With an ITEM or a proposal, show all that was said of it, and all its evidence.",
		Example: `  ralph status
  ralph status US-001
  ralph status --json`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeItems(func(*journal.Item) bool { return true }),
		RunE: func(cmd *cobra.Command, args []string) error {
			if issues, err := watchedIssues(cmd.Context()); err != nil {
				return err
			} else if issues != nil && len(args) == 0 && !onScreen {
				return statusWithIssues(cmd.Context(), cmd.OutOrStdout(), issues, asJSON)
			}
			home, state, err := latestRun()
			if err != nil {
				return err
			}
			if err := noteMoved(cmd.Context(), state); err != nil {
				return err
			}
			switch out := cmd.OutOrStdout(); {
			case asJSON && onScreen, len(args) > 0 && (asJSON || onScreen):
				return usage.Errorf("give only one of an item, --json and --live")
			case len(args) > 0:
				return showOne(out, home, state, args[0])
			case asJSON:
				return ui.StatusJSON(out, home, state)
			case onScreen && !live.Suits():
				return usage.Errorf("--live needs a terminal with colour, in the foreground: `ralph log -f` follows a run anywhere")
			case onScreen:
				return live.Visit(cmd.Context(), home, state.ID, asker(cmd.Context()))
			}
			ui.Status(cmd.OutOrStdout(), home, state)
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&onScreen, "live", false, "open the live view, on a run that goes on elsewhere or has stopped")
	return cmd
}

// showOne prints the item or the proposal with that id.
func showOne(out io.Writer, home journal.Home, s *journal.State, id string) error {
	switch {
	case s.Item(id) != nil:
		ui.ItemStatus(out, home, s, s.Item(id))
	case s.Proposal(id) != nil:
		ui.ProposalStatus(out, *s.Proposal(id))
	case id == control.WholePlan:
		ui.ItemStatus(out, home, s, &s.Final)
	default:
		return usage.Errorf("the plan has no item %q: `ralph status` lists them", id)
	}
	return nil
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
