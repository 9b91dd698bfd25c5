package ui

import (
	"strings"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// A Remark is a list of things that the owner should know before trusting a run.
type Remark struct {
	Heading string
	Lines   []string
}

// Remarks returns the lists that are not empty.
func Remarks(s *journal.State) []Remark {
	var findings, manual []string
	for _, it := range s.All() {
		for _, finding := range it.Findings() {
			findings = append(findings, Label(it.ID)+": "+finding)
		}
		if it.State == plan.Manual {
			manual = append(manual, Label(it.ID)+": "+it.Title)
		}
	}
	behind := s.Behind
	if strings.Contains(s.End.Detail, behind) {
		behind = "" // already said
	}
	var remarks []Remark
	for _, r := range []Remark{
		{"Not on your branch yet", []string{behind}},
		{"Open findings", findings},
		{"Left out of the run", s.LeftOut},
		{"Check by hand", append(manual, s.Manual...)},
		{"Flaky gates", s.Flaky},
		{"Warnings", s.Warnings},
	} {
		var lines []string
		for _, line := range r.Lines {
			if line = text.OneLine(line, 2*lineLimit); line != "" {
				lines = append(lines, line)
			}
		}
		if len(lines) > 0 {
			remarks = append(remarks, Remark{r.Heading, lines})
		}
	}
	return remarks
}

// Remedies returns the commands that would each settle a blocked or held item.
func Remedies(it *journal.Item) []string {
	switch it.State {
	case plan.Held:
		return []string{command("accept", it.ID), command("retry", it.ID)}
	case plan.Blocked:
		return []string{command("retry", it.ID)}
	}
	return nil
}

// An Advice is a command to type, and what it is for.
type Advice struct{ Command, Purpose string }

// Next returns the few commands that take the run on from here, in their order.
func Next(s *journal.State) []Advice {
	const named = 5
	var next []Advice
	blocked, rest := first(ids(InState(s, plan.Blocked)), named)
	if rest > 0 || s.Final.State == plan.Blocked {
		next = append(next, Advice{command("retry"), "To give all that is blocked a new budget"})
	} else if len(blocked) > 0 {
		next = append(next, Advice{command("retry", blocked...), "To try again, once the cause is dealt with"})
	}
	if held, _ := first(ids(InState(s, plan.Held)), named); len(held) > 0 {
		next = append(next, Advice{command("accept", held...), "To take held work as it is (retry has it redone)"})
	}
	switch {
	case s.End.Status == journal.Running && s.Hosted() != nil:
		return append(next, Advice{"ralph start", "If that conversation has stopped, to go on in any"}, Advice{"ralph cancel", "To end the loop"})
	case s.End.Status == journal.Running:
		return append(next, Advice{"ralph log -f", "To watch"})
	case s.End.Status == journal.Complete || s.Start.Command == "":
		return append(next, Advice{"ralph report", "To see each change and its evidence"})
	}
	return append(next, Advice{text.Plain(s.Start.Command), "To go on"})
}

func ids(items []*journal.Item) []string {
	ids := make([]string, len(items))
	for i, it := range items {
		ids[i] = it.ID
	}
	return ids
}
