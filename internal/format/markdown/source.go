package markdown

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"ralph/internal/text"
)

// A Span is a range of bytes in a document's clean text.
type Span struct{ Start, End int }

// Holds reports whether an offset is in the span.
func (s Span) Holds(at int) bool { return s.Start <= at && at < s.End }

func bySpan(a, b Span) int { return cmp.Or(a.Start-b.Start, a.End-b.End) }

// source is a file's text in a clean form, with the way back to its own bytes.
// In the clean form every line ends in "\n", every kind of space is " " and
// colour codes are gone, so that nothing else need care how the file was saved.
type source struct {
	file    text.File
	clean   string
	shifts  []shift
	lines   []int // where each line starts
	splices map[Span]string
}

// From a shift's offset on, the file is ahead of the clean text by so many bytes.
type shift struct{ at, by int }

func newSource(file text.File) source {
	s := source{file: file, lines: make([]int, 1, 2+bytes.Count(file.Text, []byte("\n"))), splices: map[Span]string{}}
	raw := file.Text
	clean := make([]byte, 0, len(raw))
	for at := 0; at < len(raw); {
		plain := at
		for at < len(raw) && raw[at] > '\r' && raw[at] != '\x1b' && raw[at] < utf8.RuneSelf {
			at++
		}
		if clean = append(clean, raw[plain:at]...); at == len(raw) {
			break
		}
		if size := unseen(raw[at:]); size > 0 {
			at += size
			s.shifts = append(s.shifts, shift{len(clean), at - len(clean)})
			continue
		}
		r, size := utf8.DecodeRune(raw[at:])
		switch {
		case r == '\r':
			if r = '\n'; at+1 < len(raw) && raw[at+1] == '\n' {
				size++
			}
		case r >= utf8.RuneSelf && unicode.Is(unicode.Zs, r):
			r = ' '
		}
		clean = utf8.AppendRune(clean, r)
		if at += size; size > 1 && r < utf8.RuneSelf {
			s.shifts = append(s.shifts, shift{len(clean), at - len(clean)})
		}
		if r == '\n' {
			s.lines = append(s.lines, len(clean))
		}
	}
	s.clean = string(clean)
	return s
}

// unseen returns the length of the zero-width space or terminal colour code that raw starts with, or 0.
func unseen(raw []byte) int {
	if r, size := utf8.DecodeRune(raw); r == '\u200b' || r == '\ufeff' {
		return size
	}
	if code, ok := bytes.CutPrefix(raw, []byte("\x1b[")); ok {
		if end := bytes.TrimLeft(code, digits+";:"); len(end) > 0 && (end[0] == 'm' || end[0] == 'K') {
			return len(raw) - len(end) + 1
		}
	}
	return 0
}

// origin returns the offset in the file of an offset in the clean text.
func (s *source) origin(at int) int {
	i, _ := slices.BinarySearchFunc(s.shifts, at+1, func(sh shift, at int) int { return sh.at - at })
	if i == 0 {
		return at
	}
	return at + s.shifts[i-1].by
}

// Len returns the length of the clean text.
func (s *source) Len() int { return len(s.clean) }

// Text returns what a span holds.
func (s *source) Text(span Span) string { return s.clean[span.Start:span.End] }

// Line returns the 1-based line of an offset.
func (s *source) Line(at int) int {
	line, _ := slices.BinarySearch(s.lines, at+1)
	return line
}

func (s *source) lineStart(at int) int { return s.lines[s.Line(at)-1] }

// line returns a 1-based line, without its end.
func (s *source) line(n int) Span {
	if n >= len(s.lines) {
		return Span{s.lines[len(s.lines)-1], len(s.clean)}
	}
	return Span{s.lines[n-1], s.lines[n] - 1}
}

// trim returns span without the white space at its ends.
func (s *source) trim(span Span) Span {
	rest := strings.TrimLeft(s.Text(span), " \t\n")
	start := span.End - len(rest)
	return Span{start, start + len(strings.TrimRight(rest, " \t\n"))}
}

// Without returns the text of span less the holes. It sorts them.
func (s *source) Without(span Span, holes []Span) string {
	var kept strings.Builder
	at := span.Start
	slices.SortFunc(holes, bySpan)
	for _, hole := range holes {
		kept.WriteString(s.clean[at:max(at, min(hole.Start, span.End))])
		at = max(at, hole.End)
	}
	return kept.String() + s.clean[at:max(at, span.End)]
}

// Replace plans to put text in the place of span. Offsets keep their meaning,
// and of two texts for one span the later wins. Other spans must not overlap it.
func (s *source) Replace(span Span, text string) {
	if text == s.Text(span) {
		delete(s.splices, span)
		return
	}
	s.splices[span] = text
}

// Insert plans to add text at an offset, after any that was added there before.
func (s *source) Insert(at int, text string) { s.splices[Span{at, at}] += text }

// Bytes returns the file with the replacements made, in its own encoding and line ends.
func (s *source) Bytes() ([]byte, error) {
	raw, newline := s.file.Text, s.file.Newline()
	if len(s.lines) > 1 && raw[s.origin(s.lines[1])-1] == '\r' {
		newline = "\r"
	}
	out, at := make([]byte, 0, len(raw)), 0
	for _, span := range slices.SortedFunc(maps.Keys(s.splices), bySpan) {
		out = append(out, raw[at:s.origin(span.Start)]...)
		out = append(out, strings.ReplaceAll(s.splices[span], "\n", newline)...)
		at = s.origin(span.End)
	}
	return s.file.Encode(append(out, raw[at:]...))
}
