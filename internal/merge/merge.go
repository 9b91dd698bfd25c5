// Package merge puts one item's work on that of others. Where git finds a conflict, it
// keeps what both sides added and has lock files written again, so that no agent is needed.
// The same trees always give the same result.
package merge

import (
	"context"
	"fmt"

	"ralph/internal/ecosystem"
	"ralph/internal/git"
)

// A Merger is safe for concurrent use. The zero value is ready.
type Merger struct {
	// Locks writes lock files again. Without it they conflict.
	Locks *Locks
	// Ungated says that no gate will see the result, so source code is not joined.
	Ungated bool
}

// A Result is a merged tree, unless there are conflicts.
type Result struct {
	Tree      git.ID
	Joined    []string // the files that git could not merge, and that neither side has seen as they now are
	Conflicts []string
}

// Merge combines the changes that ours, which has landed, and theirs each made to base.
func (m Merger) Merge(ctx context.Context, repo *git.Repo, base, ours, theirs git.ID) (Result, error) {
	tree, conflicts, err := repo.Merge(ctx, base, ours, theirs)
	if err != nil || len(conflicts) == 0 {
		return Result{Tree: tree}, err
	}
	var settled []git.Change
	var locks, left []string
	for _, file := range conflicts {
		entry, isLock, err := m.settle(ctx, repo, file, base, ours, theirs, tree)
		if err != nil {
			return Result{}, fmt.Errorf("merge %s: %w", file, err)
		} else if entry.IsZero() {
			left = append(left, file)
		} else if settled = append(settled, git.Change{Path: file, New: entry}); isLock {
			locks = append(locks, file)
		}
	}
	if len(left) > 0 {
		return Result{Tree: tree, Conflicts: left}, nil
	}
	// Git merges once more, as its conflict in a file may also have stood for a rename.
	trees := [3]git.ID{base, ours, theirs}
	for i := range trees {
		if trees[i], err = repo.Edit(ctx, trees[i], settled...); err != nil {
			return Result{}, err
		}
	}
	if tree, left, err = repo.Merge(ctx, trees[0], trees[1], trees[2]); err != nil || len(left) > 0 {
		return Result{Tree: tree, Conflicts: left}, err
	}
	for _, file := range locks {
		written, err := m.Locks.write(ctx, git.Span{From: base, To: theirs}, tree, file)
		if err != nil || written == "" {
			return Result{Tree: tree, Conflicts: locks}, err
		}
		tree = written
	}
	return Result{Tree: tree, Joined: conflicts}, nil
}

// settle returns the file with both sides' additions, or a lock file as it has landed.
// For a real conflict it returns the zero entry. marked is git's merge.
func (m Merger) settle(ctx context.Context, repo *git.Repo, file string, base, ours, theirs, marked git.ID) (_ git.Entry, isLock bool, err error) {
	var entries [4]git.Entry
	for i, tree := range []git.ID{base, ours, theirs, marked} {
		if entries[i], err = repo.Lookup(ctx, tree, file); err != nil {
			return git.Entry{}, false, err
		}
		if e := entries[i]; e.Mode != git.Regular && e.Mode != git.Executable && (i > 0 || !e.IsZero()) {
			return git.Entry{}, false, nil
		}
	}
	if m.Locks != nil && ecosystem.LockOf(file) != nil {
		return entries[1], true, nil
	}
	// Git marks no lines in a file whose attributes forbid a merge.
	if entries[3].ID == entries[1].ID || m.Ungated && isCode(file) {
		return git.Entry{}, false, nil
	}
	var versions [3][]byte
	for i, e := range entries[:3] {
		if e.IsZero() {
			continue
		}
		if size, err := repo.Size(ctx, e.ID); err != nil || size > maxSize {
			return git.Entry{}, false, err
		}
		if versions[i], err = repo.Read(ctx, e.ID); err != nil {
			return git.Entry{}, false, err
		}
	}
	content, ok := File(file, versions[0], versions[1], versions[2])
	if !ok {
		return git.Entry{}, false, nil
	}
	id, err := repo.WriteBlob(ctx, content)
	return git.Entry{Mode: entries[3].Mode, ID: id}, false, err
}
