package ui

import (
	"fmt"
	"io"
	"strings"
	"time"

	"ralph/internal/journal"
	"ralph/internal/text"
)

// detailLines is how many lines of an event's detail Plain prints.
const detailLines = 8

// Plain returns a function that prints a run as it goes, in lines that suit a pipe or a CI log. Call it after each
// event is applied.
func Plain(w io.Writer) func(journal.Event, *journal.State) {
	p, opened := newPrinter(w), false
	var held []News // until the opening is printed
	return func(e journal.Event, s *journal.State) {
		defer p.done()
		if e.Type == journal.Started {
			p.opening(s)
		}
		if news, ok := plainNews(e, s); ok {
			held = append(held, news)
		}
		if opened = opened || e.Type == journal.Ended || s.End.Status == journal.Running; opened {
			for _, news := range held {
				p.news(news, detailLines)
			}
			held = nil
		}
	}
}

// Lines is Plain without the opening, for a command that changes a run but does not run it.
func Lines(w io.Writer) func(journal.Event, *journal.State) {
	p := newPrinter(w)
	return func(e journal.Event, s *journal.State) {
		defer p.done()
		if news, ok := plainNews(e, s); ok {
			p.news(news, detailLines)
		}
	}
}

func plainNews(e journal.Event, s *journal.State) (News, bool) {
	news, ok := Describe(e, s)
	if e.Type == journal.Landed && news.Tone == Good {
		done, total := Progress(s)
		news.Text += fmt.Sprintf(" (%d of %d)", done, total)
	}
	saidElsewhere := e.Type == journal.Ended || e.Type == journal.Planned && s.End.Status != journal.Running // by the summary, or the opening
	return news, ok && !saidElsewhere
}

// opening prints an invocation's plan, agent and gates.
func (p printer) opening(s *journal.State) {
	p.linef("%s  %s", p.bold("ralph"), Where(s))
	if len(s.Items) > 0 {
		p.linef("items  %s", Tally(s))
	}
	lanes := text.Plural(s.Start.Jobs, "lane")
	if s.Start.InPlace {
		lanes = "in your checkout"
	}
	p.linef("agent  %s, %s, at most %s", title(s.Start.Agent), lanes, text.Plural(s.Start.MaxIterations, "iteration"))
	gates := gateLines(s.Start.Gates)
	switch {
	case s.Start.Growing:
		gates = append([]string{"detected as the project appears"}, gates...)
	case len(gates) == 0:
		gates = []string{"none"}
	case s.Start.Detected:
		gates = append([]string{"detected; set your own with --gate"}, gates...)
	}
	p.linef("gates  %s\n", strings.Join(gates, "\n       "))
}

// Where names a run's plan and branch.
func Where(s *journal.State) string {
	if s.Path == "" {
		return Join(" on ", "a loop with no plan", oneLine(s.Branch))
	}
	return Join(" on ", oneLine(s.Path), oneLine(s.Branch))
}

// news prints one piece of news, with at most limit lines of its detail.
func (p printer) news(n News, limit int) {
	said := n.Text
	if n.Tone == Quiet {
		said = p.paint(Quiet, said)
	}
	p.linef("%s %s %s", p.paint(Quiet, n.Time.Local().Format(time.TimeOnly)), p.mark(n.Tone), Join("  ", p.bold(n.Item), said))
	if n.Detail == "" {
		return
	}
	lines, rest := first(strings.Split(n.Detail, "\n"), limit)
	if rest > 0 {
		lines = append(lines, fmt.Sprintf("… %s more in `ralph log`", text.Plural(rest, "line")))
	}
	for _, line := range lines {
		if len(line) > 2*lineLimit {
			line = text.OneLine(line, 2*lineLimit)
		}
		p.linef("%11s%s", "", p.paint(Quiet, line))
	}
}
