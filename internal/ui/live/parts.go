package live

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"ralph/internal/plan"
	"ralph/internal/text"
	"ralph/internal/ui"
)

// idWidth bounds the column of ids.
const idWidth = 20

func (m *model) header() []string {
	s := &m.state
	done, total := ui.Progress(s)
	progress := ui.Join("  ", ui.Bold(fmt.Sprintf("%d/%d", done, total)), ui.TimeLeft(s))
	spent := ui.Join(" · ", ui.Duration(ui.Elapsed(s, m.now).Truncate(time.Second)),
		fmt.Sprintf("iteration %d/%d", s.Iterations, s.Start.MaxIterations),
		ui.Labelled(ui.Tokens(ui.TotalTokens(s.Usage)), "tokens"), ui.Cost(s), text.OneLine(s.Start.Agent, 40))
	return []string{
		m.spread(ui.Bold(ui.Name(s))+"  "+ui.Quiet.Paint(text.OneLine(s.Branch, 80)), m.headline()),
		m.bar(max(m.inner()-ansi.StringWidth(progress)-2, 0), total) + "  " + progress,
		ui.Quiet.Paint(spent),
	}
}

func (m *model) headline() string {
	tone, headline := ui.Headline(&m.state, m.now)
	return tone.Paint(tone.Mark() + " " + headline)
}

// bar draws the share of the items that are done, held and blocked.
func (m *model) bar(width, total int) string {
	bar, drawn, counted := "", 0, 0
	for _, state := range []plan.State{plan.Done, plan.Held, plan.Blocked} {
		counted += m.state.Count(state)
		end := counted * width / max(total, 1)
		bar += ui.StateTone(state).Paint(strings.Repeat("━", end-drawn))
		drawn = end
	}
	return bar + ui.Quiet.Paint(strings.Repeat("─", width-drawn))
}

func (m *model) gates() string {
	var names []string
	for _, g := range m.state.Start.Gates {
		names = append(names, g.Command)
	}
	label := "gates: "
	if m.state.Start.Detected {
		label = "detected gates: "
	}
	return label + cmp.Or(text.OneLine(strings.Join(names, ", "), 400), "none")
}

// work is a line for a wait on a usage limit, and one for each turn and check under way.
// Of a run that has stopped, it says how to go on.
func (m *model) work() []string {
	var lines []string
	if command := ui.GoOn(&m.state); command != "" {
		return []string{"Nothing is running. To go on: " + ui.Bold(text.OneLine(command, 400))}
	}
	if left := m.state.WaitUntil.Sub(m.now); left > 0 {
		countdown := fmt.Sprintf("%s going on in %s", ui.Warn.Mark(), ui.Duration(left.Round(time.Second)))
		lines = append(lines, ui.Warn.Paint(countdown)+"  "+text.OneLine(m.state.WaitReason, 400))
	}
	work, itemWidth, stepWidth := ui.Underway(&m.state), 0, len("implement")
	for _, w := range work {
		itemWidth, stepWidth = max(itemWidth, ansi.StringWidth(w.Item)), max(stepWidth, len(w.Step))
	}
	for _, w := range work {
		took := fmt.Sprintf("%6s", ui.Duration(m.now.Sub(w.Since).Truncate(time.Second)))
		lines = append(lines, fmt.Sprintf("%s %s  %s  %s %s  %s", ui.Busy.Paint(ui.Busy.Mark()), w.Lane,
			ui.Bold(column(w.Item, min(itemWidth, idWidth))), ui.Busy.Paint(ui.Pad(w.Step, stepWidth)), ui.Quiet.Paint(took), w.Doing))
	}
	if idle := ui.Idle(&m.state); idle != "" {
		lines = append(lines, ui.Quiet.Paint("  "+idle))
	}
	return lines
}

// items draws the rows around the selected one.
func (m *model) items(rows []row, height int) []string {
	at := m.selected(rows)
	top := max(min(at-height/2, len(rows)-height), 0)
	var shown []ui.Account
	labelWidth, stateWidth := 0, len("implement")
	for _, r := range rows[top : top+height] {
		a := m.account(r)
		shown, labelWidth, stateWidth = append(shown, a), max(labelWidth, ansi.StringWidth(a.Label)), max(stateWidth, len(a.Standing))
	}
	lines := make([]string, len(shown))
	for i, a := range shown {
		cursor, label, title, cost := " ", column(a.Label, min(labelWidth, idWidth)), a.Title, ""
		if top+i == at {
			cursor, label, title = "›", ui.Bold(label), ui.Bold(title)
		}
		if a.Item != nil {
			cost = ui.Dollars(a.Item.Usage)
		}
		left := fmt.Sprintf("%s %s %s  %s  %s", cursor, a.Tone.Paint(a.Tone.Mark()), label, a.Tone.Paint(ui.Pad(a.Standing, stateWidth)), title)
		lines[i] = m.spread(left, ui.Quiet.Paint(cost))
	}
	return lines
}

// below draws what there is to say of the picked row, or with none picked, the latest news.
func (m *model) below(rows []row, height int) []string {
	r := rows[m.selected(rows)]
	if r.key() != m.chosen {
		return append([]string{m.rule("Latest", "")}, m.latest(height)...)
	}
	lines, more := m.lines(m.detail(r)), ""
	if r.item != nil && len(lines) > 1 {
		lines = lines[1:] // its row says that
	}
	if len(lines) > height {
		lines, more = lines[:height], "i reads the rest"
	}
	return append([]string{m.rule(m.account(r).Label, more)}, lines...)
}

func (m *model) latest(height int) []string {
	var lines []string
	for _, n := range m.news[max(len(m.news)-height, 0):] {
		lines = append(lines, fmt.Sprintf("%s %s %s", ui.Quiet.Paint(n.Time.Local().Format(time.TimeOnly)), n.Tone.Paint(n.Tone.Mark()),
			ui.Join("  ", n.Item, n.Text, ui.Quiet.Paint(text.OneLine(n.Detail, 200)))))
	}
	return lines
}

func column(s string, width int) string { return ui.Pad(ansi.Truncate(s, width, "…"), width) }
