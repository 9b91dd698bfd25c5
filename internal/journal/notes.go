package journal

import (
	"fmt"
	"slices"

	"ralph/internal/plan"
)

// NoteKind says who wrote a note, and what for.
type NoteKind string

// The kinds of note.
const (
	Summary NoteKind = "summary" // the closing words of the agent whose work landed
	Assumed NoteKind = "assumed" // a choice of an agent's that the owner should know of
	Finding NoteKind = "finding" // a reviewer's remark that did not stop the work
	Answer  NoteKind = "answer"  // the owner's answer, or request for a change
)

// A Note is something that was said of an item, and that the owner should see.
type Note struct {
	Kind     NoteKind `json:"kind"`
	Text     string   `json:"text"`
	Question string   `json:"question,omitempty"` // what an answer answers; empty for a request for a change
}

// A Proposal is work that an agent found, and that the plan lacks.
type Proposal struct {
	ID    string `json:"id"` // P1, P2, …
	Title string `json:"title"`
	Body  string `json:"body,omitempty"`
	From  string `json:"from"` // the id of the item whose agent found it
}

// Item returns the item that the proposal would become.
func (p Proposal) Item() plan.AddItem { return plan.AddItem{Title: p.Title, Body: p.Body} }

// Proposal returns the waiting proposal with that id, or nil.
func (s *State) Proposal(id string) *Proposal {
	if i := slices.IndexFunc(s.Proposals, func(p Proposal) bool { return p.ID == id }); i >= 0 {
		return &s.Proposals[i]
	}
	return nil
}

// applyToNotes folds what the owner and the agents tell each other.
func (s *State) applyToNotes(e Event) {
	switch it := s.Item(e.Item); {
	case e.Type == Steered && !slices.Contains(s.Notes, e.Text):
		s.Notes, s.Unheard = append(s.Notes, e.Text), append(s.Unheard, e.Text)
	case e.Type == Unsteered:
		taken := func(note string) bool { return note == e.Text }
		s.Notes, s.Unheard = slices.DeleteFunc(slices.Clone(s.Notes), taken), slices.DeleteFunc(s.Unheard, taken)
	case e.Type == TurnStarted:
		s.Unheard = nil
	case e.Type == Proposed && e.Proposal != nil:
		s.Proposals, s.Proposed = append(s.Proposals, *e.Proposal), append(s.Proposed, e.Proposal.Title)
	case e.Type == Decided && e.Proposal != nil:
		s.Proposals = slices.DeleteFunc(slices.Clone(s.Proposals), func(p Proposal) bool { return p.ID == e.Proposal.ID })
		if e.Reason == Joined {
			s.Joined++
		}
	case it == nil:
	case e.Type == Noted && e.Note != nil:
		it.note(*e.Note)
	case e.Type == Landed && e.Landing != nil:
		s.noteLanding(it, e.Landing)
	}
}

// noteLanding gives a landing's notes to the item of its task.
func (s *State) noteLanding(it *Item, l *Landing) {
	const recent = 5
	for _, n := range l.Notes {
		if it.note(n); n.Kind == Summary {
			s.Recent = append(s.Recent[max(len(s.Recent)-recent+1, 0):], n.Text)
		}
	}
	for _, id := range l.Done {
		if done := s.byID[id]; done != nil {
			done.Revision = ""
		}
	}
}

// note adds a note, once. Of closing words it keeps the first, and the latest few.
func (it *Item) note(n Note) {
	const latest = 4
	it.Notes = append(slices.DeleteFunc(slices.Clone(it.Notes), func(old Note) bool { return old == n }), n)
	var words []int
	for i, kept := range it.Notes {
		if kept.Kind == Summary {
			words = append(words, i)
		}
	}
	if len(words) > latest+1 {
		it.Notes = slices.Delete(it.Notes, words[1], words[1]+1)
	}
	if n.Kind == Answer && n.Question == "" && it.State == plan.Done {
		it.Revision = n.Text
	}
}

// applyToEnd updates why a stopped or complete run is at rest, when the owner reopens, adds or answers something.
func (s *State) applyToEnd(e Event) {
	opens := e.Type == Marked && e.State == plan.Open && e.Task != nil || e.Type == Landed && e.Plan != nil
	if e.Type == Noted && e.Note != nil && e.Note.Kind == Answer && e.Note.Question == s.Final.Why && s.Final.Why != "" {
		opens, s.Final.Why, s.Final.Reason = true, "", ""
	}
	if !opens {
		return
	}
	if needed := s.End.Reason == ItemsBlocked || s.End.Reason == ItemsHeld || s.End.Reason == Ready; s.End.Status == Complete || s.End.Status == Stopped && needed {
		s.End = s.Rest()
	}
}

// Rest returns the End of a run that has work left and is not under way: blocked, held, or ready to go on.
func (s *State) Rest() End {
	are := func(n int) string {
		if n == 1 {
			return "1 item is"
		}
		return fmt.Sprintf("%d items are", n)
	}
	if n := s.Count(plan.Blocked); n > 0 {
		return End{Stopped, ItemsBlocked, are(n) + " blocked"}
	} else if n := s.Count(plan.Held); n > 0 {
		return End{Stopped, ItemsHeld, are(n) + " held for your decision"}
	}
	return End{Stopped, Ready, "it is ready to go on"}
}

// Carried returns a task that starts with a new budget from the work of t.
func (t Task) Carried() Task {
	return Task{Base: t.Base, From: t.From, Tree: t.Tree, InPlace: t.InPlace, After: t.After, Feedback: t.Feedback, Assumed: t.Assumed, Owed: t.Owed, Heard: t.Heard}
}

// Said returns the item's notes, with what was assumed in its work that has not landed.
func (it *Item) Said() []Note {
	notes := slices.Clip(it.Notes)
	for _, assumed := range it.Task.Assumed {
		if n := (Note{Kind: Assumed, Text: assumed}); !slices.Contains(notes, n) {
			notes = append(notes, n)
		}
	}
	return notes
}
