package runs

import (
	"context"
	"strings"

	"ralph/internal/merge"
	"ralph/internal/text"
	"ralph/internal/worker"
)

// newMerger returns what puts work on the verified tree. Where other machines
// serve the run, this one starts none of the project's tools.
func newMerger(r *Run) merge.Merger {
	m := merge.Merger{Ungated: r.opts.Settings.NoGates}
	if r.opts.Serve != nil {
		return m
	}
	failed := func(ctx context.Context, file, command, output string) error {
		return r.log.Noticef(ctx, "%s counts as a conflict, as `%s` failed: %s", file, command, text.OneLine(text.Tail(strings.TrimSpace(output), 300), 300))
	}
	tool := worker.Rewriter{Local: r.local, Timeout: r.opts.Settings.GateTimeout, Failed: failed}
	m.Locks = merge.NewLocks(r.Repo, tool.Rewrite, r.source.Outputs())
	return m
}
