package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"ralph/internal/checkout"
	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/usage"
)

// branchPrefix starts the name of every branch that the watch pushes.
const branchPrefix = "ralph/issue-"

// A mirror is the watch's own copy of the repository. Its lock ensures one watch at a time. After a kill the lock is
// released only once every git and gh of the dead process has ended.
type mirror struct {
	*checkout.Checkout
	link   git.Link
	name   string // the name of the owner's folder; clones get the same, as some tools depend on it
	prefix string // the workdir, from the root

	mu    sync.Mutex // guards the repository's files and the fields below
	now   tips
	shown git.ID // the commit that is checked out
}

// tips are the server's branches at one moment. They are never changed in place.
type tips struct {
	baseName string
	base     git.ID
	refs     map[string]git.ID
}

func (t tips) of(branch string) git.ID { return t.refs["refs/heads/"+branch] }

func openMirror(ctx context.Context, h home, link git.Link, name, prefix string) (m *mirror, err error) {
	m = &mirror{link: link, name: name, prefix: prefix}
	dir := h.path("mirror")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("make a folder for the watch: %w", err)
	}
	if root, _, _ := git.Locate(dir); filepath.Base(root) != "mirror" {
		repo, err := git.Init(ctx, dir)
		if err != nil {
			return nil, err
		}
		_ = repo.Close() // it has started nothing
	}
	if m.Checkout, err = checkout.Open(ctx, dir, true, false); err != nil {
		if busy, ok := errors.AsType[*checkout.BusyError](err); ok {
			err = busyError{busy}
		}
		return nil, err
	}
	gitDirs, _ := filepath.Glob(h.path("issues", "*", "clone", "*", ".git")) // a name that is no pattern has no match
	for _, gitDir := range append(gitDirs, m.Repo.GitDir) {
		removeStaleLocks(gitDir)
	}
	if err := m.Repo.Connect(ctx, link); err != nil {
		return nil, errors.Join(err, m.Close())
	}
	return m, nil
}

type busyError struct{ *checkout.BusyError }

func (e busyError) Unwrap() error { return e.BusyError }

func (e busyError) Error() string {
	return fmt.Sprintf("another `ralph watch` (process %d) has this repository: `ralph status` shows its issues", e.PID)
}

// removeStaleLocks removes the lock files that git leaves when it is killed, as by a power cut.
func removeStaleLocks(gitDir string) {
	for _, name := range []string{"index", "HEAD", "config", "packed-refs"} {
		_ = os.Remove(filepath.Join(gitDir, name+".lock")) // git reports one that could not be removed
	}
	_ = filepath.WalkDir(filepath.Join(gitDir, "refs"), func(name string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(name, ".lock") {
			return os.Remove(name)
		}
		return nil
	})
}

func (m *mirror) tips() tips {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.now
}

// fetch updates the mirror from the server.
func (m *mirror) fetch(ctx context.Context) error { return m.follow(ctx, "") }

// follow is like fetch, and also makes base the default branch, unless it is empty.
func (m *mirror) follow(ctx context.Context, base string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	next := tips{baseName: cmp.Or(base, m.now.baseName)}
	err := m.Repo.Mirror(ctx, next.baseName, branchPrefix+"*")
	if err == nil {
		next.refs, err = m.Repo.Refs(ctx, "refs/heads/")
	}
	if err != nil {
		return fmt.Errorf("fetch %s: %w", m.link.URL, err)
	}
	next.base = next.of(next.baseName)
	m.now = next
	return nil
}

// config returns the settings as the default branch has them.
func (m *mirror) config(ctx context.Context, flags *config.Flags) (*config.Config, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.shown != m.now.base {
		if err := m.Repo.Show(ctx, m.now.base); err != nil {
			return nil, err
		}
		m.shown = m.now.base
	}
	workdir := filepath.Join(m.Repo.Root, m.prefix)
	if _, err := os.Stat(workdir); err != nil {
		return nil, usage.Errorf("%s has no folder %s: start `ralph watch` in one that it has", m.now.baseName, m.prefix)
	}
	c, err := config.Load(workdir, flags)
	if err != nil {
		return nil, usage.Errorf("on the branch %s: %s", m.now.baseName, strings.ReplaceAll(err.Error(), m.Repo.Root+"/", ""))
	}
	return c, nil
}

// updateClone opens the clone in dir, creating it if need be, and fetches the mirror's refs into it.
func (m *mirror) updateClone(ctx context.Context, dir string) (*git.Repo, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, absent := os.Stat(dir); absent != nil {
		if err := m.Repo.Copy(ctx, dir, filepath.Dir(dir)+".new"); err != nil {
			return nil, err
		}
	}
	clone, err := git.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	err = cmp.Or(clone.Connect(ctx, m.link), clone.SetDefaultBranch(ctx, m.now.baseName),
		clone.Fetch(ctx, m.Repo.GitDir, "+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*"))
	if err != nil {
		return nil, errors.Join(err, clone.Close())
	}
	return clone, nil
}

func (m *mirror) compact(ctx context.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.Repo.Compact(ctx)
}
