// Package lane keeps the private checkouts in which agents and gates work, and
// makes each behave like the user's own: submodules, local files, dependencies.
//
// Files are checked out and snapshotted through the user's git directory, with
// an index that lies outside the lane. The lane's own .git is a convenience for
// whoever works there, and nothing relies on it.
package lane

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"

	"ralph/internal/git"
	"ralph/internal/proc"
	"ralph/internal/text"
)

// A Site holds the lanes of one checkout, and what they share.
//
//	agent-1/<name>/    a lane's files
//	agent-1.scratch/   writable from the lane, and no part of it
//	state/agent-1/     the engine's index and records
type Site struct {
	// Shared is the folder that holds the sites of all checkouts.
	Shared string

	repo       *git.Repo
	dir        string
	localFiles func() ([]string, error)

	mu      sync.Mutex
	sources map[string]*source // by path in the checkout
}

// A source is a repository of the user's from which lanes borrow.
type source struct {
	repo   *git.Repo
	lender func() (*git.Lender, error)
}

func newSource(ctx context.Context, repo *git.Repo) *source {
	return &source{repo, once(ctx, repo.Lender)}
}

// once calls f on first use. Every caller shares the result, so none may cancel it.
func once[T any](ctx context.Context, f func(context.Context) (T, error)) func() (T, error) {
	return sync.OnceValues(func() (T, error) { return f(context.WithoutCancel(ctx)) })
}

// NewSite names the site of repo in the user's cache folder. It makes nothing.
func NewSite(ctx context.Context, repo *git.Repo) (*Site, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, fmt.Errorf("find a folder for lanes: %w; set HOME", err)
	}
	s := &Site{Shared: filepath.Join(proc.RealPath(cache), "ralph", "lanes"), repo: repo}
	sum := sha256.Sum256([]byte(repo.GitDir))
	s.dir = filepath.Join(s.Shared, fmt.Sprintf("%s-%x", s.name(), sum[:5]))
	s.sources = map[string]*source{"": newSource(ctx, repo)}
	s.localFiles = once(ctx, s.findLocalFiles)
	return s, nil
}

// name is what a lane's folder is called. Tools name things after their folder,
// so it follows the checkout's, less what would break a #! line.
func (s *Site) name() string { return cmp.Or(text.Slug(filepath.Base(s.repo.Root)), "work") }

// claim locks the state folder of the named lane. If another process holds it,
// as `ralph verify` may during a run, it takes a spare.
func (s *Site) claim(name string) (claimed string, lock *flock.Flock, err error) {
	for spare := 0; ; spare++ {
		if claimed = name; spare > 0 {
			claimed = fmt.Sprintf("%s-%d", name, spare)
		}
		if err := os.MkdirAll(s.stateDir(claimed), 0o700); err != nil {
			return "", nil, fmt.Errorf("make a lane: %w", err)
		}
		lock = flock.New(filepath.Join(s.stateDir(claimed), "lock"))
		if ok, err := lock.TryLock(); ok || err != nil {
			return claimed, lock, errors.Join(err, s.hide())
		}
	}
}

// hide keeps the lanes out of a checkout that holds the cache folder.
func (s *Site) hide() error {
	if _, inside := relativeTo(s.repo.Root, s.Shared); !inside {
		return nil
	}
	return os.WriteFile(filepath.Join(s.Shared, ".gitignore"), []byte("*\n"), 0o644)
}

func (s *Site) stateDir(name string) string { return filepath.Join(s.dir, "state", name) }

// submodule returns the user's repository at path, or nil if they have not initialised it.
func (s *Site) submodule(ctx context.Context, path string) (*source, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	dir := filepath.Join(s.repo.Root, path)
	if s.sources[path] == nil && exists(filepath.Join(dir, ".git")) {
		repo, err := git.Open(ctx, dir)
		if err != nil {
			return nil, fmt.Errorf("open submodule %s: %w", path, err)
		}
		s.sources[path] = newSource(ctx, repo)
	}
	return s.sources[path], nil
}

// Close closes the submodules that the site opened.
func (s *Site) Close() (err error) {
	for path, src := range s.sources {
		if path != "" {
			err = errors.Join(err, src.repo.Close())
		}
	}
	return err
}

// Remove deletes the site's lanes, unless one is in use, and returns their size.
func (s *Site) Remove() (freed int64, err error) {
	states, _ := os.ReadDir(s.stateDir(""))
	for _, state := range states {
		lock := flock.New(filepath.Join(s.stateDir(state.Name()), "lock"))
		if ok, err := lock.TryLock(); !ok {
			return 0, cmp.Or(err, fmt.Errorf("lane %s is in use: wait for the run, or end it with `ralph stop`", state.Name()))
		}
		defer lock.Close()
	}
	walk(s.dir, func(_ string, info fs.FileInfo) bool {
		if info.Mode().IsRegular() {
			freed += info.Size()
		}
		return true
	})
	return freed, remove(s.dir)
}
