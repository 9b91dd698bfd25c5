package integrate

import (
	"context"
	"maps"

	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/source"
)

// update returns all that the landing records in the plan files.
func (l Landing) update() source.Update {
	states := map[string]plan.State{}
	for _, key := range l.Done {
		states[key] = plan.Done
	}
	maps.Copy(states, l.Update.States)
	l.Update.States = states
	return l.Update
}

// Forecast returns l.Tree with the plan files as they will be once it has landed. If l.Onto
// is not the verified tree, it must be the forecast for the landing before.
func (l Landing) Forecast(ctx context.Context, o Options) (git.ID, error) {
	h, u := o.Log.Head(), l.update()
	if l.Onto == h.Verified {
		u = withBacklog(o.Log, u)
	}
	return o.Source.Record(ctx, l.Tree, h.Plan, u)
}
