package agent

import (
	"strings"

	"github.com/tidwall/gjson"
)

// subject returns the argument that best describes a tool call, such as its command or its file, or "".
func subject(arguments gjson.Result) string {
	for _, key := range []string{"command", "pattern", "file_path", "filePath", "path", "url", "query"} {
		if value := arguments.Get(key).Str; value != "" {
			return value
		}
	}
	return ""
}

// textOf returns content that is a string, or a list of blocks, as text.
func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.Str
	}
	var texts []string
	for _, block := range content.Array() {
		if s := block.Get("text").Str; s != "" {
			texts = append(texts, s)
		}
	}
	return strings.Join(texts, "\n")
}

// since returns this turn's part of a total for the whole session. A total below
// what was spent before has started again from nothing.
func since[N int64 | float64](total, spent N) N {
	if total < spent {
		return total
	}
	return total - spent
}
