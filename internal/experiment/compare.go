package experiment

import (
	"context"
	"fmt"
	"slices"

	"ralph/internal/evidence"
	"ralph/internal/gate"
	"ralph/internal/git"
)

// compare runs each suite's new tests on the old code, and its old tests on the new.
func (l *lab) compare(ctx context.Context) error {
	for _, s := range l.suites {
		s.concerned = within(s.passing, slices.Concat(s.Added, s.Edited))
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
		doubtful, err := l.withOldTests(ctx, s, without(o.failed, s.Added))
		if err != nil {
			return err
		}
		telling := l.failing(o, without(leaves(o.failed), doubtful), crash)
		s.witnesses = without(leaves(slices.Concat(o.absent, o.failed)), doubtful)
		if s.byTest() {
			s.witnesses = within(s.witnesses, s.concerned)
		}
		s.bent = l.failing(o, within(leaves(o.failed), doubtful), crash)
		if len(telling) == 0 {
			continue
		}
		// Of many failures only the first have a message. The others fail without the change all the same.
		shown := slices.DeleteFunc(without(leaves(o.failed), doubtful), func(test string) bool { return l.fault(o, test) == lack })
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
		o.failed = within(o.failed, s.concerned)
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

// oldCode returns the tree that stands for the code without the work. An exit status may be a
// formatter's, so for that the tree has the files that changed only in white space and comments.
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
// are now. It returns the tests that cannot speak for the change, as they expected something else.
func (l *lab) withOldTests(ctx context.Context, s *suite, suspects []string) (doubtful []string, err error) {
	var green, asked []string
	if s.Before.Tests != nil && s.byTest() {
		green = s.Before.Tests.Passed
		asked = within(slices.Concat(green, s.Before.Tests.Failed), slices.Concat(s.Edited, suspects))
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
	o := s.read(r, slices.Concat(without(green, asked), asked), asked)
	if !o.answered {
		l.skipf("`%s` gives no result with the tests as they were", s.Gate.Command)
		return slices.Concat(s.Rewritten, asked), nil
	}
	if r.Status == gate.Green {
		return s.Rewritten, nil
	}
	// A panic ends a run, so the tests after it are absent through no fault of their own.
	failures := leaves(o.failed)
	if len(failures) == 0 {
		failures = leaves(o.absent)
	}
	for _, test := range within(failures, green) {
		l.proof.Broken = append(l.proof.Broken, evidence.Failure{Test: test, Output: o.gist(test)})
	}
	return slices.Concat(s.Rewritten, o.failed, o.absent), nil
}

// confirm runs a trial again. If one of the telling tests fails again, those of shown that do are the proof.
func (l *lab) confirm(ctx context.Context, s *suite, t trial, telling, shown []string) (bool, error) {
	t.again = true
	o, err := l.try(ctx, s, t)
	if err != nil {
		return false, err
	}
	if len(l.failing(o, telling, crash)) == 0 {
		if flaky := within(telling, o.passed); len(flaky) > 0 {
			l.skipf("%s is flaky: it both fails and passes without the change", s.title(flaky[0]))
		}
		return false, nil
	}
	for _, test := range within(shown, o.failed) {
		l.proof.ShownBy = append(l.proof.ShownBy, s.title(test))
	}
	return true, nil
}

func (s *suite) title(test string) string {
	if !s.byTest() {
		return test
	}
	return Title(test)
}
