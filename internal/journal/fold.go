package journal

import (
	"cmp"
	"slices"
	"time"

	"ralph/internal/plan"
	"ralph/internal/workflow"
)

// Apply folds one event into the state. It accepts any event in any order.
func (s *State) Apply(e Event) {
	if s.End.Status == Running && e.Type != Started && e.Type != Abandoned {
		s.Elapsed += e.Time.Sub(s.UpdatedAt)
	}
	s.UpdatedAt = e.Time
	s.applyToRun(e)
	if it := s.Item(e.Item); it != nil {
		s.applyToItem(it, e)
	}
}

func (s *State) applyToRun(e Event) {
	switch {
	case e.Type == Created && e.Run != nil:
		s.Run, s.CreatedAt = *e.Run, e.Time
	case e.Type == Started && e.Start != nil:
		s.Start, s.StartedAt, s.End = *e.Start, e.Time, End{Status: Running}
		s.Iterations, s.Checks, s.Paused, s.WaitUntil = 0, nil, false, time.Time{}
		s.Streak = Streak{}
	case e.Type == Yielded && e.Streak != nil:
		s.Streak = *e.Streak
	case e.Type == Ended && e.End != nil:
		s.End, s.Checks = *e.End, nil
	case e.Type == Abandoned:
		s.End, s.Checks = End{Status: Interrupted}, nil
	case e.Type == Planned && e.Plan != nil:
		s.replan(e.Plan)
	case e.Type == Landed && e.Landing != nil:
		s.land(e.Landing)
	case e.Type == Observed && e.Landing != nil:
		s.View, s.Shown = e.Landing.View, e.Landing.View
		if e.Landing.NewBar {
			s.Bar = s.View
		}
	case e.Type == Published && e.Landing != nil:
		s.Published, s.Shown, s.Behind = e.Landing.Commit, e.Landing.View, e.Text
	case e.Type == TurnStarted && e.Turn != nil:
		s.Turns++
		if e.Turn.Fresh {
			s.Iterations++
		}
	case e.Type == TurnEnded && e.Turn != nil && e.Reply != nil:
		s.Usage = s.Usage.Plus(e.Reply.Usage)
		if e.Reply.Free && e.Turn.Fresh {
			s.Iterations = max(s.Iterations-1, 0)
		} else if !e.Reply.Usage.Priced {
			s.Unpriced++
		}
	case e.Type == GatesStarted && e.Check != nil:
		s.CheckCount++
		s.Checks = append(s.Checks, RunningCheck{*e.Check, e.Item, e.Time})
	case e.Type == GatesEnded && e.Check != nil:
		s.Checks = slices.DeleteFunc(s.Checks, func(c RunningCheck) bool { return c.ID == e.Check.ID })
	case e.Type == GatesAdded:
		s.Start.Gates = slices.Concat(s.Start.Gates, e.Gates)
	case e.Type == Waiting:
		s.WaitUntil, s.WaitReason = e.Until, e.Text
	case e.Type == Paused, e.Type == Resumed:
		s.Paused = e.Type == Paused
	case e.Type == Steered:
		s.Notes = append(s.Notes, e.Text)
	case e.Type == Warned && !slices.Contains(s.Warnings, e.Text):
		s.Warnings = append(s.Warnings, e.Text)
	case e.Type == Flaky && !slices.Contains(s.Flaky, e.Text):
		s.Flaky = append(s.Flaky, e.Text)
	case e.Type == PullRequest:
		s.PullRequest = e.Text
	}
}

func (s *State) applyToItem(it *Item, e Event) {
	if e.Task != nil {
		it.Task, it.Since = *e.Task, e.Time
	}
	switch {
	case e.Type == TurnStarted:
		it.Turn, it.Activity, it.Since = e.Turn, "", e.Time
	case e.Type == Activity:
		it.Activity = e.Text
	case e.Type == TurnEnded && e.Reply != nil:
		it.Turn, it.Activity = nil, ""
		it.Usage = it.Usage.Plus(e.Reply.Usage)
	case e.Type == Failed:
		s.Lessons = append(s.Lessons, Lesson{it.Key, e.Text, e.Notes, e.Time})
		// A crash before the Marked that follows must not buy the item another attempt.
		if step := it.Task.Step; (step == workflow.Blocked || step == workflow.Held) && it != &s.Whole {
			it.mark(plan.State(step))
			it.Why, it.Reason = e.Text, e.Reason
		}
	case e.Type == Landed && e.Landing != nil && it == &s.Whole && len(e.Landing.Done) > 0:
		// A plan that is done in one pass lands once, though a crash comes before its next step.
		it.Task.Step, it.Task.From, it.Task.Tree = workflow.Done, s.View, s.View
	case e.Type == Told:
		it.Told = append(it.Told, e.Text)
	case e.Type == Kept:
		it.Recovery = e.Ref
	case e.Type == Reviewed && e.Review != nil:
		it.Reviews = append(it.Reviews, *e.Review)
		if e.Review.Step == workflow.Validate && it.State == plan.Done {
			it.Validated = true
			if e.Review.Approved && it.Evidence == Gated {
				it.Evidence = Approved
			}
		}
	case e.Type == Marked:
		it.mark(e.State)
		it.Why, it.Reason, it.Evidence = e.Text, e.Reason, e.Evidence
	}
}

// mark changes the item's state. Only a done item has a landing.
func (it *Item) mark(state plan.State) {
	it.State, it.Why, it.Reason = state, "", ""
	if state != plan.Done {
		it.Commit, it.Before, it.After, it.Evidence, it.Validated = "", "", "", "", false
	}
}

// replan follows each item by its key, as ids may be positions that have moved.
// An item whose state the owner changed starts anew.
func (s *State) replan(p *Plan) {
	known := make(map[string]*Item, len(s.Items))
	for _, it := range s.Items {
		known[it.Key] = it
	}
	s.Items, s.byID = make([]*Item, len(p.Items)), make(map[string]*Item, len(p.Items))
	for i, o := range p.Items {
		it := cmp.Or(known[o.Key], &Item{})
		if it.State != o.State {
			it.mark(o.State)
			it.Task = Task{}
		}
		it.Outline = o
		s.Items[i], s.byID[o.ID] = it, it
	}
	s.Manual, s.Tip, s.View = p.Manual, p.Tip, p.View
	s.Origin, s.Bar = cmp.Or(s.Origin, p.View), cmp.Or(s.Bar, p.View)
	if p.Owner {
		s.Published, s.Shown, s.Behind, s.Bar = p.Tip, p.View, "", p.View
	}
}

func (s *State) land(l *Landing) {
	s.Tip, s.View, s.Lessons = cmp.Or(l.Commit, s.Tip), l.View, nil
	if l.NewBar {
		s.Bar = l.View
	}
	for _, id := range l.Done {
		if it := s.byID[id]; it != nil {
			it.mark(plan.Done)
			it.Commit, it.Before, it.After, it.Evidence = l.Commit, l.Before, l.View, l.Evidence
			it.Task.Position = workflow.Position{Step: workflow.Done, Attempts: it.Task.Attempts + 1}
		}
	}
}
