package cli

import (
	"github.com/spf13/cobra"

	"ralph/internal/demo"
)

func demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Watch a whole run on a sample project, with a scripted agent",
		Long: `Run the real engine on a sample project in a temporary folder. The agent is a shell
script that lies, breaks a test and hands in a stub. It needs only git, and touches nothing of yours.`,
		Example: "  ralph demo",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return demo.Run(cmd.Context(), cmd.OutOrStdout()) },
	}
}
