package text

import (
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// Plain strips escape sequences and control characters, tabs and newlines aside.
func Plain(s string) string {
	if printable(s) {
		return s
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' || unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, ansi.Strip(strings.ToValidUTF8(s, "\uFFFD")))
}

// printable reports whether s is all visible ASCII and spaces, as most text is.
func printable(s string) bool {
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' {
			return false
		}
	}
	return true
}

// OneLine returns s as plain text on one line of at most limit characters.
func OneLine(s string, limit int) string {
	if len(s) <= limit && printable(s) && !strings.Contains(s, "  ") {
		return strings.TrimSpace(s)
	}
	line := []rune(strings.Join(strings.Fields(Plain(s)), " "))
	if len(line) <= limit {
		return string(line)
	}
	return strings.TrimSpace(string(line[:limit-1])) + "…"
}

// Head returns about the first limit bytes of s.
func Head(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit], "") + "\n[…]"
}

// Tail returns about the last limit bytes of s, from the start of a line if one is near.
func Tail(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	s = s[len(s)-limit:]
	if i := strings.IndexByte(s, '\n'); i >= 0 && i < limit/2 {
		s = s[i+1:]
	}
	return "[…]\n" + strings.ToValidUTF8(s, "")
}

// Slug returns a short form of s that is safe in a ref, a file name and a shell.
func Slug(s string) string {
	words := strings.FieldsFunc(s, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	slug := []rune(strings.Join(words, "-"))
	return strings.TrimRight(string(slug[:min(len(slug), 48)]), "-")
}

// Brief returns the first paragraph of a reason as one line.
func Brief(why string) string { return OneLine(FirstParagraph(why), 400) }

// FirstParagraph returns s up to its first blank line. Of a verdict, that is the part for the owner.
func FirstParagraph(s string) string {
	first, _, _ := strings.Cut(strings.TrimSpace(s), "\n\n")
	return first
}
