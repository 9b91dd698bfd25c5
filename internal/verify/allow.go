package verify

import (
	"path"
	"slices"

	"ralph/internal/plan"
	"ralph/internal/rules"
)

// An allowance is what an item's `allow` lets its work change.
type allowance struct {
	entries []string
	trees   trees
}

// path reports whether there is a path or glob that covers a file.
func (a allowance) path(file string) bool {
	return slices.ContainsFunc(a.entries, func(pattern string) bool {
		return plan.AllowsPath(pattern) && rules.Covers(path.Join(a.trees.workdir(), pattern), file)
	})
}

// tests reports whether the work may remove or weaken the tests in a file.
func (a allowance) tests(file string) bool {
	return slices.Contains(a.entries, plan.AllowTests) || a.path(file)
}

// part reports whether the work may change a file of a gate.
func (a allowance) part(file string) bool {
	return slices.Contains(a.entries, plan.AllowGates) || a.path(file) || a.trees.isTest(file) && a.tests(file)
}
