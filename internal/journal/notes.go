package journal

import "slices"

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

// applyToNotes folds what the owner and the agents tell each other.
func (s *State) applyToNotes(e Event) {
	switch {
	case e.Type == Steered && !slices.Contains(s.Notes, e.Text):
		s.Notes = append(s.Notes, e.Text)
	case e.Type == Unsteered:
		s.Notes = slices.DeleteFunc(slices.Clone(s.Notes), func(note string) bool { return note == e.Text })
	case e.Type == Proposed && e.Proposal != nil:
		s.Proposals = append(s.Proposals, *e.Proposal)
	case e.Type == Decided && e.Proposal != nil:
		s.Proposals = slices.DeleteFunc(slices.Clone(s.Proposals), func(p Proposal) bool { return p.ID == e.Proposal.ID })
	case e.Type == Noted && e.Note != nil:
		if it := s.Item(e.Item); it != nil && !slices.Contains(it.Notes, *e.Note) {
			it.Notes = append(it.Notes, *e.Note)
		}
	}
}
