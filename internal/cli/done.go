package cli

import (
	"path/filepath"
	"slices"

	"ralph/internal/format"
	"ralph/internal/journal"
)

// owingRun returns the run that marked a plan as done and still owes something:
// its end, the move of its branch, or a pull request. So does one that died in an
// agent's turn, as the mark may be the agent's. Else it returns "".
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
