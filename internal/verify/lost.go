package verify

import (
	"context"
	"path"
	"slices"

	"ralph/internal/evidence"
	"ralph/internal/gate"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// A loss is a test that ran before the work, and is now gone, skipped or emptied.
type loss struct {
	name   string // as the runner gave it, or as it is written if no runner did
	test   *test  // nil if the outline does not have it
	red    bool   // it failed before
	unseen bool   // no runner reported it, so only a whole gate can speak for it
}

// checkLostTests runs the old tests on the new code. A lost test that passes there
// is retained. Any other needs `allow`, an order in the item to remove what it tests, or a successor.
func (x *verification) checkLostTests(ctx context.Context) (Check, error) {
	for _, l := range x.work.unseenLosses(x.subjects) {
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

// tryLosses runs the lost tests on the new code, and objects to those that judgeLosses leaves open. It first
// puts back all old test files. If a changed signature keeps them from building, it puts back only the
// files that lost a green test, and at last only those tests.
func (x *verification) tryLosses(ctx context.Context, s *subject, losses []loss, fresh freshResults) (Check, error) {
	const allFiles, ownFiles, ownTests = 0, 1, 2
	for step := allFiles; ; step++ {
		var names, own []string
		for _, l := range losses {
			if names = append(names, l.name); l.test != nil {
				own = union(own, []string{l.test.file})
			}
		}
		laid, spliced, from := x.guardedTests(s), filter(own, x.trees.isInline), x.Base
		switch step {
		case ownFiles:
			laid = filter(own, x.trees.isTest)
		case ownTests:
			laid, spliced = nil, own
		}
		changes, err := x.trees.splice(ctx, x.Base, x.Tree, spliced, names)
		if err != nil {
			return Check{}, err
		}
		parts := slices.Concat(changes, s.parts)
		r, err := x.asItWas(ctx, s, laid, parts)
		if err == nil && step == ownTests {
			from, err = x.trees.overlay(ctx, x.Base, x.Base, nil, changes)
		}
		if err != nil {
			return Check{}, err
		}
		kept := evidence.Retained{Tree: from, Command: s.gate.Command}
		kept.Paths = union(laid, spliced, filter(pathsOf(s.parts), func(file string) bool { return !x.allowed.part(file) }))
		if losses, err = x.judgeLosses(ctx, s, losses, fresh, kept, r); err != nil || len(losses) == 0 {
			return pass, err
		}
		settled := slices.ContainsFunc(losses, func(l loss) bool {
			return l.red || l.test == nil || r.Tests != nil && slices.Contains(r.Tests.Failed, l.name)
		})
		if settled || !conclusive(r) || step == ownTests || step == ownFiles && r.Tests == nil && !unbuilt(r) {
			return lossObjection(r, losses), nil
		}
	}
}

// judgeLosses returns the losses that the control r leaves open. It retains those that pass there, as kept.
func (x *verification) judgeLosses(ctx context.Context, s *subject, losses []loss, fresh freshResults, kept evidence.Retained, r gate.Result) (open []loss, err error) {
	if !conclusive(r) {
		return losses, nil
	}
	then, missing, whole := gate.Index(r.Tests), missingNames(r.Summary+"\n"+r.Output), false
	for _, l := range losses {
		switch {
		case !l.unseen && then.Passes(l.name, s.was):
			kept.Tests = append(kept.Tests, l.name)
		case l.unseen && x.suffices(s.before, r):
			whole = true
		case l.unseen && s.before.Tests != nil && len(then.Failed)+len(then.Broken) > 0:
			// The gate fails for tests that it reports, and this is not one of them.
		case !l.failsIn(r) || slices.Contains(s.now.Skipped, l.name):
			open = append(open, l)
		default:
			if successor := x.successor(l, fresh, r); successor != "" {
				x.listSuccessor(l, successor)
			} else if asked, err := x.removals.excuse(ctx, l, x.work.old, r, missing); err != nil {
				return nil, err
			} else if !asked {
				open = append(open, l)
			}
		}
	}
	if len(kept.Tests) > 0 {
		x.retain(kept)
	}
	if kept.Tests, kept.Unmet = nil, !green(r); whole {
		x.retain(kept)
	}
	return open, nil
}

var buildFailure = text.Pattern(`\[build failed\]|could not compile|(?i:compilation (error|fail))`)

// unbuilt reports whether a result says that some tests did not build, or lacked a name.
func unbuilt(r gate.Result) bool {
	said := r.Summary + "\n" + r.Output
	return buildFailure().MatchString(said) || len(missingNames(said)) > 0
}

// failsIn reports whether a control shows that the test fails: it ran and failed, or
// it did not build. A skip shows nothing, and nor does a run that ended before its verdict.
func (l loss) failsIn(r gate.Result) bool {
	then := gate.Index(r.Tests)
	return r.Status == gate.Red && (l.unseen || slices.Contains(then.Failed, l.name) ||
		!slices.Contains(then.Passed, l.name) && !slices.Contains(then.Skipped, l.name) && unbuilt(r))
}

// lossObjection words the objection to lost tests that did not pass in the control r.
func lossObjection(r gate.Result, losses []loss) Check {
	var failing []string
	answered := true
	for _, l := range losses {
		failing = append(failing, l.describe())
		answered = answered && (l.unseen || r.Tests != nil && slices.Contains(r.Tests.Failed, l.name))
	}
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
	// Tests in different groups may share a title. Of those, the one that went is meant.
	goneFirst := slices.Concat(filter(x.work.old, (*test).mayBeLost), x.work.old)
	for _, name := range names {
		losses = append(losses, loss{name: name, test: find(goneFirst, name), red: s.was.Fails(name, s.now)})
	}
	for _, l := range x.work.unseenLosses(x.subjects) {
		if l.red = !green(s.before); s.before.Tests == nil || !l.test.inline && !s.pending() {
			losses = append(losses, l)
		}
	}
	return losses
}

// unseenLosses returns the tests that the outline shows to be gone, moved, skipped or emptied, and that no subject reported.
func (w work) unseenLosses(subjects []*subject) (losses []loss) {
	for _, t := range w.old {
		if t.mayBeLost() && !slices.ContainsFunc(subjects, func(s *subject) bool {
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
	if slices.Contains(x.Allow, plan.AllowTests) || l.test != nil && x.allowed.path(l.test.file) {
		return true
	}
	unit, _ := gate.Split(l.name)
	changed := union(x.work.tests, pathsOf(s.parts))
	allowed := filter(changed, x.allowed.path)
	return l.test == nil && (len(allowed) > 0 && len(allowed) == len(changed) || x.allowed.path(path.Join(x.trees.workdir(), unit)))
}
