package rules

import (
	"bytes"
	"fmt"

	"ralph/internal/ecosystem"
	"ralph/internal/text"
)

var (
	anyMarker = text.Pattern(`^(?:<{7}|>{7}) \S`)
	// ourMarker is labelled with an object id, as those of the engine's merges are.
	ourMarker = text.Pattern(`^(?:<{7}|>{7}) [0-9a-f]{40}`)
)

// conflictMarkers returns each marker line, prefixed with a count that tells equal lines apart. A Markdown code block,
// a string in a test and test data may show a conflict on purpose, so there only the engine's own markers count.
func conflictMarkers(file string, content []byte) []string {
	if !bytes.Contains(content, []byte("<<<<<<< ")) && !bytes.Contains(content, []byte(">>>>>>> ")) || isBinary(content) {
		return nil
	}
	code := content
	if syntax := ecosystem.SyntaxOf(file); syntax != nil && (syntax.Inline || ecosystem.IsTest(file)) {
		_, code = syntax.Blank(content)
	}
	data := ecosystem.IsTestData(file)
	var markers []string
	fenced, at, seen := false, 0, map[string]int{}
	for line := range bytes.Lines(content) {
		shown := data || fenced || code[at] != line[0]
		at += len(line)
		switch line = bytes.TrimRight(line, "\r\n"); {
		case bytes.HasPrefix(line, []byte("```")):
			fenced = !fenced
		case anyMarker().Match(line) && (!shown || ourMarker().Match(line)):
			seen[string(line)]++
			markers = append(markers, fmt.Sprint(seen[string(line)], string(line)))
		}
	}
	return markers
}
