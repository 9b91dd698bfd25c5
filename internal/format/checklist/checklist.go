// Package checklist is the format of a Markdown plan with an Implementation or
// Fix plan section, Validation boxes and a Definition of Done, which keeps the
// state of its run in its own frontmatter.
package checklist

import (
	"io/fs"
	"slices"
	"strings"

	"ralph/internal/format/markdown"
	"ralph/internal/format/tasks"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// Format reads and edits a checklist.
type Format struct{}

// A layout is where the parts of a checklist stand.
type layout struct {
	*markdown.Doc
	work    []*markdown.Section
	reports []*markdown.Section // "## Blocked"
	others  []*markdown.Section // those whose boxes are no items
	items   []markdown.Unit
	checks  []*markdown.Block
}

func newLayout(d *markdown.Doc) layout {
	l := layout{Doc: d, work: parts(d, "implementation", "fix plan"), reports: parts(d, "blocked")}
	if len(l.work) == 0 && hasOwnKeys(d) {
		l.work = d.Named(3, "implementation", "fix plan", "implementation plan", "implementation steps")
	}
	level := 2
	if len(l.work) > 0 {
		level = max(level, l.work[0].Level)
	}
	validation := d.Find(func(s *markdown.Section) bool {
		return s.Level <= level && slices.Contains([]string{"validation", "tests"}, s.Name()) &&
			(len(l.work) == 0 || l.work[0].Start < s.Start || s.End <= l.work[0].Start)
	})
	l.others = slices.SortedFunc(slices.Values(slices.Concat(l.reports, validation, definitions(d))),
		func(a, b *markdown.Section) int { return a.Start - b.Start })
	l.items = d.BoxUnits(markdown.OuterBoxes(markdown.Outside(l.others, l.work...)...))
	l.checks = markdown.Boxes(markdown.Outside(l.reports, validation...)...)
	return l
}

// parts returns the "##" sections that have one of the names.
func parts(d *markdown.Doc, names ...string) []*markdown.Section {
	return d.Find(func(s *markdown.Section) bool { return s.Level == 2 && slices.Contains(names, s.Name()) })
}

// definitions returns the section that holds the gates, if there is one. A
// later heading of the same name is a record of results.
func definitions(d *markdown.Doc) []*markdown.Section {
	found := d.Find(func(s *markdown.Section) bool {
		return s.Level <= 3 && s.Name() == "definition of done" && !strings.Contains(strings.ToLower(s.Title), "result")
	})
	if len(found) == 0 {
		found = parts(d, "validation commands")
	}
	return found[:min(len(found), 1)]
}

// Recognize reports whether a file is a checklist, or was evidently meant as one.
func Recognize(f markdown.File) bool {
	d, err := f.Doc()
	if err != nil {
		return false
	}
	l := newLayout(d)
	if hasOwnKeys(d) && (len(l.work) > 0 || d.Front.Value("max_iterations") != "") {
		return true
	}
	if len(l.work) == 0 || (tasks.Format{}).HasSections(f) {
		return false
	}
	// With work under other headings too, and no Definition of Done, the section is one of a task list's.
	work := markdown.OuterBoxes(markdown.Outside(l.others, d.Body())...)
	if len(l.items) > 0 {
		return len(definitions(d)) > 0 || !slices.ContainsFunc(work, l.isOtherWork)
	}
	// Where the boxes are all elsewhere, the section is a task list's prose.
	return len(markdown.Boxes(d.Body().Blocks...)) == len(l.checks)
}

func (l layout) isOtherWork(box *markdown.Block) bool {
	return !l.IsCheck(box) && !slices.ContainsFunc(l.work, func(s *markdown.Section) bool { return s.Holds(box.Start) })
}

// Parse implements plan.Format.
func (f Format) Parse(path string, data []byte, workdir fs.FS) *plan.Plan {
	return f.Read(path, markdown.NewFile(data), workdir)
}

// Read is Parse, for a file that may have been parsed already.
func (Format) Read(path string, f markdown.File, workdir fs.FS) *plan.Plan {
	p := &plan.Plan{
		Format: "checklist", Path: path, Status: plan.Status{Phase: plan.Approved},
		Policy: plan.Policy{Pick: plan.SinglePass, NoCommit: true, GatesOptional: true, ManyItems: true},
	}
	defer p.Finish()
	d := markdown.Read(p, f, true)
	if d == nil {
		return p
	}
	l := newLayout(d)
	d.AddItems(p, l.items, "")
	l.readStatus(p)
	switch {
	case len(l.work) == 0:
		p.Errorf(0, "the plan has no items: add an `## Implementation` or `## Fix plan` section, with a `- [ ] step` line for each step")
		return p
	case len(l.items) == 0:
		p.Errorf(d.Line(l.work[0].Start), "the plan has no items: %q holds no boxes. Start each step with `- [ ]`", text.OneLine(l.work[0].Title, 60))
		return p
	}
	p.Objective = d.Objective(l.items[0].Start)
	for _, box := range l.checks {
		p.Checks = append(p.Checks, l.readCheck(p, box))
	}
	if found := definitions(d); len(found) > 0 {
		blocks := found[0].Own // a subsection below its own fence may hold anything, a rollback too
		if !slices.ContainsFunc(blocks, func(b *markdown.Block) bool { return b.Kind == markdown.Code || b.Kind == markdown.Entry }) {
			blocks = found[0].Blocks
		}
		d.AddGates(p, found[0], blocks)
	} else {
		p.Warnf(0, "the plan has no `## Definition of Done`, so nothing is checked again at the end: add one, with its commands in a bash fence")
	}
	boxes := l.boxes()
	d.Account(p, l.items, append(markdown.Boxes(markdown.Outside(nil, l.reports...)...), l.checks...), "if it is work, move it under Implementation")
	tasks.NameSections(p, d, l.items, nil)
	p.Frame = l.frame(boxes)
	p.FindPrompt(workdir)
	return p
}

// readCheck reads a box with the prose nested in it. A box nested in it is a check of its own.
func (l layout) readCheck(p *plan.Plan, box *markdown.Block) plan.Check {
	prose := []string{l.Text(box.Prose)}
	markdown.Walk(box.Children, func(b *markdown.Block) bool {
		if !b.Box {
			prose = append(prose, l.Text(b.Prose))
		}
		return !b.Box
	})
	all := strings.Join(prose, "\n")
	run := markdown.ReadCommands(all)
	if run.Broken != "" && !box.Ticked {
		p.Warnf(l.Line(box.Start), "%s is not valid shell, so it is not run: mend it, or fill in its placeholder", markdown.Quote(text.OneLine(run.Broken, 120)))
	}
	return plan.Check{Text: markdown.Inline(all), Commands: run.Commands, Done: box.Ticked, Judged: run.Judged}
}

// boxes returns those that change in a run.
func (l layout) boxes() []*markdown.Block {
	boxes := slices.Clone(l.checks)
	for _, u := range l.items {
		boxes = append(boxes, u.Boxes...)
	}
	return boxes
}

// frame returns the plan's Frame: all outside the items, but for the boxes' marks, the status keys and the
// Blocked section. It also leaves out the lines around the frontmatter, as the engine may have to add them.
func (l layout) frame(boxes []*markdown.Block) string {
	holes := append(markdown.Marks(boxes), markdown.Span{End: l.Front.Inner.Start}, markdown.Span{Start: l.Front.Inner.End, End: l.Front.End})
	for _, name := range statusKeys {
		if key, ok := l.Front.Get(name); ok {
			holes = append(holes, key.Span)
		}
	}
	for _, s := range l.reports {
		holes = append(holes, s.Span)
	}
	return l.Frame(append(holes, markdown.Spans(l.items)...))
}
