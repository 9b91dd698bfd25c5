package engine

import (
	"errors"
	"fmt"

	"ralph/internal/journal"
)

// A UsageError is bad usage, settings or plan: no agent was started, and nothing changed.
type UsageError struct{ Err error }

func (e *UsageError) Error() string { return e.Err.Error() }
func (e *UsageError) Unwrap() error { return e.Err }

// Usagef returns a UsageError.
func Usagef(format string, args ...any) error { return &UsageError{fmt.Errorf(format, args...)} }

// A BusyError means that another run holds the lock.
type BusyError struct{ PID int }

func (e *BusyError) Error() string {
	who := "another run"
	if e.PID > 0 {
		who = fmt.Sprintf("another run (process %d)", e.PID)
	}
	return who + " holds the lock on this checkout: watch it with `ralph status`, or end it with `ralph stop`"
}

// ErrYield is what an Agents returns for a turn that is answered in a later
// process. Run then returns it too, and leaves the turn open for Resume.
var ErrYield = errors.New("the turn goes on elsewhere")

// errHalted unwinds a task that may go no further in this invocation.
var errHalted = errors.New("the run is stopping")

// A stopError cancels everything under way, and ends the run for a reason that is no fault.
type stopError struct{ journal.End }

func (e *stopError) Error() string { return e.Detail }

func stopped(reason journal.Reason, format string, args ...any) *stopError {
	return &stopError{journal.End{Status: journal.Stopped, Reason: reason, Detail: fmt.Sprintf(format, args...)}}
}
