package rules

import (
	"bytes"

	"ralph/internal/text"
)

// syntax is how a language writes what is not code.
type syntax struct {
	comment string  // starts one that ends with its line; after "//", /* */ is one too
	quotes  []quote // the longer of two that start alike comes first
	regexps bool    // /…/ may be a literal
	rust    bool    // comments nest, r#"…"# is a string, and 'a need not be
}

type quote struct {
	mark           string
	multiline, raw bool
}

// blank returns src with comments and the insides of strings turned into spaces,
// so that patterns find only code, at its true offset.
func (s syntax) blank(src []byte) []byte {
	code := bytes.Clone(src)
	var previous byte = ';'
	for i := 0; i < len(src); {
		length, keep := s.token(src[i:], previous)
		if length == 0 {
			if src[i] > ' ' {
				previous = src[i]
			}
			i++
			continue
		}
		if keep > 0 {
			previous = '"'
		}
		erase(code[min(i+keep, i+length-keep) : i+length-keep])
		i += length
	}
	return code
}

func erase(code []byte) {
	for i, b := range code {
		if b != '\n' {
			code[i] = ' '
		}
	}
}

var (
	regexpLiteral = text.Pattern(`^/(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\n\[])+/`)
	rawString     = text.Pattern(`^r(#*)"`)
	character     = text.Pattern(`^'(?:\\.[^'\n]{0,8}|[^'\\])'`)
)

// token measures the comment or literal that src starts with, if any, and says how
// many bytes at each end are its delimiters.
func (s syntax) token(src []byte, previous byte) (length, keep int) {
	// Short literals are looked for in a window, which keeps the time linear.
	window := src[:min(len(src), 256)]
	switch {
	case hasPrefix(src, s.comment):
		return lineEnd(src, 0), 0
	case s.comment == "//" && hasPrefix(src, "/*"):
		return blockComment(src, s.rust), 0
	case s.regexps && src[0] == '/' && bytes.IndexByte([]byte("(,=:[!&|?{;>"), previous) >= 0:
		return len(regexpLiteral().Find(window)), 1
	case s.rust && src[0] == '\'':
		return len(character().Find(window)), 1
	case s.rust && (hasPrefix(src, `r"`) || hasPrefix(src, "r#")):
		if m := rawString().FindSubmatch(window); m != nil {
			return quote{mark: `"` + string(m[1]), multiline: true, raw: true}.end(src, len(m[0])), 1
		}
	}
	for _, q := range s.quotes {
		if hasPrefix(src, q.mark) {
			return q.end(src, len(q.mark)), len(q.mark)
		}
	}
	return 0, 0
}

// end finds the end of the string whose inside starts at from. One that should end
// on its line and does not is no string: an apostrophe in markup, perhaps.
func (q quote) end(src []byte, from int) int {
	holes := 0 // the ${…} of a template that are open
	for i := from; i < len(src); i++ {
		switch {
		case src[i] == '\\' && !q.raw:
			i++
		case q.mark == "`" && !q.raw && (hasPrefix(src[i:], "${") || holes > 0 && src[i] == '{'):
			holes++
			if src[i] == '$' {
				i++
			}
		case holes > 0 && src[i] == '}':
			holes--
		case holes == 0 && hasPrefix(src[i:], q.mark):
			return i + len(q.mark)
		case src[i] == '\n' && !q.multiline:
			return 0
		}
	}
	return len(src)
}

func blockComment(src []byte, nests bool) int {
	depth := 1
	for i := 2; i < len(src); i++ {
		if nests && hasPrefix(src[i:], "/*") {
			depth++
			i++
		} else if hasPrefix(src[i:], "*/") {
			i++
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(src)
}

func hasPrefix(b []byte, prefix string) bool {
	return len(b) >= len(prefix) && string(b[:len(prefix)]) == prefix
}

func lineEnd(text []byte, from int) int {
	if i := bytes.IndexByte(text[from:], '\n'); i >= 0 {
		return from + i
	}
	return len(text)
}
