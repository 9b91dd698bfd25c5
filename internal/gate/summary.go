package gate

import (
	"fmt"
	"slices"
	"strings"

	"ralph/internal/text"
)

// summarize writes these into a summary, and Message reads them back.
const (
	nameLimit  = 120
	brokenNote = " (did not build, load or finish)"
)

// summarize says what an agent needs to mend a failure: the failing tests with
// their messages, and the end of the output where those do not explain it.
func summarize(headline string, results *tally, tests *Tests, output string) string {
	const shown = 6
	var red []string
	if tests != nil {
		red = slices.Concat(tests.Broken, leaves(tests.Failed, tests.Failed))
	}
	more := max(0, len(red)-shown)
	red = red[:len(red)-more]
	explained := len(red) > 0 && !slices.ContainsFunc(red, func(name string) bool { return results.message(name) == "" })
	room := summaryLimit - 200
	if !explained {
		room /= 2
	}

	summary := headline + "\n"
	for _, name := range red {
		entry := "FAIL " + text.OneLine(name, nameLimit)
		if slices.Contains(tests.Broken, name) {
			entry += brokenNote
		}
		if message := results.message(name); message != "" {
			entry += "\n    " + strings.ReplaceAll(message, "\n", "\n    ")
		}
		summary += bothEnds(entry, room/len(red)) + "\n"
	}
	if more > 0 {
		summary += fmt.Sprintf("… and %d more\n", more)
	}
	if !explained {
		summary += lastBytes(strings.TrimSpace(output), summaryLimit-len(summary))
	}
	return strings.TrimSpace(summary)
}

// lastBytes is like text.Tail, but its "[…]" counts towards the limit.
func lastBytes(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return text.Tail(s, limit-len("[…]\n"))
}

// bothEnds shortens s to limit bytes by cutting out the middle, since runners put the cause first or last.
func bothEnds(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	head := s[:limit/2]
	if i := strings.LastIndexByte(head, '\n'); i > limit/4 {
		head = head[:i]
	}
	return strings.ToValidUTF8(head, "") + "\n" + lastBytes(s, limit-len(head)-1)
}

// Message returns the failure message that the summary gives for a test or a broken unit. The summary has only the
// first few.
func (r Result) Message(name string) (message string, ok bool) {
	for _, note := range []string{"", brokenNote} {
		_, rest, found := strings.Cut(r.Summary+"\n", "\nFAIL "+text.OneLine(name, nameLimit)+note+"\n")
		if !found {
			continue
		}
		for line := range strings.Lines(rest) {
			if strings.HasPrefix(line, "FAIL ") || strings.HasPrefix(line, "… and ") {
				break
			}
			message += strings.TrimPrefix(line, "    ")
		}
		return strings.TrimSpace(message), true
	}
	return "", false
}
