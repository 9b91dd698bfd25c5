package merge

import (
	"math"
	"slices"
	"strings"

	"ralph/internal/text"
)

var (
	hashHeading  = text.Pattern(`^(#{1,6}|={1,6}) +\S`)
	underline    = text.Pattern(`^(?:={3,}|-{3,}|~{3,}|\^{3,}|\+{3,})\s*$`)
	fence        = text.Pattern("^\\s*(?:```|~~~\\w)")
	listItem     = text.Pattern(`^\s*(?:[-*+] |\d+[.)] |\||\[[^\]]+\]: )`)
	numberedItem = text.Pattern(`^\s*\d+[.)] `)
	tableRule    = text.Pattern(`^\s*\|[ :|]*-[-:| ]*\s*$`)
	// label matches what may start only one line of a list: a number other than 1, or the name of a link.
	label = text.Pattern(`^\s*(?:(?:[2-9]|\d\d+)[.)] |\[[^\]]+\]: )`)
)

// prose joins text by its outline: what was added under a heading stays under that heading.
var prose = style{
	whole: func(lines []string) bool { return !inFence(lines) },
	names: outline,
	join: func(at place, ours, theirs []string) ([]string, bool) {
		switch {
		case len(at.above) > 0 && sameText(at.above[0], "---") && !slices.ContainsFunc(at.above[1:], underline().MatchString):
			return nil, false // front matter, in which a key must not repeat
		case inFence(at.above):
			return slices.Concat(ours, theirs), true
		}
		return joinSections(at, ours, theirs)
	},
}

// outline names each heading and each outer list item by the headings above it, and each link.
func outline(lines []string) (names []string) {
	var within nesting
	for i, level := range headings(lines) {
		switch line := lines[i]; {
		case level > 0:
			names = append(names, within.enter(level, title(line)))
		case strings.HasPrefix(line, "[") && label().MatchString(line):
			names = append(names, label().FindString(line))
		case len(within.names) > 0 && len(line) > phrase && line[0] != '|' && indent(line) == 0 && listItem().MatchString(line):
			names = append(names, within.enter(math.MaxInt, strings.TrimSpace(line)))
		}
	}
	return names
}

// phrase is the length above which two writers do not come upon the same line by chance.
const phrase = 40

// title returns a heading in the form in which "## Unreleased" and "## [unreleased]" are one.
func title(line string) string {
	words := slices.DeleteFunc(strings.Fields(line), func(word string) bool { return strings.Trim(word, "#=") == "" })
	return strings.ToLower(strings.Trim(strings.Join(words, " "), "[]:"))
}

func isFence(line string) bool { return strings.ContainsAny(line, "`~") && fence().MatchString(line) }

func inFence(lines []string) (open bool) {
	for _, line := range lines {
		open = open != isFence(line)
	}
	return open
}

// headings returns for each line the level of the heading that starts there, or 0.
func headings(lines []string) []int {
	levels, fenced := make([]int, len(lines)), false
	for i, line := range lines {
		if fenced = fenced != isFence(line); fenced {
			continue
		}
		if m := hashHeading().FindStringSubmatch(line); m != nil {
			levels[i] = len(m[1])
		} else if i+1 < len(lines) && underline().MatchString(lines[i+1]) && isText(line) && !listItem().MatchString(line) && (i == 0 || isBlank(lines[i-1])) {
			levels[i] = 1 + strings.IndexByte("=-~^+", lines[i+1][0])
		}
	}
	return levels
}

// A section is a heading with the blank lines before it, and all up to the next of its level.
type section struct {
	title      string
	head, body []string
}

// sections cuts lines at the headings of one level.
func sections(lines []string, level int) (intro []string, all []section) {
	for i, found := range slices.Backward(headings(lines)) {
		if found == level {
			start, end := i-trailingBlanks(lines[:i]), i+1
			if !hashHeading().MatchString(lines[i]) {
				end++ // its underline
			}
			all, lines = append(all, section{title(lines[i]), lines[start:end], lines[end:]}), lines[:start]
		}
	}
	slices.Reverse(all)
	return lines, all
}

// topLevel returns the level of the highest heading, or 0.
func topLevel(texts ...[]string) (top int) {
	for _, lines := range texts {
		for _, level := range headings(lines) {
			if level > 0 && (top == 0 || level < top) {
				top = level
			}
		}
	}
	return top
}

func joinSections(at place, ours, theirs []string) ([]string, bool) {
	level := topLevel(ours, theirs)
	if level == 0 {
		return joinText(at, ours, theirs)
	}
	ourIntro, all := sections(ours, level)
	theirIntro, added := sections(theirs, level)
	if opensElement(ourIntro) || opensElement(theirIntro) {
		return nil, false
	}
	lines, ok := joinSections(place{above: at.above}, ourIntro, theirIntro)
	known := len(all)
	for _, s := range added {
		if i := slices.IndexFunc(all[:known], func(our section) bool { return our.title == s.title }); i < 0 {
			all = append(all, s)
		} else if ok {
			all[i].body, ok = joinSections(place{}, all[i].body, s.body)
		}
	}
	for _, s := range all {
		whole := slices.Concat(s.head, s.body)
		if len(lines) > 0 && isText(whole[0]) && (len(s.head) > 1 || slices.ContainsFunc(whole, isBlank)) {
			whole = slices.Insert(whole, 0, "\n")
		}
		lines = append(lines, whole[min(trailingBlanks(lines), leadingBlanks(whole)):]...)
	}
	// What follows keeps its distance.
	for trailingBlanks(lines) < max(trailingBlanks(ours), trailingBlanks(theirs)) {
		lines = append(lines, "\n")
	}
	return lines, ok
}

// opensElement reports whether the lines leave an HTML block open, so that the heading after them lies within it.
func opensElement(lines []string) bool {
	all := strings.Join(lines, "")
	return strings.Count(all, "<details")+strings.Count(all, "<div") > strings.Count(all, "</details")+strings.Count(all, "</div")
}

// joinText joins paragraphs and lists, with no heading among them.
func joinText(at place, ours, theirs []string) ([]string, bool) {
	a, b := trimBlanks(ours), trimBlanks(theirs)
	switch {
	case len(b) == 0 && (len(a) > 0 || len(ours) >= len(theirs)):
		return slices.Clone(ours), true
	case len(a) == 0:
		return slices.Clone(theirs), true
	case len(at.above) > 0 && indent(a[0]) != indent(b[0]):
		if indent(a[0]) < indent(b[0]) { // the deeper one belongs to the item above it
			ours, theirs, a, b = theirs, ours, b, a
		}
	case leadingBlanks(ours) > 0 && leadingBlanks(theirs) == 0 && len(at.above) > 0 && isText(at.above[len(at.above)-1]),
		trailingBlanks(ours) == 0 && trailingBlanks(theirs) > 0 && len(at.below) > 0 && isText(at.below[0]):
		// Only one of them is part of the paragraph or list beside it, and must stay so.
		ours, theirs, a, b = theirs, ours, b, a
	}
	head, tail := sharedEnds(a, b, at.above == nil)
	a, b, end := a[:len(a)-tail], b[head:len(b)-tail], a[len(a)-tail:]
	gap := max(trailingBlanks(ours), leadingBlanks(theirs))
	if isList(a[head:]) && isList(b) {
		rest := withoutItems(b, a[head:])
		if len(rest) > 0 && len(rest) < len(b) && numberedItem().MatchString(b[0]) {
			return nil, false // two sequences, of which each needs the step that they share
		}
		if b, gap = rest, 0; at.inLooseList() && head == 0 {
			gap = max(trailingBlanks(ours), leadingBlanks(theirs))
		}
	} else if head > 0 && len(b) > 0 && tableRule().MatchString(b[0]) {
		return nil, false // a table would lose its first row
	} else if head > 0 {
		gap = 1
	}
	if b = trimBlanks(b); len(b) == 0 || head == len(a) && isList(b) {
		gap = 0
	}
	if slices.ContainsFunc(b, func(line string) bool { return clashes(line, a) }) {
		return nil, false
	}
	blanks := func(n int) []string { return slices.Repeat([]string{"\n"}, n) }
	return slices.Concat(ours[:leadingBlanks(ours)], a, blanks(gap), b, end, blanks(trailingBlanks(theirs))), true
}

// clashes reports whether one of the others has the line's label, or is the same
// sentence: then the two sides wrote two versions of one text.
func clashes(line string, others []string) bool {
	name := label().FindString(line)
	sentence := len(line) > phrase && len(strings.Fields(line)) > 5 && !listItem().MatchString(line)
	return slices.ContainsFunc(others, func(other string) bool {
		return name != "" && strings.HasPrefix(other, name) || sentence && sameText(line, other)
	})
}

// sharedEnds counts the lines at the start and at the end that are to appear once: those
// around two lists and, at the start of a file or section, whole paragraphs.
func sharedEnds(a, b []string, atStart bool) (head, tail int) {
	n := min(len(a), len(b))
	for head < n && sameText(a[head], b[head]) {
		head++
	}
	starts := func(lines []string) bool { return listItem().MatchString(lines[head]) }
	for ; head > 0 && head < n; head-- {
		if !inFence(a[:head]) && (starts(a) && starts(b) || atStart && isBlank(a[head-1])) {
			break
		}
	}
	for i := 1; head+i < n && sameText(a[len(a)-i], b[len(b)-i]); i++ {
		if isBlank(a[len(a)-i]) && isList(a[head:len(a)-i]) && isList(b[head:len(b)-i]) {
			tail = i
		}
	}
	return head, tail
}

// isList reports whether the lines are items and what belongs to them. A table's rows are items, but a whole table is not.
func isList(lines []string) bool {
	return len(lines) > 0 && listItem().MatchString(lines[0]) && !slices.ContainsFunc(lines, func(line string) bool { return indent(line) == 0 && tableRule().MatchString(line) }) &&
		!slices.ContainsFunc(lines, func(line string) bool { return isText(line) && indent(line) == 0 && !listItem().MatchString(line) })
}

// items cuts a list into its items.
func items(list []string) (all [][]string) {
	for _, line := range list {
		if len(all) == 0 || indent(line) <= indent(list[0]) && listItem().MatchString(line) {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], line)
	}
	return all
}

func withoutItems(list, known []string) (rest []string) {
	others := items(known)
	for _, item := range items(list) {
		if !slices.ContainsFunc(others, func(other []string) bool { return slices.EqualFunc(trimBlanks(other), trimBlanks(item), sameText) }) {
			rest = append(rest, item...)
		}
	}
	return rest
}

// inLooseList reports whether the nearest text on either side is part of a list, so that blank lines beside an item are meant.
func (p place) inLooseList() bool {
	above, below := trimBlanks(p.above), trimBlanks(p.below)
	return len(below) > 0 && listItem().MatchString(below[0]) ||
		len(above) > 0 && (listItem().MatchString(above[len(above)-1]) || indent(above[len(above)-1]) > 0)
}

func leadingBlanks(lines []string) (n int) {
	for n < len(lines) && isBlank(lines[n]) {
		n++
	}
	return n
}

func trailingBlanks(lines []string) (n int) {
	for n < len(lines) && isBlank(lines[len(lines)-1-n]) {
		n++
	}
	return n
}

func trimBlanks(lines []string) []string {
	lines = lines[leadingBlanks(lines):]
	return lines[:len(lines)-trailingBlanks(lines)]
}
