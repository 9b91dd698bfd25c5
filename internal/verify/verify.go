// Package verify decides whether work may land: a candidate and its permissions
// in, a report out. It writes no journal, knows no mode, and commits nothing.
//
// It asks by running. A control is a tree that mixes old checks with the new code,
// or new checks with the old code. Reading only decides which controls to run, and
// how to class a test that a control showed to fail.
package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"ralph/internal/evidence"
	"ralph/internal/experiment"
	"ralph/internal/gate"
	"ralph/internal/gatepool"
	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/precommit"
	"ralph/internal/secret"
)

// A Runner runs gates, as gatepool.Pool does.
type Runner interface {
	Run(context.Context, gatepool.Request) ([]gate.Result, error)
	Measure(context.Context, gatepool.Request) ([]gate.Result, error)
	Prefetch(context.Context, gatepool.Request) ([]gate.Result, error)
	Anticipate(ctx context.Context, candidate git.ID, r gatepool.Request) error
	experiment.Runner
}

// A Verifier verifies work in the folder Repo.Prefix. It is safe for concurrent use.
type Verifier struct {
	Repo    *git.Repo
	Runner  Runner
	Secrets func() []secret.Secret
	Hooks   *precommit.Checker // nil: the project's commit checks are not run
}

type check struct {
	name string
	run  func(*verification, context.Context) (Check, error)
}

// checks are in order: each may use what those before it found.
var checks = []check{
	{"rules", (*verification).checkRules},
	{"gates", (*verification).checkGates},
	{"lost tests", (*verification).checkLostTests},
	{"changed gates", (*verification).checkChangedGates},
	{"red tests", (*verification).checkRedTests},
	{"retained", (*verification).checkRetained},
	{"special cases", (*verification).checkSpecialCases},
	{"junk", (*verification).checkJunk},
	{"commit", (*verification).checkCommit},
	{"commit checks", (*verification).checkHooks},
	{"proof", (*verification).checkProof},
}

// Verify applies every check, the rules first.
func (v *Verifier) Verify(ctx context.Context, c Candidate, p Permissions) (Report, error) {
	x := v.start(c, p)
	if err := x.apply(ctx, checks); err != nil {
		return Report{}, err
	}
	for _, list := range []*[]string{&x.report.Changed.Tests, &x.report.Changed.Gates} {
		*list = slices.Compact(slices.Sorted(slices.Values(*list)))
	}
	return x.report, nil
}

// Rules applies only the checks that need no run.
func (v *Verifier) Rules(ctx context.Context, changes []git.Change, p Permissions) (Report, error) {
	x := v.start(Candidate{Changes: changes}, p)
	if err := x.apply(ctx, checks[:1]); err != nil {
		return Report{}, err
	}
	return x.report, nil
}

// A verification is the state of one call of Verify.
type verification struct {
	*Verifier
	Candidate
	Permissions
	report Report

	trees    trees
	trials   *trials
	allowed  allowance
	removals *removalOrders

	work       work
	subjects   []*subject
	retains    []evidence.Retained // what this work adds to Candidate.Retained
	reading    *experiment.Work    // nil until a check has asked for it
	successors []string            // the tests that took the place of one which no longer passes
	excused    []plan.Gate         // from Green, as they are no worse than on Origin
}

func (v *Verifier) start(c Candidate, p Permissions) *verification {
	c.Start = cmp.Or(c.Start, c.Base)
	ts := trees{v.Repo}
	return &verification{
		Verifier: v, Candidate: c, Permissions: p, trees: ts, allowed: allowance{p.Allow, ts},
		trials:   &trials{v.Runner, c.Item, c.Commit, map[resultKey]gate.Result{}},
		removals: &removalOrders{ts, p.Request, c.Changes, map[string]bool{}},
	}
}

// apply runs checks up to the first that does not pass.
func (x *verification) apply(ctx context.Context, checks []check) error {
	for _, c := range checks {
		result, err := c.run(x, ctx)
		if err != nil {
			return err
		}
		result.Name = c.name
		if x.report.Checks = append(x.report.Checks, result); result.Outcome != Pass {
			break
		}
	}
	return nil
}

var pass = Check{Outcome: Pass}

// object returns the objection that a result gives rise to. Only a red gate makes it conclusive.
func object(r gate.Result, remedy Remedy, format string, args ...any) Check {
	c := Check{Outcome: Fail, Remedy: remedy, Reason: fmt.Sprintf(format, args...)}
	if !conclusive(r) {
		c.Outcome = Inconclusive
	}
	if r.Summary != "" {
		c.Reason += "\n\n" + r.Summary
	}
	return c
}

func green(r gate.Result) bool      { return r.Status == gate.Green }
func conclusive(r gate.Result) bool { return r.Status == gate.Green || r.Status == gate.Red }

// fails words a result that was not green.
func fails(r gate.Result) string {
	if conclusive(r) {
		return "fails"
	}
	return "gives no result"
}

func (x *verification) warnf(format string, args ...any) {
	x.report.Warnings = append(x.report.Warnings, fmt.Sprintf(format, args...))
}
