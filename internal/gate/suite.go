package gate

import (
	"path"
	"slices"
	"strings"
)

// A Suite is Tests with an index by name.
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

// lookup returns the outcome in s of a test from the other suite, or zero if s lacks it. It also finds a test that has
// moved to another unit.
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

// hides reports whether a test's absence is explained by a broken unit or a failed parent test.
func (s Suite) hides(name string) bool {
	unit, _ := Split(name)
	return s.breaks(unit) || slices.ContainsFunc(parents(name), func(p string) bool { return s.outcomes[p] == failed })
}

// MendedSince returns the tests that pass now, and failed or could not run before.
func (s Suite) MendedSince(was Suite) []string {
	return slices.DeleteFunc(slices.Clone(s.Passed), func(name string) bool { return !was.Fails(name, s) })
}

// LostSince returns the tests that ran before and are now gone or skipped, and the broken units that are gone.
func (s Suite) LostSince(was Suite) []string {
	lost := slices.DeleteFunc(slices.Concat(was.Failed, was.Passed), func(name string) bool {
		o := s.lookup(name, was)
		if unit, test := Split(name); test == wholeFile && o == 0 && s.units[unit] { // the file now declares named tests
			return true
		}
		return o != skipped && (o != 0 || s.hides(name))
	})
	for _, unit := range was.Broken {
		if !strings.HasSuffix(unit, untested) && !s.breaks(unit) && !s.hasUnit(unit, was) {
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
		return s.hasUnit(name, other) && !s.Fails(name, other)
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

// hasUnit reports whether a unit of the suite was is still in s, perhaps under another folder.
func (s Suite) hasUnit(unit string, was Suite) bool {
	prefix, folder := strings.CutSuffix(unit, "*")
	for here, ran := range s.units {
		moved := !was.units[here] && path.Base(here) == path.Base(unit)
		if ran && (here == unit || withoutClass(here) == unit || moved || folder && strings.HasPrefix(here, prefix)) {
			return true
		}
	}
	return false
}
