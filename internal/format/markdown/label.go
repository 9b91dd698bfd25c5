package markdown

import (
	"strings"
	"unicode"
)

// cutID cuts an id, such as 7a, 1.2, T001 or CHK01-02, from the start of s.
func cutID(s string) (id, rest string) {
	rest = strings.TrimLeftFunc(s, func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-_.", r)
	})
	id = strings.TrimRight(s[:len(s)-len(rest)], "-_.")
	number := strings.IndexAny(id, digits)
	if number < 0 || len(id) > 40 {
		return "", s
	}
	// Letters after the last digit would make it a word, such as 2FA or 3rd.
	if suffix := id[strings.LastIndexAny(id, digits)+1:]; len(suffix) > 1 || suffix != strings.ToLower(suffix) && number > 0 {
		return "", s
	}
	return id, s[len(id):]
}

// IsID reports whether s has the shape of an id.
func IsID(s string) bool {
	id, rest := cutID(s)
	return id != "" && rest == ""
}

// A Line is the text of a box or a task's heading, taken apart.
type Line struct {
	Label    string   // what may be its id
	Set      bool     // the label is set apart, by brackets or a colon
	Tags     []string // such as "US1", from the brackets that lead the title
	Parallel bool
	Title    string
}

// ReadLine takes apart text such as "T001 [P] [US1] Title" or "**[CHK01-02]** Title".
func ReadLine(text string) Line {
	text = Inline(text)
	inner, bracketed := strings.CutPrefix(text, "[")
	id, rest := cutID(inner)
	if bracketed {
		rest, bracketed = strings.CutPrefix(rest, "]")
		if !bracketed || strings.HasPrefix(rest, "(") {
			id = ""
		}
	}
	count := !bracketed && strings.Trim(id, digits) == "" && strings.HasPrefix(rest, " ") // "3 retries"
	if id == "" || count || rest != "" && !strings.ContainsAny(rest[:1], " :.)[") {
		return ReadTitle(text)
	}
	line := ReadTitle(strings.TrimLeft(strings.TrimLeft(rest, ":.)"), " -–—"))
	line.Label, line.Set = id, bracketed || strings.HasPrefix(rest, ":")
	return line
}

// ReadTitle is ReadLine for text that has no label. Only [P] leaves the title.
func ReadTitle(text string) Line {
	var line Line
	text, _, _ = strings.Cut(text, " · Depends")
	for rest := text; strings.HasPrefix(rest, "["); {
		tag, after, closed := strings.Cut(rest[1:], "]")
		if !closed || strings.HasPrefix(after, "(") {
			break
		}
		line.Tags, rest = append(line.Tags, tag), strings.TrimLeft(after, " ")
		line.Parallel = line.Parallel || strings.EqualFold(tag, "p")
	}
	if line.Parallel = line.Parallel || strings.HasSuffix(text, " [P]"); line.Parallel {
		for _, mark := range []string{"[P] ", "[p] ", "[P]", "[p]"} {
			text = strings.ReplaceAll(text, mark, "")
		}
	}
	line.Title = strings.TrimSpace(text)
	return line
}

// ownLabels reports for each line whether its label is an id and not just its
// first word, as in "S3 uploads": it is set apart, or most lines are labelled alike.
func ownLabels(lines []Line) []bool {
	stem := func(label string) string { return label[:strings.IndexAny(label, digits)] }
	alike, uses := map[string]int{}, map[string]int{}
	for _, line := range lines {
		if line.Label != "" {
			alike[stem(line.Label)]++
			uses[line.Label]++
		}
	}
	own := make([]bool, len(lines))
	for i, line := range lines {
		if line.Label == "" {
			continue
		}
		stem := stem(line.Label)
		usual := 2*alike[stem] > len(lines) && (len(lines) > 1 || stem == "")
		padded := stem != "" && strings.HasPrefix(line.Label[len(stem):], "0")
		// Numbers that start again under each heading, and tags such as [P1], name nothing.
		own[i] = padded || uses[line.Label] == 1 && (line.Set || usual)
	}
	return own
}
