package tasks

import (
	"slices"
	"strings"

	"ralph/internal/format/markdown"
	"ralph/internal/text"
)

// A group is a box such as "1." that only heads the boxes 1.1 and 1.2 below it.
// It is no item, and is ticked with the last of them.
type group struct {
	box        *markdown.Block
	first, end int // its units
}

// finished reports whether a group has no work left.
func (l *layout) finished(g group) bool {
	return !slices.ContainsFunc(l.units[g.first:g.end], func(u markdown.Unit) bool { return !u.Done && !optional(u) })
}

func optional(u markdown.Unit) bool {
	return len(u.Boxes) > 0 && u.Boxes[0].Start == u.Start && u.Boxes[0].Optional
}

// takeBoxes makes an item of each outer box.
func (l *layout) takeBoxes() {
	l.boxed = true
	if rest := slices.DeleteFunc(slices.Clone(l.outer), l.inAppendix); !l.allWork && slices.ContainsFunc(rest, l.inMainList) {
		l.outer = rest
	}
	described := map[*markdown.Block]*markdown.Section{}
	for _, k := range kinds {
		for _, pt := range l.parts(k, l.Body()) {
			if pt.index != nil && pt.index != pt.Heading && len(pt.boxes) == 0 {
				described[pt.index], l.told[pt.Section] = pt.Section, true
			}
		}
	}
	all := l.BoxUnits(l.outer)
	var heads []markdown.Unit // the groups that are open here, and their places
	var places []int
	for i, u := range all {
		for len(heads) > 0 && !under(heads[len(heads)-1], u) {
			heads, places = heads[:len(heads)-1], places[:len(places)-1]
		}
		if heading(u, all[i+1:]) {
			heads, places = append(heads, u), append(places, len(l.groups))
			l.groups = append(l.groups, group{box: u.Boxes[0], first: len(l.units)})
			continue
		}
		u.Done = u.Done && required(u.Boxes)
		if s := described[u.Boxes[0]]; s != nil {
			u.Body += "\n\n" + strings.TrimSpace(l.Text(s.Span))
		}
		for j, head := range heads {
			u.Body += "\n\nPart of: " + markdown.Head(strings.TrimSpace(l.Text(markdown.Span{Start: head.Boxes[0].Prose.Start, End: head.End})), 2000)
			l.groups[places[j]].end = len(l.units) + 1
		}
		if s := l.SectionAt(u.Start); s.Level > 1 { // "Add tests" means little without its heading
			u.Body += "\n\nListed under: " + text.OneLine(s.Title, 200)
		}
		u.Body = strings.TrimSpace(u.Body)
		l.units = append(l.units, u)
	}
}

func (l *layout) inAppendix(box *markdown.Block) bool {
	s := l.SectionAt(box.Start)
	for s.Level > 1 && !strings.HasPrefix(s.Name(), "appendix") {
		s = s.Parent
	}
	return s.Level > 1
}

func under(head, u markdown.Unit) bool { return strings.HasPrefix(u.Label, head.Label+".") }

// heading reports whether u only heads the boxes that follow, as "1." heads "1.1": it has no box
// inside it, and at least one of those is not optional.
func heading(u markdown.Unit, following []markdown.Unit) bool {
	for _, next := range following {
		if u.Label == "" || len(u.Boxes) > 1 || optional(u) || !under(u, next) {
			break
		}
		if !optional(next) {
			return true
		}
	}
	return false
}
