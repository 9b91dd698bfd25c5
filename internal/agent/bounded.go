package agent

import (
	"bytes"
	"strings"
)

const (
	textLimit   = 64 << 10      // bytes kept of a final message
	stringLimit = 2 * textLimit // bytes kept of a string, still escaped, in an overlong line
	lineLimit   = 4 << 20

	// cutMark stands where text was dropped. It joins the rest of the line that
	// was cut, which therefore never reads as a whole promise line.
	cutMark = "[…]"
)

// A tail keeps the last textLimit bytes of a text.
type tail struct {
	buf  []byte
	seen int64
}

func (t *tail) add(p []byte) {
	t.seen += int64(len(p))
	t.buf = append(t.buf, last(p, textLimit)...)
	if len(t.buf) > 2*textLimit {
		t.buf = append(t.buf[:0], last(t.buf, textLimit)...)
	}
}

func (t *tail) reset() { t.buf, t.seen = t.buf[:0], 0 }

func (t *tail) String() string {
	s := strings.ToValidUTF8(string(last(t.buf, textLimit)), "\uFFFD")
	if t.seen > textLimit {
		return cutMark + s
	}
	return s
}

func last(p []byte, n int) []byte { return p[max(0, len(p)-n):] }

// A splitter cuts a stream into lines in bounded memory. In a line that
// outgrows lineLimit, each long JSON string loses all but its end, so the event
// stays well-formed. A line that is too long even then is replaced by a note.
type splitter struct {
	line     func(string)
	buf      []byte
	skipping bool
}

func (s *splitter) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		s.add(part)
		if part[len(part)-1] == '\n' {
			s.flush()
		}
	}
	return len(p), nil
}

func (s *splitter) add(p []byte) {
	for len(p) > 0 && !s.skipping {
		n := min(len(p), lineLimit-len(s.buf))
		s.buf, p = append(s.buf, p[:n]...), p[n:]
		if len(s.buf) == lineLimit {
			s.buf = shortenStrings(s.buf)
			s.skipping = len(s.buf) > lineLimit/2 // else the work would be quadratic
		}
	}
}

// flush ends the current line.
func (s *splitter) flush() {
	if s.skipping {
		s.line(cutMark + " a very long line was left out")
	} else if line := bytes.TrimRight(s.buf, "\r\n"); len(line) > 0 {
		s.line(string(line))
	}
	s.buf, s.skipping = s.buf[:0], false
}

// shortenStrings cuts, in place, each long string in the start of a JSON text.
func shortenStrings(json []byte) []byte {
	out := json[:0]
	for {
		start := bytes.IndexByte(json, '"') + 1
		if start == 0 {
			return append(out, json...)
		}
		out, json = append(out, json[:start]...), json[start:]
		end, from := stringEnd(json), 0
		if end > stringLimit+len(cutMark) {
			if from = end - stringLimit; escapesNext(json[:from]) {
				from++
			}
			out = append(out, cutMark...)
		}
		end = min(end+1, len(json))
		out, json = append(out, json[from:end]...), json[end:]
	}
}

// stringEnd returns the offset of the quote that closes s, or len(s).
func stringEnd(s []byte) int {
	for at := 0; ; at++ {
		n := bytes.IndexByte(s[at:], '"')
		if n < 0 {
			return len(s)
		}
		if at += n; !escapesNext(s[:at]) {
			return at
		}
	}
}

// escapesNext reports whether s ends in an odd number of backslashes.
func escapesNext(s []byte) bool { return (len(s)-len(bytes.TrimRight(s, `\`)))%2 == 1 }
