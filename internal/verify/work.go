package verify

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"ralph/internal/ecosystem"
	"ralph/internal/git"
)

// work is what differs between two trees, sorted into tests and product.
type work struct {
	changes []git.Change
	paths   []string
	tests   []string // the files of tests, their helpers and their data
	// editsTests says that a test, helper or data that existed was changed.
	editsTests bool
	overrules  []string // test files that gain a way to drop tests, or to change their verdict
	old, added []*test  // the tests of the changed files, and those that are new
	rest       bool     // something in the test files changed outside any test
	// extended says that a helper or data was added or changed, imports aside; reworked, that one lost a line.
	extended, reworked bool
}

func (w work) creates(file string) bool {
	return slices.ContainsFunc(w.changes, func(c git.Change) bool { return c.Path == file && c.Old.IsZero() })
}

// readWork compares the files at paths in two trees.
func (ts trees) readWork(ctx context.Context, from, to git.ID, paths []string) (w work, err error) {
	var now []*test
	for _, file := range paths {
		was, errWas := ts.repo.Lookup(ctx, from, file)
		is, errIs := ts.repo.Lookup(ctx, to, file)
		if err := cmp.Or(errWas, errIs); err != nil {
			return w, fmt.Errorf("look up %s: %w", file, err)
		} else if was == is {
			continue
		}
		w.changes, w.paths = append(w.changes, git.Change{Path: file, Old: was, New: is}), append(w.paths, file)
		syntax, isTest := ecosystem.SyntaxOf(file), ts.isTest(file)
		if isTest {
			w.tests, w.editsTests = append(w.tests, file), w.editsTests || !was.IsZero()
		}
		if syntax == nil || !isTest && !syntax.Inline || ecosystem.IsTestData(ts.fromWorkdir(file)) {
			w.rest, w.extended, w.reworked = w.rest || isTest, w.extended || isTest, w.reworked || isTest && !was.IsZero()
			continue
		}
		oldSource, newSource, err := ts.readBoth(ctx, w.changes[len(w.changes)-1])
		if err != nil {
			return w, err
		}
		before, after := outlineOf(file, syntax, oldSource), outlineOf(file, syntax, newSource)
		for _, t := range before.tests {
			t.inline = !isTest
		}
		w.old, now = append(w.old, before.tests...), append(now, after.tests...)
		w.rest = w.rest || isTest && before.rest != after.rest
		if isTest {
			w.extended, w.reworked = w.extended || !bytes.Equal(before.frame, after.frame), w.reworked || !onlyAdds(before.frame, after.frame)
		}
		if after.overrules > before.overrules && isTest {
			w.overrules = append(w.overrules, file)
		}
	}
	w.added = pair(w.old, now)
	w.editsTests = w.editsTests || slices.ContainsFunc(w.old, func(t *test) bool { return t.now == nil || t.now.text != t.text })
	return w, nil
}

// guardedTests returns the changed test files that the work was not allowed to change.
func (x *verification) guardedTests(s *subject) []string {
	return filter(x.work.tests, func(file string) bool {
		return !x.allowed.tests(file) && (!x.allowed.part(file) || !slices.Contains(pathsOf(s.parts), file))
	})
}
