// Package tasks is the format of Markdown task lists, whose items are sections
// such as "### Task 1" or "## Phase 2", or else boxes.
package tasks

import (
	"cmp"
	"io/fs"
	"path"
	"strings"

	"ralph/internal/format/markdown"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// Parse implements plan.Format.
func (f Format) Parse(name string, data []byte, workdir fs.FS) *plan.Plan {
	return f.Read(name, markdown.NewFile(data), workdir)
}

// Read is Parse, for a file that may have been parsed already.
func (f Format) Read(name string, file markdown.File, workdir fs.FS) *plan.Plan {
	p := &plan.Plan{Format: cmp.Or(f.Name, "tasks"), Path: name, Policy: plan.Policy{Ordered: true}}
	defer p.Finish()
	d := markdown.Read(p, file, false)
	if d == nil {
		return p
	}
	l := f.layout(d)
	if len(l.units) == 0 {
		explainEmpty(p, d)
		return p
	}
	if f.Name == "" && !isTodo(name) && !l.checkChoice(p) {
		return p
	}
	if !l.boxed {
		l.doubtChapters(p)
		l.doubtLists(p)
		l.doubtOpen(p)
		l.doubtTable(p)
	}
	d.AddItems(p, l.units, "")
	DoubtStatus(p, d, l.units[0].Span)
	holes, others := markdown.Spans(l.units), []*markdown.Block(nil)
	var heads []*markdown.Block // the boxes outside the items that stand for some
	for _, u := range l.units {
		holes = append(append(holes, markdown.Marks(u.Boxes)...), u.Signs...)
		for _, b := range u.Boxes {
			if !u.Holds(b.Start) {
				heads = append(heads, b)
			}
		}
	}
	var idle []int // the open boxes that head only finished tasks
	for _, g := range l.groups {
		heads, holes, others = append(heads, g.box), append(holes, g.box.Mark), append(others, g.box)
		if l.finished(g) && !g.box.Ticked {
			idle = append(idle, g.box.Start)
		}
	}
	if status, ok := l.status(); ok && f == Story {
		holes = append(holes, status.First)
	}
	p.Objective = d.Objective(l.units[0].Start)
	p.Frame = d.Frame(holes, heads...)
	p.AddContext(workdir, documents(name)...)
	p.FindPrompt(workdir)

	for _, s := range gateSections(d) {
		d.AddGates(p, s, s.Own)
		others = append(others, markdown.Boxes(s.Own...)...)
	}
	d.Account(p, l.units, others, "if it is work, move it into an item")
	l.omit(p, idle, "this box only heads tasks that are done: tick it, or add a numbered task below it for what is left")
	l.omit(p, l.plainEntries(isTodo(name)), "an entry with no box is no item: if it is work, start it with `- [ ] `")
	l.nameSections(p)
	return p
}

func isTodo(name string) bool { return strings.EqualFold(path.Base(name), "todo.md") }

// Apply implements plan.Format.
func (f Format) Apply(data []byte, edits ...plan.Edit) ([]byte, error) {
	d, err := markdown.Parse(data)
	if err != nil {
		return nil, err
	}
	l, flips := f.layout(d), plan.Flips(edits)
	if item, ok := plan.Addition(edits); ok {
		if len(l.units) == 0 && d.TableLine() > 0 {
			return nil, markdown.ErrUnread
		}
		l.add(f, item)
		return d.Bytes()
	}
	for i, done := range flips {
		if _, err := markdown.At(l.units, i); err != nil {
			return nil, err
		}
		l.mark(&l.units[i], done)
	}
	for _, g := range l.groups {
		for i := g.first; i < g.end; i++ {
			if _, flipped := flips[i]; flipped {
				d.Tick(l.finished(g), g.box)
				break
			}
		}
	}
	if status, ok := l.status(); ok && f == Story && len(flips) > 0 {
		d.Replace(status.First, StoryStatus(d.Text(status.First), l.finished(group{end: len(l.units)})))
	}
	return d.Bytes()
}

// StoryStatus returns what the status of a BMAD story becomes once it has been
// worked on. With all its tasks done it is up for review: only a review makes it done.
func StoryStatus(old string, finished bool) string {
	switch was := strings.ToLower(old); {
	case !finished:
		return "in-progress"
	case strings.Contains(was, "review"), was == "done":
		return old
	}
	return "review"
}

// status returns the Status that a file gives before its first item.
func (l *layout) status() (markdown.Field, bool) {
	for _, b := range l.Body().Blocks {
		if len(l.units) == 0 || b.Start >= l.units[0].Start {
			break
		}
		if status, ok := markdown.FindField(l.Fields(b), "status"); ok {
			return status, true
		}
	}
	return markdown.Field{}, false
}

// documents returns the globs of the requirements and design that belong to a plan.
func documents(name string) []string {
	stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
	switch {
	case strings.EqualFold(stem, "tasks"):
		return markdown.Documents
	case stem == "ROADMAP":
		return []string{"PROJECT.md", "REQUIREMENTS.md"}
	}
	topic := plan.Literal(strings.TrimSuffix(strings.TrimSuffix(stem, "-plan"), "-implementation"))
	return []string{topic + "-design.md", "../specs/" + topic + "-design.md", "prd-" + strings.TrimPrefix(strings.TrimPrefix(topic, "tasks-"), "prd-") + ".md"}
}

// gateSections returns the lists of gates. Only their own blocks count: tasks often follow as subsections.
func gateSections(d *markdown.Doc) []*markdown.Section {
	return d.Find(func(s *markdown.Section) bool {
		return s.Level <= 3 && s.Name() == "validation commands" && !inTask(s)
	})
}

func inTask(s *markdown.Section) bool {
	label, _ := s.Task()
	return label != "" || s.Parent != nil && inTask(s.Parent)
}

func explainEmpty(p *plan.Plan, d *markdown.Doc) {
	const fix = "Make a plan from this text with `ralph plan --from %s`, or write each task as a `- [ ] task` line, outside code fences, quotes and comments"
	if table := d.TableLine(); table > 0 {
		p.Errorf(table, "the plan has no items: no box, no heading such as \"Task 1\", and a row of a table is not one. "+fix, p.Path)
	} else {
		p.Errorf(0, "the plan has no items: no box, and no heading such as \"Task 1\". "+fix, p.Path)
	}
}

func title(s *markdown.Section) string { return text.OneLine(s.Title, 60) }
