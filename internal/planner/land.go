package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"ralph/internal/git"
	"ralph/internal/text"
)

// commitMessage returns the message of the plan's commit. A goal that is too long for
// the subject goes in the body, and the plan's title takes its place.
func commitMessage(goal, title string) string {
	const prefix, room, bodyLimit = "chore(ralph): plan ", 52, 1000
	whole := text.OneLine(goal, bodyLimit)
	if text.OneLine(goal, room) == whole {
		return prefix + whole + "\n"
	}
	return prefix + text.OneLine(cmp.Or(title, goal), room) + "\n\nGoal: " + whole + "\n"
}

// land commits the bundle in tree on the plan's branch, and checks that out. It
// returns no commit if git ignores the plan, which then only goes to disk.
func (w *workspace) land(ctx context.Context, tree git.ID, message string) (commit git.ID, err error) {
	if err := w.checkUnchanged(ctx); err != nil {
		return "", err
	}
	// The siblings of an ignored plan are as private as it is.
	allPrivate := slices.Contains(w.private, w.InRoot(ItemsFile))
	var committed, private []git.Change
	for _, name := range w.inRoot(bundleFiles) {
		c := git.Change{Path: name}
		if c.Old, err = w.Repo.Lookup(ctx, w.base, name); err != nil {
			return "", err
		}
		if c.New, err = w.Repo.Lookup(ctx, tree, name); err != nil {
			return "", err
		}
		if slices.Contains(w.private, name) || allPrivate && c.Old.IsZero() {
			private = append(private, c)
		} else {
			committed = append(committed, c)
		}
	}
	if len(committed) > 0 {
		if tree, err = w.Repo.Edit(ctx, w.base, committed...); err != nil {
			return "", err
		}
		if commit, err = w.Repo.Commit(ctx, tree, w.head, message); err != nil {
			return "", err
		}
	}

	// Of the files to commit only loop.md can differ from HEAD, and git would not overwrite it.
	for _, c := range committed {
		if w.found[c.Path] != c.Old {
			err = errors.Join(err, w.Repo.Restore(ctx, c.Path, c.Old))
		}
	}
	for _, c := range private {
		err = errors.Join(err, w.Repo.Restore(ctx, c.Path, c.New))
	}
	if err == nil {
		err = w.checkOut(ctx, commit)
	}
	if w.landed = err == nil; !w.landed {
		return "", errors.Join(fmt.Errorf("commit the plan: %w", err), w.putBack(ctx))
	}
	return commit, nil
}

// checkUnchanged refuses to land on anything but what was planned on.
func (w *workspace) checkUnchanged(ctx context.Context) error {
	branch, head, err := w.Repo.Head(ctx)
	if err != nil {
		return err
	}
	files, err := w.onDisk(ctx)
	if err != nil {
		return err
	}
	guard, err := w.Repo.GuardDigest()
	switch {
	case err != nil:
		return err
	case branch != w.current || head != w.head || !maps.Equal(files, w.found):
		return stopf("HEAD or the bundle in the checkout changed meanwhile: run the same command again")
	case guard != w.guard && w.exposed:
		return stopf("the git config or hooks in %s changed meanwhile, and the agent could have done it: look them over", w.Repo.CommonDir)
	}
	return nil
}

// checkOut leaves the checkout on the plan's branch at commit, or else as it was.
func (w *workspace) checkOut(ctx context.Context, commit git.ID) error {
	if commit == "" {
		return w.Switch(ctx, w.branch)
	}
	if w.branch == w.current {
		return w.Repo.Advance(ctx, w.branch, w.head, commit)
	}
	if err := w.Repo.Advance(ctx, w.branch, "", commit); err != nil {
		return err
	}
	if err := w.Switch(ctx, w.branch); err != nil {
		return errors.Join(err, w.Repo.DeleteRef(ctx, "refs/heads/"+w.branch))
	}
	return nil
}

// putBack gives the bundle's files the bytes that they were found with.
func (w *workspace) putBack(ctx context.Context) error {
	now, err := w.onDisk(ctx)
	for name, entry := range w.found {
		if now[name] != entry {
			err = errors.Join(err, w.Repo.Restore(ctx, name, entry))
		}
	}
	return err
}
