package ui

import (
	"io"
	"math"
	"path/filepath"
	"slices"
	"time"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/text"
)

const (
	// statusRows is how many items, and lines of a remark, Status lists. Items that need the owner or are being worked
	// on are always listed.
	statusRows = 40
	// statusWords is how many rows of each item's closing words it shows.
	statusWords = 12
	// pathLimit is more than any path that can be opened.
	pathLimit = 4096
)

// Status prints the briefing in more detail than Summary, with the state of each item.
func Status(w io.Writer, home journal.Home, s *journal.State) {
	p, b := newPrinter(w), Brief(s, time.Now())
	defer p.done()
	p.headline(b)
	p.linef("  %s", Where(s))
	p.linef("  iteration %d of %d · %s", s.Iterations, s.Start.MaxIterations, Spent(s))
	p.needs(b.Needs, math.MaxInt, true)
	p.proposals(b.Proposals, math.MaxInt)
	p.remarks(b.Remarks, statusRows)
	p.underway(s)
	p.items(home, s)
	p.steering(b.Notes, math.MaxInt)
	p.pullRequest(s)
	p.next(b.Next)
}

func (p printer) items(home journal.Home, s *journal.State) {
	p.heading("Items")
	var table [][]string
	hidden := 0
	for i, it := range s.All() {
		switch {
		case Working(s, it), len(it.Findings()) > 0:
		case it == &s.Final:
			if len(it.Reviews) == 0 && closingWords(it) == "" {
				continue
			}
		case i >= statusRows:
			hidden++
			continue
		}
		a := AccountOf(s, it)
		table = append(table, p.itemRow(a))
		if !it.State.Settled() {
			table = appendNotes(table, Budgets(s, it))
		}
		if it.State == plan.Open { // the others that are not done are among the needs
			table = appendNotes(table, oneLine(a.Why), lastAnswer(a), keptAt(a))
		}
		table = appendNotes(table, slices.Concat(p.outcome(a, statusWords, listed), reviewFiles(home, s, it))...)
	}
	p.table(table)
	p.more(hidden)
}

func (p printer) itemRow(a Account) []string {
	return []string{p.mark(a.Tone) + " " + a.Label, a.Standing, p.paint(Quiet, a.Item.Commit.Short()), title(a.Title)}
}

func reviewFiles(home journal.Home, s *journal.State, it *journal.Item) (lines []string) {
	for _, r := range it.Reviews {
		lines = append(lines, Spaced(r.Step)+": "+text.OneLine(filepath.Join(home.Dir(s.ID), r.File), pathLimit))
	}
	return lines
}

func (p printer) underway(s *journal.State) {
	var rows [][]string
	for _, w := range Underway(s) {
		rows = append(rows, []string{p.mark(Busy) + " " + w.Lane, w.Item, w.Step, Duration(time.Since(w.Since)), title(w.Doing)})
	}
	if rows != nil {
		p.heading("Now")
		p.table(rows)
		if idle := Idle(s); idle != "" {
			p.table([][]string{{idle}})
		}
	}
}

// ItemStatus prints all that was said of one item, and all its evidence.
func ItemStatus(w io.Writer, home journal.Home, s *journal.State, it *journal.Item) {
	p, a := newPrinter(w), AccountOf(s, it)
	defer p.done()
	table := appendNotes([][]string{p.itemRow(a)}, slices.Concat(p.quoted(a.Why), p.quoted(a.Words))...)
	p.table(appendNotes(table, append(reviewFiles(home, s, it), Budgets(s, it), keptAt(a), choices(a.Remedies))...))
	for _, r := range RemarksOn(it) {
		p.list(r.Heading, Warn, r.Lines)
	}
	p.list("Tests that pass with the change, and fail without it", Good, a.ShownBy)
	for _, said := range a.Answers {
		p.heading("You said")
		p.table(appendNotes(nil, p.quoted(said)...))
	}
}

// ProposalStatus prints a proposal whole.
func ProposalStatus(w io.Writer, proposal journal.Proposal) {
	p, found := newPrinter(w), ProposalOf(proposal)
	defer p.done()
	row := []string{p.mark(Quiet) + " " + found.Label, "proposed by " + found.From, found.Title}
	p.table(appendNotes([][]string{row}, append(p.quoted(found.Body), choices(found.Remedies))...))
}

func (p printer) list(heading string, tone Tone, lines []string) {
	if len(lines) > 0 {
		p.heading(heading)
	}
	for _, line := range lines {
		p.linef("  %s %s", p.mark(tone), line)
	}
}
