package integrate

import (
	"context"
	"fmt"
	"maps"
	"slices"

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

// Forecast returns tree with the plan files as they will be after the landings, in that order.
// It passes over those that have been made.
func Forecast(ctx context.Context, o Options, tree git.ID, landings ...Landing) (git.ID, error) {
	h := o.Log.Head()
	tree, err := o.Source.Copy(ctx, tree, h.Verified, source.Written)
	landings = slices.DeleteFunc(slices.Clone(landings), func(l Landing) bool { return h.Spec(l.Key).State.Settled() })
	for i := 0; i < len(landings) && err == nil; i++ {
		u := landings[i].update()
		if i == 0 {
			u = withBacklog(o.Log, u)
		}
		tree, err = o.Source.Record(ctx, tree, h.Plan, u)
	}
	if err != nil {
		return "", fmt.Errorf("work out the plan's next state: %w", err)
	}
	return tree, nil
}
