package watch

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	markup "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"
	"golang.org/x/net/html"

	"ralph/internal/text"
)

// textLimit bounds the Markdown that is read of an issue or a comment. It is what GitHub allows.
const textLimit = 64 << 10

// markdown renders as a forge does, but leaves emphasis as it was typed: __init__ is more often a name.
var markdown = sync.OnceValue(func() goldmark.Markdown {
	return goldmark.New(
		goldmark.WithParser(parser.NewParser(
			parser.WithBlockParsers(parser.DefaultBlockParsers()...),
			parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
			parser.WithInlineParsers(
				util.Prioritized(parser.NewCodeSpanParser(), 100), util.Prioritized(parser.NewLinkParser(), 200),
				util.Prioritized(parser.NewAutoLinkParser(), 300), util.Prioritized(parser.NewRawHTMLParser(), 400)),
		)),
		goldmark.WithExtensions(extension.Table, extension.Footnote),
		goldmark.WithRendererOptions(markup.WithUnsafe()),
	)
})

// visible returns, as Markdown, what a reader sees of a text on the forge. It renders the text and reads the HTML,
// which drops comments, attributes, alt texts, link titles and unused definitions.
func visible(source string) string {
	var page bytes.Buffer
	_ = markdown().Convert([]byte(text.Head(strings.ReplaceAll(source, "\r\n", "\n"), textLimit)), &page) // a buffer takes all
	root, err := html.Parse(sanitized(&page))
	if err != nil {
		return "[text that is nested too deeply to read]"
	}
	return strings.TrimSpace(printable(children(root)))
}

// swallowing lists the tags after which Gitea drops everything up to their end tag, wherever that is.
var swallowing = strings.Fields("frame frameset iframe noembed noframes noscript nostyle object script style title")

// sanitized removes what those tags swallow. It works on tokens, because an HTML parser would ignore some of the tags
// and close others early.
func sanitized(page io.Reader) io.Reader {
	var kept bytes.Buffer
	open, stray := 0, 0 // after an end tag with no start, Gitea swallows the rest of the page from the next start tag
	for tokens := html.NewTokenizer(page); ; {
		kind, raw := tokens.Next(), string(tokens.Raw())
		name, _ := tokens.TagName()
		switch swallows := slices.Contains(swallowing, string(name)); {
		case kind == html.ErrorToken:
			return &kept
		case swallows && kind != html.EndTagToken:
			open += 1 + stray
		case swallows && open == 0:
			stray++
		case swallows:
			open--
		case open == 0:
			kept.WriteString(raw)
		}
	}
}

// printable drops the characters that take no room on a screen.
func printable(s string) string {
	const brailleBlank = '\u2800'
	return strings.Map(func(r rune) rune {
		if r == brailleBlank || unicode.In(r, unicode.Cf, unicode.Co, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			return -1
		}
		return r
	}, text.Plain(s))
}

// unseen are the elements whose content a browser does not show, or a forge removes.
var unseen = strings.Fields("head template video audio canvas datalist select textarea svg math rp dialog")

func attribute(n *html.Node, key string) (string, bool) {
	i := slices.IndexFunc(n.Attr, func(a html.Attribute) bool { return a.Key == key })
	if i < 0 {
		return "", false
	}
	return n.Attr[i].Val, true
}

var hidingStyle = text.Pattern(`(?i)display\s*:\s*none|visibility\s*:\s*hidden|(font-size|opacity)\s*:\s*0[^.]|transparent`)

func isHidden(n *html.Node) bool {
	_, hidden := attribute(n, "hidden")
	style, _ := attribute(n, "style")
	return hidden || hidingStyle().MatchString(style+";") || slices.Contains(unseen, n.Data)
}

// children returns the text below a node, with an empty line around each block.
func children(n *html.Node) string {
	var out []byte
	gap := "" // the separator that must follow the last block
	for child := range n.ChildNodes() {
		s, sep := shown(child)
		if sep != "" || gap != "" {
			if s = strings.Trim(s, "\n"); strings.TrimSpace(s) == "" {
				continue
			}
			if out = bytes.TrimRight(out, " \n"); len(out) > 0 {
				out = append(out, max(sep, gap)...)
			}
		}
		out, gap = append(out, s...), sep
	}
	return string(out)
}

// shown returns a node's text, and the separator that must stand between it and its neighbours.
func shown(n *html.Node) (s, sep string) {
	if n.Type == html.TextNode {
		return n.Data, ""
	} else if n.Type != html.ElementNode || isHidden(n) {
		return "", ""
	}
	const line, block = "\n", "\n\n"
	switch s = children(n); n.Data {
	case "h1", "h2", "h3", "h4", "h5", "h6":
		return strings.Repeat("#", int(n.Data[1]-'0')) + " " + s, block
	case "p", "div", "details", "summary", "table", "dl", "section":
		return s, block
	case "ul", "ol", "tr", "thead", "tbody", "dt", "dd":
		return s, line
	case "li":
		bullet := bulletOf(n)
		return bullet + strings.ReplaceAll(strings.TrimSpace(s), "\n", "\n"+strings.Repeat(" ", len(bullet))), line
	case "td", "th":
		return "| " + s + " ", ""
	case "blockquote":
		return "> " + strings.ReplaceAll(strings.TrimSpace(s), "\n", "\n> "), block
	case "pre":
		return fenced(s), block
	case "code":
		if n.Parent.Data != "pre" {
			s = fence(s, 1) + s + fence(s, 1)
		}
	case "br":
		s = "\n"
	case "img":
		s = "[an image]"
	case "a":
		// An address is hidden until it is pointed at, so it is left out.
		if href, _ := attribute(n, "href"); strings.TrimSpace(printable(s)) != "" && href != s && href != "" {
			s += " [a link]"
		}
	}
	return s, ""
}

func bulletOf(item *html.Node) string {
	if item.Parent.Data != "ol" {
		return "- "
	}
	n := 1
	if start, ok := attribute(item.Parent, "start"); ok {
		n, _ = strconv.Atoi(start)
	}
	for before := item.PrevSibling; before != nil; before = before.PrevSibling {
		if before.Type == html.ElementNode {
			n++
		}
	}
	return fmt.Sprint(n, ". ")
}

// fenced returns s as a block of code, which nothing in it can end.
func fenced(s string) string {
	return fmt.Sprintf("%s\n%s\n%[1]s", fence(s, 3), strings.Trim(s, "\n"))
}

// fence returns a run of at least least backticks that is longer than any run in s.
func fence(s string, least int) string {
	run := 0
	for _, r := range s {
		if run++; r != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}
