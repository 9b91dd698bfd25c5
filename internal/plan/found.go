package plan

import (
	"slices"
	"strings"

	"ralph/internal/text"
)

// A matching pairs the items of a plan with those of an agent's version.
type matching struct {
	items  []*Item // each as it is now, or nil
	gained []bool  // it has a new open box
	longer bool    // there are new items
	found  []AddItem
}

// match finds each of p's items in edited, in their order. Ids that are positions
// shift, so an item is known by its content, and by its key among those alike.
func match(p, edited *Plan) matching {
	m := matching{items: make([]*Item, len(p.Items)), gained: make([]bool, len(p.Items))}
	byKey, alike := map[string]int{}, map[string][]int{}
	for i, item := range edited.Items {
		byKey[item.Key] = i
		alike[item.Digest], alike[item.Title] = append(alike[item.Digest], i), append(alike[item.Title], i)
	}
	from := 0
	addUpTo := func(end int) {
		for _, item := range edited.Items[from:end] {
			if m.longer = true; item.State != Done && item.State != Skipped {
				m.found = append(m.found, AddItem{item.Title, ownWords(item)}.clean())
			}
		}
	}
	for i, was := range p.Items {
		var candidates []int
		if at, ok := byKey[was.Key]; ok {
			candidates = []int{at}
		}
		for _, list := range [][]int{alike[was.Digest], alike[was.Title]} {
			first, _ := slices.BinarySearch(list, from)
			candidates = append(candidates, list[first:min(first+1, len(list))]...)
		}
		for _, at := range candidates {
			if boxes, same := newBoxes(was, edited.Items[at]); same && at >= from {
				addUpTo(at)
				m.items[i], m.gained[i], m.found, from = &edited.Items[at], len(boxes) > 0, append(m.found, boxes...), at+1
				break
			}
		}
	}
	if addUpTo(len(edited.Items)); slices.Contains(m.items, nil) {
		m.found = nil // an item in other words is no new one
	}
	return m
}

var (
	boxLine    = text.Pattern(`^(\s*)(?:[-*+]|\d+[.)])\s+\[(.)\]\s+(.+)`)
	statusLine = text.Pattern(`(?i)^\W*status\W*:`)
)

// newBoxes reports whether now is was, or was with more boxes in it, and returns those that are open.
func newBoxes(was, now Item) (open []AddItem, same bool) {
	if now.Digest == was.Digest {
		return nil, true
	}
	if now.Title != was.Title || !sameTerms(was, now) {
		return nil, false
	}
	old, added := bodyLines(was), false
	depth := -1 // of the new box that the last line was in
	for _, line := range bodyLines(now) {
		switch box := boxLine().FindStringSubmatch(line); {
		case len(old) > 0 && unmarked(line) == unmarked(old[0]):
			old, depth = old[1:], -1
		case box != nil:
			added, depth = true, len(box[1])
			if !strings.ContainsAny(box[2], "xX✓✔✅") {
				open = append(open, AddItem{box[3], "Part of: " + was.Title}.clean())
			}
		case depth < 0 || indent(line) <= depth:
			return nil, false
		}
	}
	return open, added && len(old) == 0
}

// bodyLines returns the lines of an item's body that say more than its title and status.
func bodyLines(item Item) []string {
	return slices.DeleteFunc(strings.Split(ownWords(item), "\n"), func(line string) bool {
		return strings.TrimSpace(line) == "" || statusLine().MatchString(line)
	})
}

// ownWords returns an item's body, unindented and without a first line that only repeats the title.
func ownWords(item Item) string {
	first, rest, _ := strings.Cut(item.Body, "\n")
	if boxLine().MatchString(first) || !strings.Contains(strings.ReplaceAll(first, "**", ""), item.Title) || len(first) > len(item.Title)+maxLabel {
		return item.Body
	}
	lines := strings.Split(rest, "\n")
	margin := -1
	for i, line := range lines {
		if margin < 0 && strings.TrimSpace(line) != "" {
			margin = indent(line)
		}
		lines[i] = line[min(max(margin, 0), indent(line)):]
	}
	return strings.Join(lines, "\n")
}

// maxLabel is how many bytes an id and its tags may take before a title.
const maxLabel = 40

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// unmarked returns a line without its margin, and without its bullet and box if it has them.
func unmarked(line string) string {
	return strings.TrimSpace(boxLine().ReplaceAllString(line, "$3"))
}

// extends reports whether a Frame has all the parts of another, in their order.
// Markdown gives each heading a part, so that new items may come under a new one.
func extends(frame, other string) bool {
	rest := strings.Fields(other)
	for part := range strings.FieldsSeq(frame) {
		if len(rest) > 0 && part == rest[0] {
			rest = rest[1:]
		}
	}
	return len(rest) == 0
}
