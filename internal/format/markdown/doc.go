// Package markdown reads a Markdown plan as sections, blocks and boxes that
// know their offsets, and edits it by splicing bytes, so that all else in the
// file stays as it was saved. It also reads what the Markdown formats have in
// common: labels, sub-lines and commands.
package markdown

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark/ast"

	"ralph/internal/text"
)

// A Doc is a parsed file and the edits planned for it.
type Doc struct {
	source
	Front Frontmatter
	// Sections are in file order. The first has level 0 and spans the whole body.
	Sections []*Section
	// Unclosed is a code fence or an HTML comment that runs to the end of the file.
	Unclosed *Block
}

// Parse reads a file. Its only error is a *text.EncodingError.
func Parse(data []byte) (*Doc, error) {
	file, err := text.Decode(data)
	if err != nil {
		return nil, err
	}
	d := &Doc{source: newSource(file)}
	d.readFrontmatter()
	root, closed := parseBlocks(d.masked())
	body := Span{d.Front.End, d.Len()}
	blocks := d.blocks(root, body)
	if !closed {
		d.Unclosed = blocks[len(blocks)-1]
	}
	d.outline(body, blocks)
	return d, nil
}

// masked returns what goldmark is to parse: the text at the same offsets, with
// the frontmatter blank and each numbered box numbered 1. In CommonMark no
// other number starts a list right below a line of prose.
func (d *Doc) masked() []byte {
	masked := []byte(d.clean + sentinel)
	copy(masked, bytes.Repeat([]byte("\n"), d.Front.End))
	for line := range bytes.Lines(masked) {
		line = bytes.TrimLeft(line, " \t")
		rest := bytes.TrimLeft(line, digits)
		if n := len(line) - len(rest); n > 0 && (bytes.HasPrefix(rest, []byte(". [")) || bytes.HasPrefix(rest, []byte(") ["))) {
			copy(line, strings.Repeat("0", n-1)+"1")
		}
	}
	return masked
}

// blocks converts the children of a node that spans within. Goldmark knows
// where a block starts; it ends where the next one does.
func (d *Doc) blocks(parent ast.Node, within Span) []*Block {
	nodes := make([]ast.Node, 0, 8)
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		if n.Kind() != ast.KindList {
			nodes = append(nodes, n)
			continue
		}
		for entry := n.FirstChild(); entry != nil; entry = entry.NextSibling() {
			nodes = append(nodes, entry)
		}
	}
	store, blocks, end := make([]Block, len(nodes)), make([]*Block, len(nodes)), within.End
	for i := len(nodes) - 1; i >= 0; i-- {
		start := min(max(d.lineStart(max(nodes[i].Pos(), 0)), within.Start), end)
		store[i], blocks[i] = d.block(nodes[i], Span{start, end}), &store[i]
		end = start
	}
	return blocks
}

func (d *Doc) block(node ast.Node, span Span) Block {
	b := Block{Span: span, Prose: Span{span.Start, span.Start}}
	switch n := node.(type) {
	case *ast.Heading:
		b.Kind, b.level, b.Prose = heading, n.Level, d.prose(n, span)
	case *ast.Paragraph:
		b.Kind, b.Prose = Paragraph, d.prose(n, span)
	case *ast.FencedCodeBlock:
		b.Kind, b.Code = Code, d.code(n)
		if n.Info != nil {
			b.Language, _, _ = strings.Cut(strings.ToLower(d.clean[n.Info.Segment.Start:n.Info.Segment.Stop]), " ")
		}
	case *ast.CodeBlock:
		b.Kind, b.Code = Code, d.code(n)
	case *ast.ListItem:
		b.Kind = Entry
		if lead := n.FirstChild(); lead != nil && (lead.Kind() == ast.KindParagraph || lead.Kind() == ast.KindHeading) {
			b.Prose = d.prose(lead, span)
			n.RemoveChild(n, lead)
			d.readBox(&b)
		}
		b.Children = d.blocks(n, span)
	}
	return b
}

func (d *Doc) prose(n ast.Node, within Span) Span {
	lines := n.Lines()
	if lines.Len() == 0 {
		return Span{within.Start, within.Start}
	}
	return d.trim(Span{lines.At(0).Start, min(lines.At(lines.Len()-1).Stop, d.Len())})
}

func (d *Doc) code(n ast.Node) string {
	var code strings.Builder
	for _, line := range n.Lines().Sliced(0, n.Lines().Len()) {
		code.WriteString(d.clean[min(line.Start, d.Len()):min(line.Stop, d.Len())])
	}
	return code.String()
}
