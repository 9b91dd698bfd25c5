// Command ralph-fleet runs a plan's agents and gates on a pool of machines, through Temporal.
package main

import (
	"os"

	"ralph/internal/cli"
	"ralph/internal/fleet"
)

func main() { os.Exit(cli.Main(fleet.Root)) }
