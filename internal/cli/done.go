package cli

import (
	"path/filepath"
	"slices"

	"ralph/internal/format"
	"ralph/internal/journal"
)

// owingRun returns the id of the run to resume for a plan whose status is done, or "" if
// nothing is left to do. A run is resumed if it landed work and is not complete, if pr asks
// for its pull request, or if it died in a turn, since the agent may have set that status.
func owingRun(src format.Source, pr bool) string {
	home, root := journal.Locate(src.Workdir)
	runs := home.Runs()
	i := slices.IndexFunc(runs, func(run journal.Run) bool {
		return run.Path == src.Plan.Path && filepath.Join(root, run.Workdir) == src.Workdir
	})
	if i < 0 {
		return ""
	}
	s, err := home.Load(runs[i].ID)
	if err != nil {
		return ""
	}
	landed := slices.ContainsFunc(s.Items, func(it *journal.Item) bool { return it.Evidence != "" })
	if s.Final.Turn != nil || landed && (pr || s.End.Status != journal.Complete) {
		return s.ID
	}
	return ""
}
