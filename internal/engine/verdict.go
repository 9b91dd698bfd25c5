package engine

import (
	"fmt"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/text"
	"ralph/internal/workflow"
)

// A verdict is a step's outcome, and what the next step needs to know.
type verdict struct {
	workflow.Outcome
	why    string         // for the agent, and the owner
	clean  bool           // if the attempt ends, the next starts without its work
	reason journal.Reason // if the task ends
}

var passed = verdict{Outcome: workflow.Pass}

func verdictf(o workflow.Outcome, format string, args ...any) verdict {
	return verdict{Outcome: o, why: fmt.Sprintf(format, args...)}
}

// brief shortens a verdict to a line for the owner.
func brief(why string) string {
	first, _, _ := strings.Cut(strings.TrimSpace(why), "\n\n")
	return text.OneLine(first, 400)
}

// broke is the verdict on a broken rule.
func broke(format string, args ...any) verdict {
	v := verdictf(workflow.Refuse, format, args...)
	v.clean = true
	return v
}

// doubt is the verdict on work that lowers the bar, which only the owner may allow.
func doubt(why string) verdict {
	return verdict{Outcome: workflow.Doubt, clean: true, why: why + "\n\nPut that right. If the item cannot be done without it, say why, and promise again: the owner will decide."}
}

var alreadyDone = verdict{Outcome: workflow.Doubt, reason: journal.AlreadyDone, why: "It was said to be done already, but nothing changed, and no check shows that it is.\n\n" +
	"Do the work now. If it truly is all there, say where, and promise again: the owner will decide."}

func lastWords(report string, denied []string) (said string) {
	if len(denied) > 0 {
		said += " It was denied: " + some(denied) + "."
	}
	if report != "" {
		said += " Its last words: " + text.OneLine(text.Tail(report, 200), 200)
	}
	return said
}

// asFault hands a refusal to a fresh context, where there is no attempt to correct.
func asFault(v verdict, err error) (verdict, error) {
	if v.Outcome == workflow.Refuse || v.Outcome == workflow.Doubt {
		v.Outcome = workflow.Fault
	}
	return v, err
}
