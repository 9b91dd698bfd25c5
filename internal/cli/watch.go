package cli

import (
	"errors"

	"github.com/spf13/cobra"
)

func watchCommand() *cobra.Command {
	return &cobra.Command{
		Use: "watch", Short: "Work from the tracker", Example: "  ralph watch", Hidden: true,
		RunE: func(*cobra.Command, []string) error { return errors.New("`ralph watch` is not built yet") },
	}
}
