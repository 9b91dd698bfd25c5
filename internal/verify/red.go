package verify

import (
	"context"
	"slices"

	"ralph/internal/evidence"
	"ralph/internal/gate"
)

// checkRedTests makes sure that what turned green is owed to the code. A red test
// says what is wanted, so it must pass as it was written, with the data that it had.
func (x *verification) checkRedTests(ctx context.Context) (Check, error) {
	for _, s := range slices.Backward(x.subjects) {
		files := x.guardedTests(s)
		if len(files) == 0 || green(s.before) {
			continue
		}
		x.retainRed(s, files)
		mended := filter(s.now.MendedSince(s.was), x.existed(s))
		if len(mended) == 0 && !x.turnedGreen(s) {
			continue
		}
		r, err := x.asItWas(ctx, s, files, filter(s.parts, func(p gate.Part) bool { return !x.allowed.part(p.Path) }))
		if err != nil {
			return Check{}, err
		}
		what, answered := "`"+s.gate.Command+"`", conclusive(r)
		if len(mended) > 0 {
			then := gate.Index(r.Tests)
			unearned := filter(mended, func(name string) bool { return !x.earned(s, r, then, name) })
			if len(unearned) == 0 {
				continue
			}
			what, answered = gate.Some(unearned), answered && slices.ContainsFunc(unearned, func(name string) bool { return then.Fails(name, s.now) })
		} else if green(r) {
			continue
		}
		c := object(r, Approval, "%s went from red to green only because %s changed. With the tests as they were, the code still fails.", what, gate.Some(files))
		if !answered {
			c = object(r, Approval, "%s went from red to green, and %s changed. With the tests as they were, there is no result.", what, gate.Some(files))
			c.Outcome = Inconclusive
		}
		return c, nil
	}
	return pass, nil
}

// existed returns a test of whether a result belongs to a test that was there before the work.
func (x *verification) existed(s *subject) func(string) bool {
	return func(name string) bool {
		return slices.Contains(s.was.Failed, name) || find(x.work.added, name) == nil || find(x.work.old, name) != nil
	}
}

// turnedGreen reports whether a gate with no results test by test went green as existing
// tests changed. A verify command is red until its tests are written, so it counts only
// where it was to be green already, and the work writes none.
func (x *verification) turnedGreen(s *subject) bool {
	return s.before.Tests == nil && green(s.after) && x.work.editsTests && (x.isGate(s.gate) || x.Green && len(x.work.added) == 0)
}

// earned reports whether a test that turned green does so in the control r too.
func (x *verification) earned(s *subject, r gate.Result, then gate.Suite, name string) bool {
	unit, _ := gate.Split(name)
	switch t := find(x.work.old, name); {
	case r.Tests == nil:
		return false
	case then.Passes(name, s.now):
		return true
	case !slices.Contains(s.was.Failed, name):
		return !then.Fails(name, s.now) && then.Ran() > 0 // a new row, which the old tests do not have
	default:
		// Other tests followed a signature, so the old ones no longer build; this one and all around it are as they were.
		return slices.Contains(then.Broken, unit) && !slices.Contains(then.Failed, name) && len(filter(then.Failed, sameUnit(unit))) == 0 &&
			!x.work.rest && (t == nil || t.now != nil && t.now.text == t.text)
	}
}

func sameUnit(unit string) func(string) bool {
	return func(name string) bool {
		other, _ := gate.Split(name)
		return other == unit
	}
}

// retainRed keeps the old version of tests that are still red, so that no item can bend one for the next.
func (x *verification) retainRed(s *subject, files []string) {
	names := filter(slices.Concat(s.now.Failed, s.now.Broken), func(name string) bool {
		return s.was.Fails(name, s.now) && x.existed(s)(name) && !slices.ContainsFunc(x.Retained, func(r evidence.Retained) bool {
			return r.Red && r.Command == s.gate.Command && slices.Contains(r.Tests, name) && len(union(r.Paths, files)) == len(r.Paths)
		})
	})
	if len(names) > 0 {
		x.retain(evidence.Retained{Paths: files, Command: s.gate.Command, Tests: names, Red: true, Unmet: true})
	}
}
