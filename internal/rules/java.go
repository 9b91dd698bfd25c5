package rules

import (
	"bytes"
	"path"

	"ralph/internal/text"
)

var java = language{
	extensions: []string{".java"},
	holdsTests: func(file string) bool {
		tests := inFolder(file, "test", "tests", "androidTest", "integrationTest")
		return tests || javaCollected().MatchString(path.Base(file)) && !inFolder(file, "main")
	},
	syntax:       syntax{comment: "//", quotes: []quote{{mark: `"""`, multiline: true}, {mark: `"`}, {mark: "'"}}},
	declarations: javaTests,
	branch:       braces,
	statements:   (*source).statements,
	assertion:    text.Pattern(`\b(?:assert|verify|expect|andExpect|fail\b|throw\b)`),
	marker: text.Pattern(`@(?:[\w.]+\.)?(Disabled\w*|Ignore|Enabled(?:If|On|For|In)\w*)\b` +
		`|\b(assume(?:True|False|That|NotNull))\(|\bAssumptions\.(abort)\(|\bnew\s+(SkipException)\b` +
		`|@Test\s*\([^)]*\b(enabled\s*=\s*false)|\b(System\.exit\(0\))`),
}

const javaAnnotations = `@(?:[\w.]+\.)?(?:Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate)\b`

var (
	// javaCollected are the names that Maven runs.
	javaCollected  = text.Pattern(`^Test|(?:Tests?|TestCase|IT)\.java$`)
	javaAnnotation = text.Pattern(javaAnnotations)
	javaTest       = text.Pattern(javaAnnotations + `|\bpublic\s+void\s+test\w*\s*\(`)
	javaName       = text.Pattern(`(?:^|[^@\w.])(\w+)\s*\(`)
	javaPrivate    = text.Pattern(`\b(?:private|static)\s`)
	javaThrows     = text.Pattern(`\bexpected(?:Exceptions)?\s*=`)
)

func javaTests(s *source) []declaration {
	junit3 := bytes.Contains(s.code, []byte("extends TestCase"))
	var found []declaration
	for _, d := range annotated(s, javaTest(), javaName()) {
		header := s.at(span{d.whole.from, d.body.from})
		if javaPrivate().Match(header) || !junit3 && !javaAnnotation().Match(header) {
			continue
		}
		if !javaCollected().MatchString(path.Base(s.path)) {
			d.dormant = "a class name without Test"
		}
		d.inverted = javaThrows().Match(header)
		found = append(found, d)
	}
	return found
}
