package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"ralph/internal/config"
	"ralph/internal/evidence"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/notes"
	"ralph/internal/prove"
	"ralph/internal/text"
	"ralph/internal/usage"
)

func proveCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "prove [RANGE]",
		Short: "Grade any commits by what their tests show",
		Long: `Judge each commit as a run would judge an agent's work, with no agent and no plan: the gates,
the checks for lost tests and special cases, and the experiments. RANGE may be one commit. It defaults
to what this branch has over the default branch, or else the last commit.
Exit 3 means that a run would have held one.

It runs the commits' own tests: prove only a branch whose tests you would run.`,
		Example: `  ralph prove
  ralph prove HEAD --gate 'sh test.sh' --json`,
		Args: cobra.MaximumNArgs(1),
	}
	flags := config.AddFlags(cmd.Flags(), "gate", "setup", "gate_timeout", "pass_env", "allow_path", "no_sandbox")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one line of JSON for each commit")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		out := cmd.OutOrStdout()
		return withRepo(cmd.Context(), func(repo *git.Repo) error {
			c, err := config.Load(filepath.Join(repo.Root, repo.Prefix), flags)
			if err != nil {
				return usage.Wrap(err)
			}
			commits, proved, held := 0, 0, 0
			err = prove.Run(cmd.Context(), repo, strings.Join(args, ""), c.GateSettings(), func(g prove.Grade) error {
				if commits++; g.Held != "" {
					held++
				} else if g.Evidence == journal.Proved {
					proved++
				}
				if asJSON {
					return encodeGrade(out, g)
				}
				printGrade(out, g)
				return nil
			})
			if err != nil {
				return err
			}
			if !asJSON {
				fmt.Fprintf(out, "%s: %d proved, %d held.\n", text.Plural(commits, "commit"), proved, held)
			}
			if held > 0 {
				return exit(exitStopped)
			}
			return nil
		})
	}
	return cmd
}

func printGrade(out io.Writer, g prove.Grade) {
	level, lines := string(g.Evidence), notes.Experiments(g.Proof)
	if g.Held != "" {
		level, lines = "held", strings.Split(text.Head(g.Held, 1500), "\n")
	} else if len(g.Changed.Tests) > 0 {
		lines = append(lines, "These tests were removed, skipped or renamed: "+text.Few(g.Changed.Tests, 5))
	}
	fmt.Fprintf(out, "%s %-9s %s\n", g.Commit.ID.Short(), level, text.OneLine(g.Commit.Subject(), 100))
	for _, line := range lines {
		if line != "" {
			fmt.Fprintln(out, " ", text.Plain(line))
		}
	}
}

func encodeGrade(out io.Writer, g prove.Grade) error {
	return json.NewEncoder(out).Encode(struct {
		Commit   git.ID           `json:"commit"`
		Evidence journal.Evidence `json:"evidence"`
		Proof    evidence.Listing `json:"proof"`
		Held     string           `json:"held"`
	}{g.Commit.ID, g.Evidence, g.Proof.List(g.Changed), text.Brief(g.Held)})
}
