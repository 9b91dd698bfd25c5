package journal

import (
	"slices"
	"time"

	"ralph/internal/evidence"
	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/workflow"
)

// State is the fold of a run's events.
type State struct {
	Run
	Head
	Start Start // the latest invocation
	End   End   // its Status is Running until one is recorded

	Items   []*Item
	Final   Item     // the final task, which is about the plan as a whole
	Manual  []string // checks that are left to a person
	LeftOut []string // says which unfinished entries of the plan are not run

	Iterations     int    // of the latest invocation
	Streak         Streak // of the latest invocation
	Wasted         Waste  // of the latest invocation
	Replans, Marks int    // how often the plan, or an item's state, has changed
	// Epoch counts what voids the closing gates: a new invocation, a change by the owner, a reopened item.
	Epoch int
	// Trusted is the tree whose gates judged all work, in a journal from before there was Retained.
	Trusted    git.ID
	retains    bool
	Turns      int
	CheckCount int
	Checks     []RunningCheck
	Usage      Usage
	Unpriced   int // turns whose cost is unknown

	Lessons     []Lesson   // failed attempts that the plan files do not show yet
	Notes       []string   // the owner's, for prompts
	Proposals   []Proposal // that wait for the owner
	Proposed    []string   // the titles of all that there have been
	Joined      int        // how many of them became items by themselves
	Recent      []string   // the closing words of the latest landings
	Unheard     []string   // of Notes, those that no prompt has had
	Warnings    []string
	Flaky       []string
	RedGates    []string // the notices of gates that were red when the latest invocation began
	RedBaseline bool     // there is such a gate; known as its run ends, before any notice
	PullRequest string
	Published   git.ID // the tip as the pull request last got it

	Paused     bool
	Stopping   bool // the owner has asked the live run to stop
	WaitUntil  time.Time
	WaitReason string
	Idle       string // why a free lane has had no item since the last turn began

	CreatedAt, StartedAt, UpdatedAt time.Time
	Elapsed                         time.Duration // inside invocations

	byID map[string]*Item
}

// Waste counts, by cause, the contexts whose work another had to go over again.
type Waste struct{ Overlap, Conflicts int }

// A Head is where the verified work stands. Nothing in it is changed in place, so a copy can be kept.
type Head struct {
	// Tip is the last verified commit. Verified is its tree with the plan files that
	// are not committed; in place, it is the checkout as last verified or adopted.
	Tip, Verified git.ID
	Origin        git.ID // the first verified tree
	// What the owner's branch and files were last known to hold.
	BranchTip, CheckoutTree git.ID
	Behind                  string // why they do not hold Tip and Verified
	Replaced                git.ID // the last tip that a landing took the place of

	Retained []evidence.Retained
	// Plan is as Verified has it, with its items in the order of State.Items. Only a live run has it.
	Plan *plan.Plan

	index map[string]int // of the items, by key
}

// Spec returns what the plan says of the item with that key, or the zero Item.
func (h Head) Spec(key string) plan.Item {
	if i, ok := h.index[key]; ok {
		return h.Plan.Items[i]
	}
	return plan.Item{}
}

// Position returns the index of the item with that key, or -1.
func (h Head) Position(key string) int {
	if i, ok := h.index[key]; ok {
		return i
	}
	return -1
}

// An Item is an item of the plan, and all that has happened to it.
type Item struct {
	Outline
	Task         Task
	Turn         *Turn // under way, or left open by an engine that died
	Activity     string
	IdleAttempts int       // its latest attempts of this invocation that changed nothing
	Since        time.Time // when its step began

	Why      string // it is blocked, held or reopened; with the Reason Asked, its agent's whole question
	Reason   Reason
	Recovery string // the latest ref that keeps its unlanded work

	Commit        git.ID
	Before, After git.ID // the verified trees on either side of its landing
	Work          git.ID // the Task.Tree that landed
	Evidence      Evidence
	Changed       evidence.Changed
	Proof         evidence.Proof
	Notes         []Note // in the order in which they were made
	Revision      string // the owner's request for a change that has not landed yet
	Validated     bool   // it has had its closing look
	Reviews       []Review
	Notified      []string // what its tracker has heard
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

// Item returns the item with that id, the final task for "", or nil.
func (s *State) Item(id string) *Item {
	if id == "" {
		return &s.Final
	}
	return s.byID[id]
}

// Keyed returns the item with that key, the final task for "", or nil.
func (s *State) Keyed(key string) *Item {
	if i, ok := s.index[key]; ok {
		return s.Items[i]
	} else if key == "" {
		return &s.Final
	}
	return nil
}

// Landed reports whether the item with that key is done, by work of this run.
func (s *State) Landed(key string) bool {
	it := s.Keyed(key)
	return it != nil && it.Work != ""
}

// Closed reports whether every item is settled, and the final task has passed on the verified tree.
func (s *State) Closed() bool {
	return s.Final.Task.Step == workflow.Done && s.Final.Task.Epoch == s.Epoch && s.Final.Task.From == s.Verified &&
		!slices.ContainsFunc(s.Items, func(it *Item) bool { return !it.State.Settled() })
}

// Hosted returns the item whose turn is with a conversation, or nil.
func (s *State) Hosted() *Item {
	for _, it := range append([]*Item{&s.Final}, s.Items...) {
		if it.Turn != nil && it.Turn.Hosted {
			return it
		}
	}
	return nil
}

// All returns the items, and after them the final task.
func (s *State) All() []*Item { return append(slices.Clip(s.Items), &s.Final) }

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

// Workable reports whether a task may work on the item: it is open, or the final task.
func (it Item) Workable() bool { return it.State == plan.Open || it.Key == "" }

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

// Accepted returns the keys of the items whose work the owner has accepted, and that have yet to land.
func (s *State) Accepted() (keys []string) {
	for _, it := range s.Items {
		if it.State == plan.Open && it.Task.Accepted {
			keys = append(keys, it.Key)
		}
	}
	return keys
}
