package engine

import (
	"ralph/internal/journal"
	"ralph/internal/plan"
)

// graphOf returns p's graph, knowing which items wait for the owner: the plan
// file may have no way to say so.
func (e *Engine) graphOf(p *plan.Plan) *plan.Graph {
	parked := map[string]plan.State{}
	for _, it := range e.state.Items {
		switch {
		case it.Reason == journal.AlreadyDone:
			parked[it.Key] = plan.Done
		case it.State == plan.Blocked || it.State == plan.Held:
			parked[it.Key] = it.State
		}
	}
	return p.GraphWith(parked)
}

// reorder follows an event that may have parked an item, or brought one back.
func (e *Engine) reorder(event journal.Event) {
	moved := event.Type == journal.Planned || event.Type == journal.Marked && event.Reason != journal.ItemsBlocked
	if moved && e.plan.Policy.Ordered {
		e.graph = e.graphOf(e.plan)
	}
}
