package tasks

import (
	"slices"
	"strings"

	"ralph/internal/format/markdown"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// DoubtStatus warns where the Status above a plan's items says that it is done, and none of them is marked so.
func DoubtStatus(p *plan.Plan, d *markdown.Doc, first markdown.Span) {
	status, ok := (&layout{Doc: d, units: []markdown.Unit{{Span: first}}}).status()
	if ok && saysDone(status.Value) && !slices.ContainsFunc(p.Items, func(item plan.Item) bool { return item.State == plan.Done }) {
		p.Warnf(d.Line(status.First.Start), "this status says that the plan is done, but no item is marked done, so the items will run: mark those that are done")
	}
}

// rowLabel matches the id in the first cell of a row: "2", "2. Page", "Phase 2" or "SEC-002".
var rowLabel = text.Pattern(`^\W*(?:\pL+ )?([A-Z-]*\d+(?:[.-]\d+)*[a-zA-Z]?)\b`)

func cellSaysDone(cell string) bool { return saysDone(strings.TrimSpace(cell)) }

// doubtTable warns where a row of a table, such as "| 2. Page | Complete |", says that an open section is done.
func (l *layout) doubtTable(p *plan.Plan) {
	open := map[string]bool{}
	for _, u := range l.units {
		open[u.Label] = !l.boxed && !u.Done && u.Label != ""
	}
	body := l.Body().Span
	n := l.Line(body.Start)
	for line := range strings.Lines(l.Text(body)) {
		if cells := strings.Split(line, "|"); len(cells) > 2 && cells[0] == "" && slices.ContainsFunc(cells[2:], cellSaysDone) {
			if m := rowLabel().FindStringSubmatch(cells[1]); m != nil && open[m[1]] {
				p.Warnf(n, "this table says that item %s is done, but its section does not, so it will run: end the heading of each finished section with ✅, or tick its boxes", m[1])
				return
			}
		}
		n++
	}
}
