// Package recheck runs again the gates that landed commits record. It reads only
// the commits, so it works in any clone.
package recheck

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"ralph/internal/config"
	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/integrate"
	"ralph/internal/plan"
	"ralph/internal/usage"
	"ralph/internal/verify"
	"ralph/internal/worker"
)

// Run runs on each commit of a range the gates that it records, up to the
// first that fails, and reports each commit in turn.
// A last commit that records none is held to those of the landing before it.
func Run(ctx context.Context, repo *git.Repo, revRange string, s config.Settings, report func(git.Commit, []gate.Result)) (err error) {
	commits, err := landedRange(ctx, repo, revRange)
	if err != nil {
		return err
	}
	workers := map[string]*worker.Local{} // by workdir
	var landing git.Commit
	for i, c := range commits {
		if len(recordedGates(c)) > 0 {
			landing = c
		} else if i < len(commits)-1 {
			report(c, nil)
			continue
		}
		check := worker.Check{Base: c.ID, Tree: c.Tree, Lane: 1, Gates: recordedGates(landing), Timeout: s.GateTimeout}
		check.Setup = cmp.Or(append(landing.Trailers(integrate.SetupTrailer), s.Setup)...)
		workdir := cmp.Or(landing.Trailers(integrate.WorkdirTrailer)...)
		if workers[workdir] == nil {
			if workdir != "" && !filepath.IsLocal(workdir) {
				return usage.Errorf("commit %s names the folder %s, which is outside the repository", c.ID.Short(), workdir)
			}
			at, err := git.Open(ctx, repo.Root)
			if err != nil {
				return err
			}
			defer at.Close()
			at.Prefix = workdir // which the checkout need not have
			if workers[workdir], err = worker.NewLocal(ctx, worker.Options{Repo: at, Access: s.Access()}); err != nil {
				return err
			}
			defer workers[workdir].Close()
		}
		results, err := workers[workdir].Check(ctx, check)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(results, func(r gate.Result) bool { return r.Status == gate.CannotRun }); i >= 0 {
			return verify.CannotRun(results[i])
		}
		report(c, results)
	}
	return nil
}

func recordedGates(c git.Commit) (gates []plan.Gate) {
	for _, command := range slices.Concat(c.Trailers(integrate.GateTrailer), c.Trailers(integrate.VerifyTrailer)) {
		gates = append(gates, plan.Gate{Name: command, Command: command})
	}
	return gates
}

// landedRange returns the commits of a range from its first landing on.
func landedRange(ctx context.Context, repo *git.Repo, revRange string) ([]git.Commit, error) {
	if revRange == "" {
		var err error
		if revRange, err = repo.BranchRange(ctx); err != nil {
			return nil, err
		}
	}
	commits, err := repo.Log(ctx, revRange)
	if err != nil {
		return nil, usage.Wrap(err)
	}
	first := slices.IndexFunc(commits, func(c git.Commit) bool { return len(recordedGates(c)) > 0 })
	if first < 0 {
		return nil, usage.Errorf("no commit in %s records a gate, so there is nothing to prove: name a run's commits, as in `ralph verify main..ralph/topic`", revRange)
	}
	return commits[first:], nil
}
