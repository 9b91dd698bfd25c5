package markdown

import (
	"cmp"
	"slices"
	"strings"

	"ralph/internal/plan"
	"ralph/internal/text"
)

// MaxTitle is how many characters a title may have.
const MaxTitle = 120

// A Unit is the part of a document that makes one item.
type Unit struct {
	Span
	Line
	Boxes   []*Block // all of them, the item's own first
	Blocks  []*Block
	Signs   []Span // what else says whether it is done
	Done    bool
	Skipped bool // its own box is optional, and open
	Body    string
}

// BoxUnit returns the unit that a box makes with all that is nested in it.
func (d *Doc) BoxUnit(box *Block) Unit {
	lead := d.Text(box.Prose)
	for at := 0; ; { // the title ends before a line that is a field
		end := strings.IndexByte(lead[at:], '\n')
		if end < 0 {
			break
		}
		at += end + 1
		if name, _ := cutFieldName(lead[at:]); readers[name] != nil || name == "status" {
			lead = lead[:at]
			break
		}
	}
	u := Unit{Span: box.Span, Line: ReadLine(lead), Boxes: Boxes(box), Blocks: []*Block{box}, Done: box.Ticked, Skipped: box.Optional && !box.Ticked}
	if len(box.Children) > 0 || len(lead) > MaxTitle || len(lead) < box.Prose.End-box.Prose.Start {
		u.Body = d.Text(d.trim(Span{box.Prose.Start, box.End}))
	}
	return u
}

// BoxUnits returns a unit for each box, and keeps only the labels that are ids.
func (d *Doc) BoxUnits(boxes []*Block) []Unit {
	units, lines := make([]Unit, len(boxes)), make([]Line, len(boxes))
	for i, box := range boxes {
		units[i] = d.BoxUnit(box)
		lines[i] = units[i].Line
	}
	for i, own := range ownLabels(lines) {
		if !own && lines[i].Label != "" {
			units[i].Line = ReadTitle(Inline(d.Text(boxes[i].Prose)))
			units[i].Parallel = lines[i].Parallel
		}
	}
	return units
}

// AddItems gives p an item for each unit, with what its fields say. Its digest
// leaves out its marks and signs, and the value of the field named state.
// It returns each item's fields.
func (d *Doc) AddItems(p *plan.Plan, units []Unit, state string) [][]Field {
	all := make([][]Field, len(units))
	p.Items = make([]plan.Item, len(units))
	ids := newIndex(units)
	for i, u := range units {
		item := &p.Items[i]
		*item = plan.Item{ID: u.Label, Body: u.Body, State: plan.Open, Line: d.Line(u.Start), Parallel: u.Parallel}
		if u.Done {
			item.State = plan.Done
		} else if u.Skipped {
			item.State = plan.Skipped
		}
		for _, box := range u.Boxes {
			if box.Start > u.Start && !box.Optional {
				item.Criteria = append(item.Criteria, Inline(d.Text(box.Prose)))
			}
		}
		item.Title = text.OneLine(cmp.Or(u.Title, u.Label), MaxTitle)
		if item.Title == "" && !u.Done {
			p.Errorf(item.Line, "this box has no text: say what is to be done, or remove it")
		}
		all[i] = d.Fields(u.Blocks...)
		holes := append(Marks(u.Boxes), u.Signs...)
		if len(u.Boxes) > 0 && u.Boxes[0].Start == u.Start && u.Boxes[0].Kind == Entry { // its number shifts when an item is added above
			holes = append(holes, Span{u.Start, u.Boxes[0].Mark.Start})
		}
		if f, ok := FindField(all[i], state); ok {
			holes = append(holes, f.First)
		}
		item.Digest = d.Digest(u.Span, holes)
		for _, f := range all[i] {
			if read := readers[f.Name]; read != nil {
				if doubt := read(item, f.Value, ids); doubt != "" && !u.Done {
					p.Warnf(d.Line(f.First.Start), "%s", doubt)
				}
			}
		}
	}
	return all
}

// FindField returns the first field of that name that has a value.
func FindField(fields []Field, name string) (Field, bool) {
	i := slices.IndexFunc(fields, func(f Field) bool { return f.Name == name && f.Value != "" })
	if i < 0 {
		return Field{}, false
	}
	return fields[i], true
}

// Spans returns where units stand.
func Spans(units []Unit) []Span {
	spans := make([]Span, len(units))
	for i, u := range units {
		spans[i] = u.Span
	}
	return spans
}

// SetState ticks an item's boxes when it is done, and clears them when it is
// open. Boxes have no way to show another state.
func (d *Doc) SetState(state plan.State, boxes []*Block) {
	if state == plan.Done || state == plan.Open {
		d.Tick(state == plan.Done, boxes...)
	}
}
