package epic

import (
	"slices"
	"strings"

	"ralph/internal/format/markdown"
	"ralph/internal/format/tasks"
	"ralph/internal/plan"
)

// Every task of a story repeats it, so what it passes on is bounded.
const maxStoryBytes, maxStoryCriteria = 8 << 10, 50

// A story is what a section says to each of its tasks.
type story struct {
	text     string
	criteria []string
}

type stories struct {
	*markdown.Doc
	tasks   map[*markdown.Block]bool
	byLabel map[string]*markdown.Section // "S1", for the heading "S1 — …" or "CHK01-S1 — …"
	read    map[*markdown.Section]story
}

func newStories(d *markdown.Doc, units []markdown.Unit) stories {
	s := stories{d, map[*markdown.Block]bool{}, map[string]*markdown.Section{}, map[*markdown.Section]story{}}
	for _, task := range units {
		s.tasks[task.Boxes[0]] = true
	}
	for _, section := range slices.Backward(d.Sections) {
		if label := storyLabel(section); label != "" {
			s.byLabel[label] = section
		}
	}
	return s
}

func storyLabel(s *markdown.Section) string {
	label := strings.ToUpper(markdown.ReadLine(strings.TrimPrefix(s.Title, "Story ")).Label)
	label = label[strings.LastIndexByte(label, '-')+1:]
	if strings.HasPrefix(label, "S") || strings.HasPrefix(label, "US") {
		return label
	}
	return ""
}

// describe gives an item its own acceptance criteria, and adds the text and the criteria of its story.
func (s stories) describe(item *plan.Item, task markdown.Unit) {
	if item.Body == "" && item.Title != task.Title {
		item.Body = task.Title
	}
	if own := s.criteria(task.Blocks[0].Children, false); len(own) > 0 {
		item.Criteria = own
	}
	section := s.find(task)
	if section == nil {
		return
	}
	told, ok := s.read[section]
	if !ok {
		told = s.tell(section)
		s.read[section] = told
	}
	item.Criteria = append(item.Criteria, told.criteria...)
	if told.text != "" {
		item.Body = strings.TrimSpace(item.Body + "\n\nThe task is part of this story:\n\n" + told.text)
	}
}

// find returns a task's story: the one that its tag names, else the subsection that it stands in.
func (s stories) find(task markdown.Unit) *markdown.Section {
	for _, tag := range task.Tags {
		if section := s.byLabel[strings.ToUpper(tag)]; section != nil {
			return section
		}
	}
	section := s.SectionAt(task.Start)
	if section.Name() == "tasks" {
		section = section.Parent
	}
	if section.Level < 3 && storyLabel(section) == "" {
		return nil
	}
	return section
}

// tell returns the text of a story's section without its tasks, and its criteria.
func (s stories) tell(section *markdown.Section) story {
	var holes []markdown.Span
	markdown.Walk(section.Blocks, func(b *markdown.Block) bool {
		if s.tasks[b] {
			holes = append(holes, b.Span)
		}
		return !s.tasks[b]
	})
	var told story
	first, _ := slices.BinarySearchFunc(s.Sections, section.Start, func(part *markdown.Section, at int) int { return part.Start - at })
	for _, part := range s.Sections[first:] {
		if part.Start >= section.End {
			break
		}
		told.criteria = append(told.criteria, s.criteria(part.Own, strings.HasPrefix(part.Name(), "acceptance"))...)
	}
	told.criteria = told.criteria[:min(len(told.criteria), maxStoryCriteria)]
	prose := strings.TrimSuffix(strings.TrimSpace(s.Without(section.Span, holes)), "**Tasks:**")
	told.text = markdown.Head(strings.TrimSpace(prose), maxStoryBytes)
	return told
}

// criteria returns the boxes and Gherkin scenarios among blocks, and whatever
// is listed under a label that starts with "Acceptance".
func (s stories) criteria(blocks []*markdown.Block, accepting bool) (found []string) {
	for _, b := range blocks {
		prose := markdown.Inline(s.Text(b.Prose))
		lower := strings.ToLower(prose)
		label := strings.HasPrefix(lower, "acceptance") || strings.HasPrefix(lower, "independent test")
		switch {
		case s.tasks[b]:
			accepting = false
		case b.Kind == markdown.Code:
			if accepting || b.Language == "gherkin" {
				found = append(found, scenarios(b.Code)...)
			}
		case label && !b.Box:
			if end := strings.IndexAny(prose, ":."); end >= 0 && end+1 < len(prose) {
				found = append(found, strings.TrimSpace(prose[end+1:]))
			}
			found = append(found, s.criteria(b.Children, true)...)
			accepting = b.Kind == markdown.Paragraph
		case b.Kind == markdown.Entry:
			if (accepting || b.Box) && prose != "" {
				found = append(found, prose)
			}
			found = append(found, s.criteria(b.Children, accepting)...)
		case strings.HasPrefix(s.Text(b.Prose), "**"):
			accepting = false // another label
		case accepting && prose != "":
			found = append(found, prose)
		}
	}
	return found
}

// scenarios cuts a fence at each Gherkin scenario or, where it has none, at its blank lines.
func scenarios(code string) (found []string) {
	gherkin := strings.Contains(code, "Scenario")
	var lines []string
	flush := func() {
		if len(lines) > 0 {
			found, lines = append(found, strings.Join(lines, " ")), nil
		}
	}
	for line := range strings.Lines(code) {
		switch line = strings.TrimSpace(line); {
		case strings.HasPrefix(line, "Scenario"):
			flush()
			lines = []string{strings.TrimSuffix(line, ".") + "."}
		case line != "":
			lines = append(lines, line)
		case !gherkin:
			flush()
		}
	}
	flush()
	return found
}

// account warns of the boxes and sections that are not run. A story's criteria count as run, as its open tasks get them.
func (s stories) account(p *plan.Plan, units []markdown.Unit) {
	var criteria []*markdown.Block
	sections := map[*markdown.Section]bool{}
	for _, task := range units {
		section := s.find(task)
		if section == nil || task.Done || task.Skipped || sections[section] {
			continue
		}
		sections[section] = true
		for _, box := range markdown.Boxes(section.Blocks...) {
			if slices.Contains(s.read[section].criteria, markdown.Inline(s.Text(box.Prose))) {
				criteria = append(criteria, box)
			}
		}
	}
	for section := range s.read {
		sections[section] = true
	}
	s.Account(p, units, criteria, "if it is a task, start it with a bold id, like **[CHK01-07]**")
	tasks.NameSections(p, s.Doc, units, sections)
}
