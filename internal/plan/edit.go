package plan

import "time"

// An Edit is a change that the engine makes to a plan file. Items and checks
// are named by their index.
type Edit interface{ edit() }

// SetState makes an item Done, Open or Blocked.
type SetState struct {
	Item  int
	State State
}

// Flips returns, for each item that some edits make done or open, whether it
// ends up done. That is all that a format with no other marks can write.
func Flips(edits []Edit) map[int]bool {
	flips := map[int]bool{}
	for _, edit := range edits {
		if set, ok := edit.(SetState); ok && (set.State == Done || set.State == Open) {
			flips[set.Item] = set.State == Done
		}
	}
	return flips
}

// SetNotes replaces an item's notes.
type SetNotes struct {
	Item  int
	Notes string
}

// SetAttempts replaces an item's count of failed attempts.
type SetAttempts struct{ Item, Attempts int }

// SetCheck ticks or clears a check.
type SetCheck struct {
	Check int
	Done  bool
}

// SetStatus records the state of the run. A Stuck status replaces the plan's
// account of why, if Why is given; Finished removes it.
type SetStatus struct {
	Status
	Why *Impasse
}

// AddItem appends an open item, with the lowest priority and no dependencies.
// It is applied alone, and adds again if it is applied again. Add checks the result.
type AddItem struct {
	Title string // one line
	Body  string // may be empty
}

// An Impasse tells the owner why a run could not go on.
type Impasse struct {
	Time    time.Time
	Command string
	Output  string
	Tried   string
	Next    string
}

func (SetState) edit()    {}
func (SetNotes) edit()    {}
func (SetAttempts) edit() {}
func (SetCheck) edit()    {}
func (SetStatus) edit()   {}
func (AddItem) edit()     {}
