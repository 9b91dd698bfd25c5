package checkout

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/worker"
)

// A Cleaning says what Clean removed and kept.
type Cleaning struct {
	LaneBytes, RunBytes int64
	Runs                int
	Refs                []DroppedRef

	KeptRuns, KeptRefs int
	KeptLanes          bool // one may hold work that no snapshot has seen
}

// A DroppedRef held work that had not landed.
type DroppedRef struct {
	Name   string
	Commit git.ID
}

// Clean removes the lanes and the runs that nothing needs: those that are
// complete, on their branch, and not the latest. With all it removes every run
// of this checkout, and the work that did not land.
func (c *Checkout) Clean(ctx context.Context, all bool) (done Cleaning, err error) {
	if c.Home.Live() { // a conversation drives a run without holding the lock
		return done, &BusyError{}
	}
	unlanded, err := c.recoveryRefs(ctx)
	if err != nil {
		return done, err
	}
	for i, run := range c.Home.Runs() {
		state, unreadable := c.Home.Load(run.ID)
		behind := unreadable != nil || state.BranchTip != state.Tip
		if !all && (i == 0 || behind || state.End.Status != journal.Complete) {
			done.KeptRuns++
			done.KeptLanes = done.KeptLanes || unreadable != nil || hasOpenTurn(state)
			continue
		}
		refs, err := c.Repo.Refs(ctx, journal.RunRefs(run.ID))
		if err != nil {
			return done, err
		}
		if behind {
			maps.Copy(unlanded, refs)
		} else if err := c.deleteRefs(ctx, refs); err != nil {
			return done, err
		}
		done.Runs, done.RunBytes = done.Runs+1, done.RunBytes+treeSize(c.Home.Dir(run.ID))
		if err := os.RemoveAll(c.Home.Dir(run.ID)); err != nil {
			return done, err
		}
	}
	if !done.KeptLanes {
		if done.LaneBytes, err = worker.Clean(ctx, c.Repo); err != nil {
			return done, err
		}
	}
	if !all {
		done.KeptRefs = len(unlanded)
		return done, git.SweepVaults(ctx, c.Repo)
	}
	for _, name := range slices.Sorted(maps.Keys(unlanded)) {
		done.Refs = append(done.Refs, DroppedRef{name, unlanded[name]})
	}
	return done, errors.Join(c.deleteRefs(ctx, unlanded), git.SweepVaults(ctx, c.Repo), os.RemoveAll(untrackedList(c.Repo)))
}

// recoveryRefs returns the refs of attempts that did not land. Worktrees share
// their refs, so those that another one's runs made are left out.
func (c *Checkout) recoveryRefs(ctx context.Context) (map[string]git.ID, error) {
	refs, err := c.Repo.Refs(ctx, recoveryPrefix)
	if err != nil {
		return nil, err
	}
	gitDirs := []string{c.Repo.CommonDir}
	linked, _ := os.ReadDir(filepath.Join(c.Repo.CommonDir, "worktrees")) // no folder, no worktrees
	for _, entry := range linked {
		gitDirs = append(gitDirs, filepath.Join(c.Repo.CommonDir, "worktrees", entry.Name()))
	}
	for _, gitDir := range gitDirs {
		if home := journal.HomeIn(gitDir); home != c.Home {
			for _, run := range home.Runs() {
				err = errors.Join(err, journal.Read(home.Dir(run.ID), func(e journal.Event) { delete(refs, e.Ref) }))
			}
		}
	}
	return refs, err
}

func (c *Checkout) deleteRefs(ctx context.Context, refs map[string]git.ID) (err error) {
	for name := range refs {
		err = errors.Join(err, c.Repo.DeleteRef(ctx, name))
	}
	return err
}

func hasOpenTurn(s *journal.State) bool {
	return slices.ContainsFunc(s.All(), func(it *journal.Item) bool { return it.Turn != nil })
}

// treeSize counts what can be read of a folder.
func treeSize(dir string) (bytes int64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			bytes += info.Size()
		}
		return nil
	})
	return bytes
}
