package schedule

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"ralph/internal/control"
	"ralph/internal/journal"
	"ralph/internal/runlog"
)

func TestAFaultIsNotLostToAStop(t *testing.T) {
	halt, fault := control.Haltf(journal.MaxTime, "time is up"), errors.New("the disk is full")
	for name, c := range map[string]struct {
		windingDown func(context.Context) error
		want        error
	}{
		"work that was only cancelled": {func(ctx context.Context) error { return fmt.Errorf("run the gates: %w", context.Cause(ctx)) }, halt},
		"work that was withdrawn":      {func(context.Context) error { return runlog.ErrWithdrawn }, halt},
		"both at once":                 {func(ctx context.Context) error { return errors.Join(context.Cause(ctx), fault) }, fault},
		"work that could not be kept":  {func(context.Context) error { return fault }, fault},
	} {
		g := NewGroup(t.Context())
		g.Go(func(ctx context.Context) error {
			<-ctx.Done()
			return c.windingDown(ctx)
		})
		err := g.Finish(halt)
		if _, halts := errors.AsType[*control.Halt](err); !errors.Is(err, c.want) || halts == errors.Is(err, fault) {
			t.Errorf("%s: got %v, want only %v", name, err, c.want)
		}
	}
}

func TestAFaultEndsTheOthersAndIsReportedOnce(t *testing.T) {
	g, fault := NewGroup(t.Context()), errors.New("the disk is full")
	g.Go(func(context.Context) error { return fault })
	g.Go(func(context.Context) error { return errors.New("the disk is full") })
	<-g.Context.Done()
	if err := g.Finish(context.Cause(g.Context)); err == nil || err.Error() != fault.Error() {
		t.Errorf("got %v, want %v", err, fault)
	}
}
