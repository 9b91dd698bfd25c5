package ui

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// A printer buffers text for a person, in colour where that is wanted.
type printer struct {
	*bufio.Writer
	colour bool
}

func newPrinter(w io.Writer) printer { return printer{bufio.NewWriter(w), Fancy(w)} }

// linef prints one line. Flush reports any error.
func (p printer) linef(format string, args ...any) {
	_, _ = fmt.Fprintln(p, strings.TrimRight(fmt.Sprintf(format, args...), " "))
}

// done flushes and ignores errors, since a closed terminal must not end a run.
func (p printer) done() { _ = p.Flush() }

func (p printer) paint(t Tone, s string) string {
	if p.colour {
		return t.Paint(s)
	}
	return s
}

func (p printer) bold(s string) string {
	if p.colour {
		return Bold(s)
	}
	return s
}

func (p printer) mark(t Tone) string { return p.paint(t, t.Mark()) }

func (p printer) heading(s string) { p.linef("\n%s", p.bold(s)) }

// table prints indented rows with their columns lined up. A row of one cell is a
// note on the row above, and is indented further.
func (p printer) table(rows [][]string) {
	var widths []int
	for _, row := range rows {
		for i, cell := range row[:len(row)-1] {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], ansi.StringWidth(cell))
		}
	}
	for _, row := range rows {
		line := "  "
		if len(row) == 1 {
			line = "      "
		}
		for i, cell := range row[:len(row)-1] {
			if widths[i] > 0 {
				line += Pad(cell, widths[i]+2)
			}
		}
		p.linef("%s", line+row[len(row)-1])
	}
}

// more says how many entries a list left out.
func (p printer) more(n int) {
	if n > 0 {
		p.linef("  %s", p.paint(Quiet, fmt.Sprintf("… and %d more", n)))
	}
}

// first returns at most n entries, and how many are left out.
func first[T any](list []T, n int) (kept []T, rest int) {
	n = min(n, len(list))
	return list[:n], len(list) - n
}
