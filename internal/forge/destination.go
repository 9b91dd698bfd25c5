package forge

import (
	"context"
	"errors"
	"slices"
	"strings"

	"ralph/internal/git"
	"ralph/internal/runs"
	"ralph/internal/tracker"
)

// A destination is where a run's branch is pushed.
type destination struct {
	repo    tracker.Repo
	tracker tracker.Tracker
	remotes []string // the addresses of all the checkout's remotes
}

func destinationOf(ctx context.Context, o runs.Options, kind string) (*destination, error) {
	if !o.Settings.Commit {
		return nil, errors.New("a run that commits nothing has nothing to push: drop --commit=false")
	}
	pushed, all, err := remotesOf(ctx, o.Workdir)
	if err != nil {
		return nil, err
	}
	d := &destination{remotes: all}
	if d.repo, err = tracker.Locate(ctx, pushed, kind); err == nil {
		d.tracker, err = tracker.Open(d.repo, 0)
	}
	return d, err
}

// remotesOf returns the address that the owner pushes to, and those of all their remotes.
func remotesOf(ctx context.Context, workdir string) (pushed string, all []string, err error) {
	repo, err := git.Open(ctx, workdir)
	if err != nil {
		return "", nil, err
	}
	if _, pushed, err = tracker.RemoteOf(ctx, repo); err == nil {
		all, err = repo.FetchURLs(ctx)
	}
	return pushed, all, errors.Join(err, repo.Close())
}

// target returns the repository that gets the pull request, and its default branch. A fork's
// parent gets it only if it is one of the remotes: some forks have gone their own way.
func (d *destination) target(ctx context.Context) (_ tracker.Pulls, base string, err error) {
	project, err := d.tracker.Project(ctx)
	if err != nil {
		return nil, "", err
	}
	parent := d.repo.At(project.Parent)
	isParent := func(remote string) bool {
		other, err := tracker.Locate(ctx, remote, d.repo.Kind)
		return err == nil && other.Server.Hostname() == parent.Server.Hostname() && strings.EqualFold(other.Path, parent.Path)
	}
	if project.Parent == "" || !slices.ContainsFunc(d.remotes, isParent) {
		return d.tracker, project.DefaultBranch, nil
	}
	upstream, err := tracker.Open(parent, 0)
	if err == nil {
		project, err = upstream.Project(ctx)
	}
	return upstream, project.DefaultBranch, err
}
