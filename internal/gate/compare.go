package gate

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"ralph/internal/text"
)

// Compare judges a gate's result on a candidate against its result on the tip.
// With before nil there is nothing to compare with.
func Compare(before *Result, after Result) Comparison {
	green := after.Status == Green
	c := Comparison{Acceptable: green}
	switch {
	case green:
	case after.Status == CannotRun:
		return Comparison{Reason: "the gate cannot run"}
	case after.Status == SetupFailed:
		return Comparison{Reason: "setup failed"}
	case before == nil || before.Status != Red:
		return Comparison{Reason: "the gate is red"}
	case before.Tests == nil || after.Tests == nil:
		return Comparison{Reason: "with no results test by test only green counts"}
	}
	if before == nil {
		return c
	}

	was, now := index(before.Tests), index(after.Tests)
	if worse := regressions(was, now); len(worse) > 0 && !green {
		return Comparison{Reason: "these are newly red: " + some(worse)}
	}
	progress := len(mended(was, now)) > 0
	c.Weakened = weakening(was, now)
	if after.Tests == nil && (was.Ran() > 0 || was.red()) {
		c.Weakened = "its results could be read test by test before, and now no test is seen to run"
	}
	c.Acceptable = green || progress
	c.Proved = before.Status == Red && (progress || green && c.Weakened == "")
	if !c.Acceptable {
		c.Reason = "no test that was red has turned green"
		if len(now.Broken) > 0 {
			c.Reason += "; tests count only once they build and load, so stub what else they need in " + some(now.Broken)
		}
	}
	return c
}

func (t *Tests) red() bool { return t != nil && len(t.Failed)+len(t.Broken) > 0 }

// A suite is Tests, indexed.
type suite struct {
	Tests
	outcomes map[string]outcome
	byTest   map[string][]string // full names, by the part after the unit
	units    map[string]bool     // those in which a test ran, and the broken ones
	broken   map[string]bool
}

func index(t *Tests) suite {
	s := suite{outcomes: map[string]outcome{}, byTest: map[string][]string{}, units: map[string]bool{}, broken: map[string]bool{}}
	if t == nil {
		return s
	}
	s.Tests = *t
	for o, names := range [...][]string{passed: t.Passed, failed: t.Failed, skipped: t.Skipped} {
		for _, name := range names {
			unit, test := split(name)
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

func split(name string) (unit, test string) {
	if unit, test, ok := strings.Cut(name, separator); ok {
		return unit, test
	}
	return "", name
}

// lookup returns how a test of the other suite ended in this one, where it may
// be in another unit. It is zero if the test is not here.
func (s suite) lookup(name string, other suite) outcome {
	if o := s.outcomes[name]; o != 0 {
		return o
	}
	if _, test := split(name); test != wholeFile {
		for _, moved := range s.byTest[test] {
			if other.outcomes[moved] == 0 {
				return s.outcomes[moved]
			}
		}
	}
	return 0
}

// breaks reports whether a unit is broken, is a class in a broken module, or lies in a broken folder: "dir/*".
func (s suite) breaks(unit string) bool {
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
func (s suite) hides(name string) bool {
	unit, _ := split(name)
	return s.breaks(unit) || slices.ContainsFunc(parents(name), func(p string) bool { return s.outcomes[p] == failed })
}

// parents returns the names that a subtest's parents would have.
func parents(name string) []string {
	_, test := split(name)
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

// counted returns the tests that ran, a table by its rows.
func (s suite) counted() []string {
	return leaves(slices.Concat(s.Passed, s.Failed), slices.Concat(s.Passed, s.Failed, s.Skipped))
}

// regressions returns what is red now and was neither red nor hidden before.
func regressions(was, now suite) []string {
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

// weakening returns how the suite asks less than it did, or "".
func weakening(was, now suite) string {
	var dropped, silenced, gone []string
	hidden := 0
	before, after := was.counted(), now.counted()
	for _, name := range slices.Concat(was.Failed, was.Passed) {
		switch o := now.lookup(name, was); {
		case o == skipped:
			silenced = append(silenced, name)
		case o == 0 && was.outcomes[name] == failed && !now.hides(name):
			dropped = append(dropped, name)
		}
	}
	for _, unit := range was.Broken {
		if !strings.HasSuffix(unit, untested) && !now.breaks(unit) && !now.holds(unit, was) {
			dropped = append(dropped, unit)
		}
	}
	for _, name := range before {
		switch {
		case now.lookup(name, was) != 0:
		case now.hides(name):
			hidden++
		default:
			gone = append(gone, name)
		}
	}
	// A file that lost its last test passes as a whole, which replaces nothing.
	after = slices.DeleteFunc(after, func(name string) bool {
		unit, test := split(name)
		return test == wholeFile && was.outcomes[name] == 0 && was.units[unit]
	})
	switch {
	case len(dropped) > 0:
		return "these failed before and are now gone: " + some(dropped)
	case len(silenced) > 0:
		return "these ran before and are now skipped: " + some(silenced)
	case len(after)+hidden < len(before):
		return fmt.Sprintf("fewer tests ran, %d after %d; missing: %s", len(after), len(before), some(gone))
	}
	return ""
}

// holds reports whether a unit that was broken is still here, or has moved.
func (s suite) holds(unit string, was suite) bool {
	prefix, folder := strings.CutSuffix(unit, "*")
	for here, ran := range s.units {
		moved := !was.units[here] && path.Base(here) == path.Base(unit)
		if ran && (here == unit || withoutClass(here) == unit || moved || folder && strings.HasPrefix(here, prefix)) {
			return true
		}
	}
	return false
}

func some(names []string) string {
	const shown = 5
	list := text.OneLine(strings.Join(names[:min(shown, len(names))], ", "), 600)
	if len(names) > shown {
		list += fmt.Sprintf(" and %d more", len(names)-shown)
	}
	return list
}
