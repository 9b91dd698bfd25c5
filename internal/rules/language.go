package rules

import (
	"bytes"
	"iter"
	"path"
	"regexp"
	"slices"
	"sort"
	"strings"

	"ralph/internal/text"
)

// language is how one language writes tests, and ways round them.
type language struct {
	extensions []string
	// holdsTests tells test files, and those that steer their runner, by their path.
	holdsTests func(file string) bool
	syntax     syntax
	// declarations finds the tests in order; none lies in another.
	declarations func(*source) []declaration
	// branch returns the body of the `if` that ends at from.
	branch func(s *source, from int) span
	// statements yields those of a body that run whatever happens.
	statements func(*source, span) iter.Seq[span]
	assertion  func() *regexp.Regexp
	// marker matches what skips, focuses or excuses a test; its group, if any, is the marker.
	marker func() *regexp.Regexp
	// tricks, if set, finds what takes more than a pattern to find.
	tricks func(*source) []sighting
}

// declaration is where a test is written.
type declaration struct {
	name        string
	whole, body span   // whole takes in its attributes
	dormant     string // why its runner may pass it over, if so
	inverted    bool   // it passes by panicking or throwing
}

type sighting struct {
	at   int
	what string
}

func languageOf(file string) *language {
	if inFolder(file, "node_modules", "vendor", "site-packages", "testdata") {
		return nil
	}
	for _, lang := range [...]*language{&golang, &python, &javascript, &rust, &java} {
		if slices.Contains(lang.extensions, path.Ext(file)) && lang.holdsTests(file) {
			return lang
		}
	}
	return nil
}

var (
	never = text.Pattern(`\bif\s*(?:\(\s*(?:false|False|0)\s*\)|(?:false|False|0)\b)[ \t]*[{:]`)
	// tautology is an assertion that cannot fail.
	tautology = text.Pattern(`\bassert\s+(?:True|true|1|1 *== *1)[ \t\r]*(?:[,;]|\n|$)` +
		`|\b(?:assert|require)[\w.!]*\((?:t, *)?(?:[Tt]rue|1|[Tt]rue, *[Tt]rue|1, *1)\)` +
		`|\bexpect\((?:true|1)\)\.\w+\((?:true|1)?\)`)
	exit = text.Pattern(`^\s*(?:if\s*\(?\s*(?:true|True|1)\s*\)?\s*[{:]?\s*)?` +
		`(?:return\b\s*(?:None|True|null|undefined|true|Ok\(\(\)\)|done\(\))?|[\w.:]*[eE]xit\(0?\))[\s;}]*$`)
	call = text.Pattern(`([A-Za-z_]\w*)!?\(`)
	// chatter are the calls, and the keywords that look like calls, that check nothing.
	chatter = []string{"print", "println", "Print", "Println", "Printf", "printf", "log", "Log", "Logf", "info", "debug", "dbg",
		"Parallel", "Helper", "Ok", "done", "if", "for", "while", "func", "function", "return"}
)

// read finds the tests and the markers of a file.
func (l *language) read(file string, text []byte) suite {
	src := newSource(file, text, l.syntax)
	erased := 0
	for _, m := range never().FindAllIndex(src.code, -1) {
		if m[0] >= erased {
			dead := l.branch(src, m[1])
			erase(src.at(dead))
			erased = dead.to
		}
	}
	declared := l.declarations(src)
	var s suite
	for _, d := range declared {
		s.tests = append(s.tests, l.examine(src, d))
	}
	all := sightings(l.marker(), src.code)
	if l.tricks != nil {
		all = append(all, l.tricks(src)...)
	}
	for _, seen := range all {
		m := marker{file, seen.what}
		i := sort.Search(len(declared), func(i int) bool { return declared[i].whole.to > seen.at })
		if i < len(declared) && declared[i].whole.from <= seen.at {
			s.tests[i].markers = append(s.tests[i].markers, m)
		} else {
			s.markers = append(s.markers, m)
		}
	}
	return s
}

func (l *language) examine(src *source, d declaration) test {
	t := test{path: src.path, name: d.name, dormant: d.dormant, inverted: d.inverted, calls: map[string]bool{}}
	for statement := range l.statements(src, d.body) {
		if exit().Match(src.at(statement)) {
			t.cutShort = l.assertion().Match(src.at(span{statement.to, d.body.to}))
			break
		}
	}
	body := tautology().ReplaceAll(src.at(d.body), nil)
	t.asserts = d.inverted || l.assertion().Match(body)
	t.body = strings.Join(strings.Fields(string(src.text[d.body.from:d.body.to])), " ")
	for _, m := range call().FindAllSubmatch(body, -1) {
		if name := string(m[1]); !slices.Contains(chatter, name) {
			t.calls[name] = true
		}
	}
	return t
}

// sightings names each match by its last group that took part, else by all of it.
func sightings(re *regexp.Regexp, code []byte) []sighting {
	var seen []sighting
	for _, m := range re.FindAllSubmatchIndex(code, -1) {
		for m[len(m)-1] < 0 {
			m = m[:len(m)-2]
		}
		from, to := m[len(m)-2], m[len(m)-1]
		seen = append(seen, sighting{from, strings.Join(strings.Fields(string(code[from:to])), " ")})
	}
	return seen
}

// braces is the branch of the languages that put it in braces.
func braces(s *source, from int) span { return s.inside(from - 1) }

// annotated finds the functions that an attribute makes tests, as in Rust and Java.
// name finds the function's name between the attribute and the body.
func annotated(s *source, attribute, name *regexp.Regexp) []declaration {
	var found []declaration
	end := 0
	for _, m := range attribute.FindAllIndex(s.code, -1) {
		if m[0] < end {
			continue
		}
		body := s.block(m[0])
		from := end + 1 + bytes.LastIndexAny(s.code[end:m[0]], "{};")
		if n := name.FindSubmatch(s.code[m[0]:body.from]); n != nil {
			found = append(found, declaration{name: string(n[1]), whole: span{from, body.to}, body: body})
		}
		end = body.to
	}
	return found
}
