package ui

import (
	"encoding/json"
	"io"
	"path/filepath"
	"strings"
	"time"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// statusRows is how many items Status lists. Those in hand, blocked or held are
// listed whatever their number.
const statusRows = 40

// pathLimit is more than any path that can be opened.
const pathLimit = 4096

// Status prints where a run and each of its items stand.
func Status(w io.Writer, home journal.Home, s *journal.State) {
	p := newPrinter(w)
	defer p.done()
	p.headline(s)
	p.linef("  %s", Where(s))
	p.linef("  iteration %d of %d · %s", s.Iterations, s.Start.MaxIterations, Spent(s))
	p.underway(s)

	p.heading("Items")
	var rows [][]string
	hidden := 0
	for i, it := range s.All() {
		switch {
		case Working(s, it), it.State == plan.Blocked, it.State == plan.Held, len(it.Findings()) > 0:
		case it == &s.Final && len(it.Reviews) == 0:
			continue
		case i >= statusRows:
			hidden++
			continue
		}
		rows = append(rows, []string{p.mark(ItemTone(s, it)) + " " + Label(it.ID), Standing(s, it), p.paint(Quiet, it.Commit.Short()), title(Title(it))})
		rows = appendNotes(rows, itemNotes(home, s, it)...)
	}
	p.table(rows)
	p.more(hidden)
	p.remarks(s)
	p.next(s)
}

func itemNotes(home journal.Home, s *journal.State, it *journal.Item) []string {
	var notes []string
	if !it.State.Settled() {
		notes = append(notes, Budgets(s, it))
	}
	notes = append(notes, Why(s, it), keptAt(it))
	for _, finding := range it.Findings() {
		notes = append(notes, "open finding: "+oneLine(finding))
	}
	for _, r := range it.Reviews {
		notes = append(notes, Spaced(r.Step)+": "+text.OneLine(filepath.Join(home.Dir(s.ID), r.File), pathLimit))
	}
	if remedies := Remedies(it); remedies != nil {
		notes = append(notes, "next: "+strings.Join(remedies, "  or  "))
	}
	return notes
}

func (p printer) underway(s *journal.State) {
	var rows [][]string
	for _, w := range Underway(s) {
		rows = append(rows, []string{p.mark(Busy) + " " + w.Lane, w.Item, w.Step, Duration(time.Since(w.Since)), title(w.Doing)})
	}
	if rows != nil {
		p.heading("Now")
		p.table(rows)
	}
}

type statusJSON struct {
	Run           string           `json:"run"`
	Plan          string           `json:"plan"`
	Branch        string           `json:"branch"`
	State         journal.Status   `json:"state"`
	StopReason    journal.Reason   `json:"stop_reason"`
	WaitingFor    string           `json:"waiting_for,omitempty"` // "conversation"
	Iterations    int              `json:"iterations"`
	MaxIterations int              `json:"max_iterations"`
	Cost          *float64         `json:"cost_usd"`
	Items         []statusItemJSON `json:"items"`
}

type statusItemJSON struct {
	ID       string           `json:"id"`
	Title    string           `json:"title"`
	State    plan.State       `json:"state"`
	Step     string           `json:"step"`
	Attempts int              `json:"attempts"`
	Commit   string           `json:"commit"`
	Evidence journal.Evidence `json:"evidence"`
	Reason   string           `json:"reason"`
	Reviews  []string         `json:"reviews"`
}

// StatusJSON prints a run for scripts. Every key but waiting_for is always there; the cost is
// null until some turn has reported one.
func StatusJSON(w io.Writer, home journal.Home, s *journal.State) error {
	out := statusJSON{
		Run: s.ID, Plan: s.Path, Branch: s.Branch, State: s.End.Status, StopReason: s.End.Reason,
		Iterations: s.Iterations, MaxIterations: s.Start.MaxIterations,
		Items: make([]statusItemJSON, len(s.Items)),
	}
	if s.End.Status == journal.Running && s.Hosted() != nil {
		out.WaitingFor = "conversation"
	}
	if s.Usage.Priced {
		out.Cost = &s.Usage.Cost
	}
	for i, it := range s.Items {
		reviews := []string{}
		for _, r := range it.Reviews {
			reviews = append(reviews, filepath.Join(home.Dir(s.ID), r.File))
		}
		out.Items[i] = statusItemJSON{
			ID: it.ID, Title: it.Title, State: it.State, Step: it.Step(), Attempts: it.Task.Attempts,
			Commit: string(it.Commit), Evidence: it.Evidence, Reason: it.Why, Reviews: reviews,
		}
	}
	return writeJSON(w, out)
}

func writeJSON(w io.Writer, v any) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	return enc.Encode(v)
}
