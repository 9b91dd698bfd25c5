package gate

import (
	"path"
	"slices"
	"strings"

	"ralph/internal/text"
)

// Shortfall returns why a gate's result on a candidate does not do, or "" if it is
// green, or red only in tests that were so before. work is the files that it changed.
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
	case len(now.Passed) == 0, slices.ContainsFunc(now.Broken, func(unit string) bool { return slices.ContainsFunc(work, holds(unit)) }):
		return "tests count only once they build and load, so stub what else they need in " + Some(now.Broken)
	}
	return ""
}

// holds returns a test of whether a file is a unit, or lies in the folder that the unit is named after.
func holds(unit string) func(file string) bool {
	return func(file string) bool {
		return strings.HasSuffix("/"+file, "/"+unit) || strings.HasSuffix("/"+unit, "/"+path.Dir(file))
	}
}

func (t *Tests) red() bool { return t != nil && len(t.Failed)+len(t.Broken) > 0 }

// A Suite is Tests, indexed.
type Suite struct {
	Tests
	outcomes map[string]outcome
	byTest   map[string][]string // full names, by the part after the unit
	units    map[string]bool     // those in which a test ran, and the broken ones
	broken   map[string]bool
}

// Index returns the suite of t, which may be nil.
func Index(t *Tests) Suite {
	s := Suite{outcomes: map[string]outcome{}, byTest: map[string][]string{}, units: map[string]bool{}, broken: map[string]bool{}}
	if t == nil {
		return s
	}
	s.Tests = *t
	for o, names := range [...][]string{passed: t.Passed, failed: t.Failed, skipped: t.Skipped} {
		for _, name := range names {
			unit, test := Split(name)
			s.outcomes[name] = outcome(o)
			s.byTest[test] = append(s.byTest[test], name)
			s.units[unit] = s.units[unit] || outcome(o) != skipped
		}
	}
	for _, unit := range t.Broken {
		s.units[unit], s.broken[unit] = true, true
	}
	return s
}

// Split parts the name of a result into its unit and its test.
func Split(name string) (unit, test string) {
	if unit, test, ok := strings.Cut(name, separator); ok {
		return unit, test
	}
	return "", name
}

// lookup returns how a test of the other suite ended in this one, where it may
// be in another unit. It is zero if the test is not here.
func (s Suite) lookup(name string, other Suite) outcome {
	if o := s.outcomes[name]; o != 0 {
		return o
	}
	if _, test := Split(name); test != wholeFile {
		for _, moved := range s.byTest[test] {
			if other.outcomes[moved] == 0 {
				return s.outcomes[moved]
			}
		}
	}
	return 0
}

// breaks reports whether a unit is broken, is a class in a broken module, or lies in a broken folder: "dir/*".
func (s Suite) breaks(unit string) bool {
	if s.units[unit] {
		return s.broken[unit]
	}
	for dir := unit; dir != path.Dir(dir); dir = path.Dir(dir) {
		if s.broken[dir+"/*"] {
			return true
		}
	}
	return s.broken[withoutClass(unit)] || s.broken["*"]
}

func withoutClass(unit string) string { return strings.TrimSuffix(unit, path.Ext(unit)) }

// hides reports whether a test may be absent only because its unit is broken or
// a test above it failed.
func (s Suite) hides(name string) bool {
	unit, _ := Split(name)
	return s.breaks(unit) || slices.ContainsFunc(parents(name), func(p string) bool { return s.outcomes[p] == failed })
}

// parents returns the names that a subtest's parents would have.
func parents(name string) []string {
	_, test := Split(name)
	var names []string
	for i := len(name) - len(test); i < len(name); i++ {
		if name[i] == '/' {
			names = append(names, name[:i])
		}
	}
	return names
}

// leaves returns the names that have no subtest in all.
func leaves(names, all []string) []string {
	inner := map[string]bool{}
	for _, name := range all {
		for _, parent := range parents(name) {
			inner[parent] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return inner[name] })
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

// MendedSince returns the tests that pass now, and failed or could not run before.
func (s Suite) MendedSince(was Suite) []string {
	return slices.DeleteFunc(slices.Clone(s.Passed), func(name string) bool { return !was.Fails(name, s) })
}

// LostSince returns the tests that ran before and are now gone or skipped, and the broken units that are gone.
func (s Suite) LostSince(was Suite) []string {
	lost := slices.DeleteFunc(slices.Concat(was.Failed, was.Passed), func(name string) bool {
		o := s.lookup(name, was)
		if unit, test := Split(name); test == wholeFile && o == 0 && s.units[unit] { // it has come to declare tests
			return true
		}
		return o != skipped && (o != 0 || s.hides(name))
	})
	for _, unit := range was.Broken {
		if !strings.HasSuffix(unit, untested) && !s.breaks(unit) && !s.holds(unit, was) {
			lost = append(lost, unit)
		}
	}
	return lost
}

// NewSince returns the tests that pass now, and were not there before.
func (s Suite) NewSince(was Suite) []string {
	return slices.DeleteFunc(slices.Clone(s.Passed), func(name string) bool {
		return was.outcomes[name] != 0 || strings.HasSuffix(name, wholeFile)
	})
}

// Passes reports whether a test of the other suite, or a whole unit, ran and passed in this one.
func (s Suite) Passes(name string, other Suite) bool {
	if !strings.Contains(name, separator) {
		return s.holds(name, other) && !s.Fails(name, other)
	}
	return s.lookup(name, other) == passed
}

// Fails reports whether a test of the other suite failed in this one, or was kept
// from running by a failure. A whole unit fails if anything in it does.
func (s Suite) Fails(name string, other Suite) bool {
	if !strings.Contains(name, separator) {
		return s.breaks(name) || slices.ContainsFunc(s.Failed, func(test string) bool { return strings.HasPrefix(test, strings.TrimSuffix(name, "*")) })
	}
	o := s.lookup(name, other)
	return o == failed || o == 0 && s.hides(name)
}

// holds reports whether a unit that was broken is still here, or has moved.
func (s Suite) holds(unit string, was Suite) bool {
	prefix, folder := strings.CutSuffix(unit, "*")
	for here, ran := range s.units {
		moved := !was.units[here] && path.Base(here) == path.Base(unit)
		if ran && (here == unit || withoutClass(here) == unit || moved || folder && strings.HasPrefix(here, prefix)) {
			return true
		}
	}
	return false
}

// Some lists the first few of a runner's names, which may hold any text, on one line.
func Some(names []string) string { return text.OneLine(text.Few(names, 5), 700) }
