// Package tasks is the format of Markdown task lists: "### Task N" sections
// that hold boxes, or else any list of boxes.
package tasks

import (
	"io/fs"
	"slices"
	"strings"

	"ralph/internal/format/markdown"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// Format reads and edits a task list. It is the format of last resort, and says
// what a file with no items lacks.
type Format struct{}

// Parse implements plan.Format.
func (Format) Parse(path string, data []byte, _ fs.FS) *plan.Plan {
	return Read(path, markdown.NewFile(data))
}

// Read is Parse, for a file that may have been parsed already.
func Read(path string, f markdown.File) *plan.Plan {
	p := &plan.Plan{Format: "tasks", Path: path, Policy: plan.Policy{Ordered: true}}
	defer p.Finish()
	d := markdown.Read(p, f, false)
	if d == nil {
		return p
	}
	units, bare := findUnits(d)
	if len(units) == 0 {
		explainEmpty(p, d, bare)
		return p
	}
	d.AddItems(p, units, "")
	addHeadings(p, d, units)
	p.Objective = d.Objective(units[0].Start)
	p.Frame = d.Digest(markdown.Span{End: d.Len()}, markdown.Spans(units))

	var used []*markdown.Block
	for _, s := range gateSections(d) {
		d.AddGates(p, s, s.Own)
		used = append(used, markdown.Boxes(s.Own...)...)
	}
	for _, u := range units {
		used = append(used, u.Boxes...)
	}
	d.WarnOfStrays(p, markdown.Boxes(d.Body().Blocks...), used, "if it is work, move it into a Task section")
	for _, s := range bare {
		p.Warnf(d.Line(s.Start), "this task has no box, so it is not run: add a `- [ ]` line to it")
	}
	return p
}

// Apply implements plan.Format.
func (Format) Apply(data []byte, edits ...plan.Edit) ([]byte, error) {
	d, err := markdown.Parse(data)
	if err != nil {
		return nil, err
	}
	units, _ := findUnits(d)
	for _, edit := range edits {
		if set, ok := edit.(plan.SetState); ok {
			u, err := markdown.At(units, set.Item)
			if err != nil {
				return nil, err
			}
			d.SetState(set.State, u.Boxes)
		}
	}
	return d.Bytes()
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

// findUnits returns the items, and the Task sections that are none for want of a box.
func findUnits(d *markdown.Doc) (units []markdown.Unit, bare []*markdown.Section) {
	sections := d.TaskSections()
	units = make([]markdown.Unit, 0, len(sections))
	for _, s := range sections {
		boxes := markdown.Boxes(s.Blocks...)
		if len(boxes) == 0 {
			bare = append(bare, s)
			continue
		}
		label, title := s.Task()
		line := markdown.ReadTitle(title)
		line.Label = label
		units = append(units, markdown.Unit{
			Span: s.Span, Line: line, Boxes: boxes, Blocks: s.Blocks, Done: markdown.AllTicked(boxes),
			Body: strings.TrimSpace(d.Text(markdown.Span{Start: s.Content, End: s.End})),
		})
	}
	if len(units) > 0 {
		return units, bare
	}
	gates := map[*markdown.Section]bool{}
	for _, s := range gateSections(d) {
		gates[s] = true
	}
	boxes := slices.DeleteFunc(markdown.OuterBoxes(d.Body().Blocks...), func(b *markdown.Block) bool { return gates[d.SectionAt(b.Start)] })
	return d.BoxUnits(boxes), bare
}

// addHeadings tells each plain box which heading it stands under: "Add tests" means little without it.
func addHeadings(p *plan.Plan, d *markdown.Doc, units []markdown.Unit) {
	for i, u := range units {
		if s := d.SectionAt(u.Start); s.Level > 1 && s.Start != u.Start {
			p.Items[i].Body = strings.TrimSpace(u.Body + "\n\nListed under: " + text.OneLine(s.Title, 200))
		}
	}
}

func explainEmpty(p *plan.Plan, d *markdown.Doc, bare []*markdown.Section) {
	switch table := d.TableLine(); {
	case len(bare) > 0:
		p.Errorf(d.Line(bare[0].Start), "the plan has no items: its Task sections hold no boxes. Add a `- [ ] step` line to each")
	case table > 0:
		p.Errorf(table, "the plan has no items: a row of a table is not one. Write each task as a `- [ ] task` line")
	default:
		p.Errorf(0, "the plan has no items: write each task as a `- [ ] task` line, outside code fences, quotes and comments")
	}
}
