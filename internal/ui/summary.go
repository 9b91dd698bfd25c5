package ui

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"ralph/internal/control"
	"ralph/internal/journal"
	"ralph/internal/text"
)

// The limits that keep the summary short.
const (
	listed       = 10 // entries of one kind
	questionRows = 60 // no further question starts after this many rows
	remarkRows   = 36 // for all remarks together
	wordRows     = 40 // for all closing words together
	rowWidth     = 100
)

// Summary prints the briefing, and last the command to type next. It stays short
// however long the plan is.
func Summary(w io.Writer, s *journal.State) {
	p, b := newPrinter(w), Brief(s, time.Now())
	defer p.done()
	p.linef("")
	p.headline(b)
	p.needs(b.Needs, pressing(b.Needs), false)
	p.proposals(b.Proposals, listed)
	p.remarks(b.Remarks, min(max(remarkRows/max(len(b.Remarks), 1), 3), listed))
	p.landed(s, b)
	p.open(b.Open)
	p.steering(b.Notes, listed)
	p.pullRequest(s)
	p.linef("\n%s", p.paint(Quiet, Spent(s)))
	p.next(b.Next)
}

// pressing returns how many of the needs fit in the summary, each in full.
func pressing(needs []Account) (n int) {
	for used := 0; n < min(len(needs), listed) && used < questionRows; n++ {
		used += rows(needs[n].Why)
	}
	return n
}

// rows returns about how many rows of a terminal a passage takes.
func rows(passage string) (n int) {
	for line := range strings.Lines(passage) {
		n += 1 + len(line)/rowWidth
	}
	return n
}

// landed lists the items that this run finished, and what their evidence means.
func (p printer) landed(s *journal.State, b Briefing) {
	if len(b.Done) == 0 {
		return
	}
	heading := "Done"
	if slices.ContainsFunc(b.Done, func(a Account) bool { return a.Item.Commit != "" }) {
		heading = Join(" on ", "Landed", oneLine(s.Branch))
	}
	p.heading(heading)
	shown, rest := first(b.Done, listed)
	var table [][]string
	for _, a := range shown {
		table = append(table, []string{p.mark(Good) + " " + a.Label, p.paint(Quiet, a.Item.Commit.Short()), Spaced(a.Item.Evidence), title(a.Title)})
		table = appendNotes(table, p.outcome(a, wordRows/len(shown), 3)...)
	}
	p.table(table)
	p.more(rest)
	for _, level := range b.Levels {
		p.linef("  %s", p.paint(Quiet, level.String()))
	}
}

// outcome returns an item's closing words in about room rows, and names at most tests of its tests.
func (p printer) outcome(a Account, room, tests int) []string {
	words, cut := excerpt(a.Words, room)
	lines := p.quoted(words)
	if cut {
		lines = append(lines, p.paint(Quiet, "… the rest: "+command("status", cmp.Or(a.Item.ID, control.WholePlan))))
	}
	if len(a.ShownBy) > 0 {
		lines = append(lines, "shown by "+text.Few(a.ShownBy, tests))
	}
	return lines
}

// excerpt returns a passage whole if it fits in room rows. Otherwise it keeps both ends, since agents tend to say last
// what they left undone.
func excerpt(passage string, room int) (kept string, cut bool) {
	if rows(passage) <= room {
		return passage, false
	}
	flat, half := []rune(text.OneLine(passage, math.MaxInt)), room*rowWidth/2
	if len(flat) <= 2*half {
		return string(flat), false
	}
	return fmt.Sprintf("%s […] %s", string(flat[:half]), string(flat[len(flat)-half:])), true
}

func (p printer) open(open []Account) {
	if len(open) == 0 {
		return
	}
	p.heading("Not done")
	shown, rest := first(open, listed)
	var table [][]string
	for _, a := range shown {
		table = append(table, []string{p.mark(a.Tone) + " " + a.Label, a.Standing, title(a.Title)})
		table = appendNotes(table, oneLine(a.Why), lastAnswer(a), keptAt(a))
	}
	p.table(table)
	p.more(rest)
}
