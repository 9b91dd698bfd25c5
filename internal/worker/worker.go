// Package worker runs an agent on a tree, and gates on a tree. The engine sees
// two interfaces of plain data, so that another machine can serve them; Local
// serves them from lanes on this one.
package worker

import (
	"context"
	"time"

	"ralph/internal/agent"
	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/plan"
)

// AgentEmail is the committer address of every commit that an agent makes.
const AgentEmail = "agent@ralph.invalid"

// Agents runs agent turns.
type Agents interface {
	// Turn runs one turn and snapshots what it left. When ctx is done it still
	// snapshots, and returns End Interrupted with a nil error.
	Turn(ctx context.Context, t Turn, l Listener) (Reply, error)
	// Resume settles a turn that a dead engine left open.
	Resume(ctx context.Context, t Turn, l Listener) (Reply, error)
}

// Gates runs gates.
type Gates interface {
	// Check returns a result for each gate that it ran, in order.
	Check(ctx context.Context, c Check) ([]gate.Result, error)
}

// A Turn is one call of an agent.
type Turn struct {
	ID      string     `json:"id"` // unique across runs
	Role    string     `json:"role"`
	Item    string     `json:"item,omitempty"`
	Plan    string     `json:"plan,omitempty"`
	Attempt int        `json:"attempt"`
	Lane    int        `json:"lane"` // from 1; one turn at a time on each
	Agent   agent.Spec `json:"agent"`
	// ReadOnly drops whatever the agent writes. In place that cannot be done, so
	// the reply shows it.
	ReadOnly bool `json:"read_only,omitempty"`
	// InLane tells Resume that the turn began in a lane, though the work is now in place.
	InLane bool `json:"in_lane,omitempty"`

	Base git.ID `json:"base,omitempty"` // the lane's HEAD; "" in an empty repository
	Tree git.ID `json:"tree"`           // the files it starts with, shown as uncommitted changes
	Kept git.ID `json:"kept,omitempty"` // a commit of earlier work on the item, which the prompt may name

	Prompt string `json:"prompt"`
	// FollowUp continues Session. A lane that is still at Tree is left as it is.
	FollowUp string      `json:"follow_up,omitempty"`
	Session  string      `json:"session,omitempty"`
	Spent    agent.Usage `json:"spent"`

	Setup string `json:"setup,omitempty"` // "": detected from the tree

	// Zero is no limit. After a WAIT promise, what the agent started has
	// WaitTimeout to end by itself.
	Timeout     time.Duration `json:"timeout,omitempty"`
	IdleTimeout time.Duration `json:"idle_timeout,omitempty"`
	WaitTimeout time.Duration `json:"wait_timeout,omitempty"`

	Log string `json:"log,omitempty"` // a file, appended to
}

// A Reply is what a turn came to.
type Reply struct {
	agent.Result
	Tree       git.ID   `json:"tree"`
	Message    string   `json:"message,omitempty"`    // of the agent's own last commit
	Submodules []string `json:"submodules,omitempty"` // edited ones; their patch is at Turn.Log+".patch"
	Dropped    Dropped  `json:"dropped,omitzero"`
	// Withheld says, a line each, which files held a secret of another machine.
	// Tree has them as they were before the turn.
	Withheld []string `json:"withheld,omitempty"`
}

// A Listener follows a turn as it runs. Either function may be nil.
type Listener struct {
	// Activity gets a short line for each thing that the agent does.
	Activity func(string)
	// Gate answers `ralph gate`, typed in the lane while it holds tree.
	Gate func(ctx context.Context, tree git.ID) (ok bool, report string)
}

type agentWaitsKey struct{}

// Ask calls l.Gate with a context for which AgentWaits is true.
func (l Listener) Ask(ctx context.Context, tree git.ID) (ok bool, report string) {
	return l.Gate(context.WithValue(ctx, agentWaitsKey{}, true), tree)
}

// AgentWaits reports whether ctx serves an agent's `ralph gate`. Such work must
// not wait for that agent, or for a server of its own, to end.
func AgentWaits(ctx context.Context) bool { return ctx.Value(agentWaitsKey{}) != nil }

// A Check is one run of gates on a tree.
type Check struct {
	Base git.ID `json:"base,omitempty"`
	Tree git.ID `json:"tree"`
	Lane int    `json:"lane"` // from 1, numbered apart from agent lanes; one check at a time on each
	// In place, gates run in the checkout if that holds Tree. With Here it may
	// differ in the files of Ignore, and by new files that earlier gates wrote.
	Here   bool     `json:"here,omitempty"`
	Ignore []string `json:"ignore,omitempty"`
	// Gates run in order, up to the first that is not green and whose command is
	// not in Tolerate. A failed setup is the one result, for the first gate.
	Gates    []plan.Gate   `json:"gates"`
	Tolerate []string      `json:"tolerate,omitempty"`
	InLane   bool          `json:"in_lane,omitempty"` // though the checkout may hold Tree
	Setup    string        `json:"setup,omitempty"`
	Timeout  time.Duration `json:"timeout,omitempty"` // for each gate, and for setup
	Log      string        `json:"log,omitempty"`
	// Limit bounds the gates together, from the end of setup; zero is none. The gate that
	// meets it is TimedOut unless it has failed already, and is the last to run.
	Limit time.Duration `json:"limit,omitempty"`
	// Hidden lays the files of Access.Hidden over the tree, in a lane that is then
	// erased. Nothing is logged, and results hold no words but the names of tests.
	Hidden bool `json:"hidden,omitempty"`
}
