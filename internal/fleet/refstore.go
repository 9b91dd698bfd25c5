package fleet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"ralph/internal/git"
)

const (
	fleetRefs = "refs/ralph/fleet/"
	// checkJobs starts the id of every check. A turn's id is the engine's.
	checkJobs = "gates/"
	// pruneEvery is how many jobs end between two calls of prune.
	pruneEvery = 32
	// pruneTimeout bounds one call of prune. The next removes what it leaves.
	pruneTimeout = 20 * time.Second
)

// A refStore is one checkout's folder of refs. Locally it has a ref for each open job,
// which points at the order. On the remote it has the bundles of those jobs, and
// an anchor that keeps the history there from one job to the next.
type refStore struct {
	remoteLink
	folder string

	ended      atomic.Int64
	pruning    sync.Mutex
	background sync.WaitGroup
}

// openRefStore checks that the remote takes a push, and cancels the checks of a
// coordinator that died: nothing could use their results.
func (c *coordinator) openRefStore(ctx context.Context, repo *git.Repo) error {
	host, _ := os.Hostname()
	c.refStore = &refStore{remoteLink: newRemoteLink(repo, c.remote), folder: fleetRefs + digest(host, repo.GitDir) + "/"}
	orphans, err := repo.Refs(ctx, c.refStore.folder+checkJobs)
	for ref := range orphans {
		_ = c.temporal.CancelWorkflow(ctx, strings.TrimPrefix(ref, c.refStore.folder), "") // it may never have started
		err = errors.Join(err, repo.DeleteRef(ctx, ref))
	}
	_, head, errHead := repo.Head(ctx)
	anchor, errAnchor := repo.Scratch(ctx, "", head, "The history that jobs build on")
	if err := errors.Join(err, errHead, errAnchor); err != nil {
		return err
	}
	return c.refStore.transfer(ctx, repo.Push, c.refStore.anchorAt(anchor))
}

func (s *refStore) anchor() string            { return s.folder + "anchor" }
func (s *refStore) anchorAt(id git.ID) string { return "+" + string(id) + ":" + s.anchor() }

func (s *refStore) transport(job string) transport {
	return transport{s.remoteLink, s.folder + job + "/"}
}

// begin marks a job as open. That comes before its first push, so that prune never takes it.
func (s *refStore) begin(ctx context.Context, job string, order git.ID) error {
	return s.repo.SetRef(ctx, s.folder+job, order)
}

// order returns the order of a job that is open, or "".
func (s *refStore) order(ctx context.Context, job string) (git.ID, error) {
	return s.repo.Resolve(ctx, s.folder+job)
}

// end gives up a job's bundles. Its answer must be in this repository by now.
func (s *refStore) end(ctx context.Context, job string) error {
	order, err := s.order(ctx, job)
	if order == "" {
		return err
	}
	if s.ended.Add(1)%pruneEvery == 0 {
		s.background.Go(func() { _ = s.prune(order) }) // close tries again, and says what fails
	}
	return s.repo.DeleteRef(ctx, s.folder+job)
}

// prune removes from the remote all but the bundles of open jobs, and moves the anchor, or with "" removes it.
func (s *refStore) prune(anchor git.ID) error {
	s.pruning.Lock()
	defer s.pruning.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), pruneTimeout)
	defer cancel()
	there, err := git.RemoteRefs(ctx, s.repo.Root, s.remote, s.folder)
	if err != nil {
		return err
	}
	open, err := s.repo.Refs(ctx, s.folder)
	if err != nil {
		return err
	}
	var refspecs []string
	if anchor != "" {
		refspecs = append(refspecs, s.anchorAt(anchor))
		delete(there, s.anchor())
	}
	for ref := range there {
		if open[path.Dir(path.Dir(ref))] == "" {
			refspecs = append(refspecs, ":"+ref)
		}
	}
	if len(refspecs) == 0 {
		return nil
	}
	return s.repo.Push(ctx, s.remote, refspecs...)
}

func (s *refStore) close() error {
	s.background.Wait()
	if err := s.prune(""); err != nil {
		return fmt.Errorf("the refs under %s could not be removed from %s, and the next run will try again: %w", s.folder, s.remote, err)
	}
	return nil
}
