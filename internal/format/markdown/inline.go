package markdown

import (
	"strings"
	"sync"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	goldtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

const (
	digits     = "0123456789"
	separators = " :.)-–—" // what stands between a label and its title
)

var spanParser = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 1)),
		parser.WithInlineParsers(util.Prioritized(parser.NewCodeSpanParser(), 1)))
})

// split cuts a paragraph at its code spans: code[i] stands between prose[i] and prose[i+1].
func split(paragraph string) (prose, code []string) {
	line := []byte(unwrap(paragraph))
	if !strings.Contains(paragraph, "`") {
		return []string{string(line)}, nil
	}
	at := 0
	root := spanParser().Parse(goldtext.NewReader(line))
	for n := root.FirstChild().FirstChild(); n != nil; n = n.NextSibling() {
		if inner, ok := n.FirstChild().(*ast.Text); ok {
			prose = append(prose, strings.Trim(string(line[at:inner.Segment.Start]), "` "))
			code = append(code, strings.TrimSpace(string(inner.Segment.Value(line))))
			at = inner.Segment.Stop
		}
	}
	return append(prose, strings.Trim(string(line[at:]), "` ")), code
}

// unwrap joins a paragraph's lines, and leaves the spaces inside each as they are.
func unwrap(paragraph string) string {
	if !strings.Contains(paragraph, "\n") {
		return strings.TrimSpace(paragraph)
	}
	lines := strings.Split(paragraph, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return strings.TrimSpace(strings.Join(lines, " "))
}

// Inline returns a paragraph on one line, without bold marks outside its code.
func Inline(paragraph string) string {
	if !strings.Contains(paragraph, "**") {
		return unwrap(paragraph)
	}
	parts := strings.Split(unwrap(paragraph), "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = strings.ReplaceAll(parts[i], "**", "")
	}
	return strings.TrimSpace(strings.Join(parts, "`"))
}

// words returns the runs of letters and digits in s, in lower case.
func words(s string) []string {
	return strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// oneOf reports whether word is in a list of words with spaces between them.
func oneOf(word, list string) bool {
	for listed := range strings.FieldsSeq(list) {
		if listed == word {
			return true
		}
	}
	return false
}

// Quote returns s, which must be one line, as a code span.
func Quote(s string) string {
	if ticks := backticks(s, 1); ticks != "`" {
		return ticks + " " + s + " " + ticks
	}
	return "`" + s + "`"
}

// Fence returns s as a fenced block that nothing in s can close.
func Fence(s string) string {
	ticks := backticks(s, 3)
	return ticks + "\n" + strings.TrimRight(s, "\n") + "\n" + ticks + "\n"
}

// backticks returns a run of at least n backticks, longer than any in s.
func backticks(s string, n int) string {
	for run := range strings.FieldsFuncSeq(s, func(r rune) bool { return r != '`' }) {
		n = max(n, len(run)+1)
	}
	return strings.Repeat("`", n)
}
