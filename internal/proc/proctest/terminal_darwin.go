package proctest

import (
	"os"

	"github.com/creack/pty"
)

// OpenTerminal returns the two ends of a new pseudo-terminal.
func OpenTerminal() (_, _ *os.File, _ error) { return pty.Open() }
