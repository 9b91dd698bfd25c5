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
	"slices"
	"strings"
	"sync"

	"github.com/gofrs/flock"
	"golang.org/x/sync/semaphore"

	"ralph/internal/git"
	"ralph/internal/text"
)

// A Cache is the folder that holds the lanes of one checkout, and what they share.
//
//	agent-1/<name>/    a lane's files
//	agent-1.scratch/   writable from the lane, and no part of it
//	agent-1.home/      its stand-in for the home folder
//	state/agent-1/     its index and provisioning record
type Cache struct {
	// Shared is the folder that holds the caches of all checkouts.
	Shared string

	repo   *git.Repo
	dir    string
	former string // where earlier versions kept the lanes

	ignoredFiles, localFiles func() ([]string, error)

	filling   *semaphore.Weighted // see checkout.fill
	manifests manifestList

	mu        sync.Mutex
	sources   map[string]*source  // by path in the checkout
	briefings map[string][]string // by plan
}

// A source is a repository of the user's, whose objects the lanes share.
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

// NewCache names the folder for repo's lanes. It makes nothing.
func NewCache(ctx context.Context, repo *git.Repo) (*Cache, error) {
	shared, cached, err := locations()
	if err != nil {
		return nil, err
	}
	c := &Cache{Shared: shared, repo: repo, briefings: map[string][]string{}, filling: semaphore.NewWeighted(int64(git.ParallelCheckouts()))}
	sum := sha256.Sum256([]byte(repo.GitDir))
	own := fmt.Sprintf("%s-%x", c.name(), sum[:5])
	c.dir, c.former = filepath.Join(shared, own), filepath.Join(cached, own)
	c.sources = map[string]*source{"": newSource(ctx, repo)}
	c.ignoredFiles, c.localFiles = once(ctx, repo.IgnoredFiles), once(ctx, c.findLocalFiles)
	return c, nil
}

// name is what a lane's folder is called. It follows the checkout's name, since tools
// name things after their folder, less the characters that would break a #! line.
func (c *Cache) name() string { return cmp.Or(text.Slug(filepath.Base(c.repo.Root)), "work") }

// claim locks the state folder of the named lane. If another process holds it,
// as `ralph verify` may during a run, it takes a spare.
func (c *Cache) claim(dir, name string) (claimed string, lock *flock.Flock, err error) {
	for spare := 0; ; spare++ {
		if claimed = name; spare > 0 {
			claimed = fmt.Sprintf("%s-%d", name, spare)
		}
		if err := os.MkdirAll(stateDir(dir, claimed), 0o700); err != nil {
			return "", nil, fmt.Errorf("make a lane: %w", err)
		}
		lock = flock.New(filepath.Join(stateDir(dir, claimed), "lock"))
		if ok, err := lock.TryLock(); ok || err != nil {
			return claimed, lock, errors.Join(err, c.hide())
		}
	}
}

// hide keeps the lanes out of a checkout that holds the cache folder.
func (c *Cache) hide() error {
	if _, inside := relativeTo(c.repo.Root, c.Shared); !inside {
		return nil
	}
	return os.WriteFile(filepath.Join(c.Shared, ".gitignore"), []byte("*\n"), 0o644)
}

// submodule returns the user's repository at path, or nil if they have not initialised it.
func (c *Cache) submodule(ctx context.Context, path string) (*source, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	dir := filepath.Join(c.repo.Root, path)
	if c.sources[path] == nil && exists(filepath.Join(dir, ".git")) {
		repo, err := git.Open(ctx, dir)
		if err != nil {
			return nil, fmt.Errorf("open submodule %s: %w", path, err)
		}
		c.sources[path] = newSource(ctx, repo)
	}
	return c.sources[path], nil
}

// Close closes the submodules that the lanes have used.
func (c *Cache) Close() (err error) {
	for path, src := range c.sources {
		if path != "" {
			err = errors.Join(err, src.repo.Close())
		}
	}
	return err
}

// Remove deletes the lanes, unless one is in use, and returns their size. Those that
// the checkout had before it was moved go too.
func (c *Cache) Remove(ctx context.Context) (freed int64, err error) {
	for _, dir := range append([]string{c.dir, c.former}, c.stranded(ctx)...) {
		size, err := removeLanes(dir)
		if err != nil {
			return 0, err
		}
		freed += size
	}
	return freed, nil
}

// stranded returns the caches whose repository is no longer where it was, and whose lanes hold a tree of ours.
func (c *Cache) stranded(ctx context.Context) (dirs []string) {
	for _, shared := range slices.Compact([]string{c.Shared, filepath.Dir(c.former)}) {
		// A longer pattern would list each lane's own folder, which a setup at work there would take for its own read.
		lanes, _ := fs.Glob(os.DirFS(shared), "*/*/*")
		for _, lane := range lanes {
			objects, err := os.ReadFile(filepath.Join(shared, lane, ".git/objects/info/alternates"))
			if _, missing := os.Stat(strings.TrimSpace(string(objects))); err != nil || !errors.Is(missing, fs.ErrNotExist) {
				continue
			}
			parts := strings.Split(lane, "/")
			dir := filepath.Join(shared, parts[0])
			var r record
			if r.load(stateDir(dir, parts[1])); r.Tree == "" || slices.Contains(dirs, dir) {
				continue
			}
			if tree, _ := c.repo.Resolve(ctx, string(r.Tree)+"^{tree}"); tree != "" {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

func removeLanes(dir string) (freed int64, err error) {
	states, _ := os.ReadDir(stateDir(dir, ""))
	for _, state := range states {
		lock := flock.New(filepath.Join(stateDir(dir, state.Name()), "lock"))
		if ok, err := lock.TryLock(); !ok {
			return 0, cmp.Or(err, fmt.Errorf("lane %s is in use: wait for the run, or end it with `ralph stop`", state.Name()))
		}
		defer lock.Close()
	}
	walk(dir, func(_ string, info fs.FileInfo) bool {
		if info.Mode().IsRegular() {
			freed += info.Size()
		}
		return true
	})
	if err := remove(dir); err != nil {
		return 0, fmt.Errorf("remove the lanes: %w", err)
	}
	return freed, nil
}
