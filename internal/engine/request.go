package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/workflow"
)

// A Verb is what the owner asks of a run.
type Verb string

// The verbs.
const (
	Stop    Verb = "stop"
	StopNow Verb = "stop_now"
	Cancel  Verb = "cancel" // StopNow, for a conversation's loop
	Pause   Verb = "pause"
	Resume  Verb = "resume"
	Steer   Verb = "steer"
	Retry   Verb = "retry" // with no items: all that are blocked or held
	Accept  Verb = "accept"
)

// A Request is the owner's word to a run, live or not.
type Request struct {
	Verb  Verb     `json:"verb"`
	Items []string `json:"items,omitempty"`
	Text  string   `json:"text,omitempty"`
}

const noteLimit = 2000

// Check refuses a request that the run's state does not allow.
func (r Request) Check(s *journal.State) error {
	if r.Verb == Steer && (strings.TrimSpace(r.Text) == "" || len(r.Text) > noteLimit) {
		return Usagef("a note must have from 1 to %d bytes: put longer guidance in the plan", noteLimit)
	}
	for _, id := range r.Items {
		switch it := s.Item(id); {
		case it == nil || id == "":
			return Usagef("the plan has no item %q: `ralph status` lists them", id)
		case r.Verb == Accept && it.State != plan.Held:
			return Usagef("%s is %s, and only a held item can be accepted: `ralph status` says what each needs", id, it.State)
		case it.State.Settled():
			return Usagef("%s is %s, so there is nothing to retry: reopen it in the plan to have it done again", id, it.State)
		}
	}
	return nil
}

// Handle carries out a request while no run is under way. Accepted items are
// gated and landed at once; no agent is started.
func (e *Engine) Handle(ctx context.Context, r Request) error {
	if r.Verb != Accept {
		e.mu.Lock()
		defer e.mu.Unlock()
		if err := e.sync(); err != nil {
			return err
		}
		return errors.Join(e.handle(r), e.fault)
	}
	return e.invoke(ctx, func(ctx context.Context) error {
		defer e.windDown()
		if err := e.handle(r); err != nil {
			return err
		}
		e.stop(stopped(journal.OwnerStopped, "the same command goes on from here"))
		for _, id := range r.Items {
			if it := e.state.Item(id); it != nil && it.Task.Accepted && it.State == plan.Open {
				e.start(ctx, it)
			}
			if err := e.await(ctx, func() bool { return len(e.tasks) == 0 }); err != nil {
				return err
			}
		}
		return e.halt
	})
}

func (e *Engine) handle(r Request) error {
	switch r.Verb {
	case Stop:
		e.noticef("Stopping after the items under way.")
		e.stop(r.Verb.halt())
	case StopNow, Cancel:
		e.stop(r.Verb.halt())
		e.abort(r.Verb.halt())
	case Pause:
		e.emit(journal.Event{Type: journal.Paused})
	case Resume:
		e.emit(journal.Event{Type: journal.Resumed})
	case Steer:
		e.emit(journal.Event{Type: journal.Steered, Text: r.Text})
	case Accept:
		for _, id := range r.Items {
			if it := e.state.Item(id); it != nil && it.State == plan.Held {
				task := it.Task
				task.Position, task.Accepted = workflow.Position{Step: workflow.Land, Attempts: task.Attempts - 1}, true
				e.emit(journal.Event{Type: journal.Marked, Item: id, State: plan.Open, Text: "accepted", Task: &task})
			}
		}
	case Retry:
		return e.retry(r.Items)
	}
	return nil
}

// retry gives items a new budget. They start from their last work, unless that lowered the bar.
func (e *Engine) retry(ids []string) error {
	named := map[string]bool{}
	for _, id := range ids {
		named[id] = true
	}
	for _, it := range e.state.Items {
		parked := it.State == plan.Blocked || it.State == plan.Held
		if e.tasks[it] != nil || it.Turn != nil || it.State.Settled() || !named[it.ID] && (len(ids) > 0 || !parked) {
			continue
		}
		task := journal.Task{Feedback: it.Task.Feedback}
		if it.State != plan.Held || it.Task.InPlace {
			task.Base, task.From, task.Tree, task.InPlace = it.Task.Base, it.Task.From, it.Task.Tree, it.Task.InPlace
		}
		if err := e.reopen(it, plan.Open, task, ""); err != nil {
			return fmt.Errorf("retry %s: %w", it.ID, err)
		}
	}
	e.streak = streak{}
	if status := e.plan.Status; status.Phase != "" && status.Phase != plan.Finished && len(e.tasks) == 0 {
		status.Phase, status.Iteration = plan.Approved, 0
		return e.updateBooks("", plan.SetStatus{Status: status})
	}
	return nil
}
