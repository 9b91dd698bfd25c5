package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ralph/internal/control"
	"ralph/internal/format"
	"ralph/internal/journal"
	"ralph/internal/notes"
	"ralph/internal/plan"
	"ralph/internal/runs"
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
		Args: allGiven,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, out, r := cmd.Context(), cmd.OutOrStdout(), control.Request{Verb: control.Add, Text: strings.Join(args, " ")}
			if err := cmp.Or(refuseInLane(), r.CheckText()); err != nil {
				return err
			}
			home, run, err := latestRun()
			if named == "" && err == nil && run.Start.Settings != nil {
				return requestOf(ctx, out, home, run, r)
			}
			src, findErr := findPlan(ctx, named)
			if findErr != nil {
				return findErr
			} else if err == nil && run.Start.Settings != nil && src.Plan.Path == run.Path {
				return requestOf(ctx, out, home, run, r)
			}
			return addOnDisk(out, src, notes.Item(r.Text))
		},
	}
	cmd.Flags().StringVar(&named, "plan", "", "the `PLAN` to add to (default: that of the last run, or else the one that is found)")
	return cmd
}

func addOnDisk(out io.Writer, src format.Source, item plan.AddItem) error {
	added, err := src.Add(item)
	if err != nil {
		return usage.Wrap(err)
	}
	_, err = fmt.Fprintf(out, "Added item %s to %s.\n", text.Plain(added.ID), text.Plain(src.Plan.Path))
	return err
}

// handOn carries out a request to a run that is over. The work that it asks for becomes an item of the plan on disk, for the next run.
func handOn(ctx context.Context, out io.Writer, e *runs.Run, r control.Request) error {
	s := e.State()
	src, err := format.Find(filepath.Join(e.Repo.Root, s.Workdir), s.Path)
	if errors.Is(err, format.ErrNoPlan) && r.Verb == control.Add {
		src, err = findPlan(ctx, "")
	}
	switch {
	case err != nil:
		return usage.Errorf("%w, and %w", runs.ErrOver, err)
	case r.Verb == control.Add:
		return addOnDisk(out, src, notes.Item(r.Text))
	case r.Verb == control.Revise:
		return addOnDisk(out, src, notes.Item(fmt.Sprintf("Revise %q: %s", s.Item(r.Items[0]).Title, r.Text)))
	case r.Verb != control.Accept || slices.ContainsFunc(r.Items, func(id string) bool { return s.Proposal(id) == nil }):
		return usage.Errorf("%w: `ralph run` starts a new one", runs.ErrOver)
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(r.Items))) {
		p := *s.Proposal(id)
		if err := addOnDisk(out, src, p.Item()); err != nil {
			return err
		}
		if err := e.Record(journal.Event{Type: journal.Decided, Proposal: &p}); err != nil {
			return err
		}
	}
	return nil
}
