package tasks

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ralph/internal/format/markdown"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// DoubtStatus warns where the Status above a plan's items says that it is done, and none of them is marked so.
func DoubtStatus(p *plan.Plan, d *markdown.Doc, first markdown.Span) {
	status, ok := (&layout{Doc: d, units: []markdown.Unit{{Span: first}}}).status()
	if ok && saysDone(status.Value) && !slices.ContainsFunc(p.Items, func(item plan.Item) bool { return item.State == plan.Done }) {
		p.Warnf(d.Line(status.First.Start), "this status says that the plan is done, but no item is marked done, so the items will run: mark those that are done")
	}
}

const markFinished = "if a section is finished, end its heading with ✅, or tick its boxes"

// endWord may say that work is over, in one way or another.
const endWord = `(?:` + doneWord + `|` + fixedWord + `|\**(?:closed|won.?t.?(?:fix|do)|cancell?ed|duplicate|invalid|obsolete|rejected|dropped|superseded|deferred|skipped)\b)`

var (
	endStatus  = text.Pattern(`(?i)^\PL*` + endWord)
	endHeading = text.Pattern(`(?i)[(\[]` + endWord + `(?:\PL*| (?:in|on|by|as|of|to)\b[^)\]]*)[)\]]\PL*$| [–—-] ` + endWord + `\PL*$`)
)

// doubtOpen warns of the open sections that may be over, by a sign too weak to call them done.
func (l *layout) doubtOpen(p *plan.Plan) {
	over := map[*markdown.Section]bool{}
	says := func(pattern *regexp.Regexp, s string) bool { return pattern.MatchString(s) && !hedge().MatchString(s) }
	var causes []string
	titles, lines := map[string][]string{}, map[string]int{}
	for i, u := range l.units {
		if u.Done || l.kind.name == task && len(u.Boxes) > 0 {
			continue
		}
		var cause string
		s := l.taken[i].Section
		switch status, _ := l.statusOf(s); {
		case says(endStatus(), status.Value):
			cause = "the Status"
		case says(endHeading(), l.outsideCode(s)):
			cause = "the heading"
		case l.isOver(s.Parent, over):
			cause = "a heading above"
		case len(u.Boxes) == 0 && l.partsDone(s):
			cause = "each part"
		default:
			continue
		}
		if titles[cause] == nil {
			causes, lines[cause] = append(causes, cause), l.Line(u.Start)
		}
		titles[cause] = append(titles[cause], strconv.Quote(title(s)))
	}
	for _, cause := range causes {
		p.Warnf(lines[cause], "%s will run, though %s may say that the work is over: %s", text.Few(titles[cause], 3), cause, markFinished)
	}
}

// isOver reports whether a section is, or lies in, one such as "Done" or "Phase 1 ✅".
// Many items share a heading, so the answers are kept in known.
func (l *layout) isOver(s *markdown.Section, known map[*markdown.Section]bool) bool {
	if _, ok := known[s]; !ok && s.Level > 1 {
		known[s] = l.isOver(s.Parent, known) || past().MatchString(s.Name()) || isNamed(s.Title) && l.readSigns(&markdown.Unit{}, s)
	}
	return known[s]
}

// partsDone reports whether a section has subsections such as "Step 1.1", and all of those are marked done.
func (l *layout) partsDone(s *markdown.Section) (done bool) {
	i, _ := slices.BinarySearchFunc(l.Sections, s.Start+1, func(s *markdown.Section, at int) int { return s.Start - at })
	for _, sub := range l.Sections[i:] {
		if !s.Holds(sub.Start) {
			break
		}
		if sub.Parent == s && isNamed(sub.Title) {
			if done = l.readSigns(&markdown.Unit{}, sub); !done {
				break
			}
		}
	}
	return done
}

// rowLabel matches the id in the first cell of a row: "2", "2. Page", "Phase 2" or "SEC-002".
var rowLabel = text.Pattern(`^\W*(?:\pL+ )?([A-Z-]*\d+(?:[.-]\d+)*[a-zA-Z]?)\b`)

// order matches a title such as "Complete the form".
var order = text.Pattern(`(?i)^\W*complete +\pL`)

func cellSaysDone(cell string) bool {
	return saysDone(strings.TrimSpace(cell)) && !order().MatchString(cell)
}

// doubtTable warns where a row of a table, such as "| 2. Page | Complete |", says that an open section is done.
func (l *layout) doubtTable(p *plan.Plan) {
	open := map[string]bool{}
	for _, u := range l.units {
		open[u.Label] = !u.Done && u.Label != ""
	}
	body := l.Body().Span
	n := l.Line(body.Start)
	for line := range strings.Lines(l.Text(body)) {
		if cells := strings.Split(line, "|"); len(cells) > 2 && cells[0] == "" && slices.ContainsFunc(cells[2:], cellSaysDone) {
			if m := rowLabel().FindStringSubmatch(cells[1]); m != nil && open[m[1]] {
				p.Warnf(n, "this table says that item %s is done, but its section does not, so it will run: "+markFinished, m[1])
				return
			}
		}
		n++
	}
}
