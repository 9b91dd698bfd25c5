package rules

import (
	"path"
	"slices"

	"ralph/internal/git"
)

// Expectations is the part of a diff that changes what the tests ask for.
type Expectations struct {
	// Changes are to files of tests, their helpers and their data. Of new files only
	// those that declare tests count, and only beside a change to an old one.
	Changes []git.Change
	// Rewritten names the old tests whose body is no longer there.
	Rewritten []string
}

// ChangedExpectations reads a diff for its Expectations.
func ChangedExpectations(d Diff) (Expectations, error) {
	var (
		found  Expectations
		suites suites
	)
	for _, c := range d.Changes {
		lang, declares := languageOf(c.Path), false
		for _, s := range []side{before, after} {
			if lang == nil || lang == &rust && !inFolder(c.Path, "tests") { // there the tests share a file with the code
				break
			}
			content, _, err := d.read(c, s)
			if err != nil {
				return found, err
			}
			read := lang.read(c.Path, content)
			suites[s].add(read)
			declares = declares || len(read.tests) > 0
		}
		if declares || !c.Old.IsZero() && servesTests(c.Path) {
			found.Changes = append(found.Changes, c)
		}
	}
	if !slices.ContainsFunc(found.Changes, func(c git.Change) bool { return !c.Old.IsZero() }) {
		return Expectations{}, nil
	}
	bodies := map[string]bool{}
	for _, t := range suites[after].tests {
		bodies[t.body] = true
	}
	for _, t := range suites[before].tests {
		if !bodies[t.body] {
			found.Rewritten = append(found.Rewritten, t.name)
		}
	}
	return found, nil
}

// OfTests reports whether a file may hold tests, or what they use.
func OfTests(file string) bool { return languageOf(file) != nil || servesTests(file) }

func servesTests(file string) bool {
	return isFixture(file) || inFolder(file, "test", "tests", "__tests__", "golden", "snapshots") ||
		slices.Contains([]string{".golden", ".snap", ".expected"}, path.Ext(file))
}
