package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/agent"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/prompt"
	"ralph/internal/rules"
	"ralph/internal/text"
	"ralph/internal/workflow"
)

// A batch of the closing validation is bounded in items and in their text.
const (
	validateBatch = 20
	validateBytes = 24_000
)

// An opinion is what a read-only agent said.
type opinion struct {
	approved bool
	blocking []agent.Finding
	file     string
}

// consult asks a read-only agent. If it gives no verdict, v says what to do about that.
func (t *task) consult(ctx context.Context, c call, ids []string) (o opinion, v verdict, err error) {
	reply, err := t.turn(ctx, c)
	if err != nil {
		return o, v, err
	}
	o.file = fmt.Sprintf("reviews/%04d-%s-%s.md", t.state.Turns, cmp.Or(text.Slug(t.name()), "item"), t.Step)
	if err := t.store(o.file, reply.Text); err != nil {
		return o, v, err
	}
	o.blocking = slices.DeleteFunc(agent.Findings(reply.Text, ids), func(f agent.Finding) bool { return !f.Blocking })
	switch promise := agent.Promise(reply.Text); {
	case Mishap(reply) != "":
		return o, verdictf(workflow.Remind, "The %s step gave no verdict. %s", t.Step, Mishap(reply)), nil
	case promise == agent.Approve:
		o.approved = len(o.blocking) == 0
	case promise != agent.Reject:
		return o, verdictf(workflow.Remind, "The %s step gave no verdict: its message must end with APPROVE or REJECT, as a promise.%s", t.Step, lastWords(agent.Prose(reply.Text), nil)), nil
	case len(o.blocking) == 0:
		o.blocking = []agent.Finding{{Text: cmp.Or(text.OneLine(agent.Prose(reply.Text), 1000), "rejected, with no finding given")}}
	}
	return o, passed, nil
}

// about returns the findings that concern an item; one that names none concerns all.
func (o opinion) about(id string) (findings []string) {
	for _, f := range o.blocking {
		if f.Item == id || f.Item == "" || id == "" {
			findings = append(findings, text.Head(f.Text, 1000))
		}
	}
	return findings
}

func bullets(lines []string) string { return "- " + strings.Join(lines, "\n- ") }

// review has the task's work, or at the close the whole branch, reviewed.
func (t *task) review(ctx context.Context) (verdict, error) {
	changes, err := t.code(t.From, t.Tree)
	if err != nil || t.Step == workflow.UXReview && !rules.TouchesUI(changes) {
		return passed, err
	}
	o, v, err := t.consult(ctx, call{role: RoleReview, template: RoleReview, brief: func(b *prompt.Brief) (err error) {
		from := t.From
		if t.whole() {
			from, b.Findings = t.state.Origin, openFindings(t.state.Items)
			b.Items = t.plan.Items[:min(len(t.plan.Items), validateBatch)]
		}
		b.Diff, err = t.patch(from)
		return err
	}}, []string{t.item.ID})
	if err != nil || v != passed && t.Asked != workflow.Remind {
		return v, err
	}
	findings := o.about("")
	if v != passed {
		findings = []string{brief(v.why)}
	}
	t.note(journal.Event{Type: journal.Reviewed, Review: &journal.Review{Step: t.Step, Approved: o.approved, Findings: findings, File: o.file}})
	if t.Step == workflow.Review || !o.approved {
		t.Approved = o.approved
	}
	if !o.approved {
		return verdictf(workflow.Fault, "The %s found:\n%s", strings.ReplaceAll(string(t.Step), "_", " "), bullets(findings)), nil
	}
	return passed, nil
}

// patch shows what the task's tree has changed in the code since from.
func (t *task) patch(from git.ID) (string, error) {
	to, err := t.withBooks(t.Tree, from, written)
	if err != nil {
		return "", err
	}
	return t.Repo.Patch(context.TODO(), from, to, diffLimit)
}

func openFindings(items []*journal.Item) (findings []string) {
	for _, it := range items {
		for _, f := range it.Findings() {
			findings = append(findings, it.ID+": "+f)
		}
	}
	return findings
}
