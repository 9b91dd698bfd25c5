package ui

import (
	"encoding/json"
	"io"
	"path/filepath"

	"ralph/internal/evidence"
	"ralph/internal/journal"
	"ralph/internal/plan"
)

type statusJSON struct {
	Run           string           `json:"run"`
	Plan          string           `json:"plan"`
	Branch        string           `json:"branch"`
	State         journal.Status   `json:"state"`
	StopReason    journal.Reason   `json:"stop_reason"`
	WaitingFor    string           `json:"waiting_for,omitempty"` // "conversation"
	Iterations    int              `json:"iterations"`
	MaxIterations int              `json:"max_iterations"`
	Cost          *float64         `json:"cost_usd"`
	Proposals     []proposalJSON   `json:"proposals"`
	Steering      []string         `json:"steering"`
	Items         []statusItemJSON `json:"items"`
	Closing       closingJSON      `json:"closing"`
}

// closingJSON is what belongs to the plan as a whole.
type closingJSON struct {
	Reason string         `json:"reason"`
	Hidden []string       `json:"hidden_failing"`
	Notes  []journal.Note `json:"notes"`
}

type statusItemJSON struct {
	ID       string           `json:"id"`
	Title    string           `json:"title"`
	State    plan.State       `json:"state"`
	Step     string           `json:"step"`
	Attempts int              `json:"attempts"`
	Commit   string           `json:"commit"`
	Evidence journal.Evidence `json:"evidence"`
	Reason   string           `json:"reason"`
	Reviews  []string         `json:"reviews"`
	Proof    evidence.Listing `json:"proof"`
	Notes    []journal.Note   `json:"notes"`
}

type proposalJSON struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	From  string `json:"from"`
}

// StatusJSON prints a run for scripts. Every key but waiting_for is always there; the cost is
// null until some turn has reported one.
func StatusJSON(w io.Writer, home journal.Home, s *journal.State) error {
	out := statusJSON{
		Run: s.ID, Plan: s.Path, Branch: s.Branch, State: s.End.Status, StopReason: s.End.Reason,
		Iterations: s.Iterations, MaxIterations: s.Start.MaxIterations,
		Closing:   closingJSON{s.Final.Why, array(s.Final.Task.Hidden), array(s.Final.Said())},
		Proposals: make([]proposalJSON, len(s.Proposals)), Steering: array(s.Notes), Items: make([]statusItemJSON, len(s.Items)),
	}
	for i, p := range s.Proposals {
		out.Proposals[i] = proposalJSON{p.ID, p.Title, p.From}
	}
	if s.End.Status == journal.Running && s.Hosted() != nil {
		out.WaitingFor = "conversation"
	}
	if s.Usage.Priced {
		out.Cost = &s.Usage.Cost
	}
	for i, it := range s.Items {
		reviews := []string{}
		for _, r := range it.Reviews {
			reviews = append(reviews, filepath.Join(home.Dir(s.ID), r.File))
		}
		out.Items[i] = statusItemJSON{
			ID: it.ID, Title: it.Title, State: it.State, Step: it.Step(), Attempts: it.Task.Attempts,
			Commit: string(it.Commit), Evidence: it.Evidence, Reason: it.Why, Reviews: reviews, Notes: array(it.Said()),
			Proof: it.Proof.List(it.Changed),
		}
	}
	return writeJSON(w, out)
}

func writeJSON(w io.Writer, v any) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	return enc.Encode(v)
}
