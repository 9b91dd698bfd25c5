package journal

import (
	"slices"
	"time"

	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/workflow"
)

// State is the fold of a run's events.
type State struct {
	Run
	Start Start // the latest invocation
	End   End   // its Status is Running until one is recorded

	Items  []*Item
	Whole  Item     // the plan as a whole: its closing steps
	Manual []string // checks that are left to a person

	// The verified side. View is Tip's tree with the plan files that are not
	// committed; in place, it is the checkout as last verified or adopted.
	Tip, View git.ID
	// What the owner's branch and files were last known to hold.
	Published, Shown git.ID
	Behind           string // why they do not hold Tip and View
	// Origin is the first view. Bar is the last one whose gates the owner stands behind.
	Origin, Bar git.ID

	Iterations int    // of the latest invocation
	Streak     Streak // as its last process left it
	Turns      int
	CheckCount int
	Checks     []RunningCheck
	Usage      Usage
	Unpriced   int // turns whose cost is unknown

	Lessons     []Lesson // failed attempts that the plan files do not show yet
	Notes       []string // the owner's, for prompts
	Warnings    []string
	Flaky       []string
	PullRequest string

	Paused     bool
	WaitUntil  time.Time
	WaitReason string

	CreatedAt, StartedAt, UpdatedAt time.Time
	Elapsed                         time.Duration // inside invocations

	byID map[string]*Item
}

// An Item is an item of the plan, and all that has happened to it.
type Item struct {
	Outline
	Task     Task
	Turn     *Turn // under way, or left open by an engine that died
	Activity string
	Since    time.Time // when its step began

	Why      string // it is blocked, held or reopened
	Reason   Reason
	Recovery string // the latest ref that keeps its unlanded work

	Commit        git.ID
	Before, After git.ID // the views on either side of its landing
	Evidence      Evidence
	Validated     bool // it has had its closing look
	Reviews       []Review
	Told          []string // what its tracker has heard
	Usage         Usage
}

// A RunningCheck is a check that has not ended.
type RunningCheck struct {
	Check
	Item  string
	Since time.Time
}

// A Lesson is what one failed attempt leaves for the next.
type Lesson struct {
	Key, Text string
	Notes     string // that its agent added to the progress file
	Time      time.Time
}

// Item returns the item with that id, the whole for "", or nil.
func (s *State) Item(id string) *Item {
	if id == "" {
		return &s.Whole
	}
	return s.byID[id]
}

// Asked returns the item whose turn is with a conversation, or nil.
func (s *State) Asked() *Item {
	for _, it := range append([]*Item{&s.Whole}, s.Items...) {
		if it.Turn != nil && it.Turn.Hosted {
			return it
		}
	}
	return nil
}

// All returns the items, and after them the plan as a whole.
func (s *State) All() []*Item { return append(slices.Clip(s.Items), &s.Whole) }

// Count returns how many items are in a state.
func (s *State) Count(state plan.State) int {
	n := 0
	for _, it := range s.Items {
		if it.State == state {
			n++
		}
	}
	return n
}

// Step returns the step that the item is at, or "" when it is at none.
func (it *Item) Step() string {
	if it.Task.Ended() {
		return ""
	}
	return it.Task.Name()
}

// Findings returns what the last review of each kind left unresolved.
func (it *Item) Findings() []string {
	var open []string
	seen := map[workflow.Step]bool{}
	for _, r := range slices.Backward(it.Reviews) {
		if !seen[r.Step] && !r.Approved {
			open = slices.Concat(r.Findings, open)
		}
		seen[r.Step] = true
	}
	return open
}
