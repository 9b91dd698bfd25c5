package jsonedit

import (
	"errors"
	"strings"

	"github.com/tailscale/hujson"

	"ralph/internal/text"
)

var blank = text.Pattern(`^\s*(#|//|$)`)

// ParseLines reads a file with one value on each line, as an array of them.
func ParseLines(data []byte) (*Doc, error) {
	d, err := decode(data)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(strings.TrimSpace(d.source), "[") { // it is one already
		return Parse(data)
	}
	array, at, n := &hujson.Array{}, 0, 0
	for line := range strings.Lines(d.source) {
		if n++; !blank().MatchString(line) {
			value, err := parse(line)
			if bad, ok := errors.AsType[*SyntaxError](err); ok {
				bad.Line = n
				return nil, bad
			}
			for v := range value.All() {
				v.StartOffset, v.EndOffset = at+v.StartOffset, at+v.EndOffset
			}
			array.Elements = append(array.Elements, value)
		}
		at += len(line)
	}
	d.root.Value, d.lines = array, true
	return d, nil
}
