package rules

import (
	"bytes"
	"iter"

	"ralph/internal/text"
)

// source is a test file, ready to be searched.
type source struct {
	path string
	text []byte
	// code is text without comments, the insides of strings, and dead branches.
	code []byte
	// closers maps each opening bracket to its partner.
	closers map[int]int
}

// span is a range of offsets in a source.
type span struct{ from, to int }

func newSource(file string, text []byte, s syntax) *source {
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	src := &source{path: file, text: text, code: s.blank(text), closers: map[int]int{}}
	var open []int
	for i, b := range src.code {
		switch b {
		case '(', '[', '{':
			open = append(open, i)
		case ')', ']', '}':
			if last := len(open) - 1; last >= 0 {
				src.closers[open[last]], open = i, open[:last]
			}
		}
	}
	for _, i := range open {
		src.closers[i] = len(text)
	}
	return src
}

func (s *source) at(r span) []byte { return s.code[r.from:r.to] }

// inside returns what the bracket at open encloses.
func (s *source) inside(open int) span { return span{open + 1, max(open+1, s.closers[open])} }

// outer yields the offsets in r that lie in none of its brackets; an opening one is yielded.
func (s *source) outer(r span) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := r.from; i < r.to && yield(i); i++ {
			if closer, ok := s.closers[i]; ok {
				i = closer
			}
		}
	}
}

// find returns the first of the characters that is in r and outside its brackets, or r.to.
func (s *source) find(r span, chars string) int {
	for i := range s.outer(r) {
		if bytes.IndexByte([]byte(chars), s.code[i]) >= 0 {
			return i
		}
	}
	return r.to
}

// block returns the inside of the braces of the declaration at from, or an empty
// span at its end if it has none.
func (s *source) block(from int) span {
	i := s.find(span{from, len(s.code)}, "{;}")
	if i == len(s.code) || s.code[i] != '{' {
		return span{i, i}
	}
	return s.inside(i)
}

// statements yields the outermost statements of a body in braces.
func (s *source) statements(body span) iter.Seq[span] {
	return func(yield func(span) bool) {
		governed := false
		for from := body.from; from < body.to; {
			r := span{from, s.find(span{from, body.to}, ";\n")}
			from = r.to + 1
			if len(bytes.TrimSpace(s.at(r))) == 0 {
				continue
			}
			if !governed && !yield(r) {
				return
			}
			governed = r.to < body.to && s.code[r.to] == '\n' && s.dangles(r)
		}
	}
}

var braceless = text.Pattern(`^\s*(?:(?:else\s+)?(?:if|for|while)\s*\(|else\s*$)`)

// dangles reports whether r is a condition whose statement is on the next line.
func (s *source) dangles(r span) bool {
	m := braceless().FindIndex(s.at(r))
	if m == nil {
		return false
	}
	closer, ok := s.closers[r.from+m[1]-1]
	return !ok || len(bytes.TrimSpace(s.at(span{min(closer+1, r.to), r.to}))) == 0
}
