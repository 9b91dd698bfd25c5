package workspace

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/queue"
	"ralph/internal/runlog"
	"ralph/internal/worker"
)

// lanes keeps work in private checkouts, so it is all in its trees.
type lanes struct{ base }

// Lanes returns the workspace in which agents never touch the owner's files.
func Lanes(p Parts) Workspace { return lanes{base{p, p.Checkout.Repo}} }

func (l lanes) Refresh(_ context.Context, w *Work) error {
	h := l.Log.Head()
	if l.enter(w, false); w.From == "" {
		w.Base, w.From, w.Tree = h.Tip, h.Verified, h.Verified
	} else if len(w.After) > 0 && w.From == h.Verified { // what it was written on has landed as it was
		w.Base, w.After = h.Tip, nil
	}
	return nil
}

func (l lanes) Rebase(ctx context.Context, w *Work, tail queue.Tail) ([]string, error) {
	h := l.Log.Head()
	onto := cmp.Or(tail.Tree, h.Verified)
	m, err := l.merge(ctx, *w, onto)
	if err == nil && len(m.Conflicts) == 0 {
		w.Base, w.From, w.Tree, w.After = h.Tip, onto, m.Tree, tail.Work
	}
	return m.Conflicts, err
}

func (l lanes) Baseline(ctx context.Context, w *Work, m Measurer) error {
	verified := w.From
	if len(w.After) > 0 { // what is wrong with unchecked work is no fault of the project's
		verified = l.Log.Head().Verified
	}
	if err := m.Ready(ctx, verified); err != nil {
		return err
	}
	m.Soon(verified, w.From)
	return nil
}

func (l lanes) Serve(ctx context.Context, w *Work, req worker.Turn, serve func(worker.Turn) (worker.Reply, error)) (worker.Reply, error) {
	if len(w.After) == 0 {
		return serve(req)
	}
	return l.serveOn(ctx, w, "Work on earlier items, which is being checked", req, serve)
}

// serveOn gives the lane a HEAD that holds all that the work starts from. So `git diff` there
// shows only the work, and `git reset --hard` or `git stash` takes nothing else away.
func (l lanes) serveOn(ctx context.Context, w *Work, subject string, req worker.Turn, serve func(worker.Turn) (worker.Reply, error)) (worker.Reply, error) {
	committed, err := l.Checkout.TreeOf(ctx, w.Base)
	if err == nil && committed != w.From {
		// With a fixed date a correction gets the same commit, and so finds its lane as it was left.
		at := runlog.Get(l.Log, func(s *journal.State) time.Time { return s.CreatedAt })
		req.Base, err = l.repo.ScratchAt(ctx, w.From, w.Base, subject, at)
	}
	if err != nil {
		return worker.Reply{}, fmt.Errorf("commit the files that the work starts from: %w", err)
	}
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
