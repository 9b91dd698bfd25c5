package evidence

import (
	"strings"

	"ralph/internal/text"
)

// Holds reports whether a test shows the change, and none of its code was found to go unnoticed.
func (p Proof) Holds() bool { return len(p.ShownBy) > 0 && len(p.Unnoticed) == 0 }

// Lines words the findings, a line for each.
func (p Proof) Lines() (lines []string) {
	if len(p.ShownBy) > 0 {
		lines = append(lines, "shown by "+text.Few(p.ShownBy, 5))
	}
	for _, f := range p.Broken {
		lines = append(lines, strings.TrimSuffix(f.Test+" no longer passes as it was written: "+text.OneLine(f.Output, 200), ": "))
	}
	if len(p.Unnoticed) > 0 {
		lines = append(lines, "no test notices "+strings.Join(p.Unnoticed, ", "))
	}
	for _, what := range p.NotTried {
		lines = append(lines, "not tried: "+what)
	}
	return lines
}
