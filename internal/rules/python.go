package rules

import (
	"bytes"
	"iter"
	"path"
	"slices"
	"strings"

	"ralph/internal/text"
)

var python = language{
	extensions: []string{".py"},
	holdsTests: func(file string) bool {
		name := path.Base(file)
		return strings.HasPrefix(name, "test") || strings.HasSuffix(name, "_test.py") || name == "conftest.py"
	},
	syntax: syntax{comment: "#", quotes: []quote{
		{mark: `"""`, multiline: true}, {mark: "'''", multiline: true}, {mark: `"`}, {mark: "'"},
	}},
	declarations: pythonTests,
	branch:       indented,
	statements:   pythonStatements,
	assertion:    text.Pattern(`\bassert|\braise\b|\.(?:raises|warns|fail)\(`),
	marker: text.Pattern(`\b(mark\.(?:skip|skipif|xfail))\b` +
		`|\b(pytest\.(?:skip|xfail|importorskip|exit))\b` +
		`|(?:@|\bunittest\.)(skip|skipIf|skipUnless|expectedFailure)\b` +
		`|\.(skipTest)\(|\braise\s+[\w.]*(SkipTest)\b|\b(__test__\s*=\s*False)` +
		`|\bfrom\s+pytest\s+import\b[^\n]*\b(skip|xfail)\b|\b(os\._exit\(0\))`),
	tricks: pythonTricks,
}

var (
	pythonDefinition = text.Pattern(`^(?:(?:async\s+)?def\s+(\w+)|class\s+(\w+)\s*(\(\s*\w)?)`)
	// pythonHook is how a conftest.py drops tests or rewrites their verdict.
	pythonHook = text.Pattern(`\b(collect_ignore\w*|pytest_ignore_collect|pytest_deselected)\b` +
		`|\b(items\.(?:clear|remove|pop)|del items)\b|\b(items\[:\]\s*=)\s*(?:\[|list\(filter)` +
		`|(\.(?:exitstatus|outcome|testsfailed)\s*=)[^=]`)
)

func pythonTricks(s *source) []sighting {
	var seen []sighting
	if path.Base(s.path) == "conftest.py" {
		seen = sightings(pythonHook(), s.code)
	}
	for r := range pythonStatements(s, span{0, len(s.code)}) {
		if exit().Match(s.at(r)) {
			seen = append(seen, sighting{r.from, "an exit before the tests run"})
		}
	}
	return seen
}

// pythonTests finds the tests of a module and of its test classes. Of two of one
// name only the later runs.
func pythonTests(s *source) []declaration {
	type scope struct {
		indent int
		name   string // with those around it
		open   bool   // tests directly in it are collected
	}
	var found []declaration
	scopes, latest := []scope{{indent: -1, open: true}}, map[string]int{}
	decorators := -1
	for line := range pythonLines(s, span{0, len(s.code)}) {
		indent := indentation(s.at(line))
		statement := s.at(line)[indent:]
		for indent <= scopes[len(scopes)-1].indent {
			scopes = scopes[:len(scopes)-1]
		}
		if decorators < 0 {
			decorators = line.from
		}
		if statement[0] == '@' {
			continue
		}
		if m := pythonDefinition().FindSubmatch(statement); m != nil {
			outer, function, class := scopes[len(scopes)-1], string(m[1]), string(m[2])
			open := strings.HasPrefix(class, "Test") || m[3] != nil || strings.HasSuffix(class, "Mixin")
			scopes = append(scopes, scope{indent, outer.name + "." + class, outer.open && open})
			if outer.open && strings.HasPrefix(function, "test") {
				body := blockBelow(s, min(s.find(line, ":")+1, line.to), indent)
				if i, ok := latest[outer.name+"."+function]; ok {
					found[i].name = ""
				}
				latest[outer.name+"."+function] = len(found)
				found = append(found, declaration{name: function, whole: span{decorators, body.to}, body: body})
			}
		}
		decorators = -1
	}
	return slices.DeleteFunc(found, func(d declaration) bool { return d.name == "" })
}

// pythonLines yields the logical lines that start a statement.
func pythonLines(s *source, r span) iter.Seq[span] {
	return func(yield func(span) bool) {
		for from := r.from; from < r.to; {
			line := span{from, s.find(span{from, r.to}, "\n")}
			from = line.to + 1
			// The end of a long string starts no statement, however it is indented.
			text := bytes.TrimSpace(s.at(line))
			if len(text) > 0 && !hasPrefix(text, `"""`) && !hasPrefix(text, "'''") && !yield(line) {
				return
			}
		}
	}
}

// indented returns the block of the statement whose colon ends at from.
func indented(s *source, from int) span {
	return blockBelow(s, from, indentation(s.code[bytes.LastIndexByte(s.code[:from], '\n')+1:from]))
}

// blockBelow returns the rest of the line, and the lines after it that are indented further.
func blockBelow(s *source, from, indent int) span {
	block := span{from, lineEnd(s.code, from)}
	for line := range pythonLines(s, span{block.to, len(s.code)}) {
		if indentation(s.at(line)) <= indent {
			break
		}
		block.to = line.to
	}
	return block
}

// pythonStatements yields the outermost statements of a block, each with the
// blocks below it.
func pythonStatements(s *source, body span) iter.Seq[span] {
	return func(yield func(span) bool) {
		var current span
		indent := -1
		for line := range pythonLines(s, body) {
			switch depth := indentation(s.at(line)); {
			case indent >= 0 && depth > indent:
				current.to = line.to
			case indent >= 0 && !yield(current):
				return
			default:
				current, indent = line, depth
			}
		}
		if indent >= 0 {
			yield(current)
		}
	}
}
