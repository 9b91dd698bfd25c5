package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/prompt"
	"ralph/internal/review"
	"ralph/internal/source"
	"ralph/internal/text"
	"ralph/internal/workflow"
	"ralph/internal/workspace"
)

// A choiceDriver lets the agent pick its item, which it names by marking it as done.
// The item that the engine picked only stands in until then.
type choiceDriver struct{ itemDriver }

func (d choiceDriver) choosing() bool { return d.t.Step == workflow.Implement }

func (d choiceDriver) brief(b *prompt.Brief) {
	d.itemDriver.brief(b)
	if b.Choose = d.choosing(); !b.Choose {
		return
	}
	ready := d.t.slot.Ready(d.t.after())
	d.t.e.Log.Read(func(s *journal.State) {
		for _, it := range s.Items {
			if !it.State.Settled() && it.Key != d.t.Key && !ready[it.Key] && len(b.Avoid) < review.BatchSize {
				b.Avoid = append(b.Avoid, text.OneLine(it.Title, 80))
			}
		}
	})
}

// follow also finds the item that the agent has declared blocked, or regressed.
func (d choiceDriver) follow(ctx context.Context, a answer) (verdict, error) {
	switch {
	case !d.choosing():
	case a.blocked:
		for _, it := range d.t.plan().Items {
			if _, noted := a.Notes[it.Key]; noted || slices.Contains(a.Blocked, it.Key) {
				_, err := d.retarget(ctx, it.Key)
				return passed, err
			}
		}
	case !a.touched && len(a.Reopened) > 0 && len(a.Done) == 0:
		return d.reopen(ctx, a.Claims)
	case !a.changed && a.Entry != "" && a.promise == "" && len(a.Done) == 0:
		return d.blockAll(ctx, a.Entry)
	}
	return d.itemDriver.follow(ctx, a)
}

func (d choiceDriver) judge(a answer) verdict {
	switch t := d.t; {
	case !d.choosing():
	case a.done && len(a.Done) == 0:
		return workflow.Verdictf(workflow.Refuse, "No item is marked as passing in %s.\n\nMark the one that you finished.", t.plan().Path)
	case a.done && a.Entry == "" && t.plan().Policy.RequireProgress:
		return d.noEntry()
	}
	return d.itemDriver.judge(a)
}

// reopen records a turn that did nothing but find passing items regressed.
// That is no failure, so a fresh context follows, free of charge.
func (d choiceDriver) reopen(ctx context.Context, c source.Claims) (verdict, error) {
	t, u := d.t, c.Update(d.t.e.Unstarted)
	u.Entry = c.Entry
	if err := t.updatePlan(ctx, "chore(ralph): reopen what regressed", u); err != nil {
		return verdict{}, err
	}
	t.Start, t.Feedback = "", ""
	return verdict{Outcome: workflow.Redo}, nil
}

// blockAll reads a progress entry with no change and no promise as the agent's word that no open item can go on.
func (d choiceDriver) blockAll(ctx context.Context, entry string) (verdict, error) {
	t, why := d.t, "The agent found no item that can go on without you: "+strings.TrimSpace(entry)
	for _, it := range t.plan().Items {
		if it.Key != t.Key && t.e.Log.Item(it.Key).State == plan.Open {
			if err := t.e.Log.Note(ctx, it.Key, journal.Event{Type: journal.Marked, State: plan.Blocked, Text: text.OneLine(why, 300)}); err != nil {
				return verdict{}, err
			}
		}
	}
	return verdict{Outcome: workflow.GiveUp, Asked: true, Why: why}, nil
}

// demand is that of the item which the work has marked so far. With none, no item's paths or verify command apply.
func (d choiceDriver) demand(ctx context.Context, w workspace.Work) (demand, error) {
	if d.choosing() {
		c, err := d.t.e.claims(ctx, w)
		if err != nil {
			return demand{}, err
		}
		if !slices.Contains(c.Done, w.Key) {
			w.Key = cmp.Or(c.Done...)
		}
	}
	return d.itemDriver.demand(ctx, w)
}
