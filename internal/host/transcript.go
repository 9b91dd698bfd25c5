package host

import (
	"bufio"
	"bytes"
	"iter"
	"os"
	"strings"

	"github.com/tidwall/gjson"
)

// finalMessage returns what the conversation said last. heard is how much of
// Gemini's replies an earlier call has had.
func (s Stop) finalMessage(heard int) string {
	if s.Message != "" {
		return s.Message
	}
	if said, ok := lastSaid(s.Transcript); ok {
		return said
	}
	if s.Continued && heard <= len(s.Replies) {
		return withoutEcho(s.Replies[heard:])
	}
	return withoutEcho(s.Replies)
}

// records yields the lines of a transcript. One that cannot be read has none.
func records(transcript string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		file, err := os.Open(transcript)
		if err != nil {
			return
		}
		defer file.Close()
		for lines := bufio.NewReader(file); err == nil; {
			var line []byte
			if line, err = lines.ReadBytes('\n'); len(line) > 0 && !yield(line) {
				return
			}
		}
	}
}

// mentions reports whether a transcript holds word, and whether it holds anything.
func mentions(transcript, word string) (found, readable bool) {
	for line := range records(transcript) {
		if readable = true; bytes.Contains(line, []byte(word)) {
			return true, true
		}
	}
	return false, readable
}

// lastSaid returns the model's last message in a transcript of Cursor, Gemini or
// Claude Code: nothing, if anyone has spoken since. ok is false if it has no messages.
func lastSaid(transcript string) (said string, ok bool) {
	for line := range records(transcript) {
		record := gjson.ParseBytes(line)
		if record.Get("isSidechain").Bool() {
			continue
		}
		switch record.Get("role").Str + record.Get("type").Str {
		case "user":
			said, ok = "", true
		case "assistant":
			// Cursor marks where it left the model's thoughts out.
			said, ok = strings.TrimSuffix(textOf(record.Get("message.content")), "[REDACTED]"), true
		case "gemini":
			said, ok = textOf(record.Get("content")), true
		}
	}
	return said, ok
}

// textOf joins the text of a message, which is a string or a list of parts.
func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.Str
	}
	var parts []string
	for _, part := range content.Get("#.text").Array() {
		parts = append(parts, part.Str)
	}
	return strings.TrimSpace(strings.Join(parts, "\n"))
}

// withoutEcho drops what Gemini adds to a reply that ends with a promise: all
// its chunks but the first once more, with a space before each.
func withoutEcho(reply string) string {
	const tag = "</promise>"
	all, end, at := squeezed(reply), 0, 0
	for part := range strings.SplitAfterSeq(reply, tag) {
		end, at = end+len(part), at+len(squeezed(part))
		if strings.HasPrefix(reply[end:], " ") && strings.HasSuffix(all[:at], all[at:]) {
			return reply[:end]
		}
	}
	return reply
}

// squeezed returns s with no white space.
func squeezed(s string) string { return strings.Join(strings.Fields(s), "") }
