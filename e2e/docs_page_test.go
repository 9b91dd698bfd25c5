package e2e

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// A page is what a Markdown file of the manual shows that can be checked.
type page struct {
	name           string // from the repository's root
	spans, lines   []string
	blocks         []codeBlock
	links, anchors []string
}

type codeBlock struct{ language, text string }

// readManual reads the pages at the repository's root and under docs/.
func readManual(t *testing.T) (manual []page) {
	t.Helper()
	repo := os.DirFS("..")
	docs, err := fs.Glob(repo, "docs/*.md")
	must(t, err)
	for _, name := range append(docs, "README.md", "CONTRIBUTING.md") {
		source, err := fs.ReadFile(repo, name)
		must(t, err)
		p := page{name: name}
		doc := goldmark.New(goldmark.WithParserOptions(parser.WithAutoHeadingID())).Parser().Parse(text.NewReader(source))
		must(t, ast.Walk(doc, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
			if entering {
				p.add(node, source)
			}
			return ast.WalkContinue, nil
		}))
		manual = append(manual, p)
	}
	return manual
}

func (p *page) add(node ast.Node, source []byte) {
	switch n := node.(type) {
	case *ast.CodeSpan:
		var span string
		for part := n.FirstChild(); part != nil; part = part.NextSibling() {
			span += string(part.(*ast.Text).Value(source))
		}
		p.spans = append(p.spans, strings.ReplaceAll(span, "\n", " "))
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		code := string(n.Lines().Value(source))
		p.lines = slices.AppendSeq(p.lines, strings.SplitSeq(code, "\n"))
		if fenced, ok := n.(*ast.FencedCodeBlock); ok {
			p.blocks = append(p.blocks, codeBlock{string(fenced.Language(source)), code})
		}
	case *ast.Link:
		p.links = append(p.links, string(n.Destination))
	case *ast.Image:
		p.links = append(p.links, string(n.Destination))
	case *ast.Heading:
		id, _ := n.AttributeString("id")
		p.anchors = append(p.anchors, string(id.([]byte)))
	}
}

// ralphArguments returns what a shell would pass to ralph, if code starts with a call of it.
func ralphArguments(t *testing.T, code string) (args []string, ok bool) {
	t.Helper()
	code = strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(code), "$ "), "go run ./cmd/")
	if !strings.HasPrefix(code, "ralph ") {
		return nil, false
	}
	script, err := syntax.NewParser().Parse(strings.NewReader(code), code)
	must(t, err)
	for node := range syntax.Preorder(script) {
		if call, isCall := node.(*syntax.CallExpr); isCall {
			args, err = expand.Fields(&expand.Config{}, call.Args[1:]...) // calls with nil share one buffer
			must(t, err)
			break
		}
	}
	return args, true
}
