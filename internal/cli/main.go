// Package cli is the command line: one file for each command, and the one place
// that turns errors into exit codes.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"ralph/internal/checkout"
	"ralph/internal/control"
	"ralph/internal/proc"
	"ralph/internal/text"
	"ralph/internal/usage"
)

// The exit codes.
const (
	exitOK          = 0
	exitError       = 1
	exitUsage       = 2
	exitStopped     = 3
	exitBusy        = 4
	exitInterrupted = 130
)

// An ExitCode is one that the program may end with.
type ExitCode struct {
	Code    int
	Meaning string
}

// ExitCodes explains the exit codes, for the reference.
func ExitCodes() []ExitCode {
	return []ExitCode{
		{exitOK, "success; for a run, every item is done, skipped or manual, and every gate passed on the final tree"},
		{exitError, "an error outside the plan: git, the disk, an agent that cannot start or log in, a gate that cannot run"},
		{exitUsage, "bad usage, settings or plan; no agent was started and nothing changed"},
		{exitStopped, "stopped with work left: blocked, held, out of budget, stalled or asked to stop; or a gate is red"},
		{exitBusy, "another run holds the lock"},
		{exitInterrupted, "interrupted"},
	}
}

// An exit is an error that ends the program with that code, and prints nothing.
type exit int

func (e exit) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// A fault is an error that a run has recorded as its end. Main prints it, and exits 1, even after Ctrl+C.
type fault struct{ error }

// version is stamped into a release by the linker.
var version string

// Version returns the release, or else what the Go toolchain recorded.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	} else if version == "" {
		return "devel"
	}
	return version
}

// Main runs the command that root returns on the program's arguments, and returns its exit code.
func Main(root func() *cobra.Command) int {
	proc.Init()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	cmd, started := root(), false
	Finish(cmd)
	cmd.Version, cmd.SilenceErrors, cmd.SilenceUsage = Version(), true, true
	cmd.SetVersionTemplate("{{.Name}} {{.Version}}\n")
	cmd.PersistentPreRun = func(*cobra.Command, []string) { started = true }
	if len(os.Args) > 1 && isNumber(os.Args[1]) { // `ralph 50` is `ralph run 50`
		cmd.SetArgs(append([]string{"run"}, os.Args[1:]...))
	}
	ran, err := cmd.ExecuteContextC(ctx)
	if err != nil && !started {
		err = usage.Errorf("%s\nSee `%s --help`.", strings.TrimSpace(err.Error()), ran.CommandPath())
	}
	if code, said := errors.AsType[exit](err); said || err == nil {
		return int(code)
	}
	if _, recorded := errors.AsType[fault](err); ctx.Err() != nil && !recorded {
		return exitInterrupted
	}
	fmt.Fprintf(os.Stderr, "%s: %s\n", cmd.Name(), text.Plain(err.Error()))
	if _, ok := errors.AsType[*usage.Error](err); ok {
		return exitUsage
	}
	if _, ok := errors.AsType[*checkout.BusyError](err); ok {
		return exitBusy
	}
	if _, ok := errors.AsType[*control.Halt](err); ok {
		return exitStopped
	}
	return exitError
}
