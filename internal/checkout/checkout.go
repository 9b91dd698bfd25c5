// Package checkout is the owner's folder and its repository, locked for one run at a time.
package checkout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/text"
	"ralph/internal/usage"
)

// A Checkout is the owner's folder and its repository, locked against other runs.
type Checkout struct {
	Repo *git.Repo
	Home journal.Home
	// Private is set when the folder has no repository, and Repo is ralph's own.
	Private bool

	lock    *lock
	keeping sync.Mutex // so that two tasks do not choose one ref
	made    bool       // the repository is of our making, and still unused
}

// Open locks the checkout that holds workdir. A folder with no repository
// gets one if it is empty and commits are wanted, and else a private one if the
// work starts from uncommitted files.
func Open(ctx context.Context, workdir string, uncommitted, commit bool) (_ *Checkout, err error) {
	c := &Checkout{}
	c.Repo, err = git.Open(ctx, workdir)
	if errors.Is(err, git.ErrNoRepo) {
		switch {
		case commit && IsEmpty(workdir):
			c.Repo, err = git.Init(ctx, workdir)
			c.made = true
		case uncommitted:
			c.Repo, err = git.Private(ctx, journal.PrivateGitDir(workdir), workdir)
			c.Private = true
		default:
			return nil, usage.Errorf("%s is not in a git repository: run `git init` and commit your files, or pass --in-place", workdir)
		}
	}
	if err != nil {
		return nil, err
	}
	c.Home = journal.HomeIn(c.Repo.GitDir)
	if c.lock, err = acquire(c.Repo.GitDir); err != nil {
		return nil, errors.Join(err, c.Repo.Close())
	}
	if commit && !c.Private {
		if err := c.Repo.CheckIdentity(ctx); err != nil {
			return nil, errors.Join(cmp.Or(context.Cause(ctx), usage.Wrap(err)), c.Close())
		}
	}
	return c, nil
}

// Close gives up the lock. A repository that was made for nothing is removed again.
func (c *Checkout) Close() error {
	err := errors.Join(c.Repo.Close(), c.lock.release())
	if c.made {
		err = errors.Join(err, os.RemoveAll(c.Repo.GitDir))
	}
	return err
}

// OnDefaultBranch reports whether work needs a branch of its own: HEAD is on
// a main line, or is detached or unborn. A ralph/ branch never needs one.
func (c *Checkout) OnDefaultBranch(ctx context.Context) (bool, error) {
	branch, head, err := c.Repo.Head(ctx)
	if err != nil || strings.HasPrefix(branch, branchPrefix) {
		return false, err
	}
	if branch == "" || head == "" {
		return true, nil
	}
	if named, err := c.Repo.IsMainLine(ctx, branch); named || err != nil {
		return named, err
	}
	if likely, err := c.Repo.MayBeMainLine(ctx, branch); !likely || err != nil {
		return false, err
	}
	// A plan may have named the first branch of a new repository for its run.
	for _, run := range c.Home.Runs() {
		if run.Branch == branch {
			if state, err := c.Home.Load(run.ID); err != nil || state.Start.Commit {
				return false, err
			}
		}
	}
	return true, nil
}

const (
	branchPrefix   = "ralph/"
	recoveryPrefix = "refs/ralph/recovery/"
)

// FreeBranch returns ralph/<topic>, with a number if that branch exists.
func (c *Checkout) FreeBranch(ctx context.Context, topic string) (string, error) {
	if at, err := c.Repo.Resolve(ctx, "refs/heads/"+path.Clean(branchPrefix)); err != nil {
		return "", err
	} else if at != "" {
		return "", usage.Errorf("git cannot make %s beside a branch named ralph: rename that one, with `git branch -m ralph NAME`", topicBranch(topic))
	}
	return c.FreeName(ctx, topicBranch(topic))
}

// FreeName returns first, with a number if that branch exists.
func (c *Checkout) FreeName(ctx context.Context, first string) (string, error) {
	name := first
	for n := 2; ; n++ {
		if at, err := c.Repo.Resolve(ctx, "refs/heads/"+name); at == "" || err != nil {
			return name, err
		}
		name = fmt.Sprintf("%s-%d", first, n)
	}
}

func topicBranch(topic string) string {
	if slug := strings.ToLower(text.Slug(topic)); slug != "" {
		return branchPrefix + slug
	}
	return branchPrefix + "plan"
}

// Switch checks out branch, making it if need be. One that has been merged is
// brought up to HEAD first, so that the work starts from today's files.
func (c *Checkout) Switch(ctx context.Context, branch string) error {
	current, head, err := c.Repo.Head(ctx)
	c.made = false
	if err != nil || current == branch {
		return err
	}
	at, err := c.Repo.Resolve(ctx, "refs/heads/"+branch)
	if err != nil {
		return err
	}
	if at != "" && head != "" && at != head {
		merged, err := c.Repo.IsAncestor(ctx, at, head)
		if err == nil && merged {
			err = c.Repo.Advance(ctx, branch, at, head)
		}
		if err != nil {
			return fmt.Errorf("bring %s up to date: %w", branch, err)
		}
	}
	if err := c.Repo.Switch(ctx, branch); err != nil {
		return usage.Wrap(err)
	}
	return nil
}

// InRoot turns a path from the workdir into one from the repository's root. A
// final slash, which marks a prefix, stays.
func (c *Checkout) InRoot(name string) string {
	joined := path.Join(c.Repo.Prefix, name)
	if strings.HasSuffix(name, "/") && joined != "." {
		joined += "/"
	}
	return joined
}

// TreeOf returns a commit's tree; for no commit, the empty one.
func (c *Checkout) TreeOf(ctx context.Context, commit git.ID) (git.ID, error) {
	if commit == "" {
		return c.Repo.Edit(ctx, "")
	}
	read, err := c.Repo.ReadCommit(ctx, commit)
	return read.Tree, err
}

// Tracks reports whether HEAD holds a file, named from the root.
func (c *Checkout) Tracks(ctx context.Context, name string) (bool, error) {
	blob, err := c.Repo.Resolve(ctx, "HEAD:"+name)
	return blob != "", err
}

// Entry returns what the checkout holds at a path from the root. It starts no process if the file equals likely.
func (c *Checkout) Entry(ctx context.Context, name string, likely git.Entry) (git.Entry, error) {
	if _, err := os.Stat(filepath.Join(c.Repo.Root, name)); os.IsNotExist(err) {
		return git.Entry{}, nil
	} else if c.Repo.Holds(name, likely.ID) {
		return likely, nil
	}
	return c.Repo.HashFile(ctx, name)
}

// Write returns tree with new content in files of the workdir. An executable one stays so.
func (c *Checkout) Write(ctx context.Context, tree git.ID, files map[string][]byte) (git.ID, error) {
	var changes []git.Change
	for name, content := range files {
		entry, err := c.Repo.Lookup(ctx, tree, c.InRoot(name))
		if err == nil {
			entry.ID, err = c.Repo.WriteBlob(ctx, content)
		}
		if err != nil {
			return "", fmt.Errorf("write %s: %w", name, err)
		}
		if entry.Mode != git.Executable {
			entry.Mode = git.Regular
		}
		changes = append(changes, git.Change{Path: c.InRoot(name), New: entry})
	}
	return c.Repo.Edit(ctx, tree, changes...)
}
