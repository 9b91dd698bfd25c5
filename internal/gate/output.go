package gate

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/ecosystem"
	"ralph/internal/text"
)

const (
	lineLimit = 16 << 10
	tailLimit = 32 << 10
)

// A lineWriter hands each line written to it to its readers, cut at lineLimit.
type lineWriter struct {
	readers []ecosystem.Reader
	line    []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		w.line = append(w.line, piece[:min(len(piece), lineLimit-len(w.line))]...)
		if piece[len(piece)-1] == '\n' {
			w.flush()
		}
	}
	return len(p), nil
}

func (w *lineWriter) flush() {
	if len(w.line) > 0 {
		line := string(bytes.TrimRight(w.line, "\r\n"))
		for _, r := range w.readers {
			r.Line(line)
		}
		w.line = w.line[:0]
	}
}

func (w *lineWriter) end() {
	w.flush()
	for _, r := range w.readers {
		r.End()
	}
}

// A tailWriter keeps at least the last tailLimit bytes written to it.
type tailWriter struct{ kept []byte }

func (w *tailWriter) Write(p []byte) (int, error) {
	w.kept = append(w.kept, p...)
	if len(w.kept) > 2*tailLimit {
		w.kept = append(w.kept[:0], w.kept[len(w.kept)-tailLimit:]...)
	}
	return len(p), nil
}

func (w *tailWriter) String() string { return string(w.kept) }

// lastBytes is text.Tail with the mark of the cut counted in the limit.
func lastBytes(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return text.Tail(s, limit-len("[…]\n"))
}

// bothEnds shortens s to limit bytes: runners put the cause first or last.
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

// summarize says what an agent needs to mend a failure: the failing tests with
// their messages, and the end of the output where those do not explain it.
func summarize(headline string, results *tally, tests *Tests, output string) string {
	const shown, nameLimit = 6, 120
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
			entry += " (did not build, load or finish)"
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
