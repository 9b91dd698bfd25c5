package turn

import (
	"ralph/internal/text"
	"ralph/internal/worker"
)

// Dropped returns the correction that tells an agent which of the files that it wrote cannot land.
func Dropped(r worker.Reply) string {
	return "These files will not be committed, and no gate sees them: " + text.Few(r.Dropped.Paths, 20) + ".\n\n" +
		"Git ignores them, or they are uncommitted documents of the owner's. If one is part of the work, move it, or make an exception for it " +
		"in .gitignore; `git add -f` does not help. If none is, change nothing and promise again."
}
