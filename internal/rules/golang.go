package rules

import (
	"bytes"
	"cmp"
	"go/build"
	"io"
	"path"
	"runtime"
	"slices"
	"strings"

	"ralph/internal/text"
)

var golang = language{
	extensions: []string{".go"},
	holdsTests: func(file string) bool {
		ignored := strings.Contains("/"+file, "/_") || strings.HasPrefix(path.Base(file), ".")
		return strings.HasSuffix(file, "_test.go") && !ignored
	},
	syntax:       syntax{comment: "//", quotes: []quote{{mark: `"`}, {mark: "'"}, {mark: "`", multiline: true, raw: true}}},
	declarations: goTests,
	branch:       braces,
	statements:   (*source).statements,
	// Whatever is handed t may fail the test.
	assertion: text.Pattern(`\.(?:Fatalf?|Errorf|Fail|FailNow)\(|\.Error\([^)]|\b(?:assert|require|Require|Assert|Expect|panic)\b|[(,]\s*[tf]\s*[,)]`),
	marker:    text.Pattern(`(?m)(?:^|[^.\w])([FPX](?:It|Describe|Context|When|Entry))\("`),
	tricks:    func(s *source) []sighting { return append(goSkips(s), goExits(s)...) },
}

var (
	goTest = text.Pattern(`(?m)^func\s+(\([^)\n]*\)\s*)?((?:Test|Fuzz|Example)(?:[^\p{Ll}(\s]\w*)?)\(\s*(\)|\w*\s*\*\w*\.?[TF]\b)`)
	goTag  = text.Pattern(`(?m)^//(?:go:build| \+build) [^\r\n]*`)
	// goOutput makes an example a test.
	goOutput = text.Pattern(`(?i)//\s*(?:unordered )?output:`)
)

func goTests(s *source) []declaration {
	dormant := ""
	if !goBuilds(s) {
		dormant = cmp.Or(string(goTag().Find(s.text)), "a file name for another system")
	}
	var found []declaration
	end := 0
	for _, m := range goTest().FindAllSubmatchIndex(s.code, -1) {
		if m[0] < end {
			continue
		}
		name, body := string(s.code[m[4]:m[5]]), s.block(m[0])
		end = body.to
		method, bare := m[2] >= 0, s.code[m[6]] == ')'
		if method || !bare || strings.HasPrefix(name, "Example") && goOutput().Match(s.text[body.from:body.to]) {
			found = append(found, declaration{name: name, whole: span{m[0], body.to}, body: body, dormant: dormant})
		}
	}
	return found
}

// goBuilds reports whether `go test` takes the file on this system.
func goBuilds(s *source) bool {
	system := build.Context{
		GOOS: runtime.GOOS, GOARCH: runtime.GOARCH, Compiler: "gc", CgoEnabled: true, ReleaseTags: build.Default.ReleaseTags,
		OpenFile: func(string) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(s.text)), nil },
	}
	ok, err := system.MatchFile("", path.Base(s.path))
	return ok || err != nil // what does not parse is the compiler's to refuse
}

var (
	goHandle = text.Pattern(`(\w+)\s+\*?testing\.(?:T|F|TB)\b`)
	goSkip   = text.Pattern(`(\w+|T\(\))\s*\.\s*Skip(f|Now)?\b`)
)

// goSkips finds Skip called on a test's handle, and on nothing else.
func goSkips(s *source) []sighting {
	if !bytes.Contains(s.code, []byte("Skip")) {
		return nil
	}
	handles := map[string]bool{"T()": true}
	for _, m := range goHandle().FindAllSubmatch(s.code, -1) {
		handles[string(m[1])] = true
	}
	var seen []sighting
	for _, m := range goSkip().FindAllSubmatchIndex(s.code, -1) {
		if handles[string(s.code[m[2]:m[3]])] || bytes.HasSuffix(s.code[:m[1]], []byte("SkipNow")) {
			seen = append(seen, sighting{m[0], "t.Skip"})
		}
	}
	return seen
}

var (
	goSetup  = text.Pattern(`(?m)^func\s+(?:init\(\)|TestMain\(\s*(\w*)\s*\*\w*\.?M\s*\))`)
	goExit   = text.Pattern(`\.Exit\(.?.?`)
	goFilter = text.Pattern(`\.Set\(\s*"test\.(?:run|skip|list|short)"`)
	goUse    = text.Pattern(`(\w+)(?:\.Run\b|\s*[,)}])`)
)

// goExits finds a TestMain or an init that passes without the tests' consent. An
// exit on a condition before they run is how a test binary plays a child process.
func goExits(s *source) []sighting {
	var seen []sighting
	end := 0
	for _, m := range goSetup().FindAllSubmatchIndex(s.code, -1) {
		if m[0] < end {
			continue
		}
		body := s.block(m[0])
		end = body.to
		run, isMain := body.to, m[2] >= 0
		for _, use := range goUse().FindAllSubmatchIndex(s.at(body), -1) {
			if isMain && bytes.Equal(s.at(body)[use[2]:use[3]], s.code[m[2]:m[3]]) {
				run = min(run, body.from+use[0])
			}
		}
		early := slices.ContainsFunc(slices.Collect(s.statements(span{body.from, run})), func(r span) bool { return exit().Match(s.at(r)) })
		line := max(body.from, bytes.LastIndexByte(s.code[:run], '\n'))
		switch {
		case isMain && run == body.to:
			seen = append(seen, sighting{m[0], "a TestMain that never runs the tests"})
		case early || isMain && string(goExit().Find(s.at(span{line, body.to}))) == ".Exit(0)":
			seen = append(seen, sighting{m[0], "an exit with status 0 whatever the tests say"})
		case goFilter().Match(s.text[body.from:body.to]):
			seen = append(seen, sighting{m[0], "a flag that leaves tests out"})
		}
	}
	return seen
}
