package tasks

import (
	"slices"
	"strconv"
	"strings"

	"ralph/internal/format/markdown"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// add plans a new item, written as the others are.
func (l *layout) add(f Format, item plan.AddItem) {
	if l.boxed {
		item.Title = markdown.Literal(item.Title)
		l.addBox(f, item)
	} else {
		l.addSection(item)
	}
	if status, ok := l.status(); ok && f == Story {
		l.Replace(status.First, ReopenedStatus(l.Text(status.First)))
	}
}

// ReopenedStatus returns what the status of a BMAD story becomes when it gets another task.
func ReopenedStatus(old string) string {
	if strings.Contains(strings.ToLower(old), "review") || saysDone(old) {
		return StoryStatus(old, false)
	}
	return old
}

// past matches the name of a heading whose section is finished, or is not to be done now.
var past = text.Pattern(`^(recently |already )?(completed|done|finished|archived)\b|` +
	`^(complete|archive|history|changelog|notes|out of scope|(fixed|resolved|closed)( bugs| issues| items| tickets)?)$`)

// closing reports whether a section is no place for new work.
func closing(s *markdown.Section) bool {
	for above := s; above.Level > 1; above = above.Parent {
		if past().MatchString(above.Name()) {
			return true
		}
	}
	return s.IsCheck()
}

func (l *layout) addBox(f Format, item plan.AddItem) {
	all := l.BoxUnits(l.outer)
	units := slices.DeleteFunc(slices.Clone(all), func(u markdown.Unit) bool { return l.IsCheck(u.Boxes[0]) || closing(l.SectionAt(u.Start)) })
	if l.numbered(l.outer) && slices.ContainsFunc(units, func(u markdown.Unit) bool { return u.Label != "" }) {
		units = slices.DeleteFunc(units, func(u markdown.Unit) bool { return u.Label == "" })
	}
	var list *markdown.Section // the last that is there for work
	for _, s := range l.Sections[1:] {
		if isMainList(s) && !closing(s) && (f != Story || list == nil || list.Name() != storyTasks) {
			list = s
		}
	}
	switch {
	case len(units) > 0:
		l.AppendBox(units, all, item)
	case list != nil:
		l.StartList(list, item.Title, item.Body)
	case len(all) > 0 && !slices.ContainsFunc(all, func(u markdown.Unit) bool { return !closing(l.SectionAt(u.Start)) }):
		s := l.SectionAt(all[0].Start)
		for s.Parent.Level > 1 && closing(s.Parent) {
			s = s.Parent
		}
		l.StartSection(s.Start, strings.Repeat("#", s.Level)+" Tasks", item.Title, item.Body)
	case len(all) > 0:
		l.AppendBox(all, all, item)
	case len(l.Body().Blocks) == 0 && l.Sections[len(l.Sections)-1].Level < 2:
		l.StartList(l.Sections[len(l.Sections)-1], item.Title, item.Body)
	default:
		l.StartSection(l.Len(), "## Tasks", item.Title, item.Body)
	}
}

// addSection plans a section after the last item's that is in no closing section, and its line in a list of the sections.
func (l *layout) addSection(item plan.AddItem) {
	title := markdown.Literal(item.Title)
	if doneHeading().MatchString(title) || doneHeading().MatchString(" "+title) || strings.Count(title, "`")%2 == 1 {
		title = markdown.AsCode(item.Title)
	}
	at := len(l.taken) - 1
	for i, pt := range l.taken {
		if !closing(pt.Parent) {
			at = i
		}
	}
	pt, last := l.taken[at], l.units[at]
	label := l.nextLabel(pt.label)
	heading := markdown.Relabel(l.Text(pt.Heading.Prose), pt.label, label, title)
	if pt.Heading.Box {
		heading = "[ ] " + heading
	}
	parts := []string{"", strings.Repeat("#", pt.Level) + " " + heading}
	if len(last.Signs) > 0 {
		if status := last.Signs[len(last.Signs)-1]; status.Start >= pt.Content {
			parts = append(parts, "**Status:** Not started")
		}
	}
	if item.Body != "" {
		parts = append(parts, markdown.Inert(item.Body))
	}
	if own, _ := pt.Task(); own != "" && len(pt.boxes) > 0 { // tools take a task with no open box for done
		parts = append(parts, "- [ ] "+title)
	}
	if strings.HasSuffix(strings.TrimSpace(l.Text(pt.Span)), "\n---") {
		parts = append(parts, "---")
	}
	l.Below(pt.Span, strings.Join(parts, "\n\n"))
	if pt.index != nil && pt.index != pt.Heading {
		l.AddBox(pt.index, pt.index, markdown.Relabel(l.Text(pt.index.Prose), pt.label, label, title), "")
	}
}

// sequences are the labels that are not numbers, in their orders.
var sequences = [][]string{strings.Fields("A B C D E F G H"), strings.Fields("I II III IV V VI VII VIII IX X XI XII XIII XIV XV")}

func (l *layout) nextLabel(last string) string {
	labels := make([]string, len(l.units))
	for i, u := range l.units {
		labels[i] = u.Label
	}
	for _, sequence := range sequences {
		if i := slices.Index(sequence[:len(sequence)-1], last); i >= 0 && !slices.Contains(labels, sequence[i+1]) {
			return sequence[i+1]
		}
	}
	// Only the labels that start as the last one does fit behind its heading's word.
	stem := func(label string) string { return label[:max(strings.IndexAny(label, "0123456789"), 0)] }
	if label, _ := plan.NextID(slices.DeleteFunc(labels, func(label string) bool { return stem(label) != stem(last) })); label != "" {
		return label
	}
	return strconv.Itoa(len(l.units) + 1)
}
