package engine

import (
	"ralph/internal/verify"
	"ralph/internal/workflow"
)

type verdict = workflow.Verdict

var passed = workflow.Passed

var alreadyDone = verdict{Outcome: workflow.Escalate, Unchanged: true, Why: "It was said to be done already, but nothing changed, and no check shows that it is.\n\n" +
	"Do the work now. If it truly is all there, say where, and promise again: the owner will decide."}

// verdictOf turns the verifier's report into the task's next move.
func verdictOf(r verify.Report) verdict {
	c, objects := r.Objection()
	switch {
	case !objects:
		return passed
	case c.Remedy == verify.Mend, c.Remedy == verify.Advise:
		return workflow.Verdictf(workflow.Refuse, "%s", c.Reason)
	case c.Remedy == verify.Approval:
		return verdict{Outcome: workflow.Escalate, Clean: true,
			Why: c.Reason + "\n\nPut that right. If the item cannot be done without it, say why, and promise again: the owner will decide."}
	case c.Remedy == verify.Owner:
		return verdict{Outcome: workflow.Escalate, Final: true, Why: c.Reason}
	}
	return workflow.Violation("%s", c.Reason)
}
