package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/text"
)

// A Checkout is the owner's folder and its repository, locked against other runs.
type Checkout struct {
	Repo *git.Repo
	Home journal.Home
	// Private is set when the folder has no repository, and Repo is ralph's own.
	Private bool

	lock *lock
	made bool // the repository is of our making, and still unused
}

// OpenCheckout locks the checkout that holds workdir. A folder with no repository
// gets one if it is empty and commits are wanted, and else a private one if the
// work is in place.
func OpenCheckout(workdir string, inPlace, commit bool) (_ *Checkout, err error) {
	c := &Checkout{}
	c.Repo, err = git.Open(context.TODO(), workdir)
	if errors.Is(err, git.ErrNoRepo) {
		switch {
		case commit && IsEmpty(workdir):
			c.Repo, err = git.Init(context.TODO(), workdir)
			c.made = true
		case inPlace:
			c.Repo, err = git.Private(context.TODO(), journal.PrivateGitDir(workdir), workdir)
			c.Private = true
		default:
			return nil, Usagef("%s is not in a git repository: run `git init` and commit your files, or pass --in-place", workdir)
		}
	}
	if err != nil {
		return nil, err
	}
	c.Home = journal.HomeIn(c.Repo.GitDir)
	if c.lock, err = takeLock(c.Repo.GitDir); err != nil {
		return nil, errors.Join(err, c.Repo.Close())
	}
	if commit && !c.Private {
		if err := c.Repo.CheckIdentity(context.TODO()); err != nil {
			return nil, errors.Join(&UsageError{err}, c.Close())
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

// OnDefaultBranch reports whether work needs a branch of its own. A detached or
// unborn HEAD counts, unless it is a ralph/ branch.
func (c *Checkout) OnDefaultBranch() (bool, error) {
	branch, head, err := c.Repo.Head(context.TODO())
	if err != nil {
		return false, err
	}
	main, err := c.Repo.DefaultBranch(context.TODO())
	return branch == "" || branch == main || head == "" && !strings.HasPrefix(branch, branchPrefix), err
}

const branchPrefix = "ralph/"

// FreeBranch returns ralph/<topic>, with a number if that branch exists.
func (c *Checkout) FreeBranch(topic string) (string, error) {
	if at, _ := c.Repo.Resolve(context.TODO(), "refs/heads/"+path.Clean(branchPrefix)); at != "" { // an error will show again below
		return "", Usagef("git cannot make %s beside a branch named ralph: rename that one, with `git branch -m ralph NAME`", topicBranch(topic))
	}
	return c.freeName(topicBranch(topic))
}

func (c *Checkout) freeName(first string) (string, error) {
	name := first
	for n := 2; ; n++ {
		if at, err := c.Repo.Resolve(context.TODO(), "refs/heads/"+name); at == "" || err != nil {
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
func (c *Checkout) Switch(branch string) error {
	current, head, err := c.Repo.Head(context.TODO())
	c.made = false
	if err != nil || current == branch {
		return err
	}
	at, err := c.Repo.Resolve(context.TODO(), "refs/heads/"+branch)
	if err != nil {
		return err
	}
	if at != "" && head != "" && at != head {
		merged, err := c.Repo.IsAncestor(context.TODO(), at, head)
		if err == nil && merged {
			err = c.Repo.Advance(context.TODO(), branch, at, head)
		}
		if err != nil {
			return fmt.Errorf("bring %s up to date: %w", branch, err)
		}
	}
	if err := c.Repo.Switch(context.TODO(), branch); err != nil {
		return &UsageError{err}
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
func (c *Checkout) TreeOf(commit git.ID) (git.ID, error) {
	if commit == "" {
		return c.Repo.Edit(context.TODO(), "")
	}
	read, err := c.Repo.ReadCommit(context.TODO(), commit)
	return read.Tree, err
}

// isPaperwork recognises the likes of README and LICENSE-MIT.
func isPaperwork(name string) bool {
	stem, _, _ := strings.Cut(strings.ToUpper(name), "-")
	return slices.Contains([]string{"README", "LICENSE", "LICENCE", "UNLICENSE", "COPYING", "NOTICE", "AUTHORS", "CODEOWNERS"}, stem)
}
