package verify

import (
	"fmt"

	"ralph/internal/evidence"
	"ralph/internal/gate"
	"ralph/internal/plan"
)

// Outcome is how a check ended. The zero value is no pass.
type Outcome string

// The outcomes.
const (
	Pass         Outcome = "pass"
	Fail         Outcome = "fail"
	Inconclusive Outcome = "inconclusive" // it timed out, crashed or could not be read
)

// Remedy is what work that did not pass needs.
type Remedy int

// The remedies.
const (
	Undo     Remedy = iota // a rule is broken; the next attempt starts clean
	Mend                   // a gate is red; the work carries over
	Approval               // one correction, then the owner decides
	Stop                   // no work can pass until the owner has mended the gate
	Owner                  // only the owner can help, so it is held at once
	Advise                 // one correction; with Candidate.Advised the check passes
)

// A Check is the result of one check.
type Check struct {
	Name    string
	Outcome Outcome
	Remedy  Remedy
	Reason  string // the first paragraph is for the owner, the rest for the agent
	// Command and Output are the gate that was not green on the candidate, and its summary.
	Command, Output string
}

// A Report is what the checks found.
type Report struct {
	Checks   []Check             // in order, up to the first that did not pass
	Green    []plan.Gate         // of Gates and Added, those that the commit may record as passed
	Mended   bool                // a test or a command that fails without the work passes with it, if only a formatter
	Partial  bool                // a failure from before the work may have kept checks from running
	Proof    evidence.Proof      // what the experiments found
	Changed  evidence.Changed    // to list with the landing
	Retained []evidence.Retained // the whole list once the work has landed
	StillRed []string            // what Green excused: tests, by name
	Warnings []string
}

// Objection returns the check that keeps the work from landing. An empty report has one.
func (r Report) Objection() (Check, bool) {
	if len(r.Checks) == 0 {
		return Check{Outcome: Inconclusive, Remedy: Owner, Reason: "Nothing was checked."}, true
	}
	for _, c := range r.Checks {
		if c.Outcome != Pass {
			return c, true
		}
	}
	return Check{}, false
}

// CannotRun returns the error for a gate that no change to the code can make run.
func CannotRun(r gate.Result) error {
	return fmt.Errorf("the gate `%s` cannot run: %s", r.Gate.Command, r.Summary)
}
