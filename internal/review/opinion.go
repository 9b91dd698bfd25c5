// Package review reads what a read-only agent says of other agents' work, and
// chooses the items for the closing validation.
package review

import (
	"cmp"
	"slices"
	"strings"

	"ralph/internal/agent"
	"ralph/internal/journal"
	"ralph/internal/text"
	"ralph/internal/turn"
	"ralph/internal/worker"
	"ralph/internal/workflow"
)

// An Opinion is what a read-only agent said.
type Opinion struct {
	Step     workflow.Step
	Approved bool
	File     string // in the run's folder, with its whole message
	blocking []agent.Finding
}

// Read returns the opinion in a reply, whose findings may name the ids. If the agent
// gave no verdict, the second result asks for one; else it is workflow.Passed.
func Read(step workflow.Step, reply worker.Reply, ids []string) (Opinion, workflow.Verdict) {
	o := Opinion{Step: step, blocking: slices.DeleteFunc(agent.Findings(reply.Text, ids), func(f agent.Finding) bool { return !f.Blocking })}
	switch promise := agent.Promise(reply.Text); {
	case turn.Failure(reply) != "":
		return o, workflow.Verdictf(workflow.Remind, "The %s step gave no verdict. %s", step, turn.Failure(reply))
	case promise == agent.Approve:
		o.Approved = len(o.blocking) == 0
	case promise != agent.Reject:
		return o, workflow.Verdictf(workflow.Remind, "The %s step gave no verdict: its message must end with APPROVE or REJECT, as a promise.%s", step, turn.LastWords(agent.Prose(reply.Text)))
	case len(o.blocking) == 0:
		o.blocking = []agent.Finding{{Text: cmp.Or(text.OneLine(agent.Prose(reply.Text), 1000), "rejected, with no finding given")}}
	}
	return o, workflow.Passed
}

// Findings returns the text of each blocking finding, or with ids, of each that
// names one of them. A finding that names no item has the id "".
func (o Opinion) Findings(ids ...string) (texts []string) {
	for _, f := range o.blocking {
		if len(ids) == 0 || slices.Contains(ids, f.Item) {
			texts = append(texts, text.Head(f.Text, 1000))
		}
	}
	return texts
}

// Event returns the record of the opinion as far as it concerns one task.
func (o Opinion) Event(approved bool, findings []string) journal.Event {
	return journal.Event{Type: journal.Reviewed, Review: &journal.Review{Step: o.Step, Approved: approved, Findings: findings, File: o.File}}
}

// Bullets lists findings for a prompt.
func Bullets(findings []string) string { return "- " + strings.Join(findings, "\n- ") }

// Open returns the findings that earlier reviews left open on the items.
func Open(items []*journal.Item) (findings []string) {
	for _, it := range items {
		for _, f := range it.Findings() {
			findings = append(findings, strings.TrimPrefix(it.ID+": "+f, ": "))
		}
	}
	return findings
}
