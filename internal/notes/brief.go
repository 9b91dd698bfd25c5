package notes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/evidence"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/prompt"
	"ralph/internal/source"
	"ralph/internal/text"
	"ralph/internal/turn"
	"ralph/internal/workflow"
)

// Tell adds to b the owner's steering, the notes of failed attempts, and the owner's answers
// to the task with that key and to b's items. after is that task's Task.After.
func Tell(b *prompt.Brief, s *journal.State, key string, after map[string]git.ID) {
	b.Steering = s.Notes
	for _, lesson := range s.Lessons { // which the progress file gets only with the next commit
		b.Notes = text.Tail(strings.TrimSpace(b.Notes+source.Quoted(lesson.Notes)), turn.NotesLimit)
	}
	recent := slices.Clip(s.Recent)
	shown := map[string]bool{key: true}
	for _, it := range b.Items {
		shown[it.Key] = true
	}
	for _, it := range s.All() {
		if after[it.Key] != "" && it.Work == "" {
			recent = append(recent, Summary(it.Task))
		}
		if !shown[it.Key] && !b.All {
			continue
		}
		for _, n := range it.Notes {
			if n.Kind == journal.Answer {
				b.Answers = append(b.Answers, prompt.Answer{Item: it.ID, Question: n.Question, Text: n.Text})
			}
		}
		b.Revising = b.Revising || it.Revision != ""
	}
	if b.Progress == "" {
		b.Recent = text.Tail(strings.TrimSpace(strings.Join(recent, "\n\n")), turn.NotesLimit)
	}
}

// Answers counts the owner's answers and revisions for the task with that key. A plan that
// is done in one pass has a single task, so there it counts those of every item.
func Answers(s *journal.State, key string) (n int) {
	items := []*journal.Item{cmp.Or(s.Keyed(key), &journal.Item{})}
	if s.Plan.Policy.Pick == plan.SinglePass {
		items = s.All()
	}
	for _, it := range items {
		for _, note := range it.Notes {
			if note.Kind == journal.Answer {
				n++
			}
		}
	}
	return n
}

// Orders returns the owner's answers and revisions for an item, one a line. The rules read
// them as part of the item's text.
func Orders(it journal.Item) (said string) {
	for _, n := range it.Notes {
		if n.Kind == journal.Answer {
			said += n.Text + "\n"
		}
	}
	return said
}

// Findings returns, for a reviewer, a line for each thing that is known of a done item's work.
func Findings(it *journal.Item) []string {
	lines := Experiments(it.Proof)
	if it.Evidence != "" && it.Evidence != journal.Proved {
		lines = append(lines, "No test was seen to fail without the change.")
	}
	if lost := it.Changed.Tests; len(lost) > 0 {
		lines = append(lines, "These tests were removed, skipped or renamed: "+text.Few(lost, listed))
	}
	if it.Task.Accepted {
		lines = append(lines, "The owner accepted it as it is, so a finding on it is passed on, and reopens nothing.")
	}
	lines = append(lines, Assumptions(it)...)
	for i := range lines {
		lines[i] = it.ID + ": " + lines[i]
	}
	return lines
}

// Assumptions returns, for a reviewer, a line for each thing that an item's writers assumed.
func Assumptions(it *journal.Item) (lines []string) {
	for _, n := range it.Said() {
		if n.Kind == journal.Assumed {
			lines = append(lines, "Its writer assumed: "+n.Text)
		}
	}
	return lines
}

const listed = 10

// Green is the answer to `ralph gate` when the gates pass. pending is what else the landing would say now.
func Green(gates []plan.Gate, pending workflow.Verdict, p evidence.Proof) string {
	lead := "All gates pass."
	if pending.Unchanged {
		pending.Why = "Nothing has changed yet, so the item would not count as done."
	} else if pending.Why != "" {
		lead = "The gates are green, but the work would not land yet."
	}
	if len(gates) > 0 {
		lead += " They are: `" + strings.Join(plan.Commands(gates), "`, `") + "`."
	}
	lines := append([]string{lead, pending.Why}, Experiments(p)...)
	if len(p.Broken) > 0 {
		lines = append(lines, "The owner is shown this as changed behaviour. If your task asks for it, say so in your final message. If not, restore the old behaviour.")
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// Experiments returns, for an agent, a line for each thing that experiments have found.
func Experiments(p evidence.Proof) (lines []string) {
	if len(p.ShownBy) > 0 {
		lines = append(lines, "These tests fail without the change, and pass with it: "+text.Few(p.ShownBy, listed))
	}
	if len(p.Unnoticed) > 0 {
		lines = append(lines, "This code can be broken with no test failing: "+text.Few(p.Unnoticed, listed))
	}
	for _, f := range p.Broken[:min(len(p.Broken), listed)] {
		lines = append(lines, fmt.Sprintf("The earlier test %s no longer passes as it was written: %s", f.Test, text.OneLine(f.Output, 300)))
	}
	if len(p.NotTried) > 0 {
		lines = append(lines, "Not tried: "+text.Few(p.NotTried, listed))
	}
	return lines
}
