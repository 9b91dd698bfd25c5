package workspace

import (
	"context"
	"fmt"
	"time"

	"ralph/internal/journal"
	"ralph/internal/runlog"
	"ralph/internal/worker"
	"ralph/internal/workflow"
)

// overCheckout keeps work in lanes that start from the owner's checkout, uncommitted files included.
type overCheckout struct {
	lanes
	branch Branch
}

// OverCheckout returns the workspace of lanes whose verified tree follows the owner's checkout.
func OverCheckout(p Parts, branch Branch) Workspace {
	return overCheckout{lanes{base{p, p.Checkout.Repo}}, branch}
}

// Refresh takes in the owner's edits, if the gates are still to see them.
func (o overCheckout) Refresh(ctx context.Context, w *Work) error {
	follow := o.branch.Follow
	if !w.Writing() && (w.Step == workflow.Validate || w.Step == workflow.Land && w.From == w.Tree) {
		follow = o.branch.Away
	}
	if err := follow(ctx); err != nil {
		return err
	}
	return o.lanes.Refresh(ctx, w)
}

// Serve gives the lane a HEAD that holds the owner's uncommitted files. So `git diff` there
// shows only the work, and `git reset --hard` or `git stash` takes nothing of theirs away.
func (o overCheckout) Serve(ctx context.Context, w *Work, req worker.Turn, serve func(worker.Turn) (worker.Reply, error)) (worker.Reply, error) {
	committed, err := o.Checkout.TreeOf(ctx, w.Base)
	if err == nil && committed != w.From {
		// With a fixed date a correction gets the same commit, and so finds its lane as it was left.
		at := runlog.Get(o.Log, func(s *journal.State) time.Time { return s.CreatedAt })
		req.Base, err = o.repo.ScratchAt(ctx, w.From, w.Base, "Uncommitted files that the work starts from", at)
	}
	if err != nil {
		return worker.Reply{}, fmt.Errorf("commit the checkout's files for the lane: %w", err)
	}
	return serve(req)
}
