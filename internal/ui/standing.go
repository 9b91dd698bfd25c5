package ui

import (
	"cmp"
	"fmt"
	"time"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// Name returns what the run is called: its plan's title, its file or its prompt.
func Name(s *journal.State) string { return title(cmp.Or(s.Title, s.Path, s.Prompt, s.ID)) }

// Headline says in a few words where the run stands at the time now.
func Headline(s *journal.State, now time.Time) (Tone, string) {
	switch s.End.Status {
	case journal.Complete:
		return Good, "Complete"
	case journal.Stopped:
		if s.End.Reason == journal.Errored {
			return Bad, "Stopped by an error"
		}
		return Warn, Join(": ", "Stopped", stopReason(s.End.Reason))
	case journal.Running:
		switch {
		case s.Stopping:
			return Warn, "Stopping"
		case s.Hosted() != nil:
			return Busy, "Waiting for its conversation since " + clock(s.Hosted().Since, now)
		case s.Paused:
			return Warn, "Paused"
		case s.WaitUntil.After(now):
			return Warn, "Waiting until " + clock(s.WaitUntil, now)
		}
		return Busy, "Running"
	}
	return Warn, "Interrupted"
}

func stopReason(r journal.Reason) string {
	return cmp.Or(map[journal.Reason]string{
		journal.ItemsBlocked:  "blocked work needs you",
		journal.ItemsHeld:     "held items need your word",
		journal.Ready:         "ready to go on",
		journal.HiddenRed:     "the hidden tests have not passed",
		journal.Stalled:       "stalled, with no change to the code",
		journal.MaxIterations: "out of iterations",
		journal.MaxCost:       "the cost limit was reached",
		journal.MaxTime:       "the time limit was reached",
		journal.UsageLimit:    "the agent's usage limit did not lift",
		journal.OwnerStopped:  "as you asked",
		journal.AgentStopped:  "the agent asked to",
		journal.RedAtStart:    "a gate was red before the run began",
		journal.GatesRed:      "the gates are red on the final tree",
		journal.NotValidated:  "the closing validation did not approve",
		journal.BranchBehind:  "the branch could not be moved up to the work",
	}[r], Spaced(r))
}

// stopDetail returns what there is to add to the headline and the questions.
func stopDetail(s *journal.State) string {
	if s.End == s.Rest() || asks(&s.Final) && s.End.Detail == text.Brief(s.Final.Why) {
		return ""
	}
	return s.End.Detail
}

// Progress returns how many items are done, of those that are the run's to do.
func Progress(s *journal.State) (done, total int) {
	return s.Count(plan.Done), len(s.Items) - s.Count(plan.Skipped) - s.Count(plan.Manual)
}

// Elapsed returns the time spent inside invocations, up to now if one is running.
func Elapsed(s *journal.State, now time.Time) time.Duration {
	if s.End.Status != journal.Running {
		return s.Elapsed
	}
	return s.Elapsed + max(now.Sub(s.UpdatedAt), 0)
}

// TimeLeft guesses from the pace so far how long the open items will take, or
// returns "" when there is nothing to go by.
func TimeLeft(s *journal.State) string {
	finished, open := len(Finished(s)), s.Count(plan.Open)
	if s.End.Status != journal.Running || finished == 0 || open == 0 {
		return ""
	}
	left := s.Elapsed / time.Duration(finished) * time.Duration(open)
	switch {
	case left < time.Minute:
		return "under a minute left"
	case left < 59*time.Minute:
		return fmt.Sprintf("about %.0fm left", left.Minutes())
	}
	return "about " + Duration(max(left, time.Hour)) + " left"
}

// Tally returns the count of items in each state, such as "3 of 5 done, 2 blocked".
func Tally(s *journal.State) string {
	done, total := Progress(s)
	return Join(", ", fmt.Sprintf("%d of %d done", done, total), Unnoticed(s), Undone(s))
}

// Unnoticed returns a phrase that counts the items with code that no test notices, or "" if there are none.
func Unnoticed(s *journal.State) string {
	n := 0
	for _, it := range s.Items {
		if len(it.Proof.Unnoticed) > 0 {
			n++
		}
	}
	if n == 0 {
		return ""
	}
	return fmt.Sprintf("%d with code that no test notices", n)
}

// Undone returns the counts of the items that are not done, or "" if all are.
func Undone(s *journal.State) string {
	var counts []string
	for _, state := range []plan.State{plan.Blocked, plan.Held, plan.Open, plan.Manual, plan.Skipped} {
		if n := s.Count(state); n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, state))
		}
	}
	return Join(", ", counts...)
}
