package agent

import (
	"strings"
	"unicode"
)

// What an agent may promise.
const (
	Next     = "NEXT"     // this item is done
	Complete = "COMPLETE" // everything is done
	Wait     = "WAIT"     // something that it started is still running
	Blocked  = "BLOCKED"  // it needs a person
	Stop     = "STOP"     // end the run
	Approve  = "APPROVE"  // a reviewer's verdict
	Reject   = "REJECT"   // a reviewer's verdict
)

// Promise returns the text inside the promise tag that makes up the last
// non-empty line of message, or "" if there is none. White space and Markdown
// marks around the tag do not count, nor does a code fence that closes after it.
func Promise(message string) string {
	_, promise := splitPromise(message)
	return promise
}

// Prose returns message without its promise line.
func Prose(message string) string {
	prose, _ := splitPromise(message)
	return strings.TrimSpace(prose)
}

func splitPromise(message string) (prose, promise string) {
	prose, line := cutLastLine(message)
	fenced := isFence(line) && strings.Trim(line, "`~") == ""
	if fenced {
		prose, line = cutLastLine(prose)
	}
	line = strings.TrimLeftFunc(line, blankOr("*_`#>+-"))
	line = strings.TrimRightFunc(line, blankOr("*_`#"))
	line, opened := strings.CutPrefix(line, "<promise>")
	line, closed := strings.CutSuffix(line, "</promise>")
	if promise = strings.TrimSpace(line); !opened || !closed || promise == "" || strings.Contains(promise, "promise>") {
		return message, ""
	}
	if before, last := cutLastLine(prose); fenced && isFence(last) {
		prose = before
	}
	return prose, promise
}

// cutLastLine splits s before its last non-empty line.
func cutLastLine(s string) (before, line string) {
	s = strings.TrimRightFunc(s, unicode.IsSpace)
	start := strings.LastIndexByte(s, '\n') + 1
	return s[:start], strings.TrimSpace(s[start:])
}

func isFence(line string) bool {
	return strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~")
}

func blankOr(marks string) func(rune) bool {
	return func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(marks, r) }
}
