package worker

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"ralph/internal/git"
	"ralph/internal/rules"
)

// droppedRefs is where work that git ignores is kept, among the attempts that did not land.
const droppedRefs = "refs/ralph/recovery/ignored-"

// Dropped is what an agent wrote that no tree of the run holds, as git ignores it.
type Dropped struct {
	Paths []string `json:"paths,omitempty"` // those that no earlier reply named
	// Ref names a commit of those files alone, on the machine that ran the turn.
	// It is the commit's ID if there is one among them that no ref may hold.
	Ref string `json:"ref,omitempty"`
}

// keepDropped saves the ignored work of the turn that has just ended, and left tree.
func (l *Local) keepDropped(ctx context.Context, s *slot, t Turn, tree git.ID) (d Dropped, err error) {
	var files []git.Change
	if s.inPlace() {
		files, err = s.lane.DroppedInCheckout(ctx, t.ID, tree)
	} else {
		files, err = s.lane.Dropped(ctx)
	}
	if err != nil {
		return d, fmt.Errorf("look for ignored work: %w", err)
	}
	if len(files) == 0 {
		return d, nil
	}
	if d.Ref, err = l.keepFiles(ctx, files); err != nil {
		return Dropped{}, fmt.Errorf("keep ignored work: %w", err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, f := range files {
		if !slices.Contains(l.dropped, f.Path) {
			d.Paths = append(d.Paths, f.Path)
		}
	}
	l.dropped = append(l.dropped, d.Paths...)
	return d, nil
}

// keepFiles commits files and returns the name of that commit. The ref that it
// makes leaves out those with a secret, and those that the owner has too.
func (l *Local) keepFiles(ctx context.Context, files []git.Change) (name string, err error) {
	repo, secrets := l.opts.Repo, l.Secrets()
	var public []git.Change
	for _, f := range files {
		leaks, err := rules.AddsSecret(repo.Blobs(ctx), f, secrets)
		if err != nil {
			return "", err
		}
		if _, err := os.Lstat(filepath.Join(repo.Root, f.Path)); err != nil && !leaks {
			public = append(public, f)
		}
	}
	commit := func(files []git.Change) (tree, id git.ID, err error) {
		if tree, err = repo.Edit(ctx, "", files...); err == nil {
			id, err = repo.Scratch(ctx, tree, "", "Files that an agent wrote and git ignores\n")
		}
		return tree, id, err
	}
	tree, whole, err := commit(files)
	if err != nil {
		return "", err
	}
	ref := droppedRefs + tree.Short()
	name, shown := ref, whole
	if len(public) < len(files) {
		if _, shown, err = commit(public); err != nil {
			return "", err
		}
		name = string(whole)
	}
	l.mu.Lock() // two lanes may have written the same files, and so share the vault
	defer l.mu.Unlock()
	return name, git.VaultOf(repo, ref).Keep(ctx, whole, shown)
}
