package cli

import (
	"os"
	"slices"

	"github.com/spf13/cobra"
)

// Root returns the ralph command.
func Root() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "ralph",
		Short: "Run coding agents through a plan, unattended, and keep only verified work",
		Long: `ralph has a coding agent work through your plan, one item in each fresh context.
It runs your tests itself, commits what passes, and keeps what does not.`,
		Example: `  ralph demo
  ralph run plans/prd.json`,
	}
	// This one runs after every turn of every conversation, and needs no other's flags.
	if slices.Equal(os.Args[1:], []string{"hook", "stop"}) {
		root.AddCommand(hookCommand())
		return root
	}
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Plan and run:", []*cobra.Command{
			demoCommand(),
			initCommand(),
			planCommand(),
			checkCommand(),
			RunCommand(nil),
			GateCommand(),
			swarmCommand(),
			watchCommand(),
		}},
		{"See a run:", []*cobra.Command{
			statusCommand(),
			logCommand(),
			reportCommand(),
			serveCommand(),
			verifyCommand(),
			proveCommand(),
		}},
		{"Steer a run:", []*cobra.Command{
			answerCommand(),
			reviseCommand(),
			addCommand(),
			acceptCommand(),
			dismissCommand(),
			retryCommand(),
			steerCommand(),
			stopCommand(),
		}},
		{"Inside an interactive agent:", []*cobra.Command{
			installCommand(),
			uninstallCommand(),
			setupCommand(),
			startCommand(),
			cancelCommand(),
			hookCommand(),
		}},
		{"Upkeep:", []*cobra.Command{
			doctorCommand(),
			cleanCommand(),
		}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	root.SetHelpCommandGroupID("Upkeep:")
	root.SetCompletionCommandGroupID("Upkeep:")
	return root
}
