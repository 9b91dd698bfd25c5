package workflow

import "fmt"

// A Verdict is a step's outcome, and what the next step needs to know.
type Verdict struct {
	Outcome
	Why   string // its first paragraph is for the owner, and all of it for the agent
	Clean bool   // if the attempt ends, the next starts without its work
	Final bool   // no correction could help, so it goes straight to the owner
	Asked bool   // Why is the agent's own question, all of it for the owner
	// Unchanged says that the item was called done, with nothing to show for it.
	Unchanged bool
}

// Passed is the verdict on a step that did its job.
var Passed = Verdict{Outcome: Pass}

// Verdictf returns a verdict with its reason.
func Verdictf(o Outcome, format string, args ...any) Verdict {
	return Verdict{Outcome: o, Why: fmt.Sprintf(format, args...)}
}

// Violation returns the verdict on a broken rule.
func Violation(format string, args ...any) Verdict {
	return Verdict{Outcome: Refuse, Clean: true, Why: fmt.Sprintf(format, args...)}
}

// Refused reports whether the verdict sends the work back to the context that wrote it.
func (v Verdict) Refused() bool { return v.Outcome == Refuse || v.Outcome == Escalate }

// AsFault turns a refusal into a fault, which a fresh context fixes. It is for steps with no attempt to correct.
func (v Verdict) AsFault() Verdict {
	if v.Refused() && !v.Final {
		v.Outcome = Fault
	}
	return v
}
