package lane

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"

	"ralph/internal/git"
)

// A View snapshots the user's own checkout, with an index of its own, and
// changes nothing there. It is safe for concurrent use.
type View struct {
	mu    sync.Mutex
	files checkout
	lock  *flock.Flock
	keep  keepSet
	seed  string // the stamp of the user's index when it was last copied
}

// View claims an index for the checkout, until Close.
func (s *Site) View() (*View, error) {
	local, err := s.localFiles()
	if err != nil {
		return nil, err
	}
	name, lock, err := s.claim("checkout")
	if err != nil {
		return nil, err
	}
	v := &View{lock: lock, keep: keepSet{}}
	v.keep.add(local...)
	v.files = checkout{source: s.sources[""], site: s, root: s.repo.Root, shared: true}
	v.files.Workspace = s.repo.Workspace(s.repo.Root, filepath.Join(s.stateDir(name), "index"))
	return v, nil
}

// Snapshot stores the checkout as it is now. It starts from the user's index, so
// that only what they or an agent changed is read.
func (v *View) Snapshot(ctx context.Context) (git.ID, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if seed := stamp(filepath.Join(v.files.repo.GitDir, "index")); seed != v.seed {
		if err := errors.Join(os.RemoveAll(v.files.Index+".lock"), v.files.Seed(ctx)); err != nil {
			return "", err
		}
		v.seed, v.files.tree, v.files.start = seed, "", ""
	}
	tree, err := v.files.snapshot(ctx, v.keep, nil)
	v.files.start = cmp.Or(v.files.start, tree)
	return tree, err
}

// Close gives up the index.
func (v *View) Close() error { return v.lock.Close() }
