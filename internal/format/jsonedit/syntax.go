package jsonedit

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"ralph/internal/text"
)

// A SyntaxError says where and why a file cannot be read.
type SyntaxError struct {
	Line  int
	Cause string // and the fix
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

func encodingError(err error) error {
	line := 1
	if bad, ok := errors.AsType[*text.EncodingError](err); ok {
		line = bad.Line
	}
	return &SyntaxError{line, err.Error()}
}

// hints are the usual causes behind the parser's messages; the first that matches serves.
var hints = []struct{ symptom, hint string }{
	{"'<' ", "resolve the merge conflict, or remove the text that is not JSON"},
	{"'`' ", "remove the code fence around the JSON"},
	{`'\'' at start`, `JSON strings take double quotes`},
	{"'“' at start", `use straight double quotes`},
	{"after top-level", "more follows the last closing bracket: move it inside, or name the file .jsonl if each line is an item"},
	{"expecting ','", `add the missing comma or bracket, or write a quote inside a string as \"`},
	{`literal: "`, `inside a string, write a line break as \n, a tab as \t and a backslash as \\`},
	{"literal: ", "put text in double quotes, and write true, false and null in lower case"},
}

// explain rewords an error of hujson, which gives its position only as text.
func explain(source string, err error) error {
	var line, column int
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column) // zero if it is worded otherwise
	switch {
	case strings.TrimSpace(source) == "":
		return &SyntaxError{1, "the file is empty: write the plan's JSON in it"}
	case errors.Is(err, io.ErrUnexpectedEOF):
		line = 1 + strings.Count(strings.TrimRight(source, "\r\n"), "\n")
		return &SyntaxError{line, "invalid JSON: the file ends too early: close the string, comment or bracket that is left open"}
	}
	cause, hint := text.OneLine(errors.Unwrap(err).Error(), 80), "correct the syntax there"
	for _, h := range hints {
		if strings.Contains(cause, h.symptom) {
			hint = h.hint
			break
		}
	}
	return &SyntaxError{line, fmt.Sprintf("invalid JSON at column %d: %s: %s", column, cause, hint)}
}

const maxDepth = 200

// checkDepth refuses nesting that would overflow the stack of hujson, which has no limit.
func checkDepth(source string) error {
	depth := 0
	for i := 0; i < len(source); i++ {
		switch source[i] {
		case '[', '{':
			if depth++; depth > maxDepth {
				line := 1 + strings.Count(source[:i], "\n")
				return &SyntaxError{line, fmt.Sprintf("the JSON is nested more than %d deep: flatten it", maxDepth)}
			}
		case ']', '}':
			depth--
		case '"':
			for i++; i < len(source) && source[i] != '"'; i++ {
				if source[i] == '\\' {
					i++
				}
			}
		case '/':
			end := "\n"
			if strings.HasPrefix(source[i:], "/*") {
				end, i = "*/", i+1
			}
			comment, _, _ := strings.Cut(source[i+1:], end)
			i += len(comment) + len(end)
		}
	}
	return nil
}
