// Package markdown reads a Markdown plan as sections, blocks and boxes that
// know their offsets, and edits it by splicing bytes, so that all else in the
// file stays as it was saved. It also reads what the Markdown formats have in
// common: labels, sub-lines and commands.
package markdown

import (
	"bytes"
	"fmt"
	"slices"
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

// Parse reads a file. Its error is a *text.EncodingError, or says that lists are nested too deep.
func Parse(data []byte) (*Doc, error) {
	file, err := text.Decode(data)
	if err != nil {
		return nil, err
	}
	d := &Doc{source: newSource(file)}
	if err := d.checkDepth(); err != nil {
		return nil, err
	}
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

const maxDepth = 100

// checkDepth refuses lists nested deeper than maxDepth. goldmark's time grows with the cube of the depth.
func (d *Doc) checkDepth() error {
	var open []int // the columns of the lists and quotes that a line may be in
	for n := range d.lines {
		line, column := d.Text(d.line(n+1)), 0
		for {
			rest := strings.TrimLeft(line, " \t")
			column += len(line) - len(rest) + 3*strings.Count(line[:len(line)-len(rest)], "\t")
			size := markerSize(rest)
			if size == 0 {
				break
			}
			outer, _ := slices.BinarySearch(open, column)
			if open = append(open[:outer], column); len(open) > maxDepth {
				return fmt.Errorf("line %d is nested more than %d deep: flatten the list", n+1, maxDepth)
			}
			line, column = rest[size:], column+size
		}
	}
	return nil
}

// markerSize returns the length of the bullet, number or quote sign that s starts with, or 0.
func markerSize(s string) int {
	rest, signs := strings.TrimLeft(s, digits), "-*+"
	if len(rest) < len(s) {
		signs = ".)"
	}
	switch {
	case strings.HasPrefix(s, ">"):
		return 1
	case rest != "" && strings.Contains(signs, rest[:1]) && (len(rest) == 1 || rest[1] == ' ' || rest[1] == '\t'):
		return len(s) - len(rest) + 1
	}
	return 0
}

// wrapper matches a line of HTML that only folds or frames the Markdown below it.
var wrapper = text.Pattern(`^</?(details|summary|div)[\s>]`)

// masked returns what goldmark is to parse: the text at the same offsets, with
// the frontmatter blank and each numbered box numbered 1. In CommonMark no
// other number starts a list right below a line of prose. A wrapper becomes an
// empty comment, so that the list right below it is read.
func (d *Doc) masked() []byte {
	masked := []byte(d.clean + sentinel)
	copy(masked, bytes.Repeat([]byte("\n"), d.Front.End))
	for line := range bytes.Lines(masked) {
		line = bytes.TrimLeft(line, " \t")
		if bytes.HasPrefix(line, []byte("<")) && wrapper().Match(line) && len(line) > len("<!-->") {
			copy(line, "<!-->")
		}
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
		d.readBox(&b)
	case *ast.HTMLBlock:
		b.fenced = n.HTMLBlockType == ast.HTMLBlockType2
	case *ast.Paragraph:
		b.Kind, b.Prose = Paragraph, d.prose(n, span)
	case *ast.FencedCodeBlock:
		b.Kind, b.Code, b.fenced = Code, d.code(n), true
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

func (s *source) prose(n ast.Node, within Span) Span {
	lines := n.Lines()
	if lines.Len() == 0 {
		return Span{within.Start, within.Start}
	}
	return s.trim(Span{lines.At(0).Start, min(lines.At(lines.Len()-1).Stop, s.Len())})
}

func (s *source) code(n ast.Node) string {
	var code strings.Builder
	for _, line := range n.Lines().Sliced(0, n.Lines().Len()) {
		code.WriteString(s.clean[min(line.Start, s.Len()):min(line.Stop, s.Len())])
	}
	return code.String()
}
