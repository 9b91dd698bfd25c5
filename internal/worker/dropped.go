package worker

import (
	"context"
	"fmt"
	"slices"

	"ralph/internal/git"
)

// droppedRefs is where work that git ignores is kept, among the attempts that did not land.
const droppedRefs = "refs/ralph/recovery/ignored-"

// Dropped is what an agent wrote that no tree of the run holds, as git ignores it.
type Dropped struct {
	Paths []string `json:"paths,omitempty"` // those that no earlier reply named
	Ref   string   `json:"ref,omitempty"`   // a commit of those files alone, on the machine that ran the turn
}

// keepDropped saves the ignored work of the turn that has just ended in a lane.
func (l *Local) keepDropped(ctx context.Context, s *slot) (d Dropped, err error) {
	files, err := s.lane.Dropped(ctx)
	if err != nil {
		return d, fmt.Errorf("look for ignored work: %w", err)
	}
	if len(files) == 0 {
		return d, nil
	}
	repo := l.opts.Repo
	var commit git.ID
	tree, err := repo.Edit(ctx, "", files...)
	if err == nil {
		commit, err = repo.Scratch(ctx, tree, "", "Files that an agent wrote and git ignores\n")
	}
	if d.Ref = droppedRefs + tree.Short(); err == nil {
		err = repo.SetRef(ctx, d.Ref, commit)
	}
	if err != nil {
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
