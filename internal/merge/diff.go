package merge

import "slices"

// maxDistance bounds the lines in which two versions may differ, and with that a diff's time and memory.
const maxDistance = 2000

// An edit puts lines in the place of base[from:to].
type edit struct {
	from, to int
	lines    []string
}

func (e edit) adds() bool { return e.from == e.to }

// raised returns the addition one line further up, if that gives the same file.
func (e edit) raised(base []string) (edit, bool) {
	last := len(e.lines) - 1
	if !e.adds() || e.from == 0 || base[e.from-1] != e.lines[last] {
		return e, false
	}
	return edit{e.from - 1, e.to - 1, slices.Concat(e.lines[last:], e.lines[:last])}, true
}

// raisedTo returns the edit as it starts at an earlier line, if it can.
func (e edit) raisedTo(base []string, line int) (edit, bool) {
	for ok := true; ok && e.from > line; {
		e, ok = e.raised(base)
	}
	return e, e.from == line
}

// diff returns the fewest edits that turn base into now, each as far down as it can be.
func diff(base, now []string) ([]edit, bool) {
	if len(base) == 0 && len(now) > 0 {
		return []edit{{lines: now}}, true
	}
	steps, ok := shortestPath(base, now)
	var edits []edit // last first
	for _, e := range steps {
		// A brace or a blank line in new text often matches an old one, and cuts one addition in two.
		if n := len(edits) - 1; n >= 0 {
			if next, touches := edits[n].raisedTo(base, e.to); touches {
				e.to, e.lines, edits = next.to, slices.Concat(e.lines, next.lines), edits[:n]
			}
		}
		edits = append(edits, e)
	}
	slices.Reverse(edits)
	return edits, ok
}

// shortestPath is Myers's algorithm. It returns edits of one line each, last first.
func shortestPath(a, b []string) (steps []edit, ok bool) {
	var reach [][]int // reach[d][i] is how far into a one gets with d edits, of which i remove a line
	inserts := func(d, i int) bool { return i == 0 || i < d && reach[d-1][i-1] < reach[d-1][i] }
	for d := 0; d <= maxDistance; d++ {
		reach = append(reach, make([]int, d+1))
		for i := range d + 1 {
			x := 0
			if d > 0 && inserts(d, i) {
				x = reach[d-1][i]
			} else if d > 0 {
				x = reach[d-1][i-1] + 1
			}
			y := x + d - 2*i
			for x < len(a) && y < len(b) && a[x] == b[y] {
				x, y = x+1, y+1
			}
			if reach[d][i] = x; x < len(a) || y < len(b) {
				continue
			}
			for ; d > 0; d-- {
				if inserts(d, i) {
					x = reach[d-1][i]
					y = x + d - 1 - 2*i
					steps = append(steps, edit{x, x, b[y : y+1]})
				} else {
					i--
					steps = append(steps, edit{from: reach[d-1][i], to: reach[d-1][i] + 1})
				}
			}
			return steps, true
		}
	}
	return nil, false
}

// apply returns base[from:to] with the edits, which lie within it.
func apply(base []string, from, to int, edits []edit) (lines []string) {
	for _, e := range edits {
		lines, from = append(append(lines, base[from:e.from]...), e.lines...), e.to
	}
	return append(lines, base[from:to]...)
}

// common returns the lines that a and b share, in order.
func common(a, b []string) ([]string, bool) {
	edits, ok := diff(a, b)
	for i := range edits {
		edits[i].lines = nil
	}
	return apply(a, 0, len(a), edits), ok
}
