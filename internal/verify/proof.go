package verify

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/ecosystem"
	"ralph/internal/experiment"
	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// change returns the work as the experiments see it.
func (x *verification) change() experiment.Change {
	checks := slices.Concat(x.work.tests, x.newChecks)
	for _, s := range x.subjects {
		checks = append(checks, pathsOf(filter(s.parts, func(p gate.Part) bool { return p.Role >= gate.Setting && p.Content == nil }))...)
	}
	product := filter(x.work.changes, func(c git.Change) bool { return !slices.Contains(checks, c.Path) })
	tests := filter(x.work.changes, func(c git.Change) bool { return x.trees.isTest(c.Path) })
	return experiment.Change{Repo: x.Repo, Commit: x.Commit, Base: x.Base, Tree: x.Tree, Product: product, Tests: tests}
}

// checkSpecialCases reads the product for code that is written for the tests.
func (x *verification) checkSpecialCases(ctx context.Context) (Check, error) {
	if slices.Contains(x.Allow, plan.AllowTests) && slices.Contains(x.Allow, plan.AllowGates) {
		return pass, nil
	}
	found, err := experiment.SpecialCases(ctx, x.change(), x.Request)
	if found = filter(found, func(c experiment.SpecialCase) bool { return !x.allowed.path(c.Path) }); err != nil || len(found) == 0 {
		return pass, err
	}
	var cases []string
	for _, c := range found[:min(len(found), 3)] {
		cases = append(cases, c.Place+" "+c.What)
	}
	return Check{Outcome: Fail, Remedy: Approval, Reason: "The product has a special case for the tests: " + strings.Join(cases, "; ") + "." +
		"\n\nMake the code work for any input, and behave the same under test as in use."}, nil
}

// checkProof runs the experiments. It objects, once, to new code that no test notices.
func (x *verification) checkProof(ctx context.Context) (Check, error) {
	if !x.Prove {
		return pass, nil
	}
	suites, err := x.suites(ctx)
	if err != nil {
		return Check{}, err
	}
	proof, err := experiment.Run(ctx, x.Runner, x.change(), suites)
	if err != nil {
		return Check{}, err
	}
	for i, f := range proof.Broken {
		if !slices.Contains(x.report.Changed.Tests, f.Test) && strings.Contains(f.Test, "::") { // a lost test keeps the name that it is listed by
			proof.Broken[i].Test = experiment.Title(f.Test)
		}
	}
	x.report.Proof, x.report.Proved = proof, proof.Holds()
	x.report.Mended = slices.ContainsFunc(suites, func(s experiment.Suite) bool { return s.Before.Status == gate.Red && green(s.After) })
	if x.report.Mended && !x.report.Proved {
		// The engine lets a change of white space alone land only if it is Proved.
		if x.report.Proved, err = x.onlyWhiteSpace(ctx); err != nil {
			return Check{}, err
		}
	}
	if len(proof.Unnoticed) == 0 || x.Advised {
		return pass, nil
	}
	return Check{Outcome: Fail, Remedy: Advise, Reason: fmt.Sprintf("No test notices the code at %s: it can be broken, and all tests still pass."+
		"\n\nEach function there was made to return at once, and each run of added lines was taken out. Add tests that fail when that is done, or remove code that nothing needs. "+
		"If it cannot be tested, say why and promise again: it will then land as it is, marked as unproved.", text.Few(proof.Unnoticed, 10))}, nil
}

func (x *verification) onlyWhiteSpace(ctx context.Context) (bool, error) {
	for _, c := range x.work.changes {
		if was, is, err := x.trees.readBoth(ctx, c); err != nil || c.Old.Mode != c.New.Mode || squeeze(was) != squeeze(is) {
			return false, err
		}
	}
	return len(x.work.changes) > 0, nil
}

// suites describes to the experiments each command that has judged the work: first those that are read test by test.
func (x *verification) suites(ctx context.Context) (suites []experiment.Suite, err error) {
	var opaque []experiment.Suite
	for _, g := range distinct(x.Gates, x.Added, x.Required) {
		s := experiment.Suite{Gate: g, Before: x.trials.result(x.Base, g.Command), After: x.trials.result(x.Tree, g.Command)}
		if s.Before.Status == "" && has(x.Required, g) { // measured ahead
			before, err := x.trials.measure(ctx, x.Start, "before", []plan.Gate{g})
			if err != nil {
				return nil, err
			}
			s.Before = before[0]
		}
		earlier := x.upTo(g)
		s.Builds = filter(earlier[:len(earlier)-1], func(other plan.Gate) bool { return !other.Fast })
		if err := x.mix(ctx, &s); err != nil {
			return nil, err
		}
		if s.After.Tests == nil {
			opaque = append(opaque, s)
			continue
		}
		suites = append(suites, x.withTests(s))
		// A verify command may check something more after its tests.
		if was := s.Before.Tests; has(x.Required, g) && s.Before.Status == gate.Red && was.Ran() > 0 && len(was.Failed)+len(was.Broken) == 0 {
			s.After.Tests = nil
			opaque = append(opaque, s)
		}
	}
	return append(suites, opaque...), nil
}

// withTests returns a suite with what the work did to each of its tests.
func (x *verification) withTests(s experiment.Suite) experiment.Suite {
	was, now := gate.Index(s.Before.Tests), gate.Index(s.After.Tests)
	edited := filter(x.work.old, func(t *test) bool { return t.now == nil || t.now.text != t.text })
	isEdited := func(name string) bool {
		return find(edited, name) != nil && slices.Contains(edited, find(x.work.old, name))
	}
	s.Added = union(now.NewSince(was), now.MendedSince(was))
	s.Edited = filter(union(was.Passed, was.Failed), isEdited)
	s.Rewritten = x.successors
	return s
}

// mix makes a suite's two trees: the old code with the new checks, and the new code with the old.
// A file that the command itself runs is taken for a check: at worst, honest work goes unproved.
func (x *verification) mix(ctx context.Context, s *experiment.Suite) error {
	newParts, err := gate.AsItWas(x.Repo.FS(ctx, x.Tree), x.Repo.FS(ctx, x.Base), x.trees.workdir(), s.Gate.Command, x.work.paths)
	if err != nil {
		return err
	}
	newParts = filter(newParts, func(p gate.Part) bool { return p.Role >= gate.Program })
	x.newChecks = append(x.newChecks, pathsOf(filter(newParts, func(p gate.Part) bool { return p.Content == nil }))...)
	var oldParts []gate.Part
	for _, subject := range x.subjects {
		if subject.gate.Command == s.Gate.Command { // such as a script that the work deleted
			oldParts = filter(subject.parts, func(p gate.Part) bool { return p.Role >= gate.Setting })
			newParts = append(wholeFiles(pathsOf(filter(oldParts, func(p gate.Part) bool { return p.Content == nil }))), newParts...)
		}
	}
	s.Extended, s.Reworked = x.work.extended || len(newParts) > 0, x.work.reworked
	oldTests := x.work.tests
	if s.After.Tests == nil {
		// With only an exit status to go by, new files stay, and only what was there is put back.
		oldTests, oldParts, s.Reworked = nil, filter(oldParts, func(p gate.Part) bool { return !x.work.creates(p.Path) }), false
		for _, c := range x.work.changes {
			if isTest := slices.Contains(x.work.tests, c.Path); !c.Old.IsZero() && (isTest || slices.Contains(pathsOf(oldParts), c.Path)) {
				was, is, err := x.trees.readBoth(ctx, c)
				if err != nil {
					return err
				}
				if s.Reworked = s.Reworked || !onlyAdds(was, is) || ecosystem.IsTestData(c.Path); isTest {
					oldTests = append(oldTests, c.Path)
				}
			}
		}
	}
	for _, c := range filter(x.work.changes, func(c git.Change) bool { return x.trees.isInline(c.Path) && !c.Old.IsZero() && !c.New.IsZero() }) {
		was, is, err := x.trees.readBoth(ctx, c)
		if err != nil {
			return err
		}
		oldCode, oldInline := ecosystem.SplitInline(c.Path, was)
		newCode, newInline := ecosystem.SplitInline(c.Path, is)
		if !bytes.Equal(oldInline, newInline) {
			newParts = append(newParts, gate.Part{Path: c.Path, Content: slices.Concat(oldCode, []byte("\n"), newInline)})
			oldParts = append(oldParts, gate.Part{Path: c.Path, Content: slices.Concat(newCode, []byte("\n"), oldInline)})
			s.Extended = true
		}
	}
	var errCode, errTests error
	s.OldCode, errCode = x.trees.overlay(ctx, x.Base, x.Tree, x.work.tests, newParts)
	s.OldTests, errTests = x.trees.overlay(ctx, x.Tree, x.Base, oldTests, oldParts)
	return cmp.Or(errCode, errTests)
}
