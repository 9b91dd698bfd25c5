package swarm

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"ralph/internal/checkout"
	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/worker"
)

// folder returns the folder that holds one subfolder for each swarm.
func folder() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("find a folder for the clones: %w; set HOME", err)
	}
	return filepath.Join(cache, "ralph", "swarm"), nil
}

// ownerLock is held while the swarm in dir runs. Its file marks the swarm as source's.
func ownerLock(dir string, source *git.Repo) *flock.Flock {
	return flock.New(filepath.Join(dir, fmt.Sprintf(".%.5x.lock", sha256.Sum256([]byte(source.GitDir)))))
}

// Clean removes the clones of source's swarms whose goals are complete and whose work source has.
// With all, it removes every one that is not in use. It returns how many it removed and kept.
func Clean(ctx context.Context, source *git.Repo, all bool) (removed, kept int, err error) {
	swarms, err := folder()
	if err != nil {
		return 0, 0, err
	}
	runs, _ := os.ReadDir(swarms) // no folder, no swarms
	for _, run := range runs {
		gone, left, failed := cleanRun(ctx, source, filepath.Join(swarms, run.Name()), all)
		removed, kept, err = removed+gone, kept+left, errors.Join(err, failed)
	}
	return removed, kept, err
}

// cleanRun is Clean for the one swarm in dir. It leaves a swarm that is running, or is another checkout's.
func cleanRun(ctx context.Context, source *git.Repo, dir string, all bool) (removed, kept int, err error) {
	lock := ownerLock(dir, source)
	if _, foreign := os.Stat(lock.Path()); foreign != nil {
		return 0, 0, nil //nolint:nilerr // it is another checkout's
	}
	if idle, err := lock.TryLock(); !idle {
		return 0, 0, err
	}
	defer lock.Close()
	goals, err := os.ReadDir(dir)
	for _, goal := range goals {
		if !goal.IsDir() {
			continue
		}
		result, _ := source.Resolve(ctx, resultRef(filepath.Base(dir), goal.Name())) // with none, the clone stays
		if gone, failed := cleanGoal(ctx, filepath.Join(dir, goal.Name(), filepath.Base(source.Root)), result, all); gone {
			removed++
		} else {
			kept, err = kept+1, errors.Join(err, failed)
		}
	}
	if kept == 0 && err == nil {
		err = os.RemoveAll(dir)
	}
	return removed, kept, err
}

// cleanGoal removes the clone at root with its lanes and its log, if it is idle, and either all is set or result has its work.
func cleanGoal(ctx context.Context, root string, result git.ID, all bool) (gone bool, err error) {
	if _, absent := os.Stat(filepath.Join(root, ".git")); absent == nil {
		clone, err := checkout.Open(ctx, root, false, false)
		if _, busy := errors.AsType[*checkout.BusyError](err); busy {
			return false, nil
		} else if err != nil {
			return false, err
		}
		if gone = all || delivered(ctx, clone, result); gone {
			_, err = worker.Clean(ctx, clone.Repo)
		}
		if err = errors.Join(err, clone.Close()); err != nil || !gone {
			return false, err
		}
	}
	err = os.RemoveAll(filepath.Dir(root))
	return err == nil, err
}

// delivered reports whether a clone's run is complete, and it holds no work but result.
func delivered(ctx context.Context, clone *checkout.Checkout, result git.ID) bool {
	run, errRun := clone.Home.Latest()
	_, head, errHead := clone.Repo.Head(ctx)
	dirty, errDirty := clone.Repo.Dirty(ctx)
	edited := slices.ContainsFunc(dirty, func(name string) bool { return path.Base(name) != config.File })
	return errors.Join(errRun, errHead, errDirty) == nil && run.End.Status == journal.Complete && head == result && !edited
}
