package fleet

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"ralph/internal/git"
	"ralph/internal/rules"
	"ralph/internal/secret"
	"ralph/internal/text"
	"ralph/internal/worker"
)

// seenRef holds a worker's latest order, so that the next fetch brings only what is new.
const seenRef = fleetRefs + "seen"

// A project is a worker's copy of one repository, and the lanes that borrow from it.
type project struct {
	remoteLink
	local    *worker.Local
	fetching sync.Mutex // or each lane would fetch the whole history at first
}

// digest names something shortly, in characters that suit a ref and a file.
func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return fmt.Sprintf("%x", sum[:6])
}

// project returns the ticket's project, which it makes on first use.
func (w *server) project(ctx context.Context, t ticket) (*project, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	name := text.Slug(strings.TrimSuffix(path.Base(t.Remote), ".git"))
	dir := filepath.Join(w.home, "projects", digest(t.Remote, t.Workdir, fmt.Sprint(len(t.Order))), name)
	if known := w.projects[dir]; known != nil {
		return known, nil
	}
	if err := reach(ctx, w.home, t.Remote); err != nil {
		return nil, err
	}
	repo, err := git.InitFor(ctx, dir, t.Order)
	if err != nil {
		return nil, fmt.Errorf("make a repository for %s: %w", t.Remote, err)
	}
	repo.Prefix = t.Workdir
	o := w.options
	o.Repo = repo
	local, err := worker.NewLocal(ctx, o)
	if err != nil {
		return nil, errors.Join(err, repo.Close())
	}
	w.projects[dir] = &project{remoteLink: newRemoteLink(repo, t.Remote), local: local}
	return w.projects[dir], nil
}

func (p *project) close() error { return errors.Join(p.local.Close(), p.repo.Close()) }

func (p *project) receiveOrder(ctx context.Context, t transport, id git.ID) (bundle, error) {
	p.fetching.Lock()
	defer p.fetching.Unlock()
	o, err := t.receive(ctx, order, id)
	if err == nil && o.Turn != nil && o.Turn.Kept != "" {
		err = t.fetch(ctx, kept, o.Turn.Kept)
	}
	if err != nil {
		return o, err
	}
	return o, p.repo.SetRef(ctx, seenRef, id)
}

// withhold undoes each change from before to tree that adds a secret, and returns a
// line on each. The coordinator cannot do this: it does not know this machine's
// secrets, and they would be in the remote before it could look.
func withhold(ctx context.Context, repo *git.Repo, secrets []secret.Secret, before, tree git.ID) (clean git.ID, why []string, err error) {
	changes, err := repo.Diff(ctx, before, tree)
	if err != nil {
		return "", nil, err
	}
	violations, err := rules.Check(rules.Diff{Changes: changes, Objects: repo.Blobs(ctx)}, rules.Limits{Secrets: secrets})
	if err != nil {
		return "", nil, err
	}
	leaking := map[string]bool{}
	for _, v := range violations {
		if v.Rule == rules.Secret {
			leaking[v.Path], why = true, append(why, v.Message)
		}
	}
	if len(why) == 0 {
		return tree, nil, nil
	}
	changes = slices.DeleteFunc(changes, func(c git.Change) bool { return leaking[secret.Mask(c.Path, secrets)] })
	clean, err = repo.Edit(ctx, before, changes...)
	return clean, why, err
}
