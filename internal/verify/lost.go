package verify

import (
	"context"
	"path"
	"slices"
	"strings"

	"ralph/internal/evidence"
	"ralph/internal/gate"
	"ralph/internal/plan"
)

// A loss is a test that ran before the work, and is now gone, skipped or emptied.
type loss struct {
	name   string // as the runner gave it, or as it is written if no runner did
	test   *test  // nil if the outline does not have it
	red    bool   // it failed before
	unseen bool   // no runner reported it, so only a whole gate can speak for it
}

// checkLostTests runs the old tests on the new code. A lost test that passes there
// is retained. Any other needs a permission, a request or a replacement.
func (x *verification) checkLostTests(ctx context.Context) (Check, error) {
	for _, l := range x.unseenLosses() {
		x.report.Changed.Tests = append(x.report.Changed.Tests, l.test.file+"::"+l.name)
	}
	for _, s := range slices.Backward(x.subjects) {
		fresh := freshResults(s.now.NewSince(s.was))
		losses := filter(x.losses(s), func(l loss) bool {
			if !l.unseen && len(x.work.tests)+len(x.work.old)+len(s.parts) > 0 {
				x.report.Changed.Tests = append(x.report.Changed.Tests, l.name)
			}
			return !x.allowsLoss(s, l) && !fresh.takeTwin(l)
		})
		if len(losses) == 0 {
			continue
		}
		if c, err := x.tryLosses(ctx, s, losses, fresh); err != nil || c.Outcome != Pass {
			return c, err
		}
	}
	return pass, nil
}

// tryLosses puts back all the old tests. Those that followed a signature may keep the
// rest from building, so if that does not do, it puts back only the files that lost a green test.
func (x *verification) tryLosses(ctx context.Context, s *subject, losses []loss, fresh freshResults) (Check, error) {
	files := x.guardedTests(s)
	r, err := x.asItWas(ctx, s, files, s.parts)
	if err != nil {
		return Check{}, err
	}
	first, err := x.judgeLosses(ctx, s, losses, slices.Clone(fresh), files, r)
	if err != nil || first.Outcome == Pass || !conclusive(r) || slices.ContainsFunc(losses, func(l loss) bool { return l.red || l.test == nil }) {
		return first, err
	}
	own := filter(files, func(file string) bool {
		return slices.ContainsFunc(losses, func(l loss) bool { return l.test.file == file })
	})
	if len(own) == len(files) || r.Tests != nil && first.Outcome == Fail {
		return first, nil
	}
	if r, err = x.asItWas(ctx, s, own, s.parts); err != nil {
		return Check{}, err
	}
	return x.judgeLosses(ctx, s, losses, fresh, own, r)
}

// judgeLosses judges by r, the control in which files were put back.
func (x *verification) judgeLosses(ctx context.Context, s *subject, losses []loss, fresh freshResults, files []string, r gate.Result) (Check, error) {
	then, successors := gate.Index(r.Tests), map[*test]*test{}
	var passing, failing []string
	whole, answered := false, true
	for _, l := range losses {
		switch comesBack := l.test == nil || !l.test.inline; {
		case !conclusive(r):
			failing = append(failing, l.describe())
		case comesBack && !l.unseen && then.Passes(l.name, s.was):
			passing = append(passing, l.name)
		case comesBack && l.unseen && x.suffices(s.before, r):
			whole = true
		case comesBack && l.unseen && s.before.Tests != nil && len(then.Failed)+len(then.Broken) > 0:
			// The gate fails for tests that it reports, and this is not one of them.
		case !l.red && (x.hasSuccessor(l, fresh, successors) || x.isReplacedRow(l, fresh)):
		default:
			asked, err := x.askedToRemove(ctx, l, r)
			if err != nil {
				return Check{}, err
			} else if !asked {
				failing = append(failing, l.describe())
				answered = answered && comesBack && (l.unseen || slices.Contains(then.Failed, l.name))
			}
		}
	}
	if len(failing) > 0 {
		return lossObjection(r, failing, answered), nil
	}
	paths := union(files, filter(pathsOf(s.parts), func(file string) bool { return !x.allowsPart(file) }))
	if len(passing) > 0 {
		x.retain(evidence.Retained{Paths: paths, Command: s.gate.Command, Tests: passing})
	}
	if whole {
		x.retain(evidence.Retained{Paths: paths, Command: s.gate.Command, Unmet: !green(r)})
	}
	return pass, nil
}

func lossObjection(r gate.Result, failing []string, answered bool) Check {
	verdict := "fail on the new code"
	if !answered || !conclusive(r) {
		verdict = "cannot be shown to pass on the new code"
	}
	c := object(r, Approval, "`%s` checks less than it did. As they were, these tests %s: %s.", r.Gate.Command, verdict, gate.Some(failing))
	if !answered {
		c.Outcome = Inconclusive
	}
	return c
}

func (l loss) describe() string {
	switch t := l.test; {
	case t != nil && t.emptied:
		return l.name + " (emptied)"
	case t != nil && t.now != nil && t.now.skips > t.skips:
		return l.name + " (skipped)"
	}
	return l.name
}

// losses returns what a subject has lost by its results, and what the outline says that it may have lost.
func (x *verification) losses(s *subject) (losses []loss) {
	if s.atStart || s.pending() && !green(s.before) && s.before.Tests == nil {
		return nil
	}
	names := s.now.LostSince(s.was)
	if emptied := filter(x.work.old, func(t *test) bool { return t.emptied }); len(emptied) > 0 {
		names = union(names, filter(slices.Concat(s.was.Passed, s.was.Failed), func(name string) bool {
			t := find(x.work.old, name)
			return t != nil && t.emptied
		}))
	}
	for _, name := range names {
		t := find(x.work.old, name)
		losses = append(losses, loss{name: name, test: t, red: s.was.Fails(name, s.now)})
	}
	for _, l := range x.unseenLosses() {
		if l.red = !green(s.before); s.before.Tests == nil || !l.test.inline && !s.pending() {
			losses = append(losses, l)
		}
	}
	return losses
}

// unseenLosses returns the tests that the outline shows to be gone, moved, skipped or emptied, and that no subject reported.
func (x *verification) unseenLosses() (losses []loss) {
	for _, t := range x.work.old {
		if t.mayBeLost() && !slices.ContainsFunc(x.subjects, func(s *subject) bool {
			return slices.ContainsFunc(slices.Concat(s.was.Passed, s.was.Failed, s.was.Skipped), func(name string) bool {
				return t.fit(name) > 0
			})
		}) {
			losses = append(losses, loss{name: t.name, test: t, unseen: true})
		}
	}
	return losses
}

// allowsLoss reports whether Allow covers a lost test: by the word, by the file that
// held it, or, if no changed file did, by all the tests and parts that changed.
func (x *verification) allowsLoss(s *subject, l loss) bool {
	if slices.Contains(x.Allow, plan.AllowTests) || l.test != nil && x.allowsPath(l.test.file) {
		return true
	}
	unit, _ := gate.Split(l.name)
	changed := union(x.work.tests, pathsOf(s.parts))
	allowed := filter(changed, x.allowsPath)
	return l.test == nil && (len(allowed) > 0 && len(allowed) == len(changed) || x.allowsPath(path.Join(x.workdir(), unit)))
}

// freshResults are the tests that pass now, and were not there before. Each can stand in for one that is lost.
type freshResults []string

func (f freshResults) take(fits func(name string) bool) bool {
	i := slices.IndexFunc(f, func(name string) bool { return name != "" && fits(name) })
	if i >= 0 {
		f[i] = ""
	}
	return i >= 0
}

func (f freshResults) takeOf(t *test) bool {
	return f.take(func(name string) bool { return t.fit(name) > 0 })
}

// takeTwin reports whether a green test was only renamed or moved, and is seen to run as it now is.
func (f freshResults) takeTwin(l loss) bool {
	t := l.test
	return !l.red && !l.unseen && t != nil && t.now != nil && t.now.text == t.text && !t.emptied && f.takeOf(t.now)
}

// hasSuccessor reports whether a lost test was renamed as it was edited: a new test
// in its file makes every call that it made. successors holds those already taken.
func (x *verification) hasSuccessor(l loss, fresh freshResults, successors map[*test]*test) bool {
	t := l.test
	if t == nil || t.emptied {
		return false
	} else if successors[t] != nil {
		return true
	}
	for _, n := range x.work.added {
		heir := t.now == nil && n.file == t.file && n.asserts && !n.cutShort && n.skips <= t.skips && len(t.calls) > 0 && n.callsAllOf(t)
		if heir && successors[n] == nil && (l.unseen || fresh.takeOf(n)) {
			successors[t], successors[n] = n, t
			return true
		}
	}
	// It kept its own name, and the group around it changed.
	return t.now != nil && !l.unseen && fresh.takeOf(t.now)
}

// isReplacedRow reports whether a lost result came from a table, which has a new row in its place.
func (x *verification) isReplacedRow(l loss, fresh freshResults) bool {
	if l.unseen || l.test != nil {
		return false // hasSuccessor sees to the rows of a test in the outline
	}
	unit, title := gate.Split(l.name)
	table := unit + "::"
	if cut := strings.IndexAny(title, "/[ "); cut >= 0 {
		table += title[:cut+1]
	} else if x.work.editsTests {
		return false
	}
	return fresh.take(func(name string) bool { return strings.HasPrefix(name, table) })
}
