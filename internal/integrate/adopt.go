package integrate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/evidence"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/source"
	"ralph/internal/workflow"
)

// Load takes up the plan where the journal left it. A new run gets its plan from Sync.
// No other call may be under way.
func (b *Branch) Load(ctx context.Context) (err error) {
	s := b.Log.State()
	tree := s.Verified
	if tree == "" {
		return nil
	}
	if b.Snapshot == nil { // an earlier invocation in place left the owner's uncommitted files in it
		if tree, err = b.verifiedAt(ctx, s.Head, s.Tip, nil); err != nil {
			return err
		}
	}
	if s.Plan, err = b.Source.Load(ctx, tree); err == nil {
		err = s.Plan.Err()
	}
	if err != nil {
		return fmt.Errorf("the plan of run %s cannot be read (%w): delete %s to start a new run", s.ID, err, b.Log.Path(""))
	}
	// A crash may have come between a change of the plan and the event that tells of it.
	out := outline(s, s.Plan)
	if (s.Trusted == "" || s.End.Status == journal.Complete) && tree == s.Verified && slices.EqualFunc(out.Items, s.Items, func(o journal.Outline, it *journal.Item) bool { return o.Key == it.Key && o.State == it.State }) {
		return nil
	}
	if out.Verified = tree; s.Trusted != "" {
		changes, err := b.Source.Code(ctx, s.Trusted, tree)
		if err == nil {
			out.Retained, err = b.Retain(ctx, s.Trusted, tree, changes)
		}
		if err != nil {
			return err
		}
	}
	return b.Log.Append(ctx, journal.Event{Type: journal.Planned, Plan: out, Parsed: s.Plan})
}

// outline returns the items of the plan next, with the states that the run gives them. A state
// that has changed in the file is taken from the file. Any other is taken from the journal,
// which knows states that a file cannot show.
func outline(s *journal.State, next *plan.Plan) *journal.Plan {
	known := map[string]plan.State{}
	if s.Plan != nil {
		for _, was := range s.Plan.Items {
			// Done in the journal and open in a file is a reopening that a crash cut short.
			if it := s.Keyed(was.Key); it != nil && was.State == plan.Open && (!it.State.Settled() || next.Path == "") {
				known[was.Key] = it.State
			}
		}
	}
	out := &journal.Plan{Tip: s.Tip, Verified: s.Verified, Retained: s.Retained, Retains: true}
	for _, it := range next.Items {
		if it.State == plan.Open {
			it.State = cmp.Or(known[it.Key], plan.Open)
		}
		out.Items = append(out.Items, journal.Outline{ID: it.ID, Key: it.Key, Title: it.Title, State: it.State, DependsOn: it.DependsOn, Issue: it.Issue})
	}
	for _, problem := range next.Problems {
		if len(problem.LeftOut) > 0 {
			out.LeftOut = append(out.LeftOut, fmt.Sprintf("%s:%d: %s", next.Path, max(problem.Line, 1), problem.Message))
		}
	}
	for _, c := range next.Checks {
		if len(c.Commands) == 0 && !c.Done {
			out.Manual = append(out.Manual, c.Text)
		}
	}
	return out
}

// adopt makes the owner's commit the tip, and tree, whose plan is next, the verified
// tree. Landings that never reached their branch go through the gates again, on top of it.
func (b *Branch) adopt(ctx context.Context, tip, tree git.ID, next *plan.Plan) error {
	h := b.Log.Head()
	orphans, err := b.orphans(ctx, h, tip)
	if err != nil {
		return fmt.Errorf("find the landings that %s lacks: %w", b.name, err)
	}
	changes, err := b.repo.Diff(ctx, cmp.Or(h.Verified, tree), tree)
	if err != nil {
		return err
	}
	retained := stillRetained(h, changes)
	caughtUp := tip != h.Tip || h.Tip == h.BranchTip
	// The event names the tree now, so that the log anchors it. Its items are filled in under the log's lock.
	out := &journal.Plan{Tip: tip, Verified: tree}
	err = b.Log.AppendIf(ctx, journal.Event{Type: journal.Planned, Plan: out, Parsed: next}, func(s *journal.State, _ *journal.Event) bool {
		*out = *outline(s, next)
		out.Tip, out.Verified, out.Retained, out.Owner = tip, tree, retained, caughtUp
		return true
	})
	if err == nil && !caughtUp { // the branch is still behind, but the files on disk are the verified ones
		err = b.Log.Append(ctx, journal.Event{Type: journal.FastForwarded, Text: h.Behind, Landing: &journal.Landing{Commit: h.BranchTip, Verified: tree}})
	}
	if err != nil {
		return err
	}
	for _, it := range orphans {
		if err := b.reopen(ctx, it.Key, plan.Open, it.Task, "your branch moved before it got there"); err != nil {
			return err
		}
	}
	return b.pinTip(ctx, b.Log.Head().Tip)
}

// orphans returns the items whose commits the owner's branch never got and tip
// lacks, each with the task that will land it again.
func (b *Branch) orphans(ctx context.Context, h journal.Head, tip git.ID) (orphans []journal.Item, err error) {
	if h.Tip == h.BranchTip || h.Tip == tip {
		return nil, nil
	}
	lost, err := b.repo.Log(ctx, strings.TrimPrefix(string(h.BranchTip)+".."+string(h.Tip), ".."))
	if err != nil {
		return nil, err
	}
	if _, err := b.Checkout.Keep(ctx, "unpublished", h.Tip); err != nil {
		return nil, err
	}
	for _, spec := range h.Plan.Items {
		it := b.Log.Item(spec.Key)
		if !slices.ContainsFunc(lost, func(c git.Commit) bool { return c.ID == it.Commit }) {
			continue
		}
		if kept, err := b.repo.IsAncestor(ctx, it.Commit, tip); err != nil {
			return nil, err
		} else if kept {
			continue
		}
		it.Task.Position, it.Task.From = workflow.Position{Step: workflow.Land, Attempts: max(it.Task.Attempts-1, 0)}, it.Before
		if it.Task.Tree, err = b.Source.Copy(ctx, it.After, it.Before, source.Written); err != nil {
			return nil, err
		}
		orphans = append(orphans, it)
	}
	return orphans, nil
}

// Observe makes tree, which is the checkout as it has been left, the verified tree. Changes
// that a blocked or held item left there are not the owner's, so the tests and gates that they alter are retained.
func (b *Branch) Observe(ctx context.Context, tree git.ID) error {
	return b.alone(ctx, func() error { return b.observe(ctx, tree) })
}

func (b *Branch) observe(ctx context.Context, tree git.ID) error {
	h := b.Log.Head()
	if tree == h.Verified {
		return nil
	}
	changes, err := b.repo.Diff(ctx, h.Verified, tree)
	if err != nil {
		return err
	}
	var owners, agents []git.Change
	for _, c := range changes {
		if left, err := b.leftByAgent(ctx, c, true); err != nil {
			return err
		} else if left {
			agents = append(agents, c)
		} else {
			owners = append(owners, c)
		}
	}
	retained := stillRetained(h, owners)
	if len(agents) > 0 {
		more, err := b.Retain(ctx, h.Verified, tree, agents)
		if err != nil {
			return err
		}
		retained = append(retained, more...)
	}
	return b.Log.Append(ctx, journal.Event{Type: journal.Observed, Landing: &journal.Landing{Verified: tree, Retained: retained}})
}

// stillRetained returns the retained tests and gates, less those whose files the
// owner has changed, since the owner may change what judges the work.
func stillRetained(h journal.Head, changes []git.Change) []evidence.Retained {
	return slices.DeleteFunc(slices.Clone(h.Retained), func(r evidence.Retained) bool {
		return slices.ContainsFunc(changes, func(c git.Change) bool { return slices.Contains(r.Paths, c.Path) })
	})
}
