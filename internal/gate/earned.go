package gate

import (
	"slices"
	"strings"
)

// Mended reports whether anything that was red before is green after.
func Mended(before *Result, after Result) bool {
	if before == nil || before.Status != Red {
		return false
	}
	return after.Status == Green || len(mended(index(before.Tests), index(after.Tests))) > 0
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
// were. Where those no longer build, as after an honest change of a signature,
// only the tests that were themselves rewritten are held against the change.
func Unearned(before, after, old Result, rewritten []string) string {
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
		unit, test := split(name)
		edited := slices.ContainsFunc(rewritten, func(title string) bool { return strings.Contains(test, title) })
		return !then.breaks(unit) || !edited
	}))
}
