package ui

import (
	"strings"

	"ralph/internal/journal"
	"ralph/internal/text"
)

// The parts of a briefing that the summary and the status print alike.

func (p printer) headline(b Briefing) {
	p.linef("%s %s (%s)", p.mark(b.Tone), p.bold(b.Headline), b.Tally)
	for line := range strings.Lines(b.Detail) {
		p.linef("  %s", strings.TrimRight(line, "\n"))
	}
}

// needs prints at most limit of the items that wait for the owner, each with its whole question or reason.
func (p printer) needs(needs []Account, limit int, remedies bool) {
	if len(needs) == 0 {
		return
	}
	p.heading("Needs you")
	shown, rest := first(needs, limit)
	var table [][]string
	for _, a := range shown {
		table = append(table, []string{p.mark(a.Tone) + " " + a.Label, a.Standing, title(a.Title)})
		table = appendNotes(table, append(p.quoted(a.Why), keptAt(a))...)
		if remedies {
			table = appendNotes(table, choices(a.Remedies))
		}
	}
	p.table(table)
	p.more(rest)
}

func (p printer) proposals(proposals []Proposal, limit int) {
	if len(proposals) == 0 {
		return
	}
	p.heading("Proposed work")
	shown, rest := first(proposals, limit)
	var table [][]string
	for _, found := range shown {
		table = append(table, []string{p.mark(Quiet) + " " + found.Label, p.paint(Quiet, "from "+found.From), found.Title})
	}
	p.table(table)
	p.more(rest)
}

func (p printer) remarks(remarks []Remark, limit int) {
	for _, r := range remarks {
		p.heading(r.Heading)
		lines, rest := first(r.Lines, limit)
		for _, line := range lines {
			p.linef("  %s %s", p.mark(Warn), text.OneLine(line, remarkLimit))
		}
		p.more(rest)
	}
}

func (p printer) steering(notes []string, limit int) {
	if len(notes) == 0 {
		return
	}
	p.heading("Your notes, in every later prompt")
	shown, rest := first(notes, limit)
	for i, note := range shown {
		p.linef("  %d. %s", i+1, text.OneLine(note, remarkLimit))
	}
	p.more(rest)
	p.linef("  %s", p.paint(Quiet, "To remove one: ralph steer --remove NUMBER"))
}

func (p printer) pullRequest(s *journal.State) {
	if s.PullRequest != "" {
		p.linef("\n%s %s", p.bold("Pull request"), oneLine(s.PullRequest))
	}
}

func (p printer) next(next []Advice) {
	p.heading("Next")
	for _, advice := range next {
		p.linef("  %s\n    %s", p.paint(Quiet, advice.Purpose+":"), advice.Command)
	}
}

// quoted puts a bar before each line of a passage, so that it cannot be mistaken for ralph's own output.
func (p printer) quoted(passage string) (lines []string) {
	for line := range strings.Lines(passage) {
		lines = append(lines, p.paint(Quiet, "│")+" "+strings.TrimRight(line, "\n"))
	}
	return lines
}

func keptAt(a Account) string { return prefixed("work kept at ", a.Kept) }

func choices(commands []string) string { return prefixed("next: ", strings.Join(commands, "  or  ")) }

func lastAnswer(a Account) string {
	if len(a.Answers) == 0 {
		return ""
	}
	return "you said: " + oneLine(a.Answers[len(a.Answers)-1])
}

// prefixed returns a value after its prefix, or "" if there is no value.
func prefixed(prefix, value string) string {
	if value == "" {
		return ""
	}
	return prefix + value
}

// appendNotes adds those of the notes that are not empty to a table.
func appendNotes(table [][]string, notes ...string) [][]string {
	for _, note := range notes {
		if note != "" {
			table = append(table, []string{note})
		}
	}
	return table
}
