// Package review reads what a read-only agent says of other agents' work, and
// chooses the items for the closing validation.
package review

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"ralph/internal/agent"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/runlog"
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
	Tree     git.ID // the files as the agent left them
	blocking []agent.Finding
	minor    []agent.Finding
}

// Read returns the opinion in a reply, whose findings may name the ids. If the agent
// gave no verdict, the second result asks for one; else it is workflow.Passed.
func Read(step workflow.Step, reply worker.Reply, ids []string) (Opinion, workflow.Verdict) {
	o := Opinion{Step: step, Tree: reply.Tree}
	for _, f := range agent.Findings(reply.Text, ids) {
		if f.Blocking {
			o.blocking = append(o.blocking, f)
		} else {
			o.minor = append(o.minor, f)
		}
	}
	switch promise := agent.Promise(reply.Text); {
	case turn.Failure(reply) != "":
		return o, workflow.Verdictf(workflow.Remind, "The %s step gave no verdict. %s", step, turn.Failure(reply))
	case promise == agent.Approve:
		o.Approved = len(o.blocking) == 0
	case promise != agent.Reject:
		return o, workflow.Verdictf(workflow.Remind, "The %s step gave no verdict: its message must end with APPROVE or REJECT, as a promise.%s", step, turn.LastWords(agent.Prose(reply.Text)))
	case len(o.blocking) == 0:
		o.reject(cmp.Or(text.OneLine(agent.Prose(reply.Text), 1000), "rejected, with no finding given"))
	}
	return o, workflow.Passed
}

func (o *Opinion) reject(why string) {
	o.Approved, o.blocking = false, append(o.blocking, agent.Finding{Text: why})
}

// NoteMinor records the findings that block nothing, each with the one of items that it names, or else with the final task.
func (o Opinion) NoteMinor(ctx context.Context, log *runlog.Log, items []plan.Item) (err error) {
	const most = 20
	for _, f := range o.minor[:min(len(o.minor), most)] {
		key := ""
		if i := slices.IndexFunc(items, func(it plan.Item) bool { return it.ID == f.Item }); i >= 0 || len(items) == 1 {
			key = items[max(i, 0)].Key
		}
		err = cmp.Or(err, log.Note(ctx, key, journal.Event{Type: journal.Noted, Note: &journal.Note{Kind: journal.Finding, Text: text.Head(f.Text, 1000)}}))
	}
	return err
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

// Event returns the record of the opinion as far as it concerns one task, with any tests that bear it out.
func (o Opinion) Event(approved bool, findings []string, owed *journal.Owed) journal.Event {
	return journal.Event{Type: journal.Reviewed, Review: &journal.Review{Step: o.Step, Approved: approved, Findings: findings, Tests: owed.Names(), File: o.File}}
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
