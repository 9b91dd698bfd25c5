package ui

import (
	"ralph/internal/control"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// toFill is the placeholder for the owner's text in a command.
const toFill = ` "..."`

// Remedies returns the commands that would each settle a blocked or held item.
func Remedies(it *journal.Item) []string {
	switch {
	case it.State == plan.Held:
		return []string{command("accept", it.ID), answer(it), command("retry", it.ID)}
	case NeedsOwner(it):
		return []string{answer(it), command("retry", it.ID)}
	}
	return nil
}

func answer(it *journal.Item) string {
	return command("answer", About(control.Answer, it).Items...) + toFill
}

// An Advice is a command to type, and what it is for.
type Advice struct{ Command, Purpose string }

// Next returns the commands that the owner is likely to need next, in order.
func Next(s *journal.State) []Advice {
	next := decisions(s)
	switch {
	case s.End.Status == journal.Running && s.Hosted() != nil:
		return append(next, Advice{"ralph start", "If that conversation has stopped, to go on in any"}, Advice{"ralph cancel", "To end the loop"})
	case s.End.Status == journal.Running:
		return append(next, Advice{"ralph log -f", "To watch"})
	case GoOn(s) != "":
		return append(next, Advice{GoOn(s), "To go on"})
	case s.Path != "" && len(Finished(s)) > 0:
		next = append(next, Advice{"ralph revise ITEM" + toFill, "To ask for a change"})
	}
	return append(next, Advice{"ralph report", "To see each change and its evidence"})
}

// GoOn returns the command that goes on with a run, or "" if it is running or has nothing left to do.
func GoOn(s *journal.State) string {
	if s.End.Status == journal.Running || s.End.Status == journal.Complete {
		return ""
	}
	return text.Plain(s.Start.Command)
}

// decisions returns the commands for what waits for the owner.
func decisions(s *journal.State) (next []Advice) {
	const named = 5
	if waiting := needs(s); len(waiting) > 0 && asks(waiting[0]) {
		next = append(next, Advice{answer(waiting[0]), "To answer " + Label(waiting[0].ID)})
	}
	blocked, rest := first(ids(InState(s, plan.Blocked)), named)
	if rest > 0 || s.Final.State == plan.Blocked {
		next = append(next, Advice{command("retry"), "To give all that is blocked a new budget"})
	} else if len(blocked) > 0 {
		next = append(next, Advice{command("retry", blocked...), "To try again, once the cause is dealt with"})
	}
	if held, _ := first(ids(InState(s, plan.Held)), named); len(held) > 0 {
		next = append(next, Advice{command("accept", held...), "To take held work as it is (answer or retry has it redone)"})
	}
	if len(s.Proposals) > 0 {
		next = append(next, Advice{command("accept", s.Proposals[0].ID), "To make a proposal an item (dismiss drops it)"})
	}
	return next
}

func ids(items []*journal.Item) []string {
	ids := make([]string, len(items))
	for i, it := range items {
		ids[i] = it.ID
	}
	return ids
}
