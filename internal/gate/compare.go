package gate

import (
	"path"
	"slices"
	"strings"
)

// Shortfall compares a gate's results without and with a change, and returns why the second is not acceptable. It
// returns "" if that is green, or red only in tests that were red before. work lists the changed files.
func Shortfall(before, after Result, work []string) string {
	switch {
	case after.Status == Green:
		return ""
	case after.Status != Red:
		return "it gave no result"
	case before.Status != Red:
		return "the gate is red"
	case before.Tests == nil || after.Tests == nil:
		return "with no results test by test only green counts"
	}
	was, now := Index(before.Tests), Index(after.Tests)
	switch worse := regressions(was, now); {
	case len(worse) > 0:
		return "these are newly red: " + Some(worse)
	case breaksRest(before, after):
		return "a step after those tests passed, and now fails"
	case len(now.MendedSince(was)) > 0:
		return ""
	case len(now.Failed)+len(now.Broken) == 0 || len(was.Failed)+len(was.Broken) == 0:
		return "it fails for a reason that is no test"
	case len(now.Passed)+len(now.Broken) == 0:
		return "no test passes, so nothing shows that the work broke none"
	case len(now.Passed) == 0, slices.ContainsFunc(now.Broken, func(unit string) bool { return slices.ContainsFunc(work, inUnit(unit)) }):
		return "tests count only once they build and load, so stub what else they need in " + Some(now.Broken)
	}
	return ""
}

// inUnit returns a predicate for the files of a unit: the unit itself, or a file in the folder that it is named after.
func inUnit(unit string) func(file string) bool {
	return func(file string) bool {
		return strings.HasSuffix("/"+file, "/"+unit) || strings.HasSuffix("/"+unit, "/"+path.Dir(file))
	}
}

// regressions returns what is red now and was neither red nor hidden before.
func regressions(was, now Suite) []string {
	var worse []string
	for _, unit := range now.Broken {
		crashes := slices.ContainsFunc(was.Failed, func(name string) bool { return strings.HasPrefix(name, unit+separator) })
		if !was.breaks(unit) && !crashes {
			worse = append(worse, unit)
		}
	}
	for _, name := range now.Failed {
		if o := was.lookup(name, now); o != failed && (o != 0 || !was.hides(name)) {
			worse = append(worse, name)
		}
	}
	for _, name := range was.Passed {
		if now.lookup(name, was) == 0 && now.hides(name) {
			worse = append(worse, name)
		}
	}
	return worse
}
