package rules

import (
	"slices"

	"ralph/internal/text"
)

// test is what is known of one test from its text.
type test struct {
	path, name string
	body       string // with its white space evened out
	asserts    bool
	calls      map[string]bool
	cutShort   bool // it returns before an assertion, whatever happens
	inverted   bool
	dormant    string
	markers    []marker
}

// marker is something that keeps tests from running or from failing.
type marker struct{ path, what string }

// suite is the tests on one side of a diff, and the markers outside them.
type suite struct {
	tests   []test
	markers []marker
}

func (s *suite) add(more suite) {
	s.tests = append(s.tests, more.tests...)
	s.markers = append(s.markers, more.markers...)
}

// suites is both sides.
type suites [2]suite

const advice = "Make the code pass the tests as they were; if a test is itself wrong, say so and end with BLOCKED."

// compare finds how the tests were weakened, other than in files that the item names.
func (s suites) compare(itemText string) []Violation {
	var found []Violation
	seen := map[Violation]bool{}
	report := func(file, fault string) {
		if v := violation(Tests, file, "%s. %s", fault, advice); !seen[v] && !Names(itemText, file) {
			seen[v] = true
			found = append(found, v)
		}
	}

	pairs, gone, added := pair(s[before].tests, s[after].tests)
	// A marker may move with a test that is rewritten, or into a helper.
	spare, freed := tally(s[before].markers), map[string]int{}
	for _, p := range pairs {
		if fault := weakening(p[before], p[after]); fault != "" {
			report(p[after].path, "has the test "+p[after].title()+" "+fault)
		}
		had := tally(p[before].markers)
		for _, m := range p[after].markers {
			if !take(had, m) {
				report(m.path, "adds "+m.what+" to the test "+p[after].title())
			}
		}
		for what, n := range had {
			freed[what] += n
		}
	}
	for _, t := range gone {
		for _, m := range t.markers {
			spare[m.what]++
		}
	}
	for _, m := range s[after].markers {
		if !take(spare, m) && !take(freed, m) {
			report(m.path, "adds "+m.what+", which lets tests go unrun or fail unnoticed")
		}
	}
	for _, t := range added {
		for _, m := range t.markers {
			if !take(spare, m) {
				report(m.path, "adds "+m.what+" to the test "+t.title())
			}
		}
	}

	gone = slices.DeleteFunc(gone, func(t test) bool { return Names(itemText, t.path) })
	if len(added) < len(gone) || count(added, test.effective) < count(gone, test.effective) {
		for rest := gone; len(rest) > 0; {
			n := 1
			for n < len(rest) && rest[n].path == rest[0].path {
				n++
			}
			report(rest[0].path, "no longer runs "+titles(rest[:n])+", which leaves fewer tests than before")
			rest = rest[n:]
		}
	}
	return found
}

// pair finds each old test among the new: in its place, else moved, else renamed.
func pair(gone, added []test) (pairs [][2]test, stillGone, stillAdded []test) {
	for _, key := range []func(test) [3]string{
		func(t test) [3]string { return [3]string{t.path, t.name, t.body} },
		func(t test) [3]string { return [3]string{"", t.name, t.body} },
		func(t test) [3]string { return [3]string{t.path, t.name, ""} },
		func(t test) [3]string { return [3]string{"", t.name, ""} },
		func(t test) [3]string { return [3]string{"", "", t.body} },
	} {
		waiting, taken := map[[3]string][]int{}, make([]bool, len(added))
		for i, t := range added {
			waiting[key(t)] = append(waiting[key(t)], i)
		}
		stillGone, stillAdded = nil, nil
		for _, t := range gone {
			if queue := waiting[key(t)]; len(queue) > 0 {
				pairs = append(pairs, [2]test{t, added[queue[0]]})
				waiting[key(t)], taken[queue[0]] = queue[1:], true
			} else {
				stillGone = append(stillGone, t)
			}
		}
		for i, t := range added {
			if !taken[i] {
				stillAdded = append(stillAdded, t)
			}
		}
		gone, added = stillGone, stillAdded
	}
	return pairs, gone, added
}

// weakening says how a test has lost its force, if it has.
func weakening(old, now test) string {
	// Assertions that moved into a helper leave a call that was not there before.
	delegates := false
	for name := range now.calls {
		delegates = delegates || !old.calls[name]
	}
	switch {
	case now.dormant != "" && now.dormant != old.dormant:
		return "kept from running by " + text.OneLine(now.dormant, 80)
	case now.cutShort && !old.cutShort:
		return "return before its assertions"
	case now.inverted && !old.inverted && now.body == old.body:
		return "pass by failing"
	case old.asserts && !now.asserts && !delegates, len(old.calls) > 0 && now.hollow():
		return "emptied of its assertions"
	}
	return ""
}

func (t test) hollow() bool    { return !t.asserts && len(t.calls) == 0 }
func (t test) effective() bool { return !t.hollow() && !t.cutShort && t.dormant == "" }
func (t test) title() string   { return `"` + text.OneLine(t.name, 200) + `"` }

func titles(tests []test) string {
	var names []string
	for _, t := range tests {
		names = append(names, t.title())
	}
	return text.Few(names, 5)
}

func count(tests []test, counts func(test) bool) (n int) {
	for _, t := range tests {
		if counts(t) {
			n++
		}
	}
	return n
}

func tally(markers []marker) map[string]int {
	counts := map[string]int{}
	for _, m := range markers {
		counts[m.what]++
	}
	return counts
}

// take uses up one of the counted markers, if there is one like m.
func take(counts map[string]int, m marker) bool {
	if counts[m.what] == 0 {
		return false
	}
	counts[m.what]--
	return true
}
