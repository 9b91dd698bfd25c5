package tasks

import (
	"cmp"
	"slices"
	"strings"

	"ralph/internal/format/markdown"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// A layout is where the items of a task list stand. No tick changes it.
type layout struct {
	*markdown.Doc
	outer   []*markdown.Block // the boxes that lie in no other
	units   []markdown.Unit
	groups  []group
	kind    kind                       // where the units are sections, their kind
	taken   []part                     // and the part of each
	boxed   bool                       // the units are boxes
	allWork bool                       // the file is a list of tasks, whatever its headings are called
	told    map[*markdown.Section]bool // the sections elsewhere that an item's text includes
}

// work matches a heading that says that what is below it is to be done.
var work = text.Pattern(`(?i)\b(tasks?|sub-?tasks|to[ -]?dos?|steps|implementation|changes|progress|backlog|work|plan|phases?|milestones?|priority|action items|files to \w+)\b|変更|実装|タスク|任务|实施`)

func (f Format) layout(d *markdown.Doc) *layout {
	l := &layout{Doc: d, allWork: f.Items == Boxes, told: map[*markdown.Section]bool{}}
	scope, gates := d.Body(), gateSections(d)
	if within := append(d.Named(3, storyTasks), d.Named(2, "tasks")...); f == Story && len(within) > 0 {
		scope = within[0]
	}
	l.outer = slices.DeleteFunc(markdown.OuterBoxes(scope.Blocks...), func(b *markdown.Block) bool {
		return slices.Contains(gates, d.SectionAt(b.Start))
	})
	for _, k := range kinds {
		if f.Items == Boxes && len(l.outer) > 0 {
			break
		}
		parts := slices.DeleteFunc(l.parts(k, scope), func(pt part) bool { return k.name != task && !l.allWork && pt.Parent.IsCheck() })
		if k.name == task && !slices.ContainsFunc(parts, part.isTask) {
			continue
		}
		if len(parts) > 0 && (f.Items == Sections || l.arePlan(f, k, parts)) {
			l.takeSections(k, parts)
			return l
		}
	}
	l.takeBoxes()
	return l
}

// arePlan reports whether some sections are the items, rather than the boxes in and around them.
func (l *layout) arePlan(f Format, k kind, parts []part) bool {
	if k.name == ticket {
		return l.holdCriteria(parts)
	}
	if (k.name == issue || k.name == session) && len(parts) == 1 {
		return false
	}
	if len(l.outer) == 0 || k.name == task && slices.ContainsFunc(parts, func(pt part) bool { return len(pt.boxes) > 0 }) {
		return true
	}
	var inside, outside []*markdown.Block
	lists := map[*markdown.Section]bool{} // elsewhere, that are no checks
	indexed, working := 0, 0
	for i, pt := range parts {
		inside = append(inside, pt.boxes...)
		if pt.index != nil && pt.index != pt.Heading {
			indexed++
		}
		// The boxes of the last of several sections may be a closing list.
		if (i == 0 || i < len(parts)-1) && slices.ContainsFunc(pt.boxes, func(b *markdown.Block) bool { return !l.IsCheck(b) }) {
			working++
		}
	}
	for _, b := range l.outer {
		if i, _ := slices.BinarySearchFunc(parts, b.Start, func(pt part, at int) int { return pt.Start - at }); i == 0 || !parts[i-1].Holds(b.Start) {
			// "Phase 1" below "Verification" lists the checks of a phase.
			if s := l.SectionAt(b.Start); !l.IsCheck(b) && (s.Parent == nil || !s.Parent.IsCheck()) {
				outside, lists[s] = append(outside, b), true
			}
		}
	}
	switch {
	case 2*indexed > len(parts): // a list of the sections is the plan only if it is all that there is
		return len(inside) > 0
	case slices.ContainsFunc(outside, l.isWork), len(lists) > 2, l.numbered(inside), len(outside) > 0 && len(inside) == 0 && k.mayBeRecords(parts):
		return false
	}
	return k.name == task || k.name == story || (working == 0 || f.Items == Phases && k.name == phase) && len(parts) > 1
}

// holdCriteria reports whether most of the boxes are checks in some sections, and the others have no ids of their own.
func (l *layout) holdCriteria(parts []part) bool {
	n := 0
	for _, pt := range parts {
		for _, b := range pt.boxes {
			if l.IsCheck(b) {
				n++
			}
		}
	}
	return 2*n > len(l.outer) && !l.numbered(slices.DeleteFunc(slices.Clone(l.outer), l.IsCheck))
}

// isWork reports whether the headings above a box say that it is work.
func (l *layout) isWork(box *markdown.Block) bool {
	s := l.SectionAt(box.Start)
	for s.Level > 2 && !work().MatchString(s.Title) {
		s = s.Parent
	}
	return !l.IsCheck(box) && (s.Level < 2 || work().MatchString(s.Title))
}

// numbered reports whether most of some boxes have the id of a task, such as T001 or 1.2.
func (l *layout) numbered(boxes []*markdown.Block) bool {
	n := 0
	for _, b := range boxes {
		label := markdown.ReadLine(l.Text(b.Prose)).Label
		if !l.IsCheck(b) && label != "" && !strings.HasPrefix(label, "AC") {
			n++
		}
	}
	return 2*n > len(boxes)
}

// mainList matches the name of a heading that leaves no doubt that its boxes are the plan.
// "Next steps" and "Rollout plan" are work too, but as often follow the plan.
var mainList = text.Pattern(`^(steps|plan|backlog|work)$|^(implementation|changes|phase|milestone|step|task)\b|\b(tasks|to ?dos?|priority)\b|変更|実装|タスク|任务|实施`)

func isMainList(s *markdown.Section) bool { return s.Level > 1 && mainList().MatchString(s.Name()) }

func (l *layout) inMainList(box *markdown.Block) bool {
	s := l.SectionAt(box.Start)
	for s.Level > 1 && !isMainList(s) {
		s = s.Parent
	}
	return s.Level > 1 && !l.IsCheck(box)
}

// minText is how many bytes it takes for the text around a list to be more than its introduction.
const minText = 400

// checkChoice reports whether the boxes may be run as the plan. Where they stand in a longer text, under no
// heading that calls them the plan, it warns. Where they only check work, it records an error.
func (l *layout) checkChoice(p *plan.Plan) bool {
	if !l.boxed || slices.ContainsFunc(l.outer, l.inMainList) || l.numbered(l.outer) {
		return true
	}
	size, list := 0, l.SectionAt(l.outer[0].Start)
	for _, b := range l.outer {
		size += b.End - b.Start
	}
	prose := slices.ContainsFunc(l.Sections, func(s *markdown.Section) bool { return len(s.Own) > 0 && len(markdown.Boxes(s.Own...)) == 0 })
	const fix = "To run the text, make a plan from it with `ralph plan --from %s`. To run the boxes, put them under a heading \"Tasks\""
	switch line := l.Line(l.outer[0].Start); {
	case prose && !slices.ContainsFunc(l.outer, func(b *markdown.Block) bool { return !l.IsCheck(b) }):
		p.Errorf(line, "the plan has no items: its only boxes, under %q, check work and are not the work. "+fix, title(list), p.Path)
		return false
	case 2*size < l.Len() && prose && !slices.ContainsFunc(l.outer, l.isWork), 4*size < l.Len() && l.Len()-size > minText:
		p.Warnf(line, "the boxes from %q on are taken for the plan, and the rest of the text is not run. "+fix, cmp.Or(title(list), text.OneLine(l.Text(l.outer[0].Prose), 60)), p.Path)
	}
	return true
}

// chapter matches the words that number the sections of any long text, and not only those of a plan.
var chapter = text.Pattern(`^(part|item|feature|unit)$`)

// doubtChapters warns where sections are the items by their numbers alone, and may not be work at all.
func (l *layout) doubtChapters(p *plan.Plan) {
	var may string
	first, last := l.taken[0], l.taken[len(l.taken)-1]
	switch boxes := slices.ContainsFunc(l.units, func(u markdown.Unit) bool { return len(u.Boxes) > 0 }); {
	case l.kind.name == session:
		may = "a log"
	case l.kind.mayBeRecords(l.taken):
		may = "findings or requirements"
	case chapter().MatchString(last.word) && !boxes && !work().MatchString(first.Parent.Title):
		may = "chapters"
	default:
		return
	}
	p.Warnf(l.Line(first.Start), "the sections from %q on are taken for the plan, though they may only be %s. "+
		"If they are, make a plan from the text with `ralph plan --from %s`. If they are work, head them \"Task 1\", \"Task 2\" and so on", title(first.Section), may, p.Path)
}

// doubtLists warns where the items come from two lists, such as the steps of an algorithm and the phases that build it.
func (l *layout) doubtLists(p *plan.Plan) {
	first, last := l.taken[0], l.taken[len(l.taken)-1]
	if first.word == last.word || first.Parent == last.Parent {
		return
	}
	p.Warnf(l.Line(first.Start), "%q and %q seem to belong to different lists, and both are taken for the plan: if one list is not work, take the numbers off its headings",
		title(first.Section), title(last.Section))
}

// mark makes a unit done, or open.
func (l *layout) mark(u *markdown.Unit, done bool) {
	for _, b := range u.Boxes {
		if !b.Optional || b.Start == u.Start {
			l.Tick(done, b)
		}
	}
	l.sign(*u, done)
	u.Done = done
}

// required reports whether all the boxes are ticked that have to be.
func required(boxes []*markdown.Block) bool {
	return !slices.ContainsFunc(boxes, func(b *markdown.Block) bool { return !b.Ticked && !b.Optional })
}
