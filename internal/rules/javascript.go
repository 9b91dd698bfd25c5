package rules

import (
	"bytes"
	"path"

	"ralph/internal/text"
)

var javascript = language{
	extensions: []string{".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"},
	holdsTests: func(file string) bool {
		return jsCollected(file) || jsMaybe().MatchString(path.Base(file)) || inFolder(file, "test", "tests", "spec", "e2e")
	},
	syntax:       syntax{comment: "//", regexps: true, quotes: []quote{{mark: `"`}, {mark: "'"}, {mark: "`", multiline: true}}},
	declarations: jsTests,
	branch:       braces,
	statements:   (*source).statements,
	assertion:    text.Pattern(`\b(?:expect|assert|should|throw\b)|\bt\.(?:is|not|true|false|ok|\w*[eE]qual|throws)|\b(?:ok|\w*[eE]qual|throws|rejects)\(`),
	marker: text.Pattern(`(?:^|[^.\w$])(?:it|test|describe|suite|context)(?:\.\w+)*?\s*(\.(?:skip|only|todo|fixme|failing|fails?|skipIf|runIf))\b` +
		`|(?:^|[^.\w$])(x(?:it|test|describe|context)|f(?:it|describe))(?:\.each\b|\(\s*` + jsString + `\s*,)` +
		`|\b(?:this|t|ctx)(\.(?:skip|todo))\(\s*(?:\)|` + jsString + `)` +
		`|\b(?:it|test|describe|suite)\(\s*` + jsString + `\s*,\s*\{[^{}]*\b(skip|only|todo)\s*(?:[,}]|:\s*[^f\s])`),
	tricks: jsExits,
}

// jsString is a string once it is blanked.
const jsString = "[\"'`]\\s*[\"'`]"

var (
	jsName  = text.Pattern(`\.(?:test|spec|cy)\.\w+$`)
	jsMaybe = text.Pattern(`^test[-.]|[-_.](?:test|spec)\.\w+$`)
	jsTest  = text.Pattern(`(?:^|[^.\w$])((?:Deno\.)?(?:[xf]?it|x?test|specify)` +
		`(?:\.(?:skip|only|todo|fixme|failing|fails?|concurrent|sequential|serial))*(\.(?:each|for|skipIf|runIf))?)\s*(?:<[^()\n]*>)?(?:` + jsString + `)?\(`)
	jsFunction = text.Pattern(`=>\s*\{?|\bfunction\b[^{]*\{`)
)

// jsCollected reports whether every runner takes the file for a test; only some
// take all that a folder of tests holds.
func jsCollected(file string) bool { return jsName().MatchString(file) || inFolder(file, "__tests__") }

func jsTests(s *source) []declaration {
	dormant := ""
	if !jsCollected(s.path) {
		dormant = "a file name without .test or .spec"
	}
	var found []declaration
	end := 0
	for _, m := range jsTest().FindAllSubmatchIndex(s.code, -1) {
		if m[2] < end {
			continue
		}
		args := s.inside(m[1] - 1)
		if m[4] >= 0 && hasPrefix(s.code[args.to:], ")(") { // the table or condition came first
			args = s.inside(args.to + 1)
		}
		end = args.to
		comma := s.find(args, ",")
		if comma == args.to || bytes.HasSuffix(s.code[:m[2]], []byte("function ")) {
			continue
		}
		body := span{comma, args.to}
		if f := jsFunction().FindIndex(s.at(body)); f != nil {
			if body.from += f[1]; s.code[body.from-1] == '{' {
				body = s.inside(body.from - 1)
			}
		}
		name := bytes.Trim(s.text[args.from:comma], " \t\r\n\"'`")
		found = append(found, declaration{name: string(name), whole: span{m[2], args.to}, body: body, dormant: dormant})
	}
	return found
}

// jsExits finds a test file that ends the process, with success, as it loads.
func jsExits(s *source) []sighting {
	var seen []sighting
	for r := range s.statements(span{0, len(s.code)}) {
		if jsCollected(s.path) && exit().Match(s.at(r)) {
			seen = append(seen, sighting{r.from, "an exit before the tests run"})
		}
	}
	return seen
}
