package ui

import (
	"math"
	"slices"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/text"
	"ralph/internal/workflow"
)

// A Remark is a list of things that deserve a look before the owner trusts a run.
type Remark struct {
	Heading string
	Lines   []string
}

// A topic is one kind of remark on items.
type topic struct {
	heading string
	on      func(*journal.Item) []string
}

var topics = []topic{
	{"Hidden tests that fail", func(it *journal.Item) []string { return it.Task.Hidden }},
	{"Open findings", openFindings},
	{"Assumed by the agents", func(it *journal.Item) []string { return notes(it, journal.Assumed) }},
	{"Changed behaviour", changedBehaviour},
	{"Code that no test notices", unnoticed},
	{"Minor findings", func(it *journal.Item) []string { return notes(it, journal.Finding) }},
	{"Experiments not tried", func(it *journal.Item) []string { return it.Proof.NotTried }},
}

// Remarks returns the remarks that are not empty, most important first.
func Remarks(s *journal.State) []Remark {
	behind := s.Behind
	if strings.Contains(s.End.Detail, behind) {
		behind = "" // already said
	}
	remarks := []Remark{{"Not on your branch yet", []string{behind}}}
	items := s.All()
	for _, t := range topics {
		remarks = append(remarks, Remark{t.heading, t.across(items)})
	}
	var manual []string
	for _, it := range InState(s, plan.Manual) {
		manual = append(manual, Label(it.ID)+": "+it.Title)
	}
	return tidy(append(remarks,
		Remark{"Left out of the run", s.LeftOut},
		Remark{"Check by hand", append(manual, s.Manual...)},
		Remark{"Flaky gates", s.Flaky},
		Remark{"Warnings", s.Warnings}))
}

// RemarksOn returns the lists on one item.
func RemarksOn(it *journal.Item) []Remark {
	var remarks []Remark
	for _, t := range topics {
		remarks = append(remarks, Remark{t.heading, t.on(it)})
	}
	return tidy(remarks)
}

// across returns each distinct line once, prefixed with the items that it applies to.
func (t topic) across(items []*journal.Item) []string {
	var lines []string
	of := map[string][]string{}
	for _, it := range items {
		for _, line := range t.on(it) {
			if of[line] == nil {
				lines = append(lines, line)
			}
			of[line] = append(of[line], Label(it.ID))
		}
	}
	for i, line := range lines {
		lines[i] = text.Few(slices.Compact(of[line]), 3) + ": " + line
	}
	return lines
}

// tidy makes each entry one plain line, and drops what is empty.
func tidy(all []Remark) (remarks []Remark) {
	for _, r := range all {
		var lines []string
		for _, line := range r.Lines {
			if line = text.OneLine(line, math.MaxInt); line != "" {
				lines = append(lines, line)
			}
		}
		if len(lines) > 0 {
			remarks = append(remarks, Remark{r.Heading, lines})
		}
	}
	return remarks
}

// openFindings returns the findings of the last review at each step, each with whether a test shows it.
func openFindings(it *journal.Item) (lines []string) {
	var seen []workflow.Step
	for _, r := range slices.Backward(it.Reviews) {
		if !r.Approved && !slices.Contains(seen, r.Step) {
			for _, finding := range r.Findings {
				lines = append(lines, finding+" ("+grounds(r)+")")
			}
		}
		seen = append(seen, r.Step)
	}
	return lines
}

// grounds says what a rejection rests on.
func grounds(r journal.Review) string {
	if len(r.Tests) == 0 {
		return "an opinion: no test shows it"
	}
	return "failing: " + text.Few(r.Tests, listed)
}

func changedBehaviour(it *journal.Item) (lines []string) {
	for _, f := range it.Proof.Broken {
		lines = append(lines, Join(": ", f.Test+" no longer passes as it was written", oneLine(f.Output)))
	}
	for _, test := range it.Proof.List(it.Changed).ChangedTests[len(lines):] {
		lines = append(lines, test+" was removed, skipped or renamed")
	}
	return lines
}

func unnoticed(it *journal.Item) []string {
	if len(it.Proof.Unnoticed) == 0 {
		return nil
	}
	return []string{strings.Join(it.Proof.Unnoticed, ", ") + " can be broken with no test failing"}
}
