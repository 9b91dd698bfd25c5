package plan

import "cmp"

// Phase is how far a plan that tracks its own run has come.
type Phase string

// The phases, as a checklist's frontmatter spells them.
const (
	Draft      Phase = "draft"
	Approved   Phase = "approved"
	InProgress Phase = "in_progress"
	Stuck      Phase = "blocked"
	Finished   Phase = "done"
)

// DefaultModel is the confirmed model, or effort, of a plan that leaves it to the agent.
const DefaultModel = "default"

// Status is the state of the run, for a format that keeps it in the plan file.
// In any other, Phase is empty.
type Status struct {
	Phase         Phase
	Iteration     int
	MaxIterations int

	SuggestedModel, SuggestedEffort string
	Model, Effort                   string // as confirmed, once
}

// Unfinished reports whether the plan tracks its own run, and that run is not over.
func (s Status) Unfinished() bool { return s.Phase != "" && s.Phase != Finished }

// In returns the status in another phase. A plan that tracks no run stays as it is.
func (s Status) In(phase Phase) Status {
	if s.Phase != "" {
		s.Phase = phase
	}
	return s
}

// Confirmed returns the model and effort that the plan has confirmed, or else the given
// ones. Each is "" where the choice is left to the agent.
func (s Status) Confirmed(model, effort string) (string, string) {
	chosen := func(confirmed, given string) string {
		if choice := cmp.Or(confirmed, given); choice != DefaultModel {
			return choice
		}
		return ""
	}
	return chosen(s.Model, model), chosen(s.Effort, effort)
}

// Begun returns the status of a run that starts, with the model and effort settled.
func (s Status) Begun(model, effort string) Status {
	s.Iteration = max(s.Iteration, 1)
	s.Model, s.Effort = cmp.Or(s.Model, model, DefaultModel), cmp.Or(s.Effort, effort, DefaultModel)
	return s.In(InProgress)
}

// Retried returns the status with one more iteration, and whether the plan allows
// it. A run that began at the limit still gets its first retry.
func (s Status) Retried(first bool) (next Status, allowed bool) {
	next = s.In(InProgress)
	next.Iteration = max(s.Iteration, min(s.Iteration+1, s.MaxIterations))
	return next, next.Iteration < s.MaxIterations || first && s.Iteration >= s.MaxIterations
}
