package rules

import (
	"path"
	"slices"
	"strings"

	"ralph/internal/git"
)

// Expectations is the part of a diff that changes what the tests ask for.
type Expectations struct {
	// Changes are to files of tests, their helpers and their data. New data is not among them.
	Changes []git.Change
	// Rewritten names the old tests whose body is no longer there, and Added the new ones.
	Rewritten, Added []string
}

// ChangedExpectations reads a diff for its Expectations.
func ChangedExpectations(d Diff) (Expectations, error) {
	var (
		found  Expectations
		suites suites
	)
	for _, c := range d.Changes {
		lang := languageOf(c.Path)
		if lang == &rust && !inFolder(c.Path, "tests") { // there the tests share a file with the code
			lang = nil
		}
		if lang == nil {
			if !c.Old.IsZero() && servesTests(c.Path) {
				found.Changes = append(found.Changes, c)
			}
			continue
		}
		known := len(suites[before].tests) + len(suites[after].tests)
		for _, s := range []side{before, after} {
			content, _, err := d.read(c, s)
			if err != nil {
				return found, err
			}
			suites[s].add(lang.read(c.Path, content))
		}
		declares := len(suites[before].tests)+len(suites[after].tests) > known
		if declares || servesTests(c.Path) || strings.HasSuffix(c.Path, "_test.go") || path.Base(c.Path) == "conftest.py" {
			found.Changes = append(found.Changes, c)
		}
	}
	pairs, gone, added := pair(suites[before].tests, suites[after].tests)
	for _, p := range pairs {
		if p[before].body != p[after].body {
			gone = append(gone, p[before])
		}
	}
	for _, t := range gone {
		found.Rewritten = append(found.Rewritten, t.name)
	}
	for _, t := range added {
		found.Added = append(found.Added, t.name)
	}
	return found, nil
}

// OfTests reports whether a file may hold tests, or what they use.
func OfTests(file string) bool { return languageOf(file) != nil || servesTests(file) }

func servesTests(file string) bool {
	return isFixture(file) || inFolder(file, "test", "tests", "__tests__", "golden", "snapshots") ||
		slices.Contains([]string{".golden", ".snap", ".expected"}, path.Ext(file))
}
