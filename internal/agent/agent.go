// Package agent runs one turn of a coding agent and says what came of it.
//
// An adapter holds what is particular to one CLI: its command line, its login
// variables and the meaning of its events. Everything else is shared.
package agent

import (
	"io"
	"time"

	"ralph/internal/journal"
)

// A Spec chooses an agent.
type Spec struct {
	Name    string `json:"name,omitempty"`    // one of Names, or acp:CMD; empty with Command
	Command string `json:"command,omitempty"` // a shell command that is the agent
	Model   string `json:"model,omitempty"`
	Effort  string `json:"effort,omitempty"`
}

// String names the agent and its model for a person.
func (s Spec) String() string {
	switch {
	case s.Command != "":
		return s.Command
	case s.Model != "":
		return s.Name + " (" + s.Model + ")"
	}
	return s.Name
}

// Usage is what a turn consumed, in the form that the journal keeps.
type Usage = journal.Usage

// A Request describes one turn.
type Request struct {
	// Prompt is the whole prompt, any correction included.
	Prompt string
	// With both Session and FollowUp set, that session is resumed with FollowUp
	// alone. If the CLI cannot do so, a fresh session gets Prompt.
	Session, FollowUp string
	// Spent is the sum of the session's earlier turns, for CLIs that report
	// totals. A Result with another Session starts that sum anew.
	Spent Usage

	ReadOnly bool
	Confined bool // the supervisor confines writes, so the CLI's own sandbox is not needed

	Dir     string
	Scratch string // a writable folder outside the tree, for policy and settings files
	Env     []string
	// Root is the top of the lane that holds Dir, and Checkout that of the user's
	// checkout, for which it stands. Both are "" in place.
	Root, Checkout string

	// Log gets a readable account of what the agent said and did, and its stderr.
	Log io.Writer
	// Pulse is called on any output, with a short line such as
	// "Bash: go test ./..." when a tool starts, else with "".
	Pulse func(activity string)
}

// An End is the way that a turn ended.
type End string

// The ends of a turn.
const (
	Finished    End = "finished" // the agent gave its final message
	Crashed     End = "crashed"
	TimedOut    End = "timed_out" // set by the caller, which owns the clock
	Interrupted End = "interrupted"
	Limited     End = "limited"     // a usage or rate limit; Result.ResetAt may say until when
	Overloaded  End = "overloaded"  // the service is busy or out of reach
	Overflowed  End = "overflowed"  // the context is full
	Unavailable End = "unavailable" // cannot start, no login, no credit, unknown model
)

// A Result is what came of a turn.
type Result struct {
	End     End       `json:"end"`
	Text    string    `json:"text,omitempty"` // the end of the final message
	Session string    `json:"session,omitempty"`
	Detail  string    `json:"detail,omitempty"` // one line on why it did not finish
	ResetAt time.Time `json:"reset_at,omitzero"`
	Usage   Usage     `json:"usage"`            // of this turn alone
	Denied  []string  `json:"denied,omitempty"` // tool calls that the CLI refused
}
