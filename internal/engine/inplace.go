package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"ralph/internal/agent"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/worker"
)

// withIgnoredBooks completes a snapshot of the checkout with the books that git does not see.
func (e *Engine) withIgnoredBooks(snapshot git.ID) (git.ID, error) {
	var changes []git.Change
	for _, b := range e.books {
		if !b.ignored {
			continue
		}
		likely, err := e.Repo.Lookup(context.TODO(), e.state.View, b.path)
		if err != nil {
			return "", err
		}
		entry, err := e.inCheckout(b.path, likely)
		if err != nil {
			return "", err
		}
		changes = append(changes, git.Change{Path: b.path, New: entry})
	}
	return e.Repo.Edit(context.TODO(), snapshot, changes...)
}

// catchUpInPlace follows the checkout. What changed there outside the agent's
// turns is not the task's work, unless it is in a file that the task had changed.
func (t *task) catchUpInPlace(ctx context.Context) error {
	if err := t.sync(); err != nil {
		return err
	}
	branch, head, err := t.Repo.Head(context.TODO())
	if err != nil {
		return err
	}
	if t.settings.Commit && branch != t.state.Branch {
		return fmt.Errorf("the checkout has left %s, where this run works in place: switch back, and run the same command again", t.state.Branch)
	}
	now, err := t.local.Snapshot(context.TODO())
	if err == nil {
		now, err = t.withIgnoredBooks(now)
	}
	if err != nil {
		return err
	}
	from := now
	if t.From != "" {
		own, err := t.code(t.From, t.Tree)
		if err != nil {
			return err
		}
		if from, err = t.Repo.Edit(context.TODO(), now, undo(own)...); err != nil {
			return err
		}
	}
	if from, err = t.withBooks(from, t.state.View, written); err != nil {
		return err
	}
	t.Base, t.From, t.Tree = head, from, now
	if own, err := t.code(from, now); err != nil || len(own) > 0 || t.Asked != "" {
		return err
	}
	return t.observe(ctx)
}

// observe takes a checkout that holds none of the task's work as the view, and
// learns what the gates say of it while they still can run there.
func (t *task) observe(ctx context.Context) error {
	if t.From != t.state.View {
		leftovers := slices.ContainsFunc(t.state.Items, func(it *journal.Item) bool {
			return it.Task.InPlace && !it.State.Settled() && it.Task.From != it.Task.Tree
		})
		t.emit(journal.Event{Type: journal.Observed, Landing: &journal.Landing{View: t.From, NewBar: !leftovers}})
	}
	if !t.Writing() || t.Fixing {
		return nil
	}
	if err := t.baseline(ctx, t.From); err != nil {
		return err
	}
	if _, err := t.measure(ctx, check{item: t.item.ID, purpose: "before", tree: t.From, gates: verifyGate(t.spec()), here: true}); err != nil {
		return err
	}
	// What the gates wrote is not the agent's work either.
	now, err := t.local.Snapshot(context.TODO())
	if err == nil {
		t.From, err = t.withIgnoredBooks(now)
	}
	t.Tree = t.From
	return err
}

// tidyInPlace follows a turn in the checkout. The agent's commits are taken off
// the branch, and what a read-only agent wrote is undone; refs keep both.
//
// A conversation that never answered may have been closed long ago, so what has
// happened in the checkout since is not put down to it.
func (t *task) tidyInPlace(reply *worker.Reply, turn *journal.Turn, readOnly bool) (err error) {
	if reply.Tree, err = t.withIgnoredBooks(reply.Tree); err != nil || turn.Hosted && reply.End == agent.Interrupted {
		return err
	}
	if err := t.unwind(reply, turn.Hosted); err != nil || !readOnly {
		return err
	}
	wrote, err := t.Repo.Diff(context.TODO(), t.Tree, reply.Tree)
	wrote = slices.DeleteFunc(wrote, func(c git.Change) bool { return c.Path == t.InRoot(t.plan.Files.Loop) })
	if err != nil || len(wrote) == 0 {
		return err
	}
	if err := t.keepTree(reply.Tree, "changed during a read-only turn"); err != nil {
		return err
	}
	t.warnf("Changes made during a read-only turn were undone (%s), and are kept at %s.", some(paths(wrote)), t.item.Recovery)
	for _, c := range wrote {
		err = errors.Join(err, t.Repo.Restore(context.TODO(), c.Path, c.Old))
	}
	return err
}

// unwind takes the agent's commits off the branch. Where ralph started the agent
// they carry its address; in the owner's own conversation, all are the agent's.
func (t *task) unwind(reply *worker.Reply, hosted bool) error {
	branch, head, err := t.Repo.Head(context.TODO())
	if err != nil || head == t.Base || head == "" || branch == "" || branch != t.state.Branch {
		return err
	}
	to := head
	for to != "" && to != t.Base {
		commit, err := t.Repo.ReadCommit(context.TODO(), to)
		if err != nil {
			return err
		}
		if commit.CommitterEmail != worker.AgentEmail && !hosted {
			break
		}
		if to == head {
			reply.Message = commit.Message
		}
		if to = ""; len(commit.Parents) > 0 {
			to = commit.Parents[0]
		}
	}
	if to == head || hosted && to != t.Base {
		return nil
	}
	if err := t.keepCommit(head); err != nil {
		return err
	}
	return t.Repo.Unwind(context.TODO(), branch, head, to)
}
