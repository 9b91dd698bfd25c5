package worker

import (
	"context"
	"errors"
	"time"

	"ralph/internal/git"
	"ralph/internal/lane"
)

const toolLane kind = "tool"

// A Rewriter has a package manager write a file, in a lane of its own and confined as setup is.
type Rewriter struct {
	Local   *Local
	Timeout time.Duration
	// Failed is told of a command that failed, with the end of its output.
	Failed func(ctx context.Context, file, command, output string) error
}

// Rewrite runs a command on tree, in the folder of file, and returns that file as the
// command left it. If the command fails it returns the zero entry.
func (r Rewriter) Rewrite(ctx context.Context, tree git.ID, file, command string) (git.Entry, error) {
	s, err := r.Local.take(ctx, toolLane, 1)
	if err != nil {
		return git.Entry{}, err
	}
	defer s.release()
	entry, err := s.lane.Rewrite(ctx, tree, file, r.Local.setup(s, command, r.Timeout, nil))
	if failed, ok := errors.AsType[*lane.SetupError](err); ok && ctx.Err() == nil {
		return git.Entry{}, r.Failed(ctx, file, command, failed.Output)
	}
	return entry, err
}
