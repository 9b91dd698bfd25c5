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

// footerHeight is the line for answers and the two lines of keys.
const footerHeight = 3

func (m *model) View() tea.View {
	view := tea.NewView("")
	view.AltScreen = true
	if !m.caughtUp || m.height <= 0 {
		return view
	}
	height := max(m.height-footerHeight, 1)
	var lines []string
	if m.pager != nil {
		lines = append([]string{m.spread(m.pager.title, m.headline())}, m.pager.visible(m.pagerHeight())...)
	} else {
		lines = m.dashboard(height)
	}
	near, run := m.bindings()
	lines = slices.Concat(fit(lines, height), []string{m.answer(), help(near), help(run)})[:m.height]
	for i, line := range lines {
		lines[i] = " " + ansi.Truncate(line, m.inner(), "…")
	}
	view.SetContent(strings.Join(lines, "\n"))
	return view
}

// inner is the width between the margins.
func (m *model) inner() int { return max(m.width-2, 0) }

func (m *model) pagerHeight() int { return max(m.height-footerHeight-1, 1) }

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
	itemsHeight := min(len(rows), max((room-workHeight)*3/5, 1))
	newsHeight := max(room-workHeight-itemsHeight, 0)

	if len(work) > workHeight && workHeight > 1 {
		work[workHeight-1] = ui.Quiet.Paint(fmt.Sprintf("… and %d more", len(work)-workHeight+1))
	}
	return slices.Concat(lines,
		gap, []string{m.rule("Now", m.gates())}, fit(work, workHeight),
		gap, []string{m.rule("Items", m.tally())}, m.items(rows, itemsHeight),
		gap, m.below(rows, newsHeight))
}

func (m *model) tally() string {
	if n := len(m.state.Proposals); n > 0 {
		return ui.Tally(&m.state) + ", " + text.Plural(n, "proposal")
	}
	return ui.Tally(&m.state)
}

// answer returns the footer's first line: the text being typed, or the result of the last request.
func (m *model) answer() string {
	fresh, failure := m.now.Sub(m.flashed) < flashTime, ""
	if fresh && m.flash.err != nil {
		failure = text.OneLine(m.flash.err.Error(), 400)
	}
	switch {
	case m.draft != nil:
		lead := ui.Join(" ", ui.Bad.Paint(ansi.Truncate(failure, m.inner()/2, "…")), ui.Bold(m.draft.prompt+": "))
		typed := strings.ReplaceAll(string(m.draft.text), "\n", "⏎")
		return lead + ansi.TruncateLeft(typed, ansi.StringWidth(lead+typed)-m.inner()+2, "…") + "▏"
	case failure != "":
		return ui.Bad.Paint(failure)
	case len(m.pending) > 0:
		return ui.Busy.Paint(text.OneLine(m.pending[0], 400) + " …")
	case fresh:
		return ui.Busy.Paint(text.OneLine(m.flash.said, 400))
	}
	return ""
}

func help(bindings []binding) string {
	var keys []string
	for _, b := range bindings {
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
