package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/ui"
	"ralph/internal/ui/report"
	"ralph/internal/usage"
)

func reportCommand() *cobra.Command {
	var file string
	var markdown bool
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Write the latest run as one HTML page, or as Markdown",
		Long: `Write the latest run as one self-contained HTML page, with what needs you first.
With no -o it goes to the run's own folder, and its path is printed.`,
		Example: `  ralph report
  ralph report -o run.html
  ralph report -o run.md`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			home, state, err := latestRun()
			if err != nil {
				return err
			}
			var page bytes.Buffer
			if markdown || strings.EqualFold(filepath.Ext(file), ".md") {
				err = ui.Markdown(&page, state)
			} else {
				err = withRepo(cmd.Context(), func(repo *git.Repo) error { return report.HTML(cmd.Context(), &page, home, state.ID, repo) })
			}
			switch {
			case err != nil:
				return err
			case file == "-" || file == "" && markdown:
				_, err = page.WriteTo(cmd.OutOrStdout())
				return err
			case file == "":
				file = filepath.Join(home.Dir(state.ID), "report.html")
			}
			if err = os.WriteFile(file, page.Bytes(), 0o644); err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), file)
			}
			return err
		},
	}
	cmd.Flags().StringVarP(&file, "output", "o", "", "write to `FILE`, as Markdown if it ends in .md; - is standard output")
	cmd.Flags().BoolVar(&markdown, "markdown", false, "print Markdown")
	return cmd
}

// withRepo opens the repository that holds the runs of the current folder.
func withRepo(ctx context.Context, use func(*git.Repo) error) error {
	cwd, err := workingDir()
	if err != nil {
		return err
	}
	repo, err := git.Open(ctx, cwd)
	if home, root := journal.Locate(cwd); errors.Is(err, git.ErrNoRepo) && len(home.Runs()) > 0 {
		repo, err = git.Private(ctx, journal.PrivateGitDir(root), root)
	} else if errors.Is(err, git.ErrNoRepo) {
		return usage.Wrap(err)
	}
	if err != nil {
		return err
	}
	return errors.Join(use(repo), repo.Close())
}
