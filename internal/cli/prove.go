package cli

import (
	"errors"

	"github.com/spf13/cobra"
)

func proveCommand() *cobra.Command {
	return &cobra.Command{
		Use: "prove [RANGE]", Short: "Grade any commits", Example: "  ralph prove", Hidden: true,
		RunE: func(*cobra.Command, []string) error { return errors.New("`ralph prove` is not built yet") },
	}
}
