package ecosystem

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strconv"
)

// A ProductSyntax is what the experiments need to break code of a language, and to read
// how a test took that. Code is source with comments and the insides of strings blanked.
type ProductSyntax struct {
	// Functions returns those with a body, by their start. It leaves out what no test is expected to call.
	Functions func(source, code []byte, file string) []Function
	// InlineTests returns the stretches of a product file that only tests use; may be nil.
	InlineTests func(code []byte) []Span
	Tooling     Names // files that build or configure the product, and are no part of it

	Condition func() *regexp.Regexp // a line of code that branches; group 1 is its condition
	Negation  string                // a format for the opposite of a condition
	Never     string                // a format for a condition that is still compiled, and never holds
	Skip      string                // a format for statements that are still compiled, and never run; set only where Functions parses
	UnderTest func() *regexp.Regexp // asks whether it runs under test; matched with strings left in

	// These are matched with the message of a failed test.
	Asserted func() *regexp.Regexp
	Crashed  func() *regexp.Regexp
	Frames   func(message string) []Frame // the innermost first; may be nil
}

// A Frame is a place in a stack trace, with its file as the runner printed it.
type Frame struct {
	File string
	Line int
}

// framesOf returns the matches of a pattern, each of whose alternatives has a group for the file and one for the line.
func framesOf(re *regexp.Regexp, message string) (frames []Frame) {
	for _, m := range re.FindAllStringSubmatch(message, -1) {
		groups := slices.DeleteFunc(m[1:], func(group string) bool { return group == "" })
		line, _ := strconv.Atoi(groups[1]) // digits
		frames = append(frames, Frame{groups[0], line})
	}
	return frames
}

// A Span is a stretch of a file, in bytes.
type Span struct{ From, To int }

// Holds reports whether an offset lies in the span.
func (s Span) Holds(at int) bool { return s.From <= at && at < s.To }

// A Function is a function or a method.
type Function struct {
	Span
	Name string // "" if it has none
	Body int    // where its first statement may go
	// Blanks are texts to insert at Body, each of which makes it return at once, with another value.
	Blanks []string
}

// ProductOf returns how to break code in a file's language, or nil.
func ProductOf(file string) *ProductSyntax {
	if s := SyntaxOf(file); s != nil {
		return s.Product
	}
	return nil
}

var (
	notProductFolders = Names{
		".*", "doc", "docs", "example", "examples", "_example*", "bench", "benches", "benchmark", "benchmarks", "fuzz", "script", "scripts",
		"vendor", "third_party", "node_modules", "dist", "migrations",
	}
	generated = AnyOf(`Code generated .*DO NOT EDIT`, `@generated\b`)
)

// IsProductCode reports whether a file that is no test holds code which tests are expected to cover.
func IsProductCode(file string, source []byte) bool {
	ext := path.Ext(file)
	isCode := ext == ".sh" || slices.ContainsFunc(All, func(e *Ecosystem) bool {
		for _, extensions := range e.Languages {
			if extensions.Match(ext) {
				return true
			}
		}
		return false
	})
	p := ProductOf(file)
	return isCode && !InFolder("_/"+file, notProductFolders) && (p == nil || !p.Tooling.Match(path.Base(file))) &&
		!generated().Match(source[:min(len(source), 1000)])
}

// Closing returns the offset of the bracket that closes the one at open, or the last of code.
func Closing(code []byte, open int) int {
	depth := 0
	for i := open; i < len(code); i++ {
		switch code[i] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return len(code) - 1
}

// opening returns the offset of the bracket that the one at end closes, or zero.
func opening(code []byte, end int) int {
	depth := 0
	for i := end; i > 0; i-- {
		switch code[i] {
		case ')', ']', '}':
			depth++
		case '(', '[', '{':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return 0
}

// nextOutside returns the offset of the first of chars from an offset on, passing over what is in other brackets, or the end of code.
func nextOutside(code []byte, from int, chars string) int {
	for i := from; i < len(code); i++ {
		if bytes.ContainsAny(code[i:i+1], chars) {
			return i
		} else if bytes.ContainsAny(code[i:i+1], "([{") {
			i = Closing(code, i)
		}
	}
	return len(code)
}

// SplitInline parts a product file into the product, and the tests that it holds.
func SplitInline(file string, source []byte) (product, tests []byte) {
	p := ProductOf(file)
	if p == nil || p.InlineTests == nil {
		return source, nil
	}
	_, code := SyntaxOf(file).Blank(source)
	done := 0
	for _, span := range p.InlineTests(code) {
		product, done = append(product, source[done:span.From]...), span.To
		tests = append(append(tests, source[span.From:span.To]...), '\n')
	}
	return append(product, source[done:]...), tests
}
