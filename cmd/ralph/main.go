// Command ralph runs coding agents through a plan, and verifies and commits their work.
package main

import (
	"os"

	"ralph/internal/cli"
)

func main() { os.Exit(cli.Main(cli.Root)) }
