package integrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ralph/internal/evidence"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/runlog"
	"ralph/internal/source"
	"ralph/internal/text"
	"ralph/internal/workflow"
)

// ErrMoved means that the verified tree is no longer the one that the work was verified on.
var ErrMoved = errors.New("the verified tree has moved")

// A Landing is verified work, and what to record with it.
type Landing struct {
	Key     string       // of its task
	Onto    git.ID       // the verified tree that it was verified against
	Tree    git.ID       // the tree that passed
	Changes []git.Change // the work, as a change of that tree's code

	Done    []string // the keys of the items that it finishes
	Update  source.Update
	Message Message

	Notes    []journal.Note
	Evidence journal.Evidence
	Proof    evidence.Proof
	Changed  evidence.Changed
	Retained []evidence.Retained
}

// Land commits the work and returns the commit's subject, unless the owner or
// another landing has come first: then it returns ErrMoved.
func (b *Branch) Land(ctx context.Context, l Landing) (subject string, err error) {
	err = b.alone(ctx, func() error {
		if err := b.sync(ctx); err != nil {
			return err
		}
		h := b.Log.Head()
		if h.Verified != l.Onto {
			return ErrMoved
		}
		if it := b.Log.Item(l.Key); it.Key != l.Key || !it.Workable() {
			return runlog.ErrWithdrawn
		}
		var ids []string
		for _, key := range l.Done {
			ids = append(ids, h.Spec(key).ID)
		}
		l.Update = l.update()
		message := l.compose(h.Plan, b.repo.Prefix, ids)
		subject, _, _ = strings.Cut(message, "\n")
		if err := b.record(ctx, l, message, ids); err != nil {
			return err
		}
		return b.mark(ctx, h.Plan, l.Update)
	})
	return subject, err
}

// Update changes only the plan files. With nothing to change it does nothing.
func (b *Branch) Update(ctx context.Context, subject string, u source.Update) error {
	return b.alone(ctx, func() error {
		before := b.Log.Head().Plan
		if err := b.update(ctx, subject, u); err != nil {
			return err
		}
		return b.mark(ctx, before, u)
	})
}

// mark journals each item whose state differs between the plan before and the present one, unless the journal
// has that state. Besides the items of u, a format may change others: an epic closes with its last task.
func (b *Branch) mark(ctx context.Context, before *plan.Plan, u source.Update) error {
	for i, now := range b.Log.Head().Plan.Items {
		if now.State == before.Items[i].State {
			continue
		}
		it, key, state := b.Log.Item(now.Key), now.Key, now.State
		if it.State == state || state == plan.Blocked && u.States[key] != state { // the journal may have moved on from its backlog
			continue
		}
		event := journal.Event{Type: journal.Marked, Item: it.ID, State: state}
		if state != plan.Done {
			why := cmp.Or(u.Notes[key], u.Why, "it follows another item")
			event.Text, event.Task = text.Brief(why), &journal.Task{Position: workflow.Position{Attempts: it.Task.Attempts}, Feedback: "It passed once, and was reopened: " + why}
		}
		if err := b.Log.Append(ctx, event); err != nil {
			return err
		}
	}
	return nil
}

// Flush writes to the plan files what only the journal knows of: failed attempts, and blocked items.
func (b *Branch) Flush(ctx context.Context) error {
	return b.alone(ctx, func() error {
		if err := b.sync(ctx); err != nil || b.agentInCheckout() {
			return err
		}
		return b.update(ctx, "chore(ralph): record what did not land", source.Update{})
	})
}

// Reopen gives an item a state that asks for work, and the task to go on with.
func (b *Branch) Reopen(ctx context.Context, key string, state plan.State, task journal.Task, why string) error {
	return b.alone(ctx, func() error { return b.reopen(ctx, key, state, task, why) })
}

// reopen changes the plan file first, so that no crash leaves the item done there.
func (b *Branch) reopen(ctx context.Context, key string, state plan.State, task journal.Task, why string) error {
	h := b.Log.Head()
	it := h.Spec(key)
	if it.ID == "" {
		return nil // the owner has removed it
	}
	if it.State != plan.Open {
		subject := "chore(ralph): reopen " + commitText(it.ID, 60)
		if err := b.update(ctx, subject, source.Update{States: map[string]plan.State{key: plan.Open}}); err != nil {
			return fmt.Errorf("reopen %s: %w", it.ID, err)
		}
	}
	if err := b.Log.Append(ctx, journal.Event{Type: journal.Marked, Item: it.ID, State: state, Text: why, Task: &task}); err != nil || state != plan.Open {
		return err
	}
	return b.mark(ctx, h.Plan, source.Update{})
}

func (b *Branch) update(ctx context.Context, subject string, u source.Update) error {
	h := b.Log.Head()
	return b.record(ctx, Landing{Tree: h.Verified, Update: u, Retained: h.Retained}, subject+"\n", nil)
}

// record writes l.Update into the plan files of l.Tree, commits the result with message, journals it and moves
// the owner's branch. Every landing and every change of ralph's to the plan goes through it. ids are those of l.Done.
func (b *Branch) record(ctx context.Context, l Landing, message string, ids []string) error {
	h, u := b.Log.Head(), withBacklog(b.Log, l.Update)
	tree, err := b.Source.Copy(ctx, l.Tree, h.Verified, source.Written)
	if err == nil {
		tree, err = b.Source.Record(ctx, tree, h.Plan, u)
	}
	if err != nil || tree == h.Verified && len(ids) == 0 {
		return err
	}
	next, err := b.Source.Load(ctx, tree)
	if err == nil {
		err = next.Err()
	}
	if err == nil && u.Add == nil && !slices.EqualFunc(next.Items, h.Plan.Items, func(a, b plan.Item) bool { return a.Key == b.Key }) {
		err = errors.New("that would add, remove or move items")
	}
	if err != nil {
		return fmt.Errorf("update the plan: %w", err)
	}
	landed := journal.Landing{Verified: tree, Before: h.Verified, Done: ids, Notes: l.Notes, Evidence: l.Evidence, Proof: l.Proof, Changed: l.Changed, Retained: l.Retained}
	landed.Subject, _, _ = strings.Cut(message, "\n")
	parent := h.Tip
	if l.Evidence != "" && b.Commit {
		parent, err = b.belowBookkeeping(ctx, l.Key)
	}
	if err == nil {
		landed.Commit, err = b.commit(ctx, l, parent, tree, message)
	}
	if err != nil {
		return fmt.Errorf("commit %q: %w", landed.Subject, err)
	}
	landed.Replaces = landed.Commit != "" && parent != h.Tip
	if len(l.Changes) > 0 && b.Snapshot != nil { // the checkout has changed in other ways too
		if landed.Before, err = b.repo.Edit(ctx, l.Tree, git.Undo(l.Changes)...); err != nil {
			return err
		}
	}
	if err := b.pinTip(ctx, landed.Commit); err != nil {
		return err
	}
	event := journal.Event{Type: journal.Landed, Item: h.Spec(l.Key).ID, Landing: &landed, Parsed: next}
	err = b.Log.AppendIf(ctx, event, func(s *journal.State, e *journal.Event) bool {
		if landed.Unwritten = len(s.Lessons) - len(u.Failures); u.Add != nil {
			e.Plan = outline(s, next)
			e.Plan.Tip, e.Plan.Verified = cmp.Or(landed.Commit, s.Tip), tree
		}
		return true
	})
	if err != nil {
		return err
	}
	return b.fastForward(ctx)
}

// withBacklog adds to an update what the journal knows and the plan files do not.
func withBacklog(log *runlog.Log, u source.Update) source.Update {
	states := map[string]plan.State{}
	log.Read(func(s *journal.State) {
		u.Failures = s.Lessons
		for i, it := range s.Items {
			if it.State == plan.Blocked && s.Plan.Items[i].State == plan.Open {
				states[it.Key] = plan.Blocked
			}
		}
	})
	maps.Copy(states, u.States)
	u.States = states
	return u
}
