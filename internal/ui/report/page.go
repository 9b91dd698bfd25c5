package report

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/text"
	"ralph/internal/ui"
)

// A page is all that the template shows.
type page struct {
	ui.Briefing
	State   *journal.State
	Served  bool // it has the owner's controls, which a saved file lacks
	Running bool

	Name, Where, Updated string
	GoOn                 string // the command, if the run has stopped with work left
	Figures              []figure
	Shares               []share

	Work     []ui.Work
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
	ui.Account
	Anchor             string
	Held               bool
	Took, Tokens, Cost string
	Share              string // relative to the costliest item, by cost or else by tokens
	Body               *body
}

// newPage reads a run. The items whose anchors are opened get their diffs and output.
func newPage(ctx context.Context, home journal.Home, run string, repo *git.Repo, opened func(anchor string) bool) (*page, error) {
	h, err := readHistory(home, run)
	if err != nil {
		return nil, err
	}
	s, now := &h.State, time.Now()
	p := &page{
		Briefing: ui.Brief(s, now), State: s, Running: s.End.Status == journal.Running,
		Name: ui.Name(s), Where: ui.Where(s), Updated: s.UpdatedAt.Local().Format("Mon 2 Jan 2006, 15:04"),
		GoOn: ui.GoOn(s), Figures: figures(s, now), Shares: shares(s),
		Work: ui.Underway(s), Timeline: newTimeline(h.spans, ui.Elapsed(s, now)), Rows: rows(h),
	}
	p.Graph = newGraph(p.Rows)
	open := slices.DeleteFunc(slices.Clone(p.Rows), func(r *row) bool { return !opened(r.Anchor) })
	addBodies(ctx, open, h, home.Dir(run), repo)
	return p, nil
}

// anchor returns a stable name in the page for an item, a proposal or a note. Unlike an id, it survives edits of the
// plan.
func anchor(kind string, s *journal.State, key string) string {
	return fmt.Sprintf("%s-%.8x", kind, sha256.Sum256([]byte(s.ID+"\x00"+key)))
}

func itemAnchor(s *journal.State, it *journal.Item) string { return anchor("item", s, it.Key) }

// ItemAnchor is for the template.
func (p *page) ItemAnchor(it *journal.Item) string { return itemAnchor(p.State, it) }

// Anchor is for the template.
func (p *page) Anchor(kind, key string) string { return anchor(kind, p.State, key) }

func figures(s *journal.State, now time.Time) []figure {
	done, total := ui.Progress(s)
	cost := figure{"Cost", cmp.Or(ui.Dollars(s.Usage), "unknown"), text.OneLine(s.Start.Agent, 60)}
	if s.Usage.Priced && s.Unpriced > 0 {
		cost.Note = ui.Cost(s)
	}
	return []figure{
		{"Done", fmt.Sprintf("%d of %d", done, total), cmp.Or(ui.Join(", ", ui.Unnoticed(s), ui.Undone(s)), "nothing left")},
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
	items, costliest := h.All(), 0.0
	for _, it := range items {
		costliest = max(costliest, weight(it.Usage))
	}
	rows := make([]*row, len(items))
	for i, it := range items {
		rows[i] = &row{
			Account: ui.AccountOf(&h.State, it), Anchor: itemAnchor(&h.State, it), Held: it.State == plan.Held,
			Tokens: ui.Tokens(ui.TotalTokens(it.Usage)), Cost: ui.Dollars(it.Usage), Share: percent(weight(it.Usage), costliest),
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
