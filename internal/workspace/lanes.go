package workspace

import (
	"context"

	"ralph/internal/git"
	"ralph/internal/worker"
)

// lanes keeps work in private checkouts, so it is all in its trees.
type lanes struct{ base }

// Lanes returns the workspace in which agents never touch the owner's files.
func Lanes(p Parts) Workspace { return lanes{base{p, p.Checkout.Repo}} }

func (l lanes) Refresh(_ context.Context, w *Work) error {
	if l.enter(w, false); w.From == "" {
		h := l.Log.Head()
		w.Base, w.From, w.Tree = h.Tip, h.Verified, h.Verified
	}
	return nil
}

func (l lanes) Rebase(ctx context.Context, w *Work) ([]string, error) {
	h := l.Log.Head()
	m, err := l.merge(ctx, *w, h.Verified)
	if err == nil && len(m.Conflicts) == 0 {
		w.Base, w.From, w.Tree = h.Tip, h.Verified, m.Tree
	}
	return m.Conflicts, err
}

func (lanes) Baseline(ctx context.Context, w *Work, m Measurer) error {
	if err := m.Ready(ctx, w.From); err != nil {
		return err
	}
	m.Soon(w.From)
	return nil
}

func (lanes) Serve(_ context.Context, _ *Work, req worker.Turn, serve func(worker.Turn) (worker.Reply, error)) (worker.Reply, error) {
	return serve(req)
}

func (l lanes) Merge(ctx context.Context, w Work, onto git.ID) (m Merged, err error) {
	m, err = l.merge(ctx, w, onto)
	m.Start = w.From
	return m, err
}

func (lanes) Locate(name string) string { return name }

func (lanes) Discard(w *Work) { w.Tree, w.Dropped = w.From, true }

func (lanes) Leftovers(context.Context, Work) ([]git.Change, error) { return nil, nil }
