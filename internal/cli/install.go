package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"ralph/internal/git"
	"ralph/internal/host"
	"ralph/internal/proc"
	"ralph/internal/text"
	"ralph/internal/usage"
)

func installCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "install HOST",
		Short: "Add the stop hook and the /ralph commands to an interactive agent",
		Long: `Add the stop hook and the /ralph commands to an interactive agent, for this project.
The rest of its settings stay as they are, and it is safe to repeat.

HOST is one of: ` + strings.Join(host.Names(), ", ") + ".",
		Example: `  ralph install claude
  ralph install codex --user`,
	}
	return forHost(cmd, func(out io.Writer, h host.Host, dir string, both []string) error {
		changes, err := h.Install(dir)
		if err := printChanges(out, changes, err, "It is installed already."); err != nil {
			return err
		}
		for _, rival := range h.Rivals(both...) {
			fmt.Fprintf(os.Stderr, "warning: another Ralph loop may answer the same stops, so disable it: %s\n", text.Plain(rival))
		}
		if !proc.Installed("ralph") {
			fmt.Fprintln(os.Stderr, "warning: the hook calls `ralph`, which is not on PATH: put it there")
		}
		_, err = fmt.Fprintln(out, h.Note)
		return err
	})
}

func uninstallCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "uninstall HOST",
		Short:   "Take out what install added",
		Example: "  ralph uninstall claude",
	}
	return forHost(cmd, func(out io.Writer, h host.Host, dir string, _ []string) error {
		changes, err := h.Uninstall(dir)
		return printChanges(out, changes, err, "It is not installed in "+text.Plain(dir)+".")
	})
}

// forHost has cmd act on the host that it names, in the chosen one of that host's two folders.
func forHost(cmd *cobra.Command, act func(out io.Writer, h host.Host, dir string, both []string) error) *cobra.Command {
	user := cmd.Flags().Bool("user", false, "in your own settings, for every project")
	cmd.Args, cmd.ValidArgs = cobra.MatchAll(allGiven, cobra.MaximumNArgs(1)), host.Names()
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		h, err := host.Named(args[0])
		if err = errors.Join(usage.Wrap(err), refuseInLane()); err != nil {
			return err
		}
		root, err := workingDir()
		if err != nil {
			return err
		}
		if top, _, ok := git.Locate(root); ok {
			root = top
		}
		dir := h.ProjectDir(root)
		own, noHome := h.UserDir()
		both := []string{dir, own}
		if *user && noHome != nil {
			return noHome
		} else if *user {
			dir = own
		}
		return act(cmd.OutOrStdout(), h, dir, both)
	}
	return cmd
}

// printChanges prints the changes, also those made before a failure, and returns err.
func printChanges(out io.Writer, changes []host.Change, err error, none string) error {
	if len(changes) == 0 && err == nil {
		fmt.Fprintln(out, none)
	}
	for _, c := range changes {
		fmt.Fprintf(out, "%s %s\n", c.Verb, text.Plain(c.Path))
	}
	return err
}
