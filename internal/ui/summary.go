package ui

import (
	"io"
	"slices"
	"strings"
	"time"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// listed is how many entries of one kind the summary names.
const listed = 10

// Summary prints what a run came to, and last the command to type next. It stays
// short however long the plan is.
func Summary(w io.Writer, s *journal.State) {
	p := newPrinter(w)
	defer p.done()
	p.linef("")
	p.headline(s)
	p.landed(s)
	p.notLanded(s)
	p.remarks(s)
	p.linef("\n%s", p.paint(Quiet, Spent(s)))
	p.next(s)
}

func (p printer) headline(s *journal.State) {
	tone, headline := Headline(s, time.Now())
	p.linef("%s %s (%s)", p.mark(tone), p.bold(headline), Tally(s))
	for line := range strings.Lines(strings.TrimSpace(text.Plain(s.End.Detail))) {
		p.linef("  %s", strings.TrimRight(line, "\n"))
	}
}

// landed lists the items that this run finished, and what their evidence means.
func (p printer) landed(s *journal.State) {
	done := Finished(s)
	if len(done) == 0 {
		return
	}
	heading := "Done"
	if slices.ContainsFunc(done, func(it *journal.Item) bool { return it.Commit != "" }) {
		heading = Join(" on ", "Landed", oneLine(s.Branch))
	}
	p.heading(heading)
	shown, rest := first(done, listed)
	var rows [][]string
	for _, it := range shown {
		rows = append(rows, []string{p.mark(Good) + " " + Label(it.ID), p.paint(Quiet, it.Commit.Short()), Spaced(it.Evidence), title(it.Title)})
	}
	p.table(rows)
	p.more(rest)
	for _, level := range Levels(s) {
		p.linef("  %s", p.paint(Quiet, level.String()))
	}
}

func (p printer) notLanded(s *journal.State) {
	left := slices.Concat(InState(s, plan.Blocked, plan.Held), InState(s, plan.Open))
	left = slices.DeleteFunc(left, func(it *journal.Item) bool { return it == &s.Final && it.State == plan.Open })
	if len(left) == 0 {
		return
	}
	p.heading("Not done")
	shown, rest := first(left, listed)
	var rows [][]string
	for _, it := range shown {
		rows = append(rows, []string{p.mark(StateTone(it.State)) + " " + Label(it.ID), Spaced(it.State), title(Title(it))})
		rows = appendNotes(rows, Why(s, it), keptAt(it))
	}
	p.table(rows)
	p.more(rest)
}

func keptAt(it *journal.Item) string {
	if it.Recovery == "" || it.State.Settled() {
		return ""
	}
	return "work kept at " + oneLine(it.Recovery)
}

// appendNotes adds those of the notes that are not empty to a table.
func appendNotes(rows [][]string, notes ...string) [][]string {
	for _, note := range notes {
		if note != "" {
			rows = append(rows, []string{note})
		}
	}
	return rows
}

func (p printer) remarks(s *journal.State) {
	for _, r := range Remarks(s) {
		p.heading(r.Heading)
		lines, rest := first(r.Lines, listed)
		for _, line := range lines {
			p.linef("  %s %s", p.mark(Warn), line)
		}
		p.more(rest)
	}
	if s.PullRequest != "" {
		p.linef("\n%s %s", p.bold("Pull request"), oneLine(s.PullRequest))
	}
}

func (p printer) next(s *journal.State) {
	p.heading("Next")
	for _, advice := range Next(s) {
		p.linef("  %s\n    %s", p.paint(Quiet, advice.Purpose+":"), advice.Command)
	}
}
