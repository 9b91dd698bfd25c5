package workspace

import (
	"context"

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

func (o overCheckout) Serve(ctx context.Context, w *Work, req worker.Turn, serve func(worker.Turn) (worker.Reply, error)) (worker.Reply, error) {
	return o.serveOn(ctx, w, "Uncommitted files that the work starts from", req, serve)
}
