package journal

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"ralph/internal/evidence"
	"ralph/internal/plan"
	"ralph/internal/workflow"
)

// Apply folds one event into the state. It accepts any event in any order.
func (s *State) Apply(e Event) {
	if s.End.Status == Running && e.Type != Started && e.Type != Abandoned {
		s.Elapsed += e.Time.Sub(s.UpdatedAt)
	}
	s.UpdatedAt = e.Time
	s.Plan = cmp.Or(e.Parsed, s.Plan)
	s.applyToRun(e)
	s.applyToTrust(e)
	s.applyToNotes(e)
	if it := s.Item(e.Item); it != nil {
		s.applyToItem(it, e)
		s.Streak.apply(it, e)
	}
	s.applyToEnd(e)
}

func (s *State) applyToRun(e Event) {
	switch {
	case e.Type == Created && e.Run != nil:
		s.Run, s.CreatedAt = *e.Run, e.Time
	case e.Type == Started && e.Start != nil:
		s.Start, s.StartedAt, s.End = *e.Start, e.Time, End{Status: Running}
		s.Iterations, s.Checks, s.Paused, s.WaitUntil = 0, nil, false, time.Time{}
		s.Streak, s.Wasted, s.Stopping, s.Idle = Streak{}, Waste{}, false, ""
		s.RedGates, s.RedBaseline = nil, false
		for _, it := range s.All() {
			it.IdleAttempts = 0
		}
	case e.Type == Yielded && e.Streak != nil:
		s.Streak = *e.Streak
	case e.Type == Ended && e.End != nil:
		s.End, s.Checks, s.Stopping = *e.End, nil, false
	case e.Type == Abandoned:
		s.End, s.Checks, s.Stopping = End{Status: Interrupted}, nil, false
	case e.Type == Planned && e.Plan != nil:
		s.replan(e.Plan)
	case e.Type == Landed && e.Landing != nil:
		if s.land(e.Landing); e.Plan != nil {
			s.replan(e.Plan)
		}
	case e.Type == Observed && e.Landing != nil:
		s.Verified, s.CheckoutTree = e.Landing.Verified, e.Landing.Verified
		s.Retained = e.Landing.Retained
	case e.Type == FastForwarded && e.Landing != nil:
		s.BranchTip, s.CheckoutTree, s.Behind = e.Landing.Commit, e.Landing.Verified, e.Text
	case e.Type == TurnStarted && e.Turn != nil:
		s.Turns, s.Idle = s.Turns+1, ""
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
		if e.Item == "" && e.Check.Purpose == "baseline" && slices.ContainsFunc(e.Check.Results, func(r GateResult) bool { return !r.Green }) {
			s.RedBaseline = true
		}
	case e.Type == GatesAdded:
		s.Start.Gates = slices.Concat(s.Start.Gates, e.Gates)
	case e.Type == Waiting:
		s.WaitUntil, s.WaitReason = e.Until, e.Text
	case e.Type == LaneIdle:
		s.Idle = e.Text
	case e.Type == Wasted && e.Reason == Conflicted:
		s.Wasted.Conflicts++
	case e.Type == Wasted:
		s.Wasted.Overlap++
	case e.Type == Paused, e.Type == Resumed:
		s.Paused = e.Type == Paused
	case e.Type == Stopping:
		s.Stopping = true
	case e.Type == Warned && !slices.Contains(s.Warnings, e.Text):
		s.Warnings = append(s.Warnings, e.Text)
	case e.Type == Flaky && !slices.Contains(s.Flaky, e.Text):
		s.Flaky = append(s.Flaky, e.Text)
	case e.Type == Notice && e.Reason == RedAtStart:
		s.RedGates, s.RedBaseline = append(s.RedGates, e.Text), true
	case e.Type == PullRequest:
		s.PullRequest = e.Text
	}
	if s.PullRequest != "" && (e.Type == PullRequest || e.Type == Ended) {
		s.Published = s.Tip
	}
}

// applyToTrust counts the events that void the closing gates, and follows Trusted in an old journal.
func (s *State) applyToTrust(e Event) {
	switch {
	case e.Type == Started, e.Plan != nil, e.Type == Marked && e.Task != nil:
		s.Epoch++
	case e.Type == Ended && s.End.Status == Complete: // an old journal records no epoch
		s.Final.Task.Epoch = s.Epoch
	}
	switch s.retains = s.retains || e.Plan != nil && e.Plan.Retains; {
	case s.retains:
		s.Trusted = ""
	case e.Plan != nil && (e.Plan.Owner || s.Trusted == ""), e.Landing != nil && e.Landing.Trusted:
		s.Trusted = s.Verified
	}
}

func (s *State) applyToItem(it *Item, e Event) {
	if e.Task != nil {
		it.Task, it.Since = *e.Task, e.Time
	}
	if e.Type == Landed && e.Landing != nil && e.Landing.Evidence != "" {
		it.IdleAttempts = 0
	}
	if e.Type == Failed || e.Type == Marked {
		s.Marks++
	}
	switch {
	case e.Type == TurnStarted:
		if it.Turn, it.Activity, it.Since = e.Turn, "", e.Time; it == &s.Final {
			it.Why, it.Reason = "", ""
		}
	case e.Type == Stepped && e.Reason == Asked:
		it.Why, it.Reason = e.Text, e.Reason
	case e.Type == Activity:
		it.Activity = e.Text
	case e.Type == TurnEnded && e.Reply != nil:
		it.Turn, it.Activity = nil, ""
		it.Usage = it.Usage.Plus(e.Reply.Usage)
	case e.Type == Failed:
		if it.IdleAttempts++; !e.Idle {
			it.IdleAttempts = 0
		}
		s.Lessons = append(s.Lessons, Lesson{it.Key, e.Text, e.Notes, e.Time})
		// A crash before the Marked that follows must not buy the item another attempt.
		if step := it.Task.Step; (step == workflow.Blocked || step == workflow.Held) && it != &s.Final {
			it.mark(plan.State(step))
			it.Why, it.Reason = e.Text, e.Reason
		}
	case e.Type == Landed && e.Landing != nil && it == &s.Final && len(e.Landing.Done) > 0:
		// A plan that is done in one pass lands once, though a crash comes before its next step.
		it.Task.Step, it.Task.From, it.Task.Tree = workflow.Done, s.Verified, s.Verified
	case e.Type == Notified:
		it.Notified = append(it.Notified, e.Text)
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

// apply counts what an event of an item adds to the streak, or ends the streak.
func (s *Streak) apply(it *Item, e Event) {
	switch {
	case e.Type == Landed && e.Landing != nil && e.Landing.Evidence != "",
		e.Type == Failed && e.State != "",
		e.Type == Marked && e.State == plan.Open && e.Task != nil:
		*s = Streak{}
	case e.Type == TurnEnded && e.Reply != nil && e.Reply.Idle:
		s.IdleTurns++
	case e.Type == TurnEnded && e.Reply != nil && e.Reply.Changed:
		s.IdleTurns = 0
	case e.Type == Failed:
		if it.Task.Step == workflow.Blocked {
			s.Exhausted++
		}
		if !e.Idle {
			s.IdleItems = nil
		} else if !slices.Contains(s.IdleItems, it.Key) {
			s.IdleItems = append(s.IdleItems, it.Key)
		}
	}
}

// mark changes the item's state. Only a done item has a landing.
func (it *Item) mark(state plan.State) {
	it.State, it.Why, it.Reason, it.IdleAttempts = state, "", "", 0
	if state != plan.Done {
		it.Commit, it.Before, it.After, it.Evidence, it.Validated = "", "", "", "", false
		it.Work, it.Changed, it.Proof = "", evidence.Changed{}, evidence.Proof{}
	}
}

// replan follows each item by its key, as ids may be positions that have moved.
// An item whose state the owner changed starts anew.
func (s *State) replan(p *Plan) {
	known := make(map[string]*Item, len(s.Items))
	for _, it := range s.Items {
		known[it.Key] = it
	}
	reworded := maps.Clone(s.byID) // by id, the items whose keys are gone
	for _, o := range p.Items {
		if it := known[o.Key]; it != nil {
			delete(reworded, it.ID)
		}
	}
	s.Items, s.byID = make([]*Item, len(p.Items)), make(map[string]*Item, len(p.Items))
	s.index, s.Replans = make(map[string]int, len(p.Items)), s.Replans+1
	for i, o := range p.Items {
		it := cmp.Or(known[o.Key], &Item{})
		if was := reworded[o.ID]; was != nil && known[o.Key] == nil { // what the owner told it still holds
			it.Notes, it.Revision = slices.DeleteFunc(slices.Clone(was.Notes), func(n Note) bool { return n.Kind != Answer }), was.Revision
		}
		if it.State != o.State {
			it.mark(o.State)
			it.Task = Task{}
		}
		it.Outline = o
		s.Items[i], s.byID[o.ID], s.index[o.Key] = it, it, i
	}
	s.Manual, s.LeftOut, s.Tip, s.Verified = p.Manual, p.LeftOut, p.Tip, p.Verified
	s.Origin, s.Retained = cmp.Or(s.Origin, p.Verified), p.Retained
	if p.Owner {
		s.BranchTip, s.CheckoutTree, s.Behind = p.Tip, p.Verified, ""
	}
}

func (s *State) land(l *Landing) {
	if l.Replaces {
		s.Replaced = s.Tip
	}
	s.Tip, s.Verified = cmp.Or(l.Commit, s.Tip), l.Verified
	s.Lessons = s.Lessons[len(s.Lessons)-min(max(l.Unwritten, 0), len(s.Lessons)):]
	s.Retained = l.Retained
	for _, id := range l.Done {
		if it := s.byID[id]; it != nil {
			it.mark(plan.Done)
			it.Commit, it.Before, it.After, it.Evidence = l.Commit, l.Before, l.Verified, l.Evidence
			it.Work, it.Changed, it.Proof = it.Task.Tree, l.Changed, l.Proof
			it.Task.Position = workflow.Position{Step: workflow.Done, Attempts: it.Task.Attempts + 1}
		}
	}
}
