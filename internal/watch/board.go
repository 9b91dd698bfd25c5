package watch

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"time"

	"ralph/internal/git"
	"ralph/internal/text"
	"ralph/internal/tracker"
	"ralph/internal/ui"
)

// A State is where an issue stands.
type State string

// The states.
const (
	Ready    State = "ready" // it waits for its turn
	Working  State = "working"
	Blocked  State = "blocked" // by another issue
	Asked    State = "asked"   // it waits for an answer
	Stuck    State = "stuck"   // it waits for a maintainer
	InReview State = "in_review"
	Done     State = "done"    // its pull request was merged or closed
	Ignored  State = "ignored" // the label does not count
	Failing  State = "failing" // something outside the issue went wrong, and will be tried again
)

func (s State) words() string { return ui.Spaced(s) }

func (s State) tone() ui.Tone {
	switch s {
	case Working:
		return ui.Busy
	case InReview, Done:
		return ui.Good
	case Asked, Stuck, Ignored:
		return ui.Warn
	case Failing:
		return ui.Bad
	}
	return ui.Quiet
}

// A board is the watch's cache of the labelled issues, with one card for each. It saves requests, and `ralph status`
// shows it.
type board struct {
	Repo    string    `json:"repo"`
	Label   string    `json:"label"`
	PID     int       `json:"pid,omitempty"`
	Trouble string    `json:"trouble,omitempty"` // the failure for which all requests are paused
	Polled  time.Time `json:"polled,omitzero"`
	Synced  time.Time `json:"synced,omitzero"` // when every issue was last read

	// Cursor is the server's time at the last poll. Every change up to then has marked its card stale.
	Cursor time.Time `json:"cursor,omitzero"`
	// Seen holds the changes that were handled, and that the next poll will list again.
	Seen  map[string]time.Time `json:"seen,omitempty"`
	Cards map[int]*card        `json:"cards"`
}

// A card is one issue on the board.
type card struct {
	Number  int       `json:"number"`
	Title   string    `json:"title"`
	URL     string    `json:"url"`
	Rank    int       `json:"rank"`
	Created time.Time `json:"created"`

	State    State    `json:"state"`
	Detail   string   `json:"detail,omitempty"`
	Branch   string   `json:"branch,omitempty"`
	Pull     int      `json:"pull,omitempty"`
	PullURL  string   `json:"pull_url,omitempty"`
	Blockers []string `json:"blockers,omitempty"`
	Spent    spent    `json:"spent,omitzero"`

	Stale   bool          `json:"stale,omitempty"` // the issue must be read again
	Due     time.Time     `json:"due,omitzero"`    // but not before this time
	Backoff time.Duration `json:"backoff,omitempty"`
	Reread  time.Time     `json:"reread,omitzero"` // the server time at which to look for comments that polls miss

	// The commits of the default branch and of the issue's branch at the last reading, and the CI result for Head.
	Base   git.ID    `json:"base,omitempty"`
	Head   git.ID    `json:"head,omitempty"`
	Moved  time.Time `json:"moved,omitzero"` // when Head was first seen
	CI     ci        `json:"ci,omitempty"`
	Probed time.Time `json:"probed,omitzero"`
}

// board loads the board, or returns an empty one if it cannot be read.
func (h home) board() *board {
	b := &board{}
	if load(h.path("board.json"), b) != nil || b.Cards == nil {
		return &board{Cards: map[int]*card{}}
	}
	return b
}

func (b *board) save(h home) error { return store(h.path("board.json"), b) }

// begin prepares the board for a new process, and cancels all waits.
func (b *board) begin(repo, label string) {
	if b.Repo != repo || b.Label != label {
		b.Synced = time.Time{}
	}
	b.Repo, b.Label, b.PID, b.Trouble = repo, label, os.Getpid(), ""
	for _, c := range b.Cards {
		c.Due = time.Time{}
	}
}

// inOrder returns the cards by priority, and then by age.
func (b *board) inOrder() []*card {
	return slices.SortedFunc(maps.Values(b.Cards), func(a, b *card) int {
		return cmp.Or(a.Rank-b.Rank, a.Created.Compare(b.Created), a.Number-b.Number)
	})
}

// markStale has the card read again: at once, unless it is waiting after a failure.
func (c *card) markStale() {
	if c.Stale = true; c.State != Failing {
		c.Due = time.Time{}
	}
}

func (c *card) describe(issue tracker.Issue) {
	c.Number, c.Title, c.URL = issue.Number, text.OneLine(issue.Title, 200), issue.URL
	c.Rank, c.Created = rank(issue.Labels), issue.Created
}

// update copies the result of inspect to the card.
func (c *card) update(v *view) {
	c.describe(v.issue)
	if c.Head != v.head {
		c.Moved = time.Now()
	}
	if v.task == nil {
		c.Backoff = 0
	}
	c.State, c.Detail, c.Branch, c.Pull, c.PullURL, c.Blockers, c.Spent = v.state, v.detail, v.branch, v.pull.Number, v.pull.URL, v.blockers, v.thread.spent(time.Time{})
	c.Base, c.Head, c.CI, c.Probed = v.base, v.head, ciOf(v.checks), time.Now()
	c.Stale, c.Due = v.again > 0, time.Now().Add(v.again)
}
