package live

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"ralph/internal/text"
	"ralph/internal/ui"
)

// footerHeight is the line for answers and the line of keys.
const footerHeight = 2

func (m *model) View() tea.View {
	view := tea.NewView("")
	view.AltScreen = true
	if !m.caughtUp || m.height <= 0 {
		return view
	}
	height := max(m.height-footerHeight, 1)
	var lines []string
	if m.pager != nil {
		lines = append([]string{m.spread(m.pager.title, m.headline()), m.rule("Log", "")}, m.pager.visible(m.pagerHeight())...)
	} else {
		lines = m.dashboard(height)
	}
	lines = slices.Concat(fit(lines, height), []string{m.answer(), m.help()})[:m.height]
	for i, line := range lines {
		lines[i] = " " + ansi.Truncate(line, m.inner(), "…")
	}
	view.SetContent(strings.Join(lines, "\n"))
	return view
}

// inner is the width between the margins.
func (m *model) inner() int { return max(m.width-2, 0) }

func (m *model) pagerHeight() int { return max(m.height-footerHeight-2, 1) }

// dashboard shares the height among the parts. Each keeps its size from one
// moment to the next where it can, so that the screen does not jump.
func (m *model) dashboard(height int) []string {
	lines := m.header()
	gap := []string{""}
	if height < 20 {
		gap = nil
	}
	room := height - len(lines) - 3*(len(gap)+1)
	work, rows := m.work(), m.rows()
	workHeight := min(max(len(work), m.state.Start.Jobs+1), max(room/3, 1))
	itemsHeight := min(len(rows), max((room-workHeight)*2/3, 1))
	newsHeight := max(room-workHeight-itemsHeight, 0)

	if len(work) > workHeight && workHeight > 1 {
		work[workHeight-1] = ui.Quiet.Paint(fmt.Sprintf("… and %d more", len(work)-workHeight+1))
	}
	return slices.Concat(lines,
		gap, []string{m.rule("Now", m.gates())}, fit(work, workHeight),
		gap, []string{m.rule("Items", ui.Tally(&m.state))}, m.items(rows, itemsHeight),
		gap, []string{m.rule("Latest", "")}, m.latest(newsHeight))
}

// answer is the note being typed, or the answer to the last key, or why the picked item is not done.
func (m *model) answer() string {
	fresh := m.now.Sub(m.flashed) < flashTime
	switch {
	case m.note != nil:
		note := string(*m.note)
		return ui.Bold("Note: ") + ansi.TruncateLeft(note, ansi.StringWidth(note)-m.inner()+8, "…") + "▏"
	case fresh && m.flash.err != nil:
		return ui.Bad.Paint(text.OneLine(m.flash.err.Error(), 400))
	case fresh && m.flash.said != "":
		return ui.Busy.Paint(m.flash.said)
	case m.pager == nil && m.chosen != "":
		rows := m.rows()
		it := rows[m.selected(rows)]
		return ui.Join(" · ", ui.Why(&m.state, it), ui.Budgets(&m.state, it))
	}
	return ""
}

func (m *model) help() string {
	var keys []string
	for _, b := range m.bindings() {
		if b.help != "" {
			keys = append(keys, ui.Bold(b.label)+" "+ui.Quiet.Paint(b.help))
		}
	}
	return strings.Join(keys, "  ")
}

// rule is a part's heading, with a remark at its right end.
func (m *model) rule(heading, remark string) string {
	if remark != "" {
		remark = " " + ansi.Truncate(remark, max(m.inner()-len(heading)-4, 0), "…")
	}
	line := strings.Repeat("─", max(m.inner()-len(heading)-1-ansi.StringWidth(remark), 0))
	return ui.Bold(heading) + " " + ui.Quiet.Paint(line+remark)
}

// spread puts right at the right margin, and cuts left short to make room for it.
func (m *model) spread(left, right string) string {
	if right == "" {
		return left
	}
	room := max(m.inner()-ansi.StringWidth(right), 0)
	return ui.Pad(ansi.Truncate(left, max(room-2, 0), "…"), room) + right
}

// fit cuts or fills lines to a height.
func fit(lines []string, height int) []string {
	fitted := make([]string, height)
	copy(fitted, lines)
	return fitted
}
