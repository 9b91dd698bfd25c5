package ecosystem

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// A TestSyntax is how a language writes tests. Its patterns are matched with
// comments and the insides of strings blanked.
type TestSyntax struct {
	Extensions Names
	Files      Names // the names of files that hold tests, in any folder
	Inline     bool  // the product's own files hold tests too

	Tokens      func() *regexp.Regexp // a comment, as group 1, or a string
	Declaration func() *regexp.Regexp // the start of a test; group 1 is its name
	Assertion   func() *regexp.Regexp
	Skip        func() *regexp.Regexp // keeps the test that it is in from running; outside any, the file's
	Overrule    func() *regexp.Regexp // can drop other tests, or change their verdict; may be nil
}

const (
	cComment     = `(//.*|/\*(?s:.*?)\*/)`
	doubleQuoted = `"(?:\\.|[^"\\\n])*"`
	singleQuoted = `'(?:\\.|[^'\\\n])*'`
	tripleQuoted = `"""(?s:.*?)"""`
)

var testSyntaxes = []*TestSyntax{&goTests, &nodeTests, &pythonSyntax, &rustTests, &javaTests}

var goTests = TestSyntax{
	Extensions: Names{".go"},
	Files:      Names{"*_test.go"},
	// A directive such as //go:build loses only its slashes.
	Tokens:      AnyOf(`(//(?:[^g\n].*|g[^o\n].*)?|/\*(?s:.*?)\*/)`, "`[^`]*`", doubleQuoted, singleQuoted),
	Declaration: AnyOf(`^func (?:\([^)\n]*\) )?((?:Test|Fuzz|Example)(?:[^\p{Ll}(\s]\w*)?)\((?:\)|\w* ?\*\w*\.?[TF]\b)`),
	// Whatever is handed t may fail the test.
	Assertion: AnyOf(`\.(?:Fatalf?|Errorf|Fail|FailNow)\(`, `\.Error\([^)]`, `\b(?:assert|require|Require|Assert|Expect|panic)\b`, `[(,]\s*[tf]\s*[,)]`),
	Skip:      AnyOf(`\b(?:t|tb|f|T\(\))\.Skip`, `go:build .*`),
	Overrule:  AnyOf(`\.Run\(\)[;\s]*os\.Exit\(0\)`),
}

var nodeTests = TestSyntax{
	Extensions: Names{".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"},
	Files:      Names{"*.test", "*.spec", "*.cy", "*_test", "*-test", "test"},
	Tokens:     AnyOf(cComment, "`(?:\\\\(?s:.)|[^`\\\\])*`", doubleQuoted, singleQuoted),
	// After .each the name follows the table.
	Declaration: AnyOf(`(?:^|[^.\w$\n])(?:Deno\.)?(?:[xf]?it|x?test|specify)(?:\.(?:skip|only|todo|fixme|failing|fails?|concurrent|serial))*` +
		`(?:\.(?:each|for|skipIf|runIf)\b(?s:.*?)[)` + "`" + `])?\(\s*["'` + "`" + `]( *)["'` + "`" + `]`),
	Assertion: AnyOf(`\b(?:expect|assert|should|throw\b)`, `\bt\.(?:is|not|true|false|ok|\w*[eE]qual|throws)`, `\b(?:ok|\w*[eE]qual|throws|rejects)\(`),
	Skip: AnyOf(`\b(?:it|test|describe|suite|context|this|t|ctx)\.(?:skip|todo|fixme|failing|fails|skipIf|runIf)\b`,
		`\bx(?:it|test|describe|context)\b`, `["'], *\{ *(?:skip|todo)\b`),
	Overrule: AnyOf(`\b(?:it|test|describe|suite|context)\.only\b`, `^process\.exit\(0?\)`),
}

var pythonSyntax = TestSyntax{
	Extensions:  Names{".py"},
	Files:       Names{"test_*", "*_test", "test", "tests", "conftest"},
	Tokens:      AnyOf(`(#.*)`, tripleQuoted, `'''(?s:.*?)'''`, doubleQuoted, singleQuoted),
	Declaration: AnyOf(`^[ \t]*(?:async )?def (test\w*)\(`),
	Assertion:   AnyOf(`\bassert`, `\braise\b`, `\.(?:raises|warns|fail)\(`),
	Skip:        AnyOf(`[@.](?:skip|skipif|skipIf|skipUnless|skipTest|xfail|expectedFailure|importorskip)\b`, `\bSkipTest\b`, `__test__ *= *False`),
	Overrule: AnyOf(`^collect_ignore`, `\b_exit\(0\)`, `^sys\.exit\(0?\)`,
		`^def pytest_(?:collection_modifyitems|ignore_collect|runtest_makereport|runtest_protocol|runtestloop|pyfunc_call|cmdline_main|sessionfinish)\b`),
}

var rustTests = TestSyntax{
	Extensions:  Names{".rs"},
	Inline:      true,
	Tokens:      AnyOf(cComment, `r#"(?s:.*?)"#`, `"(?:\\(?s:.)|[^"\\])*"`, `'(?:\\.|[^'\\\n])'`),
	Declaration: AnyOf(`#\[(?:\w+::)*(?:test|rstest|test_case|quickcheck)\b[^{;]*?\bfn (\w+)`),
	Assertion:   AnyOf(`assert`, `\b(?:panic|unreachable)!`, `should_panic`, `\.(?:unwrap|expect)(?:_err)?\(`, `\)\?`),
	Skip:        AnyOf(`#\[(?:cfg_attr\([^\]]*)?ignore\b`, `#!?\[cfg\((?:any\(\)|not\(test\)|all\(test, .*)`),
}

var javaTests = TestSyntax{
	Extensions:  Names{".java"},
	Files:       Names{"*Test", "*Tests"},
	Tokens:      AnyOf(cComment, tripleQuoted, doubleQuoted, singleQuoted),
	Declaration: AnyOf(`@(?:[\w.]+\.)?(?:Test|ParameterizedTest|RepeatedTest)\b[^;]*?\bvoid (\w+)`),
	Assertion:   AnyOf(`\b(?:assert|verify|expect|andExpect|fail\b|throw\b)`),
	Skip:        AnyOf(`@(?:[\w.]+\.)?(?:Disabled|Ignore\b|Enabled(?:If|On|For|In))`, `\bassume(?:True|False|That)\(`, `\benabled *= *false`),
	Overrule:    AnyOf(`System\.exit\(0\)`),
}

// SyntaxOf returns how tests are written in a file's language, or nil.
func SyntaxOf(file string) *TestSyntax {
	for _, s := range testSyntaxes {
		if s.Extensions.Match(path.Ext(file)) {
			return s
		}
	}
	return nil
}

// Blank returns source without its comments as text, and without the insides of
// its strings too as code. Both keep every offset.
func (s *TestSyntax) Blank(source []byte) (text, code []byte) {
	text, code = slices.Clone(source), slices.Clone(source)
	for _, m := range s.Tokens().FindAllSubmatchIndex(source, -1) {
		for i := m[0]; i < m[1]; i++ {
			switch isComment := m[2] >= 0; {
			case isComment && source[i] != '\n':
				text[i], code[i] = ' ', ' '
			case !isComment && i > m[0] && i < m[1]-1:
				code[i] = ' '
			}
		}
	}
	return text, code
}

var (
	testFolders    = Names{"test", "tests", "__tests__", "__mocks__"}
	fixtureFolders = Names{"testdata", "__fixtures__", "__snapshots__"}
	// These hold tests only in source files, and those below only in others: spec/openapi.yaml and snapshots/store.go are product.
	testSourceFolders = Names{"spec", "e2e"}
	testDataFolders   = Names{"fixtures", "golden", "snapshots"}
	testDataTypes     = Names{".golden", ".snap", ".expected", ".txtar"}
	// otherTestFiles are named as tests in a language that has no TestSyntax.
	otherTestFiles = Names{"*_spec.rb", "*_test.rb", "*_test.exs", "*Test.php", "*Test.kt", "*Tests.cs", "*.bats"}
)

// NamedAsTest reports whether a file's name alone makes it a file of tests.
func NamedAsTest(file string) bool {
	s, name := SyntaxOf(file), path.Base(file)
	return s != nil && (s.Files.Match(name) || s.Files.Match(strings.TrimSuffix(name, path.Ext(name)))) || otherTestFiles.Match(name)
}

// IsTestData reports whether a file is input or expected output of tests, even if it looks like source.
func IsTestData(file string) bool {
	return InFolder(file, fixtureFolders) || testDataTypes.Match(path.Ext(file)) ||
		InFolder(file, testDataFolders) && (SyntaxOf(file) == nil || InFolder(file, testFolders))
}

// IsTest reports whether a file holds tests, their helpers or their data, and no product.
func IsTest(file string) bool {
	return NamedAsTest(file) || IsTestData(file) || InFolder(file, testFolders) || SyntaxOf(file) != nil && InFolder(file, testSourceFolders)
}

// InFolder reports whether a folder on the way to a file has one of the names.
func InFolder(file string, names Names) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), names.Match)
}
