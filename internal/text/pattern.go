package text

import (
	"regexp"
	"sync"
)

// Pattern compiles a regular expression on first use, so that one held in a
// package variable costs the program's start nothing.
func Pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
