package gate

import (
	"slices"
	"strings"
)

// Mended reports whether a test that was red before is green after, the added
// ones aside. With no results test by test, it asks that of the gate.
func Mended(before *Result, after Result, added []string) bool {
	switch {
	case before == nil || before.Status != Red:
		return false
	case before.Tests == nil || after.Tests == nil:
		return after.Status == Green
	}
	return slices.ContainsFunc(mended(index(before.Tests), index(after.Tests)), func(name string) bool { return !titled(name, added) })
}

// titled reports whether a result belongs to a test written under one of the titles.
func titled(name string, titles []string) bool {
	_, test := split(name)
	return slices.ContainsFunc(titles, func(title string) bool {
		return strings.Contains(test+"/", title+"/") || strings.Contains(test, title+"[")
	})
}

// mended returns the tests that pass now, and failed or could not run before.
func mended(was, now suite) []string {
	return slices.DeleteFunc(slices.Clone(now.Passed), func(name string) bool {
		o := was.lookup(name, now)
		return o != failed && (o != 0 || !was.hides(name))
	})
}

// Unearned names what went from red to green only because the tests changed, or
// returns "". old is the gate's result on the new code with the tests as they
// were. Where those built and no longer do, as after an honest change of a signature,
// only the tests that were themselves rewritten are held against the change.
func Unearned(before, after, old Result, rewritten, added []string) string {
	if old.Status == Green {
		return ""
	}
	if before.Tests == nil || after.Tests == nil {
		return "`" + after.Gate.Command + "`"
	}
	was, now, then := index(before.Tests), index(after.Tests), index(old.Tests)
	return some(slices.DeleteFunc(mended(was, now), func(name string) bool {
		if o := then.lookup(name, now); o != 0 {
			return o != failed
		}
		unit, _ := split(name)
		suspect := titled(name, rewritten) || was.breaks(unit) && !titled(name, added)
		return !then.breaks(unit) || !suspect
	}))
}
