package integrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/runlog"
	"ralph/internal/text"
	"ralph/internal/workflow"
)

// Where lanes start from the checkout, the verified tree is that checkout as last
// seen, and a landing is delivered: written to its files, whether or not it is committed.

// Away returns an error if the work depends on the checkout, and that has left the run's branch.
func (b *Branch) Away(ctx context.Context) error {
	if b.Snapshot == nil {
		return nil
	}
	current, _, err := b.repo.Head(ctx)
	if err != nil || current == b.name {
		return err
	}
	return &AwayError{b.name}
}

func (b *Branch) isAway(ctx context.Context) (bool, error) {
	err := b.Away(ctx)
	if _, away := errors.AsType[*AwayError](err); away {
		return true, nil
	}
	return false, err
}

// An AwayError says that the checkout has left the run's branch. Nothing is written there until it is back.
type AwayError struct{ Branch string }

func (e *AwayError) Error() string {
	return fmt.Sprintf("the checkout has left %s, where this run works: switch back, and run the same command again", cmp.Or(e.Branch, "the detached HEAD"))
}

// undelivered returns the landed changes that the checkout lacks. It uses the settings in
// the journal, not b's: a new invocation finishes the last one's delivery before it records its own.
func (b *Branch) undelivered(ctx context.Context) ([]git.Change, error) {
	h := b.Log.Head()
	if b.Snapshot == nil || runlog.Get(b.Log, func(s *journal.State) bool { return s.Start.InPlace }) {
		return nil, nil
	}
	return b.Source.Code(ctx, h.CheckoutTree, h.Verified)
}

// deliver merges the landed work into the checkout's files. If an edit of the owner's
// is in the way, it writes nothing and returns a *git.BlockedError.
func (b *Branch) deliver(ctx context.Context) error {
	work, err := b.undelivered(ctx)
	if err != nil || len(work) == 0 {
		return err
	}
	now, err := b.Snapshot(ctx)
	if err != nil {
		return err
	}
	changes, err := b.mergeInto(ctx, now, b.Log.Head().CheckoutTree, work)
	if err != nil {
		return err
	}
	update, err := b.repo.NewUpdate(ctx, changes)
	if err != nil {
		return err
	}
	if err := b.KeepOwners(ctx, b.Log.Head().BranchTip, changes); err != nil {
		return err
	}
	return update.Apply(ctx)
}

// mergeInto returns the changes that bring work, which was done on the tree base, into the checkout's tree now.
func (b *Branch) mergeInto(ctx context.Context, now, base git.ID, work []git.Change) ([]git.Change, error) {
	done, err := b.repo.Edit(ctx, base, work...)
	if err != nil {
		return nil, err
	}
	since, err := b.repo.Diff(ctx, base, now)
	if err != nil {
		return nil, err
	}
	// What a crash left written is no edit of the owner's.
	written := make(map[git.Change]bool, len(since))
	for _, c := range since {
		written[c] = true
	}
	if base, err = b.repo.Edit(ctx, base, slices.DeleteFunc(slices.Clone(work), func(c git.Change) bool { return !written[c] })...); err != nil {
		return nil, err
	}
	merged, conflicts, err := b.repo.Merge(ctx, base, now, done)
	if err != nil {
		return nil, err
	}
	// A file that the owner has moved aside gets the work's version, which the merge has left there.
	conflicts = slices.DeleteFunc(conflicts, func(name string) bool {
		return slices.ContainsFunc(since, func(c git.Change) bool { return c.Path == name && c.New.IsZero() })
	})
	if len(conflicts) > 0 {
		return nil, &git.BlockedError{Reason: "your changes to " + text.Few(conflicts, 5) + " conflict with it"}
	}
	return b.repo.Diff(ctx, now, merged)
}

// whyUndelivered keeps the landed work under a ref, and tells the owner how to get it into their files.
func (b *Branch) whyUndelivered(ctx context.Context, h journal.Head) (string, error) {
	ref, err := keep(ctx, b.Checkout, "undelivered", h.BranchTip, h.Verified, "Work that could not be written to the checkout")
	return fmt.Sprintf("the work could not be written to your checkout: %s. Move those files aside, and the same command brings it over; it is also kept at %s", h.Behind, ref), err
}

// whyUnlanded says where the final task's work is, if that is in a lane: the plan's ticks may suggest that the checkout has it.
func (b *Branch) whyUnlanded() string {
	final := b.Log.Item("")
	if b.Snapshot == nil || !inLane(final.Task) || final.Recovery == "" {
		return ""
	}
	return fmt.Sprintf("The work so far is not in your files: `git show %s` has it, and the same command goes on from there", final.Recovery)
}

// Follow takes in all that the owner has done, as Sync does, and also their uncommitted files as they are now.
func (b *Branch) Follow(ctx context.Context) error {
	return b.alone(ctx, func() error {
		if err := cmp.Or(b.Away(ctx), b.sync(ctx)); err != nil {
			return err
		}
		if work, err := b.undelivered(ctx); err != nil || len(work) > 0 {
			return err
		}
		now, err := b.Snapshot(ctx)
		if err != nil {
			return err
		}
		return b.follow(ctx, now)
	})
}

// follow copies the code of now, a snapshot of the checkout, into the verified tree. It leaves out a file
// that equals a lane's unlanded version: the owner may have copied that to have a look, and it is not verified.
func (b *Branch) follow(ctx context.Context, now git.ID) error {
	verified := b.Log.Head().Verified
	changes, err := b.repo.Diff(ctx, verified, now)
	if err != nil || len(changes) == 0 {
		return err
	}
	unlanded := map[git.Change]bool{}
	for _, t := range laneTasks(b.Log) {
		work, err := b.Source.Code(ctx, t.From, t.Tree)
		if err != nil {
			return err
		}
		for _, c := range work {
			unlanded[c] = true
		}
	}
	tree, err := b.repo.Edit(ctx, verified, slices.DeleteFunc(changes, func(c git.Change) bool {
		_, isPlan := b.Source.File(c.Path)
		return isPlan || unlanded[c]
	})...)
	if err != nil {
		return err
	}
	return b.observe(ctx, tree)
}

// followConflicts follows the checkout if work that is about to land conflicts with it, so that
// the work goes back to its agent. Any other edit counts as made just after the landing:
// to wait for a checkout that holds still could take for ever.
func (b *Branch) followConflicts(ctx context.Context) error {
	if b.Snapshot == nil {
		return nil
	}
	landing := slices.DeleteFunc(laneTasks(b.Log), func(t journal.Task) bool { return t.Step != workflow.Land })
	if len(landing) == 0 {
		return nil
	}
	now, err := b.Snapshot(ctx)
	if err != nil {
		return err
	}
	for _, t := range landing {
		work, err := b.Source.Code(ctx, t.From, t.Tree)
		if err != nil {
			return err
		}
		done, err := b.repo.Edit(ctx, t.From, work...)
		if err != nil {
			return err
		}
		if _, conflicts, err := b.repo.Merge(ctx, t.From, now, done); err != nil {
			return err
		} else if len(conflicts) > 0 {
			return b.follow(ctx, now)
		}
	}
	return nil
}

// laneTasks returns the tasks that have work in a lane.
func laneTasks(log *runlog.Log) (tasks []journal.Task) {
	log.Read(func(s *journal.State) {
		for _, it := range s.All() {
			if inLane(it.Task) {
				tasks = append(tasks, it.Task)
			}
		}
	})
	return tasks
}

func inLane(t journal.Task) bool { return !t.InPlace && t.From != t.Tree && t.Step != workflow.Done }

// blockedBy splits an error into the reason of a *git.BlockedError, and any other.
func blockedBy(err error) (reason string, other error) {
	if blocked, ok := errors.AsType[*git.BlockedError](err); ok {
		return blocked.Reason, nil
	}
	return "", err
}
