package rules

import "ralph/internal/text"

var rust = language{
	extensions:   []string{".rs"},
	holdsTests:   func(string) bool { return true },
	syntax:       syntax{comment: "//", rust: true, quotes: []quote{{mark: `"`, multiline: true}}},
	declarations: rustTests,
	branch:       braces,
	statements:   (*source).statements,
	assertion:    text.Pattern(`assert|\b(?:panic|unreachable)!|\.(?:unwrap|expect)(?:_err)?\(|\)\?`),
	marker:       text.Pattern(`#\[\s*(?:cfg_attr\([^\]]*,\s*)?(ignore)\b`),
}

var (
	rustTest  = text.Pattern(`#\[\s*(?:\w+::)*(?:test|rstest|test_case|wasm_bindgen_test|quickcheck)\b`)
	rustName  = text.Pattern(`\bfn\s+(\w+)`)
	rustPanic = text.Pattern(`#\[\s*should_panic\b`)
	rustCfg   = text.Pattern(`#(!?)\[\s*cfg\(`)
	// rustMet are the conditions that hold wherever ralph runs tests.
	rustMet = text.Pattern(`^(?:\s|,|\)|all\(|test\b|unix\b|debug_assertions\b|not\((?:windows|miri)\))*$`)
)

func rustTests(s *source) []declaration {
	found := annotated(s, rustTest(), rustName())
	if len(found) == 0 {
		return nil
	}
	for i, d := range found {
		found[i].inverted = rustPanic().Match(s.at(span{d.whole.from, d.body.from}))
	}
	next, end := 0, 0
	for _, m := range rustCfg().FindAllSubmatchIndex(s.code, -1) {
		condition := s.inside(m[1] - 1)
		if m[0] < end || rustMet().Match(s.at(condition)) {
			continue
		}
		if end = s.block(m[0]).to; m[3] > m[2] {
			end = len(s.code)
		}
		for ; next < len(found) && found[next].body.from <= end; next++ {
			if found[next].body.from > m[0] {
				found[next].dormant = "cfg(" + string(s.text[condition.from:condition.to]) + ")"
			}
		}
	}
	return found
}
