package tasks

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"ralph/internal/format/markdown"
	"ralph/internal/text"
)

// A kind is a way to head an item. Its pattern gives a heading's word, its number and its title.
type kind struct {
	name    string
	pattern func() *regexp.Regexp
}

const task, story, ticket, phase, topic, step, issue, session = "task", "story", "ticket", "phase", "topic", "step", "issue", "session"

// translatedTask is "task" in other languages. Where such sections hold no box they rank
// with phases, since a phase around them may hold the sign that they are done.
const translatedTask = `tarea|tarefa|задача|任务|タスク`

// kinds are tried in order, so tasks win over the phases that group them.
var kinds = []kind{
	{task, numberedBy(`task|iteration|` + translatedTask)},
	{story, numberedBy(`(?:user )?story(?: us)?|us|historia(?: de usuario)?|hu`)},
	{ticket, text.Pattern(`^\PL*(T)(\d{3,}[a-z]?)[:.]? +(.*)`)}, // only where its boxes are criteria
	{phase, numberedBy(`phase|step|milestone|stage|sprint|wave|chunk|slice|batch|checkpoint|commit|pr|wp|m|t|` +
		`fase|etapa|étape|paso|passo|schritt|этап|шаг|阶段|步骤|フェーズ|ステップ|단계|` + translatedTask)},
	{topic, numberedBy(`part|fix|change|item|feature|unit|(?:work)?stream|track`)},
	{step, bareNumber}, // only right below a heading that calls them work
	{issue, issueID},
	{session, numberedBy(`session`)},
}

var (
	issueID = text.Pattern(`^\PL*((?:[A-Z][A-Z\d]*-)+)(\d+(?:[.-]\d+)*[a-z]?)\b[\s:：.)\]–—-]*(.*)`)
	// noIssue matches the prefix of a requirement, a decision, a risk, a test case or a standard.
	noIssue = text.Pattern(`(^|-)(n?fr|req|r|br|sc|uc|ac|adr|dec|d|q|oq|risk|tc|utf|sha|aes|iso|rfc|gpt)(-|$)`)
	// diary matches a heading that tells of the past. A file's title names its topic too, as in "Progress bar", so there only the end counts.
	diary      = text.Pattern(diaryWord)
	diaryTitle = text.Pattern(diaryWord + `\PL*$`)
)

const diaryWord = `(?i)\b(logs?|history|journal|notes|progress|summary|done|completed|previous|past)\b`

// isRecord reports whether a section is numbered as work is, but only states or recalls something.
func (k kind) isRecord(word string, s *markdown.Section) bool {
	if k.name == session {
		return s.Parent.Level > 1 && diary().MatchString(s.Parent.Title) || diaryTitle().MatchString(s.Parent.Title)
	}
	return k.name == issue && noIssue().MatchString(word)
}

// mayBeRecords reports whether some parts could as well be a log or a list of findings.
func (k kind) mayBeRecords(parts []part) bool {
	return k.name == session || k.name == issue && slices.ContainsFunc(parts, func(pt part) bool { return !isMainList(pt.Parent) })
}

var bareNumber = text.Pattern(`^()(\d+(?:\.\d+)*)[.):]?\s+(.+)`)

// named are the kinds that are work wherever they stand.
var named = slices.DeleteFunc(slices.Clone(kinds), func(k kind) bool { return k.name == ticket || k.name == step })

func numberedBy(words string) func() *regexp.Regexp {
	return text.Pattern(`^\PL*((?i:` + words + `)[ #-]*)(\d+(?:[.–-]\d+)*[a-zA-Z]?\b|\b(?:[IVX]+|[A-H]\d*)\b)[\s:：.)–—-]*(.*)`)
}

// read takes apart the text of a heading or a box. The label is empty if it is not of this kind.
func (k kind) read(s string) (word, label, title string) {
	m := k.pattern().FindStringSubmatch(s)
	if m == nil {
		return "", "", ""
	}
	word, label = strings.ToLower(strings.TrimRight(m[1], " #-")), m[2]
	if id := m[1][strings.LastIndexByte(m[1], ' ')+1:]; id != "" && id != "#" && id == strings.ToUpper(id) && id != strings.ToLower(id) {
		label = id + label // US-001, M2
	}
	return word, label, m[3]
}

// A part is a section that may be an item.
type part struct {
	*markdown.Section
	word, label string
	boxes       []*markdown.Block // the outer ones
	index       *markdown.Block   // the box that stands for it: its heading, or its line in a list of the sections
}

// isTask reports whether a part of the kind task ranks above the phases.
func (pt part) isTask() bool {
	return len(pt.boxes) > 0 || !slices.Contains(strings.Split(translatedTask, "|"), pt.word)
}

// parts returns the outermost sections of a kind.
func (l *layout) parts(k kind, scope *markdown.Section) (parts []part) {
	l.Find(func(s *markdown.Section) bool {
		word, label, _ := k.read(s.Title)
		if own, _ := s.Task(); k.name == task && own != "" {
			word, label = task, own
		}
		switch {
		case s.Level < 2 || !scope.Holds(s.Start), k.isRecord(word, s):
			return false
		case k.name == step && s.Heading.Box:
		case label == "", k.name == step && (s.Parent.Level < 2 || !l.allWork && !work().MatchString(s.Parent.Title)):
			return false
		}
		parts = append(parts, part{Section: s, word: word, label: label, boxes: markdown.OuterBoxes(s.Blocks...)})
		return true
	})
	if len(parts) == 0 {
		return nil
	}
	lines := map[[2]string]*markdown.Block{}
	for _, b := range slices.Backward(l.outer) {
		if word, label, _ := k.read(markdown.Inline(l.Text(b.Prose))); word != "" {
			lines[[2]string{word, label}] = b
		}
	}
	for _, pt := range parts { // a box in a section stands for no other
		for _, b := range pt.boxes {
			if word, label, _ := k.read(markdown.Inline(l.Text(b.Prose))); lines[[2]string{word, label}] == b {
				delete(lines, [2]string{word, label})
			}
		}
	}
	for i, pt := range parts {
		name := [2]string{pt.word, pt.label}
		if parts[i].index = lines[name]; pt.Heading.Box && lines[name] == nil {
			parts[i].index = pt.Heading
		}
		delete(lines, name)
	}
	return parts
}

// withoutRecount drops the parts that count the work again in another word and at another level, as
// a schedule of sprints does with phases. The word that heads the most text is the plan's.
func withoutRecount(parts []part) []part {
	size, labels := map[string]int{}, map[[2]string]bool{}
	for _, pt := range parts {
		size[pt.word] += pt.End - pt.Start
		labels[[2]string{pt.word, pt.label}] = true
	}
	main := slices.MaxFunc(parts, func(a, b part) int { return size[a.word] - size[b.word] })
	recounts := func(pt part) bool {
		return pt.word != main.word && pt.Level != main.Level && len(pt.boxes) == 0 && pt.index == nil
	}
	again := map[string]bool{}
	for _, pt := range parts {
		again[pt.word] = again[pt.word] || recounts(pt) && labels[[2]string{main.word, pt.label}]
	}
	return slices.DeleteFunc(parts, func(pt part) bool { return again[pt.word] && recounts(pt) })
}

// aside matches a heading under which a number that comes again adds to its item.
var aside = text.Pattern(`(?i)\b(notes?|detail(s|ed)?|summary|log|results?|references?|appendix|files)\b`)

// isAside reports whether a part only says more of the unit i.
func (l *layout) isAside(pt part, i int) bool {
	return len(pt.boxes) == 0 && !pt.Parent.Holds(l.units[i].Start) && aside().MatchString(pt.Parent.Name())
}

// rangeStart returns the unit at which a label such as "2-4" starts, if it spans known units.
// After a "2-1", it is the fourth step of 2.
func rangeStart(label string, units map[string]int) (int, bool) {
	from, to, _ := strings.Cut(strings.ReplaceAll(label, "–", "-"), "-")
	start, known := units[from]
	_, stepped := units[from+"-1"]
	return start, known && !stepped && units[to] > start
}

// takeSections makes an item of each part.
func (l *layout) takeSections(k kind, parts []part) {
	if k.name == phase {
		parts = withoutRecount(parts)
	}
	l.kind = k
	first := map[string]int{}
	for _, pt := range parts {
		i, again := first[pt.label]
		if again && l.isAside(pt, i) {
			l.units[i].Body += "\n\n" + strings.TrimSpace(l.Text(pt.Span))
			l.told[pt.Section] = true
			continue
		}
		if from, ok := rangeStart(pt.label, first); ok && l.isAside(pt, from) {
			continue // it belongs to no one item, so it is named as left out
		}
		if !again && pt.label != "" {
			first[pt.label] = len(l.units)
		}
		u := markdown.Unit{Span: pt.Span, Boxes: markdown.Boxes(pt.Blocks...), Blocks: pt.Blocks}
		u.Done = len(u.Boxes) > 0 && required(u.Boxes)
		_, heading := pt.Task()
		if k.name != task || len(u.Boxes) == 0 || heading == "" { // a task's boxes alone say whether it is done
			signed := l.readSigns(&u, pt.Section) || pt.index != nil && pt.index.Ticked
			u.Done = u.Done || signed && (k.name != task || len(u.Boxes) == 0)
			heading = markdown.Inline(l.Without(pt.Heading.Prose, u.Signs))
			if _, label, title := k.read(heading); label != "" {
				heading = cmp.Or(title, heading)
			}
		}
		if pt.index != nil {
			u.Boxes = append(u.Boxes, pt.index)
		}
		if pt.Heading.Box && pt.index != pt.Heading {
			u.Boxes = append(u.Boxes, pt.Heading)
		}
		u.Line = markdown.ReadTitle(heading)
		u.Label, u.Body = pt.label, strings.TrimSpace(l.Text(markdown.Span{Start: pt.Content, End: pt.End}))
		l.units, l.taken = append(l.units, u), append(l.taken, pt)
	}
}
