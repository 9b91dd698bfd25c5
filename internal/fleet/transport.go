package fleet

import (
	"context"
	"fmt"

	"golang.org/x/sync/semaphore"

	"ralph/internal/git"
)

// transfers is how many pushes and fetches a repository makes at once. From ten
// logins under way, sshd by default begins to turn them down.
const transfers = 8

// A remoteLink joins a repository to the remote.
type remoteLink struct {
	repo   *git.Repo
	remote string
	slots  *semaphore.Weighted
}

func newRemoteLink(repo *git.Repo, remote string) remoteLink {
	return remoteLink{repo, remote, semaphore.NewWeighted(transfers)}
}

// transfer calls the repository's Push or Fetch, in its turn.
func (l remoteLink) transfer(ctx context.Context, move func(context.Context, string, ...string) error, refspecs ...string) error {
	if l.slots.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer l.slots.Release(1)
	return unreachable(l.remote, move(ctx, l.remote, refspecs...))
}

// A transport carries the bundles of one job between a repository and the remote.
type transport struct {
	remoteLink
	folder string
}

func (t transport) ref(k kind, id git.ID) string { return t.folder + string(k) + "/" + string(id) }

// send pushes a commit, and with it any others that the receiver will need.
func (t transport) send(ctx context.Context, commits map[kind]git.ID) error {
	var refspecs []string
	for k, id := range commits {
		if id != "" {
			refspecs = append(refspecs, string(id)+":"+t.ref(k, id))
		}
	}
	return t.transfer(ctx, t.repo.Push, refspecs...)
}

// fetch gets a commit with all that it needs.
func (t transport) fetch(ctx context.Context, k kind, id git.ID) error {
	err := t.transfer(ctx, t.repo.Fetch, t.ref(k, id))
	if err != nil && ctx.Err() == nil {
		// It may have come before, and its ref been pruned away. This succeeds only if it is here whole.
		if t.repo.Fetch(ctx, t.repo.GitDir, string(id)) == nil {
			return nil
		}
	}
	return err
}

func (t transport) receive(ctx context.Context, k kind, id git.ID) (bundle, error) {
	if err := t.fetch(ctx, k, id); err != nil {
		return bundle{}, err
	}
	return unpack(ctx, t.repo, id)
}

// unreportedAnswer returns an answer that was pushed but never reported, or "".
func (t transport) unreportedAnswer(ctx context.Context) (git.ID, error) {
	refs, err := git.RemoteRefs(ctx, t.repo.Root, t.remote, t.ref(answer, ""))
	for _, id := range refs {
		return id, nil
	}
	return "", unreachable(t.remote, err)
}

// reach checks that remote answers git, as git is set up in dir.
func reach(ctx context.Context, dir, remote string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, answerTimeout, fmt.Errorf("no answer within %s", answerTimeout))
	defer cancel()
	_, err := git.RemoteRefs(ctx, dir, remote, fleetRefs)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return unreachable(remote, err)
}

func unreachable(remote string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the git remote %s cannot be used: %w\nEvery machine must be able to fetch from it and push to it without a prompt", remote, err)
}
