package verify

import "ralph/internal/workflow"

// Verdict turns the report into a task's next move.
func (r Report) Verdict() workflow.Verdict {
	c, objects := r.Objection()
	switch {
	case !objects:
		return workflow.Passed
	case c.Remedy == Mend, c.Remedy == Advise:
		return workflow.Verdictf(workflow.Refuse, "%s", c.Reason)
	case c.Remedy == Approval:
		return workflow.Verdict{Outcome: workflow.Escalate, Clean: true,
			Why: c.Reason + "\n\nPut that right. If the item cannot be done without it, say why, and promise again: the owner will decide."}
	case c.Remedy == Owner:
		return workflow.Verdict{Outcome: workflow.Escalate, Final: true, Why: c.Reason}
	}
	return workflow.Violation("%s", c.Reason)
}
