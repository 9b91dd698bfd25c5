// Package control is how a run is told what to do from outside: the owner's
// requests, the inbox that carries them to a live run, and the reasons to stop.
package control

import (
	"fmt"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/usage"
)

// A Verb is what the owner asks of a run.
type Verb string

// The verbs.
const (
	Stop    Verb = "stop"
	StopNow Verb = "stop_now"
	Cancel  Verb = "cancel" // StopNow, for a conversation's loop
	Pause   Verb = "pause"
	Resume  Verb = "resume"
	Steer   Verb = "steer"
	Retry   Verb = "retry"   // with no items: all that are blocked or held
	Accept  Verb = "accept"  // held items, or proposals
	Unsteer Verb = "unsteer" // Text is the note to take back
	Answer  Verb = "answer"  // one blocked or held item
	Revise  Verb = "revise"  // one item that is done
	Add     Verb = "add"     // Text is the new item
	Dismiss Verb = "dismiss" // proposals
)

// A Request is the owner's word to a run, live or not.
type Request struct {
	Verb  Verb     `json:"verb"`
	Items []string `json:"items,omitempty"`
	Text  string   `json:"text,omitempty"`
}

const noteLimit = 2000

// Check refuses a request that the run's state does not allow.
func (r Request) Check(s *journal.State) error {
	if r.Verb == Steer && (strings.TrimSpace(r.Text) == "" || len(r.Text) > noteLimit) {
		return usage.Errorf("a note must have from 1 to %d bytes: put longer guidance in the plan", noteLimit)
	}
	for _, id := range r.Items {
		switch it := s.Item(id); {
		case it == nil || id == "":
			return usage.Errorf("the plan has no item %q: `ralph status` lists them", id)
		case r.Verb == Accept && it.State != plan.Held:
			return usage.Errorf("%s is %s, and only a held item can be accepted: `ralph status` says what each needs", id, it.State)
		case it.State.Settled():
			return usage.Errorf("%s is %s, so there is nothing to retry: reopen it in the plan to have it done again", id, it.State)
		}
	}
	return nil
}

// A Halt is the error that ends a run for a reason that is no fault.
type Halt struct{ journal.End }

func (h *Halt) Error() string { return h.Detail }

// Haltf returns a Halt.
func Haltf(reason journal.Reason, format string, args ...any) *Halt {
	return &Halt{journal.End{Status: journal.Stopped, Reason: reason, Detail: fmt.Sprintf(format, args...)}}
}

// Urgent reports whether the verb ends the agents at once.
func (v Verb) Urgent() bool { return v == StopNow || v == Cancel }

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
