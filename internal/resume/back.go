package resume

import (
	"context"
	"path"
	"slices"

	"ralph/internal/checkout"
	"ralph/internal/journal"
)

// ReturnToRun switches from the default branch to that of the latest run that wanted
// accepts, for a plan that is committed only there. It reports whether it did.
func ReturnToRun(ctx context.Context, dir string, wanted func(journal.Run) bool) (bool, error) {
	home, _ := journal.Locate(dir)
	runs := home.Runs()
	i := slices.IndexFunc(runs, func(run journal.Run) bool { return run.Path != "" && wanted(run) })
	if i < 0 {
		return false, nil
	}
	c, err := checkout.Open(ctx, dir, true, false)
	if err != nil {
		return false, err
	}
	defer c.Close()
	if onDefault, err := c.OnDefaultBranch(ctx); err != nil || !onDefault {
		return false, err
	}
	if at, err := c.Repo.Resolve(ctx, "refs/heads/"+runs[i].Branch+":"+path.Join(runs[i].Workdir, runs[i].Path)); err != nil || at == "" {
		return false, err
	}
	return true, c.Switch(ctx, runs[i].Branch)
}
