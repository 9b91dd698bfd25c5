package source

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"ralph/internal/git"
	"ralph/internal/journal"
)

// Progress is the state of an invocation, as other tools are shown it.
type Progress struct {
	Branch                   string
	Iteration, MaxIterations int
	StartedAt                time.Time
	End                      *journal.End // nil while it runs
}

// Mirror writes the plan's loop file, which other tools read, if it has one. Where
// git tracks that file, it gets its committed bytes back when the run ends.
func (s *Source) Mirror(ctx context.Context, p Progress) error {
	files, repo := *s.files.Load(), s.checkout.Repo
	i := slices.IndexFunc(files, func(f File) bool { return f.Mirror })
	if i < 0 {
		return nil
	}
	if branch, _, err := repo.Head(ctx); err != nil || s.commits && branch != p.Branch {
		return err
	}
	name := files[i].Path
	blob, err := repo.Resolve(ctx, "HEAD:"+name)
	switch {
	case err != nil:
		return err
	case blob != "" && p.End != nil:
		return repo.Restore(ctx, name, git.Entry{Mode: git.Regular, ID: blob})
	case blob == "":
		if err := repo.Exclude(name); err != nil {
			return err
		}
	}
	reason := "null"
	if p.End != nil {
		reason = cmp.Or(string(p.End.Reason), string(p.End.Status))
	}
	content := fmt.Appendf(nil, "---\nrunning: %t\niteration: %d\nmax_iterations: %d\nstarted_at: %q\nstop_reason: %s\n---\n\nralph writes this file. `ralph status` has the whole state.\n",
		p.End == nil, p.Iteration, p.MaxIterations, p.StartedAt.Format(time.RFC3339), reason)
	return repo.WriteFile(name, content)
}

// ProgressOf returns the progress of a run that is under way.
func ProgressOf(s *journal.State) Progress {
	return Progress{Branch: s.Branch, Iteration: s.Iterations, MaxIterations: s.Start.MaxIterations, StartedAt: s.StartedAt}
}
