package markdown

import (
	"slices"
	"strings"
)

// Kind tells blocks apart.
type Kind int

// The kinds of block. Quotes, HTML and rules are Other, and nothing in them is read.
const (
	Other Kind = iota
	Paragraph
	Entry // of a list
	Code
	heading
)

// A Block is a run of whole lines, with the blank lines after it.
type Block struct {
	Span
	Kind     Kind
	Prose    Span     // a paragraph's text, or an entry's first paragraph after its box
	Children []*Block // the rest of an entry

	Code, Language string

	Box    bool // the entry starts with a box
	Ticked bool
	Mark   Span // what stands between the box's brackets

	level int
}

// marks are what people put in a box, and whether it means done.
var marks = map[string]bool{
	"": false, "~": false, "!": false, "-": false, "/": false,
	"x": true, "X": true, "✓": true, "✔": true, "✅": true, "х": true, "Х": true, // the last two are Cyrillic
}

// cutBox returns what stands in the box that s starts with.
func cutBox(s string) (mark string, ok bool) {
	inner, ok := strings.CutPrefix(s, "[")
	end := strings.IndexByte(inner[:min(len(inner), 8)], ']')
	if !ok || end < 0 {
		return "", false
	}
	_, ok = marks[strings.Trim(inner[:end], " ")]
	link := strings.HasPrefix(inner[end:], "](") && inner[:end] != " "
	return inner[:end], ok && !link
}

func (d *Doc) readBox(b *Block) {
	if mark, ok := cutBox(d.Text(b.Prose)); ok {
		b.Box, b.Ticked = true, marks[strings.Trim(mark, " ")]
		b.Mark = Span{b.Prose.Start + 1, b.Prose.Start + 1 + len(mark)}
		b.Prose = d.trim(Span{b.Mark.End + 1, b.Prose.End})
	}
}

// Tick ticks or clears boxes. One that is so already keeps its own mark.
func (d *Doc) Tick(done bool, boxes ...*Block) {
	for _, b := range boxes {
		mark := d.Text(b.Mark)
		switch was := marks[strings.Trim(mark, " ")]; {
		case done && !was:
			mark = "x"
		case was && !done:
			mark = " "
		}
		d.Replace(b.Mark, mark)
		b.Ticked = done
	}
}

// Walk visits blocks in file order, and the children of those for which visit returns true.
func Walk(blocks []*Block, visit func(*Block) bool) {
	for _, b := range blocks {
		if visit(b) {
			Walk(b.Children, visit)
		}
	}
}

// Boxes returns the boxes among blocks, at any depth.
func Boxes(blocks ...*Block) []*Block { return boxes(blocks, true) }

// OuterBoxes returns the boxes that lie in no other box.
func OuterBoxes(blocks ...*Block) []*Block { return boxes(blocks, false) }

func boxes(blocks []*Block, nested bool) (found []*Block) {
	Walk(blocks, func(b *Block) bool {
		if b.Box {
			found = append(found, b)
		}
		return nested || !b.Box
	})
	return found
}

// Marks returns where the marks of boxes stand.
func Marks(boxes []*Block) []Span {
	spans := make([]Span, len(boxes))
	for i, b := range boxes {
		spans[i] = b.Mark
	}
	return spans
}

// AllTicked reports whether no box is left open.
func AllTicked(boxes []*Block) bool {
	return !slices.ContainsFunc(boxes, func(b *Block) bool { return !b.Ticked })
}
