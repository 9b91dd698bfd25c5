package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"ralph/internal/checkout"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/swarm"
	"ralph/internal/text"
)

func cleanCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "clean",
		Short: "Free the disk space of lanes and old runs",
		Long: `Remove this checkout's lanes, and the journals and logs of its older, complete runs.
The latest run, unfinished runs and all work that has not landed are kept, unless
you pass --all. Branches and your own files are never touched.`,
		Example: `  ralph clean
  ralph clean --all`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return clean(cmd.Context(), cmd.OutOrStdout(), all) },
	}
	cmd.Flags().BoolVar(&all, "all", false, "also remove the latest run, unfinished runs and work that has not landed")
	return cmd
}

func clean(ctx context.Context, out io.Writer, all bool) error {
	cwd, err := workingDir()
	if err := errors.Join(err, refuseInLane()); err != nil {
		return err
	}
	home, root := journal.Locate(cwd)
	var done checkout.Cleaning
	var clones, keptClones int
	if _, _, inRepo := git.Locate(cwd); inRepo || len(home.Runs()) > 0 {
		c, err := checkout.Open(ctx, root, true, false)
		if err != nil {
			return err
		}
		if done, err = c.Clean(ctx, all); err == nil {
			clones, keptClones, err = swarm.Clean(ctx, c.Repo, all)
		}
		if err = errors.Join(err, c.Close()); err != nil {
			return err
		}
	}
	if done.LaneBytes > 0 {
		fmt.Fprintf(out, "Removed the lanes: %s.\n", size(done.LaneBytes))
	}
	if done.Runs > 0 {
		fmt.Fprintf(out, "Removed %s: %s.\n", text.Plural(done.Runs, "run"), size(done.RunBytes))
	}
	if clones > 0 {
		fmt.Fprintf(out, "Removed %s.\n", text.Plural(clones, "swarm clone"))
	}
	for _, ref := range done.Refs {
		fmt.Fprintf(out, "Removed %s, which was %s.\n", text.Plain(ref.Name), ref.Commit.Short())
	}
	if done.LaneBytes == 0 && done.Runs == 0 && clones == 0 && len(done.Refs) == 0 {
		fmt.Fprintln(out, "Nothing to remove.")
	}
	if done.KeptLanes {
		fmt.Fprintln(out, "Kept the lanes: one holds the work of a run that was cut short, which `ralph run` resumes.")
	}
	if keptClones > 0 {
		fmt.Fprintf(out, "Kept %s with unfinished work; --all removes those too.\n", text.Plural(keptClones, "swarm clone"))
	}
	if done.KeptRuns+done.KeptRefs > 0 {
		fmt.Fprintf(out, "Kept %s and %s; --all removes those too.\n", text.Plural(done.KeptRuns, "run"), text.Plural(done.KeptRefs, "unlanded attempt"))
	}
	return nil
}

func size(bytes int64) string {
	n, units := float64(bytes)/1000, []string{"kB", "MB", "GB"}
	for ; n >= 1000 && len(units) > 1; units = units[1:] {
		n /= 1000
	}
	return fmt.Sprintf("%.1f %s", n, units[0])
}
