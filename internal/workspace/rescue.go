package workspace

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/lane"
	"ralph/internal/runlog"
	"ralph/internal/text"
	"ralph/internal/worker"
)

// A reserve is a folder with what a turn in the checkout could destroy and no tree holds: the tips of the
// owner's branches and stashes, and their ignored files. It is on disk, as the turn may end in another process.
type reserve string

func (r reserve) tips() string    { return filepath.Join(string(r), "tips.json") }
func (r reserve) ignored() string { return filepath.Join(string(r), "ignored") }

// setAside fills the reserve of a turn, unless that has been done.
func (p inPlace) setAside(ctx context.Context, turn string) (reserve, error) {
	r := reserve(p.Log.Path("kept/" + path.Base("/"+turn)))
	if _, err := os.Stat(r.tips()); err == nil {
		return r, nil
	}
	tips, err := p.repo.Tips(ctx)
	if err != nil {
		return r, err
	}
	data, err := json.Marshal(tips)
	if err := errors.Join(err, os.MkdirAll(string(r), 0o700)); err != nil {
		return r, err
	}
	if all, err := lane.SpareIgnored(ctx, p.repo, r.ignored()); err != nil {
		return r, err
	} else if !all {
		err = p.Log.Warnf(ctx, "Your checkout has too many ignored files to keep a spare of each, so an agent could remove some for good.")
		if err != nil {
			return r, err
		}
	}
	return r, renameio.WriteFile(r.tips(), data, 0o600)
}

// settle puts back or keeps what the turn has removed of a reserve, warns of it, and deletes the rest.
func (p inPlace) settle(ctx context.Context, r reserve) error {
	var tips map[string]git.ID
	data, err := os.ReadFile(r.tips())
	if err == nil {
		err = json.Unmarshal(data, &tips)
	}
	if err != nil {
		return err
	}
	now, err := p.repo.Tips(ctx)
	if err == nil {
		err = p.rewind(ctx, tips, now)
	}
	if err != nil {
		return err
	}
	lost, err := p.repo.LostTips(ctx, tips, now)
	if err != nil {
		return err
	}
	for _, name := range lost {
		ref, err := p.Checkout.Keep(ctx, "yours", tips[name])
		if err == nil {
			err = p.Log.Warnf(ctx, "Commits of yours were dropped from %s during the agent's turn, and are kept at %s.", name, ref)
		}
		if err != nil {
			return err
		}
	}
	restored, kept, err := lane.ReturnSpares(p.repo.Root, r.ignored())
	if err == nil && len(restored) > 0 {
		err = p.Log.Warnf(ctx, "Ignored files of yours were removed during the agent's turn, and put back: %s.", text.Few(restored, 5))
	}
	if err != nil {
		return err
	} else if len(kept) == 0 {
		return os.RemoveAll(string(r))
	}
	err = p.Log.Warnf(ctx, "Ignored files of yours were removed during the agent's turn, and are kept in %s: %s.", r.ignored(), text.Few(kept, 5))
	return errors.Join(err, os.Remove(r.tips()))
}

// rewind moves back each branch, other than the run's, on which the agent has committed. before and now
// are the tips around the turn; it updates now.
func (p inPlace) rewind(ctx context.Context, before, now map[string]git.ID) error {
	own := runlog.Get(p.Log, func(s *journal.State) string { return s.Branch })
	for _, name := range slices.Sorted(maps.Keys(now)) {
		was, is := before[name], now[name]
		if was == "" || was == is || name == own || !git.ValidBranch(name) {
			continue
		}
		commit, err := p.repo.ReadCommit(ctx, is)
		if err != nil {
			return err
		} else if commit.CommitterEmail != worker.AgentEmail {
			continue
		}
		// By its files alone, since a commit that a branch holds is not screened.
		copied, err := p.repo.Scratch(ctx, commit.Tree, was, commit.Message)
		if err != nil {
			return err
		}
		ref, err := p.Checkout.Keep(ctx, name, copied)
		current, _, headErr := p.repo.Head(ctx)
		if err := cmp.Or(err, headErr); err != nil {
			return err
		}
		move := p.repo.Replace
		if name == current {
			move = p.repo.Unwind
		}
		if failed := move(ctx, name, is, was); failed != nil {
			err = p.Log.Warnf(ctx, "The agent committed on %s, which could not be put back at %s: %v.", name, was.Short(), failed)
		} else {
			now[name], err = was, p.Log.Warnf(ctx, "The agent committed on %s, which was put back. Those changes are kept at %s.", name, ref)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// rescue keeps the owner's uncommitted versions of the files that a writing turn changed, which
// left the checkout at tree. With restore, what it only removed or reverted is put back
// instead. It returns the tree that the checkout then holds.
func (p inPlace) rescue(ctx context.Context, w Work, tree git.ID, restore bool) (git.ID, error) {
	changes, err := p.Source.Code(ctx, w.Tree, tree)
	if err != nil {
		return "", err
	}
	h := p.Log.Head()
	committed, err := p.Checkout.TreeOf(ctx, h.Tip)
	if err != nil {
		return "", err
	}
	var replaced, dropped []git.Change
	for _, c := range changes {
		found, err := p.repo.Lookup(ctx, w.From, c.Path)
		head, headErr := p.repo.Lookup(ctx, committed, c.Path)
		first, firstErr := p.repo.Lookup(ctx, h.Origin, c.Path)
		switch err := cmp.Or(err, headErr, firstErr); {
		case err != nil:
			return "", err
		case c.Old != found || c.Old == head: // it was the task's own work, or is committed
		case restore && c.New == head && (!head.IsZero() || !first.IsZero()): // a file that is new since the run began may be a gate's litter
			dropped = append(dropped, c)
		default:
			replaced = append(replaced, c)
		}
	}
	update, err := p.repo.NewUpdate(ctx, git.Undo(dropped))
	if _, blocked := errors.AsType[*git.BlockedError](err); blocked { // the agent has put other files in their place
		replaced, dropped, err = append(replaced, dropped...), nil, nil
	}
	if err == nil {
		err = p.branch.KeepOwners(ctx, h.Tip, replaced)
	}
	if err != nil || len(dropped) == 0 {
		return tree, err
	}
	if err := update.Apply(ctx); err != nil {
		return "", fmt.Errorf("put back %s: %w", text.Few(git.Paths(dropped), 5), err)
	}
	err = p.Log.Warnf(ctx, "Uncommitted work of yours was removed or reverted during the agent's turn, and put back: %s.", text.Few(git.Paths(dropped), 5))
	if err != nil {
		return "", err
	}
	return p.repo.Edit(ctx, tree, git.Undo(dropped)...)
}
