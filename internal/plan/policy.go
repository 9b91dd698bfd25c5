package plan

// Pick says who chooses what an agent works on.
type Pick int

// The ways to choose.
const (
	EnginePicks Pick = iota // one ready item for each attempt
	AgentPicks              // the agent's flip names the item; only with one lane
	SinglePass              // one pass over every open item, ticked live
	Repeat                  // the one item, a step at a time, until the agent gives Policy.Promise
)

// A Policy is how a format wants its plan run. It is all that the engine knows
// of a format; the zero value is one gated commit for each item, in lanes.
type Policy struct {
	Pick     Pick
	Ordered  bool // an item waits for those before it, Parallel neighbours aside
	NoCommit bool
	Audit    bool // a progress entry is the work

	GatesOptional bool // gates are never detected, and none are needed
	FastGates     bool // items pass the fast gates; all gates run at the end
	StrictGates   bool // a gate keeps to its ALL GATES PASS line, and changes no tracked file

	Review    bool // each item is reviewed, and then the whole branch
	StopOnGap bool // an item that the closing validation faults stops the run

	ManyItems       bool // one attempt may finish several items
	RequireProgress bool // an agent that picks must append a progress entry
	NeverPush       bool // the plan's word that only the owner publishes

	Promise string // that ends a plan whose Pick is Repeat, unless its item has a Verify command

	// Subject is a commit's first line, with {id} and {title} filled in. When it
	// is empty, the agent's own message or the title serves.
	Subject  string
	Trailers []string
}
