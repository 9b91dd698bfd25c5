package tasks

import (
	"slices"

	"ralph/internal/format/markdown"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// NameSections warns of the unfinished task, story and phase sections that hold no unit, and that are not in told.
// It leaves those with boxes to Doc.Account.
func NameSections(p *plan.Plan, d *markdown.Doc, units []markdown.Unit, told map[*markdown.Section]bool) {
	(&layout{Doc: d, units: units, told: told}).nameSections(p)
}

func (l *layout) nameSections(p *plan.Plan) {
	var sections []*markdown.Section
	for _, k := range named {
		for _, pt := range l.parts(k, l.Body()) {
			sections = append(sections, pt.Section)
		}
	}
	var starts []int
	for _, s := range append(sections, l.lookalikes(isTodo(p.Path) || l.allWork && !l.boxed)...) {
		i, _ := slices.BinarySearchFunc(l.units, s.Start+1, func(u markdown.Unit, at int) int { return u.End - at })
		run := i < len(l.units) && l.units[i].Start < s.End || l.told[s]
		if boxed := len(markdown.OuterBoxes(s.Blocks...)) > 0 || s.Heading.Box; !run && !boxed && !l.readSigns(&markdown.Unit{}, s) {
			starts = append(starts, s.Start)
		}
	}
	l.omit(p, starts, "no item comes from such a section: if it is work, write it as the items are written")
	l.omit(p, l.Hidden(isNamed), "Markdown does not read this as a heading: close the code fence or the HTML above it, and start the line with `## `")
}

func isNamed(heading string) bool {
	return slices.ContainsFunc(named, func(k kind) bool { return k.pattern().MatchString(heading) })
}

var (
	numberedHeading = text.Pattern(`^\d+[.)] `)
	// background matches the name of a heading over what is so, and not what is to be done.
	background = text.Pattern(`\b(background|context|overview|analysis|findings|decisions|risks|questions|` +
		`current (state|status|situation|behaviou?r|flow|system|architecture|implementation))\b|^(table of )?contents$`)
	// tags matches what may stand before an item's heading, such as "[P0] [UI]" or "Ticket".
	tags = text.Pattern(`^(?:[^\pL\[(]*(?:\[[^\]]*\]|\([^)]*\)|P\d\b|(?i:ticket|issue|bug) ))+`)
	// unnumbered matches a heading such as "Task two:" or "Final task".
	unnumbered = text.Pattern(`(?i)^\PL*((task|step|phase)( \pL+)?:|(final|last|extra|bonus) (task|step|phase)\b)`)
)

// lookalikes returns other sections that seem to be work: "# Task 1" at the top level, "Final task"
// among the items, and "3. Mail" among them, under a heading such as "Tasks", or in a TODO.md.
// So do "[P0] Task 3", and any id beside tickets or under "Tasks".
// Where the items are headed by bare numbers, so does any other such heading of their level.
func (l *layout) lookalikes(todo bool) (found []*markdown.Section) {
	first := map[*markdown.Section]int{} // where the first item in a section starts
	for _, u := range slices.Backward(l.units) {
		if s := l.SectionAt(u.Start); s.Heading != nil && s.Start == u.Start {
			first[s.Parent] = u.Start
		}
	}
	level := 0 // of the items, if they are headed by bare numbers
	if n := len(l.taken); n > 0 && l.taken[n-1].word == "" {
		level = l.taken[n-1].Level
	}
	for _, s := range l.Sections[1:] {
		start, hasItems := first[s.Parent]
		among := hasItems && start < s.Start
		alike := s.Level == level && bareNumber().MatchString(s.Title) && !s.Parent.IsCheck() && !background().MatchString(s.Parent.Name())
		tag := tags().FindString(s.Title)
		if alike || tag != "" && isNamed(s.Title[len(tag):]) || s.Level == 1 && isNamed(s.Title) || among && unnumbered().MatchString(s.Title) ||
			numberedHeading().MatchString(s.Title) && (among || todo || isMainList(s.Parent)) ||
			issueID().MatchString(s.Title) && (hasItems && l.kind.name == issue || isMainList(s.Parent)) {
			found = append(found, s)
		}
	}
	return found
}

// doneEntry matches a list entry that says without a box that it is done.
var doneEntry = text.Pattern(`(?i)^\W*(` + tick + `|~~|\[?` + doneWord + `)`)

// plainEntries returns where the unfinished entries start that have no box, in a list whose boxes are items.
// In a TODO.md, a list right below a heading is work too, unless the heading says otherwise.
func (l *layout) plainEntries(todo bool) (starts []int) {
	for _, s := range l.Sections {
		var plain []int
		isWork := todo && l.boxed && !closing(s) && !background().MatchString(s.Name())
		for i, b := range s.Own {
			if b.Kind == markdown.Entry {
				_, isItem := slices.BinarySearchFunc(l.units, b.Start, func(u markdown.Unit, at int) int { return u.Start - at })
				isWork = isWork || isItem
				if len(markdown.OuterBoxes(b)) == 0 && (b.Prose.Start < b.Prose.End || len(b.Children) > 0) && !doneEntry().MatchString(l.Text(b.Prose)) {
					plain = append(plain, b.Start)
				}
			}
			if b.Kind != markdown.Entry || i == len(s.Own)-1 { // the list ends
				if isWork {
					starts = append(starts, plain...)
				}
				plain, isWork = nil, false
			}
		}
	}
	return starts
}

// omit names the lines at some offsets, but for those that p has named already.
func (l *layout) omit(p *plan.Plan, starts []int, why string) {
	seen := map[string]bool{}
	for _, problem := range p.Problems {
		for _, entry := range problem.LeftOut {
			seen[entry] = true
		}
	}
	slices.Sort(starts)
	var entries []string
	for _, at := range starts {
		if entry := l.Entry(at); !seen[entry] {
			entries, seen[entry] = append(entries, entry), true
		}
	}
	if len(entries) > 0 {
		p.Omit(l.Line(starts[0]), entries, why)
	}
}
