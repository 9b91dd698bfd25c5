// Package integrate is the only writer of a run's tip and of the owner's branch.
// It commits verified work, brings the branch and the plan files up to it, and
// takes in what the owner has done meanwhile.
//
// Whatever moves the tip is in the journal before any ref or file of the owner's
// follows, by a step that can be repeated. After a crash they only catch up.
package integrate

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/semaphore"

	"ralph/internal/checkout"
	"ralph/internal/evidence"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/runlog"
	"ralph/internal/source"
)

// Options are what a Branch works with.
type Options struct {
	Checkout *checkout.Checkout
	Log      *runlog.Log
	Source   *source.Source
	Commit   bool // without it, only the journal and the files on disk move
	// Snapshot stores the checkout. It is set when agents work there, or in lanes that start
	// from it, which makes the owner's uncommitted files part of the verified tree.
	Snapshot func(context.Context) (git.ID, error)
	// Retain returns what must go on judging once changes that were never verified lead from one tree to the next.
	Retain func(ctx context.Context, from, to git.ID, changes []git.Change) ([]evidence.Retained, error)
}

// A Branch is safe for concurrent use: its calls take turns, and waiting for one can be cancelled.
type Branch struct {
	Options
	repo   *git.Repo
	name   string
	tipRef string
	busy   *semaphore.Weighted
}

// New returns the branch of the run in o.Log.
func New(o Options) *Branch {
	run := runlog.Get(o.Log, func(s *journal.State) journal.Run { return s.Run })
	return &Branch{Options: o, repo: o.Checkout.Repo, name: run.Branch, tipRef: journal.RunRefs(run.ID) + "tip", busy: semaphore.NewWeighted(1)}
}

// alone runs change while no other is under way. A ctx that is done only ends the wait for another.
func (b *Branch) alone(ctx context.Context, change func() error) error {
	if !b.busy.TryAcquire(1) && b.busy.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer b.busy.Release(1)
	return change()
}

// pinTip points the run's own ref at a commit that is, or is about to be, the tip.
func (b *Branch) pinTip(ctx context.Context, tip git.ID) error {
	if tip == "" || !b.Commit {
		return nil
	}
	return b.repo.SetRef(ctx, b.tipRef, tip)
}

// fastForward moves the owner's branch and plan files up to the verified work. It can
// be repeated at any point, and being unable to is no error: the journal says why.
func (b *Branch) fastForward(ctx context.Context) error {
	h := b.Log.Head()
	if h.BranchTip == h.Tip && h.CheckoutTree == h.Verified {
		return nil
	}
	if away, err := b.isAway(ctx); away || err != nil {
		return err
	}
	if why, err := blockedBy(b.deliver(ctx)); err != nil {
		return fmt.Errorf("write the work to the checkout: %w", err)
	} else if why != "" {
		return b.noteReached(ctx, h.BranchTip, h.CheckoutTree, why)
	}
	for _, f := range b.Source.Files() {
		if f.OnDisk {
			if err := b.Source.Restore(ctx, f, h.CheckoutTree, h.Verified); err != nil {
				return fmt.Errorf("update %s: %w", f.Path, err)
			}
		}
	}
	if h.BranchTip != h.Tip {
		move := b.repo.Advance
		if h.BranchTip == h.Replaced {
			move = b.repo.Replace
		}
		if why, err := blockedBy(move(ctx, b.name, h.BranchTip, h.Tip)); err != nil {
			return fmt.Errorf("move %s up to the work: %w", b.name, err)
		} else if why != "" {
			return b.noteReached(ctx, h.BranchTip, h.Verified, why)
		}
	}
	return b.noteReached(ctx, h.Tip, h.Verified, "")
}

// noteReached journals how far the owner's branch and files have come, and why no further, if that is news.
func (b *Branch) noteReached(ctx context.Context, commit, tree git.ID, why string) error {
	if h := b.Log.Head(); commit == h.BranchTip && tree == h.CheckoutTree && why == h.Behind {
		return nil
	}
	return b.Log.Append(ctx, journal.Event{Type: journal.FastForwarded, Text: why, Landing: &journal.Landing{Commit: commit, Verified: tree}})
}

// WhyBehind tells the owner why their branch lacks the work and how to get it, or returns "".
func (b *Branch) WhyBehind(ctx context.Context) (string, error) {
	h := b.Log.Head()
	if away, ok := errors.AsType[*AwayError](b.Away(ctx)); ok && h.CheckoutTree != h.Verified {
		return away.Error(), nil
	} else if h.Behind == "" {
		return b.whyUnlanded(), nil
	}
	if work, err := b.undelivered(ctx); err != nil {
		return "", err
	} else if len(work) > 0 {
		return b.whyUndelivered(ctx, h)
	}
	at, err := b.repo.Resolve(ctx, "refs/heads/"+b.name)
	if at == "" && h.BranchTip != "" {
		return fmt.Sprintf("the branch %s was deleted: `git branch %[1]s %s` brings it back, with the work", b.name, b.tipRef), err
	}
	return fmt.Sprintf("%s could not be moved up to the work: %s. The commits are at %s, and the same command brings them over", b.name, h.Behind, b.tipRef), err
}
