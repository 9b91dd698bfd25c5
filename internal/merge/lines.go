package merge

import (
	"slices"
	"strings"
	"unicode"

	"ralph/internal/text"
)

// A place is where both sides add lines: the old lines above it, and those below.
type place struct{ above, below []string }

// A style is how the lines of one kind of file can be put together.
type style struct {
	// whole reports whether added lines are complete in themselves. Nil accepts all.
	whole func(lines []string) bool
	// join returns the additions of both sides as one, or false if they clash.
	join func(at place, ours, theirs []string) ([]string, bool)
	// names lists what a file defines. Both sides may not define one thing, even at two places. It may be nil.
	names func(lines []string) []string
	// entries says that each line stands alone, so that an edit may lie right beside another.
	entries bool
	// reshapes says that lines which both sides wrote, such as a block's start and end, count as old.
	reshapes bool
}

// merge is a three-way merge of lines, in which two additions at one place are joined.
func (s style) merge(base, ours, theirs []string) ([]string, bool) {
	a, okA := diff(base, ours)
	b, okB := diff(base, theirs)
	if !okA || !okB {
		return nil, false
	}
	var merged []edit
	for done := 0; len(a) > 0 && len(b) > 0; done = merged[len(merged)-1].to {
		e, i, j, ok := s.next(base, done, a, b)
		if !ok {
			return nil, false
		}
		merged, a, b = append(merged, e), a[i:], b[j:]
	}
	lines := apply(base, 0, len(base), slices.Concat(merged, a, b))
	return lines, s.names == nil || !repeatsMore(s.names(lines), s.names(ours), s.names(theirs))
}

// repeatsMore reports whether merged has a name more often than either side.
func repeatsMore(merged, ours, theirs []string) bool {
	counts := map[string][3]int{}
	for side, names := range [][]string{merged, ours, theirs} {
		for _, name := range names {
			n := counts[name]
			n[side]++
			counts[name] = n
		}
	}
	return slices.ContainsFunc(merged, func(name string) bool { return counts[name][0] > max(1, counts[name][1], counts[name][2]) })
}

// A nesting is the headings, or the blocks, that a line lies in.
type nesting struct {
	levels []int
	names  []string
}

// enter opens a heading or block, ends those that are not above it, and returns its full name.
func (n *nesting) enter(level int, name string) string {
	depth, _ := slices.BinarySearch(n.levels, level)
	n.levels, n.names = append(n.levels[:depth], level), append(n.names[:depth], name)
	return strings.Join(n.names, "\n")
}

// next returns the first edit after the line done, and how many of each side's it stands for.
func (s style) next(base []string, done int, a, b []edit) (e edit, i, j int, ok bool) {
	from := min(a[0].from, b[0].from)
	x, meetsX := a[0].raisedTo(base, from)
	y, meetsY := b[0].raisedTo(base, from)
	if x.adds() && y.adds() && meetsX && meetsY {
		e, ok = s.joinAdditions(base, done, x, y)
		return e, 1, 1, ok
	}
	// Take in all edits that touch, and see what each side made of those lines.
	to := from
	for grown := true; grown; {
		if grown = i < len(a) && a[i].from <= to; grown {
			to, i = max(to, a[i].to), i+1
		} else if grown = j < len(b) && b[j].from <= to; grown {
			to, j = max(to, b[j].to), j+1
		}
	}
	old, ours, theirs := base[from:to], apply(base, from, to, a[:i]), apply(base, from, to, b[:j])
	e = edit{from, to, ours}
	switch {
	case j == 0 || slices.Equal(ours, theirs):
		return e, i, j, true
	case i == 0:
		return edit{from, to, theirs}, i, j, true
	case continues(old, ours) && continues(old, theirs):
		added, ok := s.joinAfterComma(place{base[:to], base[to:]}, ours[1:], theirs[1:])
		return edit{from, to, slices.Concat(ours[:1], added)}, i, j, ok
	}
	if s.entries || continues(old, ours) || continues(old, theirs) {
		if both, apart := sideBySide(a[:i], b[:j]); apart && (s.entries || both[0].adds()) {
			return edit{from, to, apply(base, from, to, both)}, i, j, true
		}
	}
	if s.reshapes {
		e.lines, ok = s.reshape(old, ours, theirs)
	}
	return e, i, j, ok
}

// joinAdditions joins two additions at one line. Where they can also be read as
// starting further up, it takes the reading in which both are whole.
func (s style) joinAdditions(base []string, done int, x, y edit) (e edit, ok bool) {
	if slices.Equal(x.lines, y.lines) {
		return x, true
	}
	for s.whole != nil && (!s.whole(x.lines) || !s.whole(y.lines)) {
		var okX, okY bool
		x, okX = x.raised(base)
		if y, okY = y.raised(base); !okX || !okY || x.from < done {
			return e, false
		}
	}
	if e = x; s.reshapes {
		if e.lines, ok = s.reshape(nil, x.lines, y.lines); ok {
			return e, true
		}
	}
	e.lines, ok = s.join(place{base[:x.from], base[x.from:]}, x.lines, y.lines)
	return e, ok
}

// continues reports whether now is the last line of a list with a comma added, and more lines.
func continues(old, now []string) bool {
	return len(old) == 1 && len(now) > 1 && now[0] == withComma(old[0])
}

func withComma(line string) string {
	code := strings.TrimRightFunc(line, unicode.IsSpace)
	return code + "," + line[len(code):]
}

func withoutComma(line string) string {
	code := strings.TrimRightFunc(line, unicode.IsSpace)
	return strings.TrimSuffix(code, ",") + line[len(code):]
}

// joinAfterComma joins what both sides put at the end of a list whose last entry has no comma.
func (s style) joinAfterComma(at place, ours, theirs []string) ([]string, bool) {
	closed := func(lines []string) []string {
		last := len(lines) - 1
		return append(slices.Clone(lines[:last]), withComma(withoutComma(lines[last])))
	}
	if s.whole != nil && (!s.whole(ours) || !s.whole(theirs)) || isBlank(ours[len(ours)-1]) || isBlank(theirs[len(theirs)-1]) ||
		strings.Contains(ours[len(ours)-1], " //") || strings.Contains(ours[len(ours)-1], " #") { // the comma would go into a comment
		return nil, false
	}
	lines, ok := s.join(at, closed(ours), closed(theirs))
	if ok {
		lines[len(lines)-1] = withoutComma(lines[len(lines)-1])
	}
	return lines, ok
}

// sideBySide returns the edits of both sides in order, and whether no two have a line or a place in common.
func sideBySide(a, b []edit) (both []edit, apart bool) {
	both = slices.Concat(a, b)
	slices.SortStableFunc(both, func(x, y edit) int { return x.from + x.to - y.from - y.to })
	for i, e := range both[1:] {
		if before := both[i]; e.from < before.to || e.to == before.from {
			return nil, false
		}
	}
	return both, true
}

var tokens = text.Pattern(`[\w.-]+|\S`)

// reshape merges two versions over the lines that they share, if those still say all that old did:
// both sides may have opened `names = []` into a block.
func (s style) reshape(old, ours, theirs []string) ([]string, bool) {
	shared, ok := common(ours, theirs)
	if !ok || !slices.ContainsFunc(shared, isText) {
		return nil, false
	}
	rest := strings.Join(shared, "")
	for _, word := range tokens().FindAllString(strings.Join(old, ""), -1) {
		if _, rest, ok = strings.Cut(rest, word); !ok {
			return nil, false
		}
	}
	s.reshapes, s.names = false, nil
	return s.merge(shared, ours, theirs)
}

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

func isText(line string) bool { return !isBlank(line) }

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

func sameText(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }
