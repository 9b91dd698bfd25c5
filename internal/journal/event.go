// Package journal is a run's append-only event log, and the state folded from
// it. The engine decides from that state and every view shows it, so there is
// no other record to disagree with.
package journal

import (
	"encoding/json"
	"time"

	"ralph/internal/evidence"
	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/workflow"
)

// Version is the format that this program writes.
const Version = 1

// Type says what an event records. Each comment names the fields that it sets.
type Type string

// The events. A reader skips types that it does not know.
const (
	Created       Type = "created"       // Version, Run: always the first record
	Started       Type = "started"       // Start: one invocation
	Planned       Type = "planned"       // Plan: as the owner has changed it
	Stepped       Type = "stepped"       // Item, Task
	TurnStarted   Type = "turn_started"  // Item, Turn
	Activity      Type = "activity"      // Item, Text: what its agent is doing
	TurnEnded     Type = "turn_ended"    // Item, Turn, Reply
	GatesStarted  Type = "gates_started" // Item, Check
	GatesEnded    Type = "gates_ended"   // Item, Check
	GatesAdded    Type = "gates_added"   // Gates: detected as the project appeared
	Refused       Type = "refused"       // Item, Text: why its work is going back
	Failed        Type = "failed"        // Item, Text, Notes: an attempt is over and charged; State, if the agent gave the item up
	Kept          Type = "kept"          // Item, Ref: where unlanded work is
	Reviewed      Type = "reviewed"      // Item, Review
	Marked        Type = "marked"        // Item, State, and Text, Reason or Evidence
	Landed        Type = "landed"        // Item, Landing; Plan, if it adds an item
	Observed      Type = "observed"      // Landing: in place, the checkout as the owner has left it
	FastForwarded Type = "published"     // Landing: the owner's branch and files have it; or Text: why not
	Waiting       Type = "waiting"       // Until, Text: for a usage limit
	LaneIdle      Type = "lane_idle"     // Text: why a free lane gets no item
	Wasted        Type = "wasted"        // Item, Reason: a fresh context has to go over its work again
	Steered       Type = "steered"       // Text: the owner's note to later prompts; Ref, as in Handled
	Unsteered     Type = "unsteered"     // Text: a note that the owner took back
	Noted         Type = "noted"         // Item, Note
	Proposed      Type = "proposed"      // Proposal
	Decided       Type = "decided"       // Proposal: it became an item, or was dismissed; Reason, if it joined by itself
	Handled       Type = "handled"       // Ref: the id of a request to the live run; Text: why it was refused
	Stopping      Type = "stopping"      // the owner asked for a stop, and work is winding down
	Paused        Type = "paused"        // no new turn starts
	Resumed       Type = "resumed"       // ends Paused
	Flaky         Type = "flaky"         // Text: a gate was both red and green on one tree
	Notice        Type = "notice"        // Text, and Item if it concerns one
	Warned        Type = "warned"        // Text: a notice that the summary repeats
	Notified      Type = "told"          // Item, Text: what its tracker is about to hear
	PullRequest   Type = "pull_request"  // Text: its address
	Abandoned     Type = "abandoned"     // the last invocation was found dead, some time after its last event
	Yielded       Type = "yielded"       // a hosted invocation goes on in another process
	Ended         Type = "ended"         // End
)

// An Event is one line of the journal. An empty Item means the plan as a whole.
// Any event of an item may carry its Task, as it stands after the event.
type Event struct {
	Time     time.Time   `json:"time"`
	Type     Type        `json:"type"`
	Version  int         `json:"version,omitempty"`
	Item     string      `json:"item,omitempty"`
	Text     string      `json:"text,omitempty"`
	Notes    string      `json:"notes,omitempty"`
	Ref      string      `json:"ref,omitempty"`
	State    plan.State  `json:"state,omitempty"`
	Reason   Reason      `json:"reason,omitempty"`
	Evidence Evidence    `json:"evidence,omitempty"`
	Until    time.Time   `json:"until,omitzero"`
	Gates    []plan.Gate `json:"gates,omitempty"`
	Run      *Run        `json:"run,omitempty"`
	Start    *Start      `json:"start,omitempty"`
	Plan     *Plan       `json:"plan,omitempty"`
	Task     *Task       `json:"task,omitempty"`
	Turn     *Turn       `json:"turn,omitempty"`
	Reply    *Reply      `json:"reply,omitempty"`
	Check    *Check      `json:"check,omitempty"`
	Review   *Review     `json:"review,omitempty"`
	Landing  *Landing    `json:"landing,omitempty"`
	Note     *Note       `json:"note,omitempty"`
	Proposal *Proposal   `json:"proposal,omitempty"`
	Streak   *Streak     `json:"streak,omitempty"` // no longer written, as the fold counts it
	End      *End        `json:"end,omitempty"`
	Idle     bool        `json:"idle,omitempty"` // the failed attempt changed nothing

	// Parsed is the plan as the event's verified tree has it. It is not stored.
	Parsed *plan.Plan `json:"-"`
}

// A Run is one plan on one branch.
type Run struct {
	ID        string   `json:"id"`
	Path      string   `json:"plan"` // from the workdir; empty in a loop with no plan
	Format    string   `json:"format"`
	Title     string   `json:"title,omitempty"`
	Workdir   string   `json:"workdir,omitempty"` // from the repository's root
	Branch    string   `json:"branch,omitempty"`
	PlanFiles []string `json:"books,omitempty"`   // the plan and progress files, from the root
	Prompt    string   `json:"prompt,omitempty"`  // of a loop with no plan
	Promise   string   `json:"promise,omitempty"` // that ends it
}

// A Start describes one invocation.
type Start struct {
	Command       string          `json:"command"` // what to type to go on
	Agent         string          `json:"agent"`
	Jobs          int             `json:"jobs"`
	MaxIterations int             `json:"max_iterations"`
	MaxAttempts   int             `json:"max_attempts"`
	Gates         []plan.Gate     `json:"gates"`
	Detected      bool            `json:"detected,omitempty"` // the gates were detected, not declared
	Growing       bool            `json:"growing,omitempty"`  // more gates will be detected, as the project appears
	InPlace       bool            `json:"in_place,omitempty"`
	Commit        bool            `json:"commit,omitempty"`
	Hosted        bool            `json:"hosted,omitempty"`   // a conversation drives it, from its stop hook
	Settings      json.RawMessage `json:"settings,omitempty"` // the engine's own record
}

// A Plan is the items and where the work stands, after the owner changed either.
type Plan struct {
	Items    []Outline `json:"items"`
	Manual   []string  `json:"manual,omitempty"`   // checks that are left to a person
	LeftOut  []string  `json:"left_out,omitempty"` // says which unfinished entries are no items, and why
	Tip      git.ID    `json:"tip,omitempty"`
	Verified git.ID    `json:"view,omitempty"`
	Owner    bool      `json:"owner,omitempty"` // Tip and Verified come from the owner's branch

	Retained []evidence.Retained `json:"retained,omitempty"`
	Retains  bool                `json:"retains,omitempty"` // unset only in an old journal, which has State.Trusted instead
}

// An Outline is what views need of a plan's item.
type Outline struct {
	ID        string     `json:"id"`
	Key       string     `json:"key"`
	Title     string     `json:"title"`
	State     plan.State `json:"state"`
	DependsOn []string   `json:"depends_on,omitempty"`
	Issue     string     `json:"issue,omitempty"`
}

// A Task is all that is needed to carry an item, or the closing of the run, on
// from where it stands. Its work is the difference between two trees.
type Task struct {
	workflow.Position
	Base    git.ID `json:"base,omitempty"` // the tip when the work began
	From    git.ID `json:"from,omitempty"`
	Tree    git.ID `json:"tree,omitempty"`
	Start   git.ID `json:"found,omitempty"` // Tree when this attempt began
	InPlace bool   `json:"in_place,omitempty"`
	// After has the items whose work was in From before it had landed: by key, the Tree of each.
	After map[string]git.ID `json:"after,omitempty"`

	Writer   Conversation `json:"writer,omitzero"` // the last that wrote
	Reviewer Conversation `json:"judge,omitzero"`  // the last that only read

	Feedback string `json:"feedback,omitempty"` // why the work came back
	Promise  string `json:"promise,omitempty"`
	Report   string `json:"report,omitempty"`  // the writer's last words
	Earlier  string `json:"earlier,omitempty"` // and those of the attempt's earlier turns
	Message  string `json:"message,omitempty"` // of its own commit

	Assumed []string `json:"assumed,omitempty"` // by the agents that wrote the work
	Heard   int      `json:"heard,omitempty"`   // how many of the owner's answers its last writer had
	Owed    *Owed    `json:"owed,omitempty"`

	// Of the final task: State.Epoch when it ran the gates. In any other, they have to run again.
	Epoch    int      `json:"epoch,omitempty"`
	StillRed []string `json:"still_red,omitempty"` // tests that the closing gates excused, as red before the run
	Hidden   []string `json:"hidden,omitempty"`    // the hidden tests that failed when they last ran

	Dropped   bool `json:"dropped,omitempty"`    // work was put aside, so what was claimed of it is void
	Approved  bool `json:"approved,omitempty"`   // by a review of this work
	Accepted  bool `json:"accepted,omitempty"`   // by the owner
	Advised   bool `json:"advised,omitempty"`    // it has had its one correction on advice
	FreeRetry bool `json:"free_retry,omitempty"` // it has had its one uncharged attempt
}

// Conversation returns the one that a correction of the present step goes to.
func (t *Task) Conversation() *Conversation {
	if t.Writing() {
		return &t.Writer
	}
	return &t.Reviewer
}

// Lane returns the lane of the task's open turn, which may be nil, or of its conversation. With 0, any will do.
func (t *Task) Lane(open *Turn) int {
	if open != nil {
		return open.Lane
	} else if t.Pending != "" {
		return t.Conversation().Lane
	}
	return 0
}

// Checkout returns From, which is Base with the owner's uncommitted files. It returns "" if From also has the work of other items.
func (t *Task) Checkout() git.ID {
	if len(t.After) > 0 {
		return ""
	}
	return t.From
}

// Owed are failing tests that the closing validation wrote. The work must include them unchanged, and pass them.
type Owed struct {
	evidence.Retained
	Base git.ID `json:"base"` // the tree to which it added them
}

// Names returns the tests, or their files where the gate does not name any. o may be nil.
func (o *Owed) Names() []string {
	if o == nil {
		return nil
	} else if len(o.Tests) == 0 {
		return o.Paths
	}
	return o.Tests
}

// A Conversation is an agent's session, which a correction goes back to.
type Conversation struct {
	Agent   string `json:"agent,omitempty"`
	Session string `json:"session,omitempty"`
	Lane    int    `json:"lane,omitempty"`
	Spent   Usage  `json:"spent,omitzero"`
}

// Add takes in a turn's session and usage. A new session starts the count again.
func (c *Conversation) Add(session string, used Usage) {
	if session != "" && session != c.Session {
		c.Session, c.Spent = session, Usage{}
	}
	c.Spent = c.Spent.Plus(used)
}

// A Turn is one call of an agent. Its files lie in the run's folder.
type Turn struct {
	ID      string `json:"id"`
	Role    string `json:"role"`
	Step    string `json:"step"`
	Agent   string `json:"agent"`
	Attempt int    `json:"attempt"`
	Lane    int    `json:"lane"`
	Fresh   bool   `json:"fresh,omitempty"`   // a new context, so an iteration
	Chooses bool   `json:"chooses,omitempty"` // its agent picks the item
	Prompt  string `json:"prompt"`            // a file
	Hosted  bool   `json:"hosted,omitempty"`  // it was handed to a conversation
	Log     string `json:"log"`               // a file
}

// A Reply is how a turn ended.
type Reply struct {
	End     string `json:"end"`
	Promise string `json:"promise,omitempty"`
	Detail  string `json:"detail,omitempty"`
	Usage   Usage  `json:"usage,omitzero"`
	Free    bool   `json:"free,omitempty"` // it met a limit, and was no iteration
	// For a turn that could write and ran to its end, one of these says whether the code changed.
	Idle    bool `json:"idle,omitempty"`
	Changed bool `json:"changed,omitempty"`
}

// Usage is what turns consumed. Without Priced, Cost is unknown, not zero.
type Usage struct {
	Input  int64   `json:"input_tokens,omitempty"` // without Cached
	Cached int64   `json:"cached_tokens,omitempty"`
	Output int64   `json:"output_tokens,omitempty"`
	Cost   float64 `json:"cost_usd,omitempty"`
	Priced bool    `json:"priced,omitempty"`
}

// Plus returns the sum, which is priced if any part is.
func (u Usage) Plus(v Usage) Usage {
	return Usage{u.Input + v.Input, u.Cached + v.Cached, u.Output + v.Output, u.Cost + v.Cost, u.Priced || v.Priced}
}

// A Check is one run of gates on one tree.
type Check struct {
	ID      string       `json:"id"`
	Purpose string       `json:"purpose"` // such as "baseline", "candidate", "as it was" or "final"
	Lane    int          `json:"lane"`
	Tree    git.ID       `json:"tree"`
	Log     string       `json:"log"`               // a file
	Results []GateResult `json:"results,omitempty"` // none when it was called off
}

// A GateResult is one gate's part in a check.
type GateResult struct {
	Name    string        `json:"name"`
	Command string        `json:"command"`
	Green   bool          `json:"green"`
	Summary string        `json:"summary,omitempty"`
	Tests   int           `json:"tests,omitempty"` // that ran, where they can be counted
	Took    time.Duration `json:"took_ns"`
}

// A Review is the verdict of a read-only agent.
type Review struct {
	Step     workflow.Step `json:"step"`
	Approved bool          `json:"approved"`
	Findings []string      `json:"findings,omitempty"`
	Tests    []string      `json:"tests,omitempty"` // that it wrote, and that fail; with none, a rejection is an opinion
	File     string        `json:"file"`            // its whole message
}

// Evidence is what was seen of a done item.
type Evidence string

// The levels, strongest first.
const (
	Proved    Evidence = "proved"
	Approved  Evidence = "reviewed"
	Gated     Evidence = "gated"
	Unchecked Evidence = "unchecked"
)

// A Landing moves the verified tree on. It is recorded before any ref moves.
type Landing struct {
	Commit    git.ID   `json:"commit,omitempty"` // empty when nothing is committed
	Verified  git.ID   `json:"view,omitempty"`
	Subject   string   `json:"subject,omitempty"`
	Done      []string `json:"done,omitempty"` // the items that it finishes
	Evidence  Evidence `json:"evidence,omitempty"`
	Before    git.ID   `json:"before,omitempty"`    // the tree that it changed
	Replaces  bool     `json:"replaces,omitempty"`  // its commit takes the place of the bookkeeping at the tip
	Unwritten int      `json:"unwritten,omitempty"` // the latest lessons, which came too late for its plan files

	Trusted  bool                `json:"new_bar,omitempty"` // no longer written: it made its tree State.Trusted
	Notes    []Note              `json:"notes,omitempty"`   // on its task
	Proof    evidence.Proof      `json:"proof,omitzero"`
	Changed  evidence.Changed    `json:"changed,omitzero"`   // what it did to tests and gates
	Retained []evidence.Retained `json:"retained,omitempty"` // all that is retained from here on
}

// A Streak counts what has gone wrong in a row.
type Streak struct {
	IdleTurns int      `json:"stalled,omitempty"`   // turns that changed nothing
	IdleItems []string `json:"-"`                   // the keys of items whose attempts changed nothing
	Exhausted int      `json:"exhausted,omitempty"` // items out of attempts
}

// Status is how an invocation ended, or that it has not.
type Status string

// The statuses.
const (
	Running     Status = "running"
	Complete    Status = "complete"
	Stopped     Status = "stopped"
	Interrupted Status = "interrupted"
)

// A Reason says why a run stopped, or why an item is held.
type Reason string

// The reasons.
const (
	ItemsBlocked  Reason = "blocked"
	ItemsHeld     Reason = "held"
	Stalled       Reason = "stalled"
	MaxIterations Reason = "max_iterations"
	MaxCost       Reason = "max_cost"
	MaxTime       Reason = "max_time"
	UsageLimit    Reason = "usage_limit"
	OwnerStopped  Reason = "stop_requested"
	AgentStopped  Reason = "agent_stopped"
	NotStarted    Reason = "not_started"
	Cancelled     Reason = "cancelled"
	RedAtStart    Reason = "red_at_start"
	GatesRed      Reason = "gates_red"
	NotValidated  Reason = "not_validated"
	HiddenRed     Reason = "hidden_red"
	Ready         Reason = "ready" // nothing is in the way any more
	BranchBehind  Reason = "branch_behind"
	Errored       Reason = "error"

	AlreadyDone Reason = "already_done" // its dependants go on
	Joined      Reason = "joined"       // a proposal became an item by itself
	Asked       Reason = "asked"        // its agent put a question to the owner
	Overlapped  Reason = "overlapped"   // it began on work that did not land as it was
	Conflicted  Reason = "conflicted"   // other work on the same lines landed first
)

// An End says how an invocation ended, and why.
type End struct {
	Status Status `json:"state"`
	Reason Reason `json:"reason,omitempty"`
	Detail string `json:"detail,omitempty"` // for a person: the cause, and any step besides running again
}
