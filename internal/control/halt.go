package control

import (
	"fmt"

	"ralph/internal/journal"
)

// A Halt is the error that ends a run when nothing has gone wrong.
type Halt struct{ journal.End }

func (h *Halt) Error() string { return h.Detail }

// Haltf returns a Halt.
func Haltf(reason journal.Reason, format string, args ...any) *Halt {
	return &Halt{journal.End{Status: journal.Stopped, Reason: reason, Detail: fmt.Sprintf(format, args...)}}
}

// Halt returns why the run stops on this verb, or nil if it does not.
func (v Verb) Halt() *Halt {
	switch v {
	case Stop, StopNow:
		return Haltf(journal.OwnerStopped, "you asked it to stop")
	case Cancel:
		return Haltf(journal.Cancelled, "you cancelled the loop")
	}
	return nil
}
