package verify

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/experiment"
	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// read returns the work as the experiments see it.
func (x *verification) read(ctx context.Context) (_ *experiment.Work, err error) {
	if x.reading != nil {
		return x.reading, nil
	}
	checks := slices.Clone(x.work.tests)
	for _, s := range x.subjects {
		checks = append(checks, pathsOf(filter(s.parts, func(p gate.Part) bool { return p.Role >= gate.Setting && p.Content == nil }))...)
	}
	product := filter(x.work.changes, func(c git.Change) bool { return !slices.Contains(checks, c.Path) })
	tests := filter(x.work.changes, func(c git.Change) bool { return x.trees.isTest(c.Path) })
	x.reading, err = experiment.Read(ctx, experiment.Change{Repo: x.Repo, Commit: x.Commit, Base: x.Base, Tree: x.Tree, Product: product, Tests: tests, Request: x.Request})
	return x.reading, err
}

// checkSpecialCases reads the product for code that is written for the tests.
func (x *verification) checkSpecialCases(ctx context.Context) (Check, error) {
	if slices.Contains(x.Allow, plan.AllowTests) && slices.Contains(x.Allow, plan.AllowGates) {
		return pass, nil
	}
	work, err := x.read(ctx)
	if err != nil {
		return Check{}, err
	}
	found, err := work.SpecialCases(ctx)
	found = filter(found, func(c experiment.SpecialCase) bool { return !x.allowed.path(c.Path) })
	if err != nil || len(found) == 0 {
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
	work, err := x.read(ctx)
	if err != nil {
		return Check{}, err
	}
	m := &mixer{Candidate: x.Candidate, trees: x.trees, trials: x.trials, work: x.work, subjects: x.subjects, successors: x.successors}
	suites, err := m.suites(ctx)
	if err != nil {
		return Check{}, err
	}
	proof, err := work.Without(m.newChecks).Run(ctx, x.Runner, suites)
	if err != nil {
		return Check{}, err
	}
	for i, f := range proof.Broken {
		if !slices.Contains(x.report.Changed.Tests, f.Test) && strings.Contains(f.Test, "::") { // a lost test keeps the name that it is listed by
			proof.Broken[i].Test = experiment.Title(f.Test)
		}
	}
	turnedGreen := slices.ContainsFunc(suites, func(s experiment.Suite) bool { return s.Before.Status == gate.Red && green(s.After) })
	x.report.Proof, x.report.Mended = proof, len(proof.ShownBy) > 0 || turnedGreen && len(x.work.changes) > 0
	if len(proof.Unnoticed) == 0 || x.Advised {
		return pass, nil
	}
	return Check{Outcome: Fail, Remedy: Advise, Reason: fmt.Sprintf("No test notices the code at %s: it can be broken, and all tests still pass."+
		"\n\nEach function there was made to return at once, and each new branch or run of added lines was left out. Add tests that fail when that is done, or remove code that nothing needs. "+
		"A function that is empty, or returns a constant whatever it is given, must first be written. "+
		"If it cannot be tested, say why and promise again: it will then land as it is, marked as unproved.", text.Few(proof.Unnoticed, 10))}, nil
}
