package gate

import (
	"context"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"ralph/internal/proc"
)

// Missing returns the programs that a command names and the shell cannot find.
// It runs none of them. A path is left out, since a plan may have yet to write it.
func Missing(ctx context.Context, command string) []string {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return nil
	}
	var names, functions []string
	for node := range syntax.Preorder(file) {
		switch n := node.(type) {
		case *syntax.FuncDecl:
			functions = append(functions, n.Name.Value)
		case *syntax.CallExpr:
			if len(n.Args) > 0 && !slices.Contains(names, n.Args[0].Lit()) {
				names = append(names, n.Args[0].Lit())
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return name == "" || strings.Contains(name, "/") || slices.Contains(functions, name) ||
			proc.Run(ctx, proc.Command{Argv: append(proc.Shell(`command -v -- "$0"`), name)}) == nil
	})
}
