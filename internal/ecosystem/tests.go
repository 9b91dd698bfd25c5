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
	Directives Names // comments that are code
	Inline     bool  // the product's own files hold tests too

	Tokens      func() *regexp.Regexp // a comment, as group 1, or a string
	Declaration func() *regexp.Regexp // the start of a test; group 1 is its name
	Assertion   func() *regexp.Regexp
	Skip        func() *regexp.Regexp // keeps the test that it is in from running; outside any, the file's
	Overrule    func() *regexp.Regexp // can drop other tests, or change their verdict; may be nil

	// Reimport returns now with the imports of old that it uses and lacks; may be nil.
	Reimport func(old, now []byte) []byte

	Product *ProductSyntax // nil if the experiments cannot read the language
}

// A Selector names the keys that choose what a tool checks, in files whose other keys are the product's.
type Selector struct {
	Tools, Files Names
	Keys         string // a pattern
}

const (
	cComment     = `(//.*|/\*(?s:.*?)\*/)`
	doubleQuoted = `"(?:\\.|[^"\\\n])*"`
	singleQuoted = `'(?:\\.|[^'\\\n])*'`
	tripleQuoted = `"""(?s:.*?)"""`
)

// SyntaxOf returns how tests are written in a file's language, or nil.
func SyntaxOf(file string) *TestSyntax {
	for _, e := range All {
		if e.Tests != nil && e.Tests.Extensions.Match(path.Ext(file)) {
			return e.Tests
		}
	}
	return nil
}

// Blank returns source without its comments as text, and without the insides of
// its strings too as code. Both keep every offset.
func (s *TestSyntax) Blank(source []byte) (text, code []byte) {
	text, code = slices.Clone(source), slices.Clone(source)
	for _, m := range s.Tokens().FindAllSubmatchIndex(source, -1) {
		if s.Directives.Match(string(source[m[0]:m[1]])) {
			continue
		}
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
	testFolders    = Names{"test", "tests", "Tests", "__tests__", "__mocks__"}
	fixtureFolders = Names{"testdata", "__fixtures__", "__snapshots__"}
	// These hold tests only in source files, and those below only in others: spec/openapi.yaml and snapshots/store.go are product.
	testSourceFolders = Names{"spec", "e2e"}
	testDataFolders   = Names{"fixtures", "golden", "snapshots"}
	testDataTypes     = Names{".golden", ".snap", ".expected", ".txtar"}
	// otherTestFiles are named as tests in a language that has no TestSyntax.
	otherTestFiles = Names{"*Test.kt", "*.bats"}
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
