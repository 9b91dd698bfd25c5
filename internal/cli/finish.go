package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"ralph/internal/agent"
)

// Finish gives a tree of commands what all of them have in common: help and
// completion, and an error for a word that is no command.
func Finish(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		finish(cmd)
	}
}

func finish(cmd *cobra.Command) {
	switch {
	case cmd.Name() == "help":
		cmd.Args = func(help *cobra.Command, args []string) error {
			if _, rest, err := help.Root().Find(args); err != nil || len(rest) > 0 {
				return fmt.Errorf("there is no command %q", strings.Join(args, " "))
			}
			return nil
		}
	case !cmd.Runnable(): // cobra checks the arguments only of a command that runs
		cmd.Args, cmd.RunE = cobra.NoArgs, func(group *cobra.Command, _ []string) error { return group.Help() }
	case cmd.ValidArgsFunction != nil || len(cmd.ValidArgs) > 0:
	case strings.Contains(cmd.Use, "PLAN"):
		cmd.ValidArgsFunction = completePlan
	case cmd.Use == cmd.Name():
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	if cmd.Name() == "completion" {
		cmd.Example = fmt.Sprintf("  source <(%s completion bash)\n  %[1]s completion fish >~/.config/fish/completions/%[1]s.fish", cmd.Root().Name())
	}
	// It fails only for a command without that flag.
	_ = cmd.RegisterFlagCompletionFunc("agent", func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
		return agent.Names(), cobra.ShellCompDirectiveNoFileComp
	})
	for _, sub := range cmd.Commands() {
		finish(sub)
	}
}

// completePlan offers the files that can be plans, as the first argument.
func completePlan(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return []cobra.Completion{"json", "md"}, cobra.ShellCompDirectiveFilterFileExt
}

// allGiven requires each argument that the command's usage line names. Its error names the first that is missing.
func allGiven(cmd *cobra.Command, args []string) error {
	names := strings.Fields(cmd.Use)[1:]
	if len(args) >= len(names) {
		return nil
	}
	example, _, _ := strings.Cut(cmd.Example, "\n")
	return fmt.Errorf("%s is missing. For example:\n%s", strings.TrimSuffix(names[len(args)], "..."), example)
}
