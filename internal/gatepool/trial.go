package gatepool

import (
	"context"
	"fmt"
	"time"

	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/plan"
)

// cachedTrials is enough for the experiments of each item that may be waiting to land.
const cachedTrials = 512

// A Trial asks what the last of some gates says of a tree that was made for an experiment.
type Trial struct {
	Commit, Tree git.ID
	Gates        []plan.Gate   // those before the last run only for what they build
	Round        int           // a trial is run once for each round, to tell a flake
	Limit        time.Duration // for all of them
}

// An Outcome is the answer to a Trial.
type Outcome struct {
	gate.Result
	Cost time.Duration // the time that all its gates took, when they did run
}

// Try runs a trial in a lane, unless it has been run on this code. Failure is what a trial
// looks for, so a red one is not repeated alone, not recorded, and says nothing of any gate.
func (p *Pool) Try(ctx context.Context, t Trial) (Outcome, error) {
	j, err := p.newJob(ctx, Request{Commit: t.Commit, Tree: t.Tree, Gates: t.Gates, Tolerate: plan.Commands(t.Gates), InLane: true})
	if err != nil {
		return Outcome{}, err
	}
	j.limit, j.recorder = t.Limit, Unrecorded{}
	question := fmt.Sprint(j.question(), t.Round)
	unlock, err := p.measuring.lock(ctx, question)
	if err != nil {
		return Outcome{}, err
	}
	defer unlock()
	if known, ok := p.trials.Get(question); ok {
		return known, nil
	}
	r, err := p.run(ctx, j, anyLane)
	if err != nil {
		return Outcome{}, err
	}
	var o Outcome
	for _, o.Result = range r.results {
		o.Cost += o.Took
	}
	if len(r.results) < len(j.Gates) && o.Status != gate.SetupFailed { // the time ran out in a gate that only builds
		o.Result = gate.Result{Gate: j.Gates[len(j.Gates)-1], Status: gate.TimedOut}
	}
	if len(r.voided) == 0 && ran(o.Result) {
		p.trials.Add(question, o)
	}
	return o, nil
}

// Unrecorded is a Recorder that keeps nothing. Output goes to each lane's own log.
type Unrecorded struct{}

// Started implements Recorder.
func (Unrecorded) Started(context.Context, Request, int) (string, func([]gate.Result) error, error) {
	return "", func([]gate.Result) error { return nil }, nil
}

// Warn implements Recorder.
func (Unrecorded) Warn(context.Context, string) error { return nil }

// Flaky implements Recorder.
func (Unrecorded) Flaky(context.Context, string) error { return nil }
