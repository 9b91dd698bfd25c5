package worker

import (
	"slices"
	"sync"

	"ralph/internal/git"
)

// byproducts remembers the files that gates added to the user's checkout, as they left them.
// The zero value is ready, and safe for concurrent use.
type byproducts struct {
	mu    sync.Mutex
	files map[string]git.Entry
}

// note takes in what a gate changed.
func (b *byproducts) note(changes []git.Change) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.files == nil {
		b.files = map[string]git.Entry{}
	}
	for _, c := range changes {
		if c.Old == b.files[c.Path] { // new, or as an earlier gate left it
			b.files[c.Path] = c.New
		}
	}
}

// explain reports whether each change is to a path in ignore, or adds a file just as an earlier gate left it.
func (b *byproducts) explain(changes []git.Change, ignore []string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return !slices.ContainsFunc(changes, func(c git.Change) bool {
		return !slices.Contains(ignore, c.Path) && (!c.Old.IsZero() || c.New != b.files[c.Path])
	})
}
