package markdown

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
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

	Box      bool // the entry starts with a box
	Ticked   bool
	Optional bool // a star follows the box, as Kiro writes it
	Mark     Span // what stands between the box's brackets

	level  int
	fenced bool // a code fence or an HTML comment, whose boxes are only shown
}

// isTick reports whether a mark means done. The second х and Х are Cyrillic.
func isTick(mark string) bool { return oneOf(bare(mark), "x X х Х ✓ ✔ ✅ ☑ √") }

// bare returns a mark without spaces, and without the selector that makes an emoji of it.
func bare(mark string) string { return strings.Trim(mark, " \t\ufe0f") }

// cutBrackets returns the few characters in the brackets that s starts with, unless they are a link.
func cutBrackets(s string) (mark string, ok bool) {
	inner, ok := strings.CutPrefix(s, "[")
	end := strings.IndexByte(inner[:min(len(inner), 16)], ']')
	if !ok || end < 0 {
		return "", false
	}
	return inner[:end], inner[:end] == " " || !strings.HasPrefix(inner[end:], "](")
}

// isMark reports whether brackets around mark are a box: they hold nothing, a
// tick or one symbol. A letter or a number may be a tag, which a tick would destroy.
func isMark(mark string) bool {
	r, size := utf8.DecodeRuneInString(bare(mark))
	return isTick(mark) || size == len(bare(mark)) && r != '\n' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
}

func (d *Doc) readBox(b *Block) {
	mark, ok := cutBrackets(d.Text(b.Prose))
	if !ok || !isMark(mark) {
		return
	}
	b.Box, b.Ticked = true, isTick(mark)
	b.Mark = Span{b.Prose.Start + 1, b.Prose.Start + 1 + len(mark)}
	b.Prose.Start = b.Mark.End + 1
	for _, star := range []string{"* ", `\* `} {
		if strings.HasPrefix(d.Text(b.Prose), star) {
			b.Optional, b.Prose.Start = true, b.Prose.Start+len(star)
		}
	}
	b.Prose = d.trim(b.Prose)
}

// Tick ticks or clears boxes. One that is so already keeps its own mark.
func (d *Doc) Tick(done bool, boxes ...*Block) {
	for _, b := range boxes {
		mark := d.Text(b.Mark)
		switch was := isTick(mark); {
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
