package verify

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"ralph/internal/ecosystem"
	"ralph/internal/gate"
	"ralph/internal/git"
)

// trees reads and builds the trees of a project that lies in the folder repo.Prefix.
type trees struct{ repo *git.Repo }

func (ts trees) workdir() string { return path.Clean(ts.repo.Prefix) }

// fromWorkdir keeps the folders above the workdir from making all of it look like tests.
func (ts trees) fromWorkdir(file string) string {
	return strings.TrimPrefix(file, ts.workdir()+"/")
}

func (ts trees) isTest(file string) bool { return ecosystem.IsTest(ts.fromWorkdir(file)) }

// read returns a file's content, or nothing for what is absent or no file.
func (ts trees) read(ctx context.Context, e git.Entry) ([]byte, error) {
	if e.Mode != git.Regular && e.Mode != git.Executable {
		return nil, nil
	}
	return ts.repo.Read(ctx, e.ID)
}

// readBoth returns a file's content before and after a change.
func (ts trees) readBoth(ctx context.Context, c git.Change) (was, is []byte, err error) {
	if was, err = ts.read(ctx, c.Old); err == nil {
		is, err = ts.read(ctx, c.New)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("read %s: %w", c.Path, err)
	}
	return was, is, nil
}

// overlay returns onto with files as from has them, and then with parts of a gate that were read in from.
func (ts trees) overlay(ctx context.Context, onto, from git.ID, files []string, parts []gate.Part) (git.ID, error) {
	var changes []git.Change
	for _, p := range slices.Concat(wholeFiles(files), parts) {
		entry, err := ts.repo.Lookup(ctx, from, p.Path)
		if err == nil && p.Content != nil {
			if entry.Mode != git.Executable {
				entry.Mode = git.Regular
			}
			entry.ID, err = ts.repo.WriteBlob(ctx, p.Content)
		}
		if err != nil {
			return "", fmt.Errorf("take %s from tree %s: %w", p.Path, from.Short(), err)
		}
		changes = append(changes, git.Change{Path: p.Path, New: entry})
	}
	if len(changes) == 0 {
		return onto, nil
	}
	tree, err := ts.repo.Edit(ctx, onto, changes...)
	if err != nil {
		return "", fmt.Errorf("lay files of tree %s over %s: %w", from.Short(), onto.Short(), err)
	}
	return tree, nil
}
