package live

import (
	"io"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"ralph/internal/ui"
)

// pagerRows is how much of a log's end can be scrolled through.
const pagerRows = 10_000

// A pager shows either an item's log or a page that render writes. A log follows its end unless it is scrolled back. A
// page starts at its top.
type pager struct {
	title   string
	close   func()
	render  func(io.Writer)
	rows    []string // wrapped to the width at the time they were added
	partial string   // a line without its end
	back    int      // rows below the screen
}

// logText is the next piece of a pager's log.
type logText struct {
	pager *pager
	text  string
}

// A pagerFeed passes a log to the program, which alone touches the pager.
type pagerFeed struct {
	pager   *pager
	program *tea.Program
}

func (f pagerFeed) Write(p []byte) (int, error) {
	f.program.Send(logText{f.pager, string(p)})
	return len(p), nil
}

func (p *pager) add(text string, width int) {
	lines := strings.Split(p.partial+text, "\n")
	lines, p.partial = lines[:len(lines)-1], lines[len(lines)-1]
	before := len(p.rows)
	p.rows = append(p.rows, wrap(lines, width)...)
	if p.back > 0 {
		p.back += len(p.rows) - before
	}
	p.rows = p.rows[max(len(p.rows)-pagerRows, 0):]
}

// set replaces the rows, and keeps the same number of them above the screen.
func (p *pager) set(rows []string, height int) {
	top := max(len(p.rows)-p.back-height, 0)
	p.rows, p.back = rows, max(len(rows)-height-top, 0)
}

// wrap breaks lines to fit a screen. Each row of a line keeps its indent, and the bar of a quotation.
func wrap(lines []string, width int) (rows []string) {
	for _, line := range lines {
		line = strings.ReplaceAll(line, "\t", "    ")
		rest := strings.TrimLeft(line, " ")
		margin := line[:len(line)-len(rest)]
		if quote, ok := strings.CutPrefix(rest, "│"); ok {
			margin, rest = margin+ui.Quiet.Paint("│")+" ", strings.TrimPrefix(quote, " ")
		}
		for row := range strings.SplitSeq(ansi.Wrap(rest, max(width-2-ansi.StringWidth(margin), 10), ""), "\n") {
			rows = append(rows, margin+row)
		}
	}
	return rows
}

func (p *pager) scroll(by, height int) { p.back = max(min(p.back-by, len(p.rows)-height), 0) }

func (p *pager) visible(height int) []string {
	end := min(max(len(p.rows)-p.back, height), len(p.rows))
	return p.rows[max(end-height, 0):end]
}
