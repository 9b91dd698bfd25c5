package verify

import (
	"ralph/internal/evidence"
	"ralph/internal/git"
	"ralph/internal/plan"
)

// A Candidate is work to verify, and the gates to verify it with.
type Candidate struct {
	Item, Purpose string // for the record of each run

	Commit  git.ID       // the verified tip, for the lanes' HEAD
	Base    git.ID       // the verified tree that the work is put on
	Start   git.ID       // the tree that the work began from, on which Required was measured ahead; "" is Base
	Tree    git.ID       // Base with the work
	Changes []git.Change // the work: code only, no plan files

	Gates    []plan.Gate // compared with what they say of Base
	Added    []plan.Gate // detected on Tree in a project that began empty; must be green
	Required []plan.Gate // verify commands and checks; must be green
	// Deferred gates judge later. They need not be green now, but may not be weakened
	// now, and so run only if the work changes a part of one or takes tests from it.
	Deferred []plan.Gate
	Awaited  []plan.Gate // the verify commands of other items, which are deferred in the same way

	Green  bool // a gate must be green, though it is red on Base
	Exact  bool // only a result for this very tree will do, plan files included
	Strict bool // a gate keeps to its closing line, and changes no tracked file
	Prove  bool // run the experiments, and fill Report.Mended and Report.Proof
	// Advised says that the work has had the one correction that a check with the remedy Advise asks for.
	Advised bool

	// Origin, if set, is the tree that the run began with. What is red there is excused from Green.
	Origin git.ID
	// Guessed says that Gates were detected. A fast one of those binds only once it has been green.
	Guessed bool

	// Committed is set when the commit will hold less than Tree, as it does in
	// place beside the owner's uncommitted files.
	Committed *Trees
	Retained  []evidence.Retained
}

// Trees are the tip's tree, and that of the commit to be made on it.
type Trees struct{ Base, Tree git.ID }

// Permissions say what the work may change.
type Permissions struct {
	Scope, Protected []string // from the root; an empty Scope allows all
	Allow            []string // plan.AllowTests, plan.AllowGates, or paths and globs from the workdir
	// Request is the item's text. It permits nothing but the removal of what it asks, by name, to remove.
	Request string
}
