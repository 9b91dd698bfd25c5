package runlog

import (
	"context"
	"fmt"
	"slices"

	"ralph/internal/gate"
	"ralph/internal/gatepool"
	"ralph/internal/journal"
)

// Gates records the runs of gates in a Log. It implements gatepool.Recorder.
type Gates struct{ Log *Log }

// Started records that a run of gates begins, and returns what records its end.
func (g Gates) Started(ctx context.Context, r gatepool.Request, lane int) (log string, ended func([]gate.Result) error, err error) {
	check := journal.Check{Purpose: r.Purpose, Lane: lane, Tree: r.Tree}
	err = g.Log.AppendIf(ctx, journal.Event{Type: journal.GatesStarted, Item: r.Item, Check: &check}, func(s *journal.State, _ *journal.Event) bool {
		check.ID = fmt.Sprintf("gates-%04d", s.CheckCount+1)
		check.Log = "logs/" + check.ID + ".log"
		return true
	})
	return g.Log.Path(check.Log), func(results []gate.Result) error {
		done := check
		for _, r := range results {
			done.Results = append(done.Results, journal.GateResult{
				Name: r.Gate.Name, Command: r.Gate.Command, Green: r.Status == gate.Green, Summary: r.Summary, Tests: r.Tests.Ran(), Took: r.Took,
			})
		}
		return g.Log.Append(ctx, journal.Event{Type: journal.GatesEnded, Item: r.Item, Check: &done})
	}, err
}

// Warn records a warning.
func (g Gates) Warn(ctx context.Context, text string) error { return g.Log.Warnf(ctx, "%s", text) }

// Flaky records, once, that a gate is flaky.
func (g Gates) Flaky(ctx context.Context, text string) error {
	return g.Log.AppendIf(ctx, journal.Event{Type: journal.Flaky, Text: text},
		func(s *journal.State, _ *journal.Event) bool { return !slices.Contains(s.Flaky, text) })
}
