package agent

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"ralph/internal/text"
)

// A Finding is one remark of a reviewer.
type Finding struct {
	Item     string `json:"item,omitempty"` // empty if it names no known item
	Text     string `json:"text"`
	Blocking bool   `json:"blocking"`
}

// findingLine matches a severity in brackets at the start of a line, after any
// bullet, number, heading mark or emphasis.
var findingLine = text.Pattern("(?i)^[^\\pL\\[]*\\[[*_` ]*" +
	"(blocking|blocker|non[- ]?blocking|advisory|minor|nit|note|suggestion|warning)[*_` ]*\\][*_`]*[: ]*(.*)")

// Findings reads the lines of a review that are written "[blocking] <id>: …", or
// with a milder word in the brackets. The lines that follow one, up to a blank
// line, belong to it.
func Findings(message string, ids []string) []Finding {
	var findings []Finding
	var paragraphs [][]string
	open := false
	for line := range strings.Lines(Prose(message)) {
		line = strings.TrimSpace(line)
		switch m := findingLine().FindStringSubmatch(line); {
		case m != nil:
			item, rest := cutItem(m[2], ids)
			findings = append(findings, Finding{Item: item, Blocking: strings.HasPrefix(strings.ToLower(m[1]), "block")})
			paragraphs, open = append(paragraphs, []string{rest}), true
		case line == "" || isFence(line):
			// A finding that is only a heading still waits for its text.
			open = open && len(paragraphs[len(paragraphs)-1]) == 1 && paragraphs[len(paragraphs)-1][0] == ""
		case open:
			paragraphs[len(paragraphs)-1] = append(paragraphs[len(paragraphs)-1], line)
		}
	}
	for i, lines := range paragraphs {
		findings[i].Text = strings.TrimSpace(strings.Join(lines, " "))
	}
	return findings
}

// cutItem splits s after the longest of ids that it starts with as a whole word.
func cutItem(s string, ids []string) (item, rest string) {
	rest = s
	const marks = "*_`<[(#\"' "
	bare := strings.TrimLeft(s, marks)
	for _, word := range []string{"", "item ", "task ", "story "} {
		named, ok := cutPrefixFold(bare, word)
		if !ok {
			continue
		}
		named = strings.TrimLeft(named, marks)
		for _, id := range ids {
			if after, ok := cutPrefixFold(named, id); ok && len(id) > len(item) && !continuesID(after) {
				item, rest = id, afterSeparator(after)
			}
		}
	}
	return item, rest
}

func cutPrefixFold(s, prefix string) (string, bool) {
	if len(s) < len(prefix) || !strings.EqualFold(s[:len(prefix)], prefix) {
		return s, false
	}
	return s[len(prefix):], true
}

// continuesID reports whether s would make the id before it a longer one, as
// "0" and ".2" do to "1".
func continuesID(s string) bool {
	if s != "" && strings.IndexByte(".-_", s[0]) >= 0 {
		s = s[1:]
	}
	r, _ := utf8.DecodeRuneInString(s)
	return unicode.IsLetter(r) || unicode.IsDigit(r)
}

// afterSeparator drops the marks that close an id and set it off from the text.
func afterSeparator(s string) string {
	return strings.TrimLeft(strings.TrimLeft(s, "*_`>])\"':.,"), " :-–—")
}
