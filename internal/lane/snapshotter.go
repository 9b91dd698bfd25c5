package lane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"

	"ralph/internal/git"
)

// A Snapshotter snapshots the user's own checkout, with an index of its own, and
// changes nothing there. It is safe for concurrent use.
type Snapshotter struct {
	mu    sync.Mutex
	files checkout
	lock  *flock.Flock
	keep  keepSet
	seed  string // the stamp of the user's index when it was last copied
}

// Snapshotter claims an index for the checkout, until Close.
func (c *Cache) Snapshotter() (*Snapshotter, error) {
	local, err := c.localFiles()
	if err != nil {
		return nil, err
	}
	name, lock, err := c.claim(c.dir, "checkout")
	if err != nil {
		return nil, err
	}
	s := &Snapshotter{lock: lock, keep: keepSet{}}
	s.keep.add(local...)
	s.files = checkout{source: c.sources[""], cache: c, root: c.repo.Root, readOnly: true}
	s.files.Workspace = c.repo.Workspace(c.repo.Root, filepath.Join(stateDir(c.dir, name), "index"))
	return s, nil
}

// Snapshot stores the checkout as it is now. It starts from the user's index, so
// that only what they or an agent changed is read.
func (s *Snapshotter) Snapshot(ctx context.Context) (git.ID, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if seed := stamp(filepath.Join(s.files.repo.GitDir, "index")); seed != s.seed {
		if err := errors.Join(os.RemoveAll(s.files.Index+".lock"), s.files.Seed(ctx)); err != nil {
			return "", fmt.Errorf("copy the checkout's index: %w", err)
		}
		s.seed, s.files.tree, s.files.start = seed, "", ""
	}
	tree, err := s.files.snapshot(ctx, s.keep, nil)
	s.files.start = cmp.Or(s.files.start, tree)
	return tree, err
}

// Close gives up the index.
func (s *Snapshotter) Close() error { return s.lock.Close() }
