package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"ralph/internal/agent"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/runlog"
	"ralph/internal/text"
	"ralph/internal/worker"
)

// Serve follows a turn in the checkout. The agent's commits are taken off the branch, and
// what a read-only agent wrote is undone. Refs keep both, and what it took of the owner's.
func (p inPlace) Serve(ctx context.Context, w *Work, req worker.Turn, serve func(worker.Turn) (worker.Reply, error)) (worker.Reply, error) {
	if req.InLane = !w.InPlace; req.InLane {
		return serve(req)
	}
	turn := p.Log.Item(w.Key).Turn
	hosted := turn != nil && turn.Hosted
	reserve, err := p.setAside(ctx, req.ID)
	if err != nil {
		return worker.Reply{}, fmt.Errorf("keep a spare of your files: %w", err)
	}
	reply, err := serve(req)
	if err != nil {
		return reply, err
	}
	if reply.Tree, err = p.withIgnored(ctx, reply.Tree); err != nil {
		return reply, err
	}
	away := p.branch.Away(ctx)
	if !req.ReadOnly {
		// In a run that commits, to remove what was never committed cannot be the work. But
		// after an interruption it may be the owner who did it.
		commits := runlog.Get(p.Log, func(s *journal.State) bool { return s.Start.Commit })
		if reply.Tree, err = p.rescue(ctx, *w, reply.Tree, commits && away == nil && reply.End != agent.Interrupted); err != nil {
			return reply, fmt.Errorf("keep your uncommitted work: %w", err)
		}
	}
	// A conversation that never answered may have been closed long ago, so what has
	// happened in the checkout since is not put down to it.
	tidy := away == nil && (!hosted || reply.End != agent.Interrupted)
	if tidy {
		if err := p.unwind(ctx, w, &reply, hosted); err != nil {
			return reply, fmt.Errorf("take the agent's commits off the branch: %w", err)
		}
	}
	if err := p.settle(ctx, reserve); err != nil {
		return reply, fmt.Errorf("look for what the agent removed: %w", err)
	}
	if tidy && req.ReadOnly {
		return reply, p.undo(ctx, *w, reply.Tree)
	}
	return reply, away // with which the turn stays open, until the checkout is back
}

// undo takes back what a read-only turn wrote, which left the checkout at tree.
func (p inPlace) undo(ctx context.Context, w Work, tree git.ID) error {
	wrote, err := p.repo.Diff(ctx, w.Tree, tree)
	wrote = slices.DeleteFunc(wrote, func(c git.Change) bool {
		f, _ := p.Source.File(c.Path)
		return f.Mirror
	})
	if err != nil || len(wrote) == 0 {
		return err
	}
	w.Tree = tree
	if err := p.Keep(ctx, w, "changed during a read-only turn"); err != nil {
		return err
	}
	err = p.Log.Warnf(ctx, "Changes made during a read-only turn were undone (%s), and are kept at %s.", text.Few(git.Paths(wrote), 5), p.Log.Item(w.Key).Recovery)
	for _, c := range wrote {
		err = errors.Join(err, p.repo.Restore(ctx, c.Path, c.Old))
	}
	return err
}

// unwind takes the agent's commits off the branch. Where ralph started the agent
// they carry its address; in the owner's own conversation, all are the agent's.
func (p inPlace) unwind(ctx context.Context, w *Work, reply *worker.Reply, hosted bool) error {
	branch, head, err := p.repo.Head(ctx)
	if err != nil || head == w.Base || head == "" || branch == "" {
		return err
	}
	to := head
	for to != "" && to != w.Base {
		commit, err := p.repo.ReadCommit(ctx, to)
		if err != nil {
			return err
		}
		if commit.CommitterEmail != worker.AgentEmail && !hosted {
			break
		}
		if to == head {
			reply.Message = commit.Message
		}
		to = cmp.Or(commit.Parents...)
	}
	if to == head || hosted && to != w.Base {
		return nil
	}
	if err := p.keepCommit(ctx, w.Key, head); err != nil {
		return err
	}
	return p.repo.Unwind(ctx, branch, head, to)
}
