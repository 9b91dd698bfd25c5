package report

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/text"
	"ralph/internal/ui"
)

// A page is all that the template shows.
type page struct {
	State    *journal.State
	Controls *ui.Controls // nil in a file
	Running  bool

	Name, Where, Headline, Updated string
	Tone                           ui.Tone
	Figures                        []figure
	Shares                         []share

	Needs    []*row
	Remarks  []ui.Remark
	Next     []ui.Advice
	Work     []ui.Work
	Levels   []ui.Level
	Timeline timeline
	Graph    graph
	Rows     []*row
}

// A figure is a number in large print.
type figure struct{ Label, Value, Note string }

// A share is one state's part of the progress bar.
type share struct {
	Tone     ui.Tone
	X, Width string
}

// A row is an item. Its Body is nil unless that was asked for.
type row struct {
	Item                                *journal.Item
	Anchor, Label, Title, Standing, Why string
	Tone                                ui.Tone
	Held                                bool
	Remedies                            []string
	Took, Tokens, Cost                  string
	Share                               string // of the dearest item's cost, or else tokens
	Body                                *body
}

// newPage reads a run. The items whose anchors are opened get their diffs and output.
func newPage(ctx context.Context, home journal.Home, run string, repo *git.Repo, opened func(anchor string) bool) (*page, error) {
	h, err := readHistory(home, run)
	if err != nil {
		return nil, err
	}
	s, now := &h.State, time.Now()
	p := &page{
		State: s, Running: s.End.Status == journal.Running,
		Name: ui.Name(s), Where: ui.Where(s), Updated: s.UpdatedAt.Local().Format("Mon 2 Jan 2006, 15:04"),
		Figures: figures(s, now), Shares: shares(s),
		Remarks: ui.Remarks(s), Next: ui.Next(s), Work: ui.Underway(s), Levels: ui.Levels(s),
		Timeline: newTimeline(h.spans, ui.Elapsed(s, now)), Rows: rows(h),
	}
	p.Tone, p.Headline = ui.Headline(s, now)
	p.Graph = newGraph(p.Rows)
	var open []*row
	for _, r := range p.Rows {
		if r.Remedies != nil {
			p.Needs = append(p.Needs, r)
		}
		if opened(r.Anchor) {
			open = append(open, r)
		}
	}
	addBodies(ctx, open, h, home.Dir(run), repo)
	return p, nil
}

func figures(s *journal.State, now time.Time) []figure {
	done, total := ui.Progress(s)
	cost := figure{"Cost", cmp.Or(ui.Dollars(s.Usage), "unknown"), text.OneLine(s.Start.Agent, 60)}
	if s.Usage.Priced && s.Unpriced > 0 {
		cost.Note = ui.Cost(s)
	}
	return []figure{
		{"Done", fmt.Sprintf("%d of %d", done, total), cmp.Or(ui.Undone(s), "nothing left")},
		{"Time", ui.Duration(ui.Elapsed(s, now)), ui.Join(", ", fmt.Sprintf("iteration %d of %d", s.Iterations, s.Start.MaxIterations), ui.TimeLeft(s))},
		{"Tokens", cmp.Or(ui.Tokens(ui.TotalTokens(s.Usage)), "unknown"), ui.TokenKinds(s.Usage)},
		cost,
	}
}

func shares(s *journal.State) []share {
	_, total := ui.Progress(s)
	var parts []share
	counted := 0
	for _, state := range []plan.State{plan.Done, plan.Held, plan.Blocked} {
		n := s.Count(state)
		parts = append(parts, share{ui.StateTone(state), percent(counted, total), percent(n, total)})
		counted += n
	}
	return parts
}

func rows(h *history) []*row {
	weight := func(u journal.Usage) float64 {
		if h.Usage.Priced {
			return u.Cost
		}
		return float64(ui.TotalTokens(u))
	}
	items, dearest := h.All(), 0.0
	for _, it := range items {
		dearest = max(dearest, weight(it.Usage))
	}
	rows := make([]*row, len(items))
	for i, it := range items {
		rows[i] = &row{
			Item: it, Anchor: fmt.Sprint("item-", i+1), Label: ui.Label(it.ID), Title: ui.Title(it),
			Standing: ui.Standing(&h.State, it), Why: ui.Why(&h.State, it), Tone: ui.ItemTone(&h.State, it),
			Held: it.State == plan.Held, Remedies: ui.Remedies(it),
			Tokens: ui.Tokens(ui.TotalTokens(it.Usage)), Cost: ui.Dollars(it.Usage), Share: percent(weight(it.Usage), dearest),
		}
		if took := h.story(it).took; took > 0 {
			rows[i].Took = ui.Duration(took)
		}
	}
	return rows
}

// percent returns part of whole as a length in SVG.
func percent[N int | float64 | time.Duration](part, whole N) string {
	if whole <= 0 {
		return "0%"
	}
	return fmt.Sprintf("%.2f%%", 100*float64(part)/float64(whole))
}
