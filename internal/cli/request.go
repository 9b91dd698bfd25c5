package cli

import (
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"ralph/internal/control"
	"ralph/internal/journal"
	"ralph/internal/plan"
)

func stopCommand() *cobra.Command {
	var now bool
	cmd := &cobra.Command{
		Use:   "stop",
		Short: "Stop the run after the items under way",
		Example: `  ralph stop
  ralph stop --now`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return request(cmd.Context(), cmd.OutOrStdout(), stopRequest(now))
		},
	}
	cmd.Flags().BoolVar(&now, "now", false, "end the agents at once; their work is kept")
	return cmd
}

func stopRequest(now bool) control.Request {
	if now {
		return control.Request{Verb: control.StopNow}
	}
	return control.Request{Verb: control.Stop}
}

func steerCommand() *cobra.Command {
	var remove bool
	cmd := &cobra.Command{
		Use:   "steer TEXT",
		Short: "Add a note to every later prompt of the run, or remove one",
		Long:  "Add a note to every later prompt of the run. `ralph status` lists the notes, each with its number.",
		Example: `  ralph steer "Use the existing date helper; add no dependency"
  ralph steer --remove 1`,
		Args: allGiven,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			r := control.Request{Verb: control.Steer, Text: strings.Join(args, " ")}
			if remove {
				if r, err = removal(r.Text); err != nil {
					return err
				}
			}
			return request(cmd.Context(), cmd.OutOrStdout(), r)
		},
	}
	cmd.Flags().BoolVar(&remove, "remove", false, "remove the note that has TEXT as its number, or as its whole text")
	return cmd
}

// removal returns the request that removes a note of the latest run. which is the note's number, or else its text.
func removal(which string) (control.Request, error) {
	r := control.Request{Verb: control.Unsteer, Text: which}
	n, notNumber := strconv.Atoi(which)
	if notNumber != nil {
		return r, nil //nolint:nilerr // it is the text
	}
	_, state, err := latestRun()
	if err == nil && 1 <= n && n <= len(state.Notes) {
		r.Text = state.Notes[n-1]
	}
	return r, err
}

func retryCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "retry [ITEM...]",
		Short: "Give blocked or held items a new budget",
		Long:  "Give items a new budget; with no ITEM, all that are blocked or held. If no run is under way, `ralph run` then takes them up.",
		Example: `  ralph retry
  ralph retry US-002 US-005`,
		ValidArgsFunction: completeItems(func(it *journal.Item) bool { return it.State == plan.Blocked || it.State == plan.Held }),
		RunE: func(cmd *cobra.Command, args []string) error {
			return request(cmd.Context(), cmd.OutOrStdout(), control.Request{Verb: control.Retry, Items: args})
		},
	}
}

func acceptCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "accept ITEM...",
		Short: "Take held items as they are, or make items of proposals",
		Long:  "Take held items as they are; their gates must still pass. A proposal, such as P1, is added to the plan.",
		Example: `  ralph accept US-003
  ralph accept P1`,
		Args:              allGiven,
		ValidArgsFunction: completeItems(func(it *journal.Item) bool { return it.State == plan.Held }),
		RunE: func(cmd *cobra.Command, args []string) error {
			return request(cmd.Context(), cmd.OutOrStdout(), control.Request{Verb: control.Accept, Items: args})
		},
	}
}

func dismissCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "dismiss PROPOSAL...",
		Short:   "Turn proposals down",
		Example: "  ralph dismiss P2",
		Args:    allGiven,
		RunE: func(cmd *cobra.Command, args []string) error {
			return request(cmd.Context(), cmd.OutOrStdout(), control.Request{Verb: control.Dismiss, Items: args})
		},
	}
}

func answerCommand() *cobra.Command {
	return toOneItem(control.Answer, func(it *journal.Item) bool { return it.State == plan.Blocked || it.State == plan.Held }, &cobra.Command{
		Use:   "answer ITEM TEXT",
		Short: "Answer a blocked or held item, and give it a new budget",
		Long: `Answer a blocked or held item. Its next agent gets its work so far, the question and your answer.
No other item hears of it. A question that belongs to no item is answered as ` + "`" + control.WholePlan + "`.",
		Example: `  ralph answer US-004 "Use option B, and keep the old endpoint"`,
	})
}

func reviseCommand() *cobra.Command {
	return toOneItem(control.Revise, func(it *journal.Item) bool { return it.State == plan.Done }, &cobra.Command{
		Use:     "revise ITEM TEXT",
		Short:   "Ask for a change to an item that is done",
		Example: `  ralph revise US-001 "Sort the rows by date, newest first"`,
	})
}

// toOneItem makes cmd say the rest of its arguments to the item that the first names.
func toOneItem(verb control.Verb, suits func(*journal.Item) bool, cmd *cobra.Command) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = allGiven, completeItems(suits)
	cmd.Flags().SetInterspersed(false) // the text may start with a dash
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return request(cmd.Context(), cmd.OutOrStdout(), control.Request{Verb: verb, Items: args[:1], Text: strings.Join(args[1:], " ")})
	}
	return cmd
}
