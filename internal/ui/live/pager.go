package live

import (
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"ralph/internal/ui"
)

// pagerRows is how much of a log's end can be scrolled through.
const pagerRows = 10_000

// A pager shows an item's log, and stays at its end as it grows unless scrolled back.
type pager struct {
	title   string
	close   func()
	rows    []string // wrapped at the width of when they came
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
	for _, line := range lines {
		line, quoted := strings.CutPrefix(strings.ReplaceAll(line, "\t", "    "), "│")
		for row := range strings.SplitSeq(ansi.Wrap(line, max(width-4, 10), ""), "\n") {
			if quoted {
				row = ui.Quiet.Paint("│") + " " + strings.TrimPrefix(row, " ")
			}
			p.rows = append(p.rows, row)
		}
	}
	if p.back > 0 {
		p.back += len(p.rows) - before
	}
	p.rows = p.rows[max(len(p.rows)-pagerRows, 0):]
}

func (p *pager) scroll(by, height int) { p.back = max(min(p.back-by, len(p.rows)-height), 0) }

func (p *pager) visible(height int) []string {
	end := min(max(len(p.rows)-p.back, height), len(p.rows))
	return p.rows[max(end-height, 0):end]
}
