package engine

import (
	"ralph/internal/workflow"
)

type verdict = workflow.Verdict

var passed = workflow.Passed

var alreadyDone = verdict{Outcome: workflow.Escalate, Unchanged: true, Why: "It was said to be done already, but nothing changed, and no check shows that it is.\n\n" +
	"Do the work now. If it truly is all there, say where, and promise again: the owner will decide."}
