package integrate

import (
	"context"
	"slices"
	"strings"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/runlog"
)

// bookkeeping matches the subject of a commit that only keeps the plan up to date. One that brings a new plan is not that.
func bookkeeping(subject string) bool {
	what, ours := strings.CutPrefix(subject, "chore(ralph): ")
	return ours && what != "add the plan" && !strings.HasPrefix(what, "plan ")
}

// belowBookkeeping returns the parent for the commit of the task with that key: the tip, or the commit below
// the bookkeeping commits at the tip, which the new one then replaces. One that was pushed or is on another ref stays.
func (b *Branch) belowBookkeeping(ctx context.Context, key string) (git.ID, error) {
	h := b.Log.Head()
	parent := h.Tip
	for parent != "" && h.BranchTip == h.Tip {
		c, err := b.repo.ReadCommit(ctx, parent)
		if err != nil || !bookkeeping(c.Subject()) || len(c.Parents) != 1 || len(c.Trailers(ItemTrailer)) > 0 {
			return parent, err
		}
		if ours, err := onlyOurs(ctx, b.Options, b.name, c); err != nil || !ours {
			return parent, err
		}
		// A task that began there needs it for its lane.
		if runlog.Get(b.Log, func(s *journal.State) bool {
			return slices.ContainsFunc(s.All(), func(it *journal.Item) bool { return it.Key != key && it.Task.Base == c.ID })
		}) {
			if err := b.repo.SetRef(ctx, strings.TrimSuffix(b.tipRef, "tip")+"bases/"+string(c.ID), c.ID); err != nil {
				return "", err
			}
		}
		parent = c.Parents[0]
	}
	return parent, nil
}

// onlyOurs reports whether a commit changes only what ralph writes, and is on no ref but the run's.
func onlyOurs(ctx context.Context, o Options, branch string, c git.Commit) (bool, error) {
	// A push to an address leaves no ref behind.
	if runlog.Get(o.Log, func(s *journal.State) bool { return s.Published == c.ID }) {
		return false, nil
	}
	before, err := o.Checkout.TreeOf(ctx, c.Parents[0])
	if err != nil {
		return false, err
	}
	if code, err := o.Source.Code(ctx, before, c.Tree); err != nil || len(code) > 0 {
		return false, err
	}
	if tracked, err := o.Checkout.Repo.TracksPushes(ctx); err != nil || !tracked {
		return false, err
	}
	refs, err := o.Checkout.Repo.Containing(ctx, c.ID)
	return !slices.ContainsFunc(refs, func(ref string) bool {
		return ref != "refs/heads/"+branch && !strings.Contains(ref, "/ralph/runs/") && !strings.Contains(ref, "/ralph/recovery/")
	}), err
}
