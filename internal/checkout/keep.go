package checkout

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/git"
	"ralph/internal/text"
)

// Kept is where work that did not land can be found.
type Kept struct {
	Ref string // holds the work, but for the files that no ref may hold
	// Whole is set if the work is in such files too. It is a commit in the vault of Ref.
	Whole git.ID
}

// Name returns the name under which git finds all of the work.
func (k Kept) Name() string { return cmp.Or(string(k.Whole), k.Ref) }

// Keep saves a commit that did not land under a new recovery ref, named after name, and returns [Kept.Name].
func (c *Checkout) Keep(ctx context.Context, name string, commit git.ID) (string, error) {
	kept, err := c.KeepUnless(ctx, "", name, commit)
	return kept.Name(), err
}

// KeepUnless is Keep, but saves nothing and returns the zero Kept if earlier, a result of Keep, has the same tree.
func (c *Checkout) KeepUnless(ctx context.Context, earlier, name string, commit git.ID) (kept Kept, err error) {
	c.keeping.Lock()
	defer c.keeping.Unlock()
	public, partial, err := c.publicCommit(ctx, commit)
	if partial {
		kept.Whole = commit
	}
	if err == nil && earlier != "" {
		before, errBefore := c.Repo.Resolve(ctx, earlier+"^{tree}")
		now, errNow := c.TreeOf(ctx, cmp.Or(kept.Whole, public))
		if err = cmp.Or(errBefore, errNow); err == nil && before == now {
			return Kept{}, nil
		}
	}
	if err == nil {
		kept.Ref, err = c.freeRecoveryRef(ctx, name)
	}
	if err == nil {
		err = git.VaultOf(c.Repo, kept.Ref).Keep(ctx, cmp.Or(kept.Whole, public), public)
	}
	if err != nil {
		return Kept{}, fmt.Errorf("keep the work of commit %s: %w", commit.Short(), err)
	}
	return kept, nil
}

func (c *Checkout) freeRecoveryRef(ctx context.Context, name string) (string, error) {
	for n := 1; ; n++ {
		ref := fmt.Sprintf("%s%s-%d", recoveryPrefix, cmp.Or(text.Slug(name), "item"), n)
		if at, err := c.Repo.Resolve(ctx, ref); err != nil || at == "" {
			return ref, err
		}
	}
}

// publicCommit returns a commit that a ref may hold: the same one, or a copy of it and of
// its new ancestors through the screen. partial says that the copy lacks some of the work.
func (c *Checkout) publicCommit(ctx context.Context, id git.ID) (public git.ID, partial bool, err error) {
	commits, err := git.Unreferenced(ctx, c.Repo, id)
	if err != nil || len(commits) == 0 {
		return id, false, err
	}
	base := cmp.Or(commits[0].Parents...)
	screen, public := NewScreen(c.Repo), base
	var hidden []string
	for _, commit := range commits {
		tree, paths, err := screen.Public(ctx, base, commit.Tree)
		if err != nil {
			return "", false, err
		}
		message, err := screen.Redact(ctx, commit.Message)
		if err != nil {
			return "", false, err
		}
		merge := len(commit.Parents) > 1 // such as a stash, whose other parents hold untracked files
		if hidden = append(hidden, paths...); !merge && tree == commit.Tree && message == commit.Message && public == cmp.Or(commit.Parents...) {
			public = commit.ID
			continue
		}
		// A commit of ours below the last is only what the work started from.
		if commit.ID == id || !commit.IsScratch() {
			touched, err := c.touches(ctx, commit, hidden)
			if err != nil {
				return "", false, err
			}
			partial = partial || touched || merge
		}
		if partial {
			message = strings.TrimSpace(message) + "\n\nFiles that no ref may hold are left out. All of the work is in " + string(id) + ".\n"
		}
		if public, err = c.Repo.Scratch(ctx, tree, public, message); err != nil {
			return "", false, err
		}
	}
	return public, partial, nil
}

// touches reports whether a commit changes one of the paths.
func (c *Checkout) touches(ctx context.Context, commit git.Commit, paths []string) (bool, error) {
	before, err := c.TreeOf(ctx, cmp.Or(commit.Parents...))
	if err != nil {
		return false, err
	}
	changes, err := c.Repo.Diff(ctx, before, commit.Tree)
	slices.Sort(paths)
	return slices.ContainsFunc(changes, func(c git.Change) bool { _, found := slices.BinarySearch(paths, c.Path); return found }), err
}
