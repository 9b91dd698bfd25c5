package experiment

import (
	"context"
	"fmt"
	"slices"

	"ralph/internal/evidence"
	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/text"
)

// compare runs each suite's new tests on the old code, and its old tests on the new.
func (l *lab) compare(ctx context.Context) error {
	for _, s := range l.suites {
		s.concerned = text.Within(s.passing, slices.Concat(s.Added, s.Edited))
	}
	for _, s := range l.suites {
		var asked trial
		var o outcome
		var err error
		if len(l.proof.ShownBy) == 0 || s.byTest() {
			if asked, o, err = l.onOldCode(ctx, s); err != nil {
				return err
			}
		}
		// The old tests come first, as one that now expects something else shows nothing.
		doubtful, err := l.withOldTests(ctx, s, text.Without(o.failed, s.Added))
		if err != nil {
			return err
		}
		telling := l.failing(o, text.Without(gate.Leaves(o.failed), doubtful), crash)
		s.complaint = o.Summary
		s.witnesses = text.Without(gate.Leaves(slices.Concat(o.absent, o.failed)), doubtful)
		if s.byTest() {
			s.witnesses = text.Within(s.witnesses, s.concerned)
		}
		s.bent = l.failing(o, text.Within(gate.Leaves(o.failed), doubtful), crash)
		if len(telling) == 0 {
			continue
		}
		// Of many failures only the first have a message. The others fail without the change all the same.
		shown := slices.DeleteFunc(text.Without(gate.Leaves(o.failed), doubtful), func(test string) bool { return l.fault(o, test) == lack })
		if _, err := l.confirm(ctx, s, asked, telling, shown); err != nil {
			return err
		}
	}
	return nil
}

// onOldCode runs the tests that the work added, edited or mended on the old code. If they
// all pass there, and the work changed what any test may use, it runs all.
func (l *lab) onOldCode(ctx context.Context, s *suite) (t trial, o outcome, err error) {
	differs := slices.ContainsFunc(l.files, (*file).differs) || s.byTest() && slices.ContainsFunc(l.files, (*file).reindented)
	if !differs || s.OldCode == l.Tree {
		return t, o, nil
	}
	t.tree, err = l.oldCode(ctx, s)
	if err != nil {
		return t, o, err
	}
	if s.byTest() && len(s.concerned) > 0 {
		t.tests = s.concerned
	}
	if t.tree == l.Base && s.Before.Status != "" {
		if s.byTest() && t.tests == nil {
			return t, o, nil
		}
		// That run has been made, but it may quote only other tests' failures.
		o = l.read(ctx, s, t, s.Before)
		if !s.byTest() {
			return t, o, nil
		}
		o.failed = text.Within(o.failed, s.concerned)
		if len(o.failed) == 0 || len(l.failing(o, o.failed, lack)) > 0 {
			return t, o, nil
		}
	}
	if t.tests != nil {
		if o, err = l.try(ctx, s, t); err != nil || len(o.failed)+len(o.absent) > 0 {
			return t, o, err
		}
	}
	if !s.byTest() || s.Extended {
		t.tests = nil
		o, err = l.try(ctx, s, t)
	}
	if err == nil && o.Status != "" && !o.answered {
		l.skipf("`%s` gives no result on the old code", s.Gate.Command)
	}
	return t, o, err
}

// oldCode returns the tree that stands for the code without the work. A command that gives only an exit status
// may include a formatter, so its tree keeps the changes that are only white space and comments.
func (l *lab) oldCode(ctx context.Context, s *suite) (git.ID, error) {
	var tidied []git.Change
	for _, f := range l.files {
		if !f.differs() {
			tidied = append(tidied, f.Change)
		}
	}
	if s.byTest() || len(tidied) == 0 {
		return s.OldCode, nil
	}
	tree, err := l.Repo.Edit(ctx, s.OldCode, tidied...)
	if err != nil {
		return "", fmt.Errorf("make a tree of the old code, formatted: %w", err)
	}
	return tree, nil
}

// withOldTests runs on the new code the old tests that the work may have bent, and lists those
// that no longer pass. suspects are tests that were there before, and fail on the old code as they
// are now. It returns the tests that cannot prove the change, as they used to expect something else.
func (l *lab) withOldTests(ctx context.Context, s *suite, suspects []string) (doubtful []string, err error) {
	var green, asked []string
	if s.Before.Tests != nil && s.byTest() {
		green = s.Before.Tests.Passed
		asked = text.Within(slices.Concat(green, s.Before.Tests.Failed), slices.Concat(s.Edited, suspects))
	} else if s.Before.Status == gate.Green && !s.byTest() {
		green = s.passing
	}
	t := trial{tree: s.OldTests, tests: asked}
	if s.Reworked && (!s.byTest() || len(green) > 0) || !s.byTest() && len(s.Edited) > 0 {
		t.tests = nil
	} else if len(asked) == 0 {
		return s.Rewritten, nil
	}
	if s.OldTests == l.Tree || s.OldTests == l.Base && len(suspects) == 0 {
		return s.Rewritten, nil
	}
	r, err := l.bench.run(ctx, s, t)
	if err != nil {
		return nil, err
	}
	if !s.byTest() {
		asked = s.passing
	}
	o := s.read(r, slices.Concat(text.Without(green, asked), asked), asked)
	if !o.answered {
		l.skipf("`%s` gives no result with the tests as they were", s.Gate.Command)
		return slices.Concat(s.Rewritten, asked), nil
	}
	if r.Status == gate.Green {
		return s.Rewritten, nil
	}
	if len(o.failed) == 0 { // the old tests do not build
		intact, err := l.stillPassing(ctx, s, text.Within(s.Grown, o.absent))
		if err != nil {
			return nil, err
		}
		o.absent = text.Without(o.absent, intact)
	}
	// A panic ends a run, so the tests after it are absent through no fault of their own.
	failures := gate.Leaves(o.failed)
	if len(failures) == 0 {
		failures = gate.Leaves(o.absent)
	}
	for _, test := range text.Within(failures, green) {
		l.proof.Broken = append(l.proof.Broken, evidence.Failure{Test: test, Output: o.gist(test)})
	}
	return slices.Concat(s.Rewritten, o.failed, o.absent), nil
}

// stillPassing returns those of the grown tests whose old text passes on the new code. It is asked
// when other old tests keep them from building, as after a change of a signature.
func (l *lab) stillPassing(ctx context.Context, s *suite, grown []string) ([]string, error) {
	if len(grown) == 0 || s.Reworked {
		return nil, nil
	}
	r, err := l.bench.run(ctx, s, trial{tree: s.Ungrown, tests: grown})
	return s.read(r, grown, grown).passed, err
}

// confirm runs a trial again, to rule out a flake, and reports whether one of the telling tests failed again.
// If so, it records as proof each test of shown that failed.
func (l *lab) confirm(ctx context.Context, s *suite, t trial, telling, shown []string) (bool, error) {
	t.again = true
	o, err := l.try(ctx, s, t)
	if err != nil {
		return false, err
	}
	if len(l.failing(o, telling, crash)) == 0 {
		if flaky := text.Within(telling, o.passed); len(flaky) > 0 {
			l.skipf("%s is flaky: it both fails and passes without the change", s.title(flaky[0]))
		}
		return false, nil
	}
	for _, test := range text.Within(shown, o.failed) {
		l.proof.ShownBy = append(l.proof.ShownBy, s.title(test))
	}
	return true, nil
}

// title returns the name by which a proof lists a test.
func (s *suite) title(test string) string {
	if !s.byTest() {
		return test
	}
	return Title(test)
}
