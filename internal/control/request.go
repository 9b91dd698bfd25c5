// Package control defines the owner's requests, the inbox that carries them to a live run, and the reasons for which a
// run stops.
package control

import (
	"slices"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/text"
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

// A Request is an instruction from the owner to a run, live or not.
type Request struct {
	ID    string   `json:"id,omitempty"` // a live run's journal refers to it in its answer
	Verb  Verb     `json:"verb"`
	Items []string `json:"items,omitempty"`
	Text  string   `json:"text,omitempty"`
}

// WholePlan is the name by which the owner answers a question that belongs to no item.
const WholePlan = "plan"

// The size limits in bytes: of a note, which goes into every prompt, and of any other text.
const (
	noteLimit = 2000
	textLimit = 16 << 10
)

// Check refuses a request that the run's state does not allow.
func (r Request) Check(s *journal.State) error {
	if err := r.CheckText(); err != nil {
		return err
	}
	switch {
	case r.Verb == Unsteer && !slices.Contains(s.Notes, r.Text):
		return usage.Errorf("the run has no such note: `ralph status` lists them")
	case (r.Verb == Answer || r.Verb == Revise) && len(r.Items) != 1:
		return usage.Errorf("name one item to %s: `ralph status` lists them", r.Verb)
	}
	for _, id := range r.Items {
		if err := r.checkItem(s, id); err != nil {
			return err
		}
	}
	return nil
}

// CheckText refuses text that is empty or too long, where the verb takes any.
func (r Request) CheckText() error {
	switch blank := strings.TrimSpace(text.Plain(r.Text)) == ""; {
	case r.Verb == Steer && (blank || len(r.Text) > noteLimit):
		return usage.Errorf("a note must have from 1 to %d bytes: put longer guidance in the plan", noteLimit)
	case r.Verb != Answer && r.Verb != Revise && r.Verb != Add:
	case blank:
		return usage.Errorf("the text is empty: say what you want, in quotes")
	case len(r.Text) > textLimit:
		return usage.Errorf("the text is over %d KiB: put it in a file of the project, and name that", textLimit>>10)
	}
	return nil
}

func (r Request) checkItem(s *journal.State, id string) error {
	switch it, proposed := s.Item(id), s.Proposal(id) != nil; {
	case proposed && (r.Verb == Dismiss || r.Verb == Accept && it == nil):
	case r.Verb == Dismiss:
		return usage.Errorf("no proposal %q is waiting: `ralph status` lists them", id)
	case it == nil && r.Verb == Answer && id == WholePlan && s.Final.Why != "":
	case it == nil && r.Verb == Accept && id == WholePlan && s.Final.Why != "" && s.Final.Task.Owed != nil:
	case it == nil && proposed:
		return usage.Errorf("%s is a proposal: `ralph accept %[1]s` makes it an item", id)
	case it == nil || id == "":
		return usage.Errorf("the plan has no item %q: `ralph status` lists them", id)
	case r.Verb == Accept && it.State != plan.Held && (it.State != plan.Open || !it.Task.Accepted):
		return usage.Errorf("%s is %s, and only a held item can be accepted: `ralph status` says what each needs", id, it.State)
	case r.Verb == Revise && it.State != plan.Done && it.Revision == "":
		return usage.Errorf("%s is %s, and only a done item can be revised: `ralph answer %[1]s TEXT` speaks to one that is not", id, it.State)
	case r.Verb != Revise && it.State == plan.Done:
		return usage.Errorf("%s is done, so there is nothing to %s: `ralph revise %[1]s TEXT` asks for a change", id, r.Verb)
	case r.Verb != Revise && it.State.Settled():
		return usage.Errorf("%s is %s, so there is nothing to %s: reopen it in the plan to have it done", id, it.State, r.Verb)
	}
	return nil
}

// Lasts reports whether the verb also applies to a run that is not under way.
func (v Verb) Lasts() bool { return v.Halt() == nil && v != Pause && v != Resume }

// ChangesPlan reports whether the verb may write to the plan files.
func (v Verb) ChangesPlan() bool { return v.Lasts() && v != Steer && v != Unsteer && v != Dismiss }

// Urgent reports whether the verb ends the agents at once.
func (v Verb) Urgent() bool { return v == StopNow || v == Cancel }
