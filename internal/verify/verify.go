// Package verify decides whether work may land: a candidate and its permissions
// in, a report out. It knows no journal and no mode, and commits nothing.
package verify

import (
	"context"
	"errors"

	"ralph/internal/gate"
	"ralph/internal/gatepool"
	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/proc"
)

// A Runner runs gates, as gatepool.Pool does.
type Runner interface {
	Run(context.Context, gatepool.Request) ([]gate.Result, error)
	Measure(context.Context, gatepool.Request) ([]gate.Result, error)
}

// A Verifier verifies work in the folder Repo.Prefix. It is safe for concurrent use.
type Verifier struct {
	Repo    *git.Repo
	Runner  Runner
	Secrets func() []proc.Secret
}

// Verify applies every check, the rules first.
func (v *Verifier) Verify(context.Context, Candidate, Permissions) (Report, error) {
	return Report{}, errors.ErrUnsupported
}

// Rules applies only the checks that need no run.
func (v *Verifier) Rules(context.Context, []git.Change, Permissions) (Report, error) {
	return Report{}, errors.ErrUnsupported
}

// Suggest adds a warning for each open item that looks as if it needs `allow`.
func Suggest(*plan.Plan, []plan.Gate) {}
