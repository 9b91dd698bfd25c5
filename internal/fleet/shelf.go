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
	// tidyEvery is how many jobs end between two clearings of the remote.
	tidyEvery = 32
	// tidyTime bounds one clearing. What it leaves goes with the next.
	tidyTime = 20 * time.Second
)

// A shelf is one checkout's folder of refs. Here it has a ref for each open job,
// which points at the order. On the remote it has the parcels of those jobs, and
// an anchor that keeps the history there from one job to the next.
type shelf struct {
	link
	folder string

	ended   atomic.Int64
	tidying sync.Mutex
	chores  sync.WaitGroup
}

// openShelf shows that the remote takes a push, and ends the checks of a
// coordinator that died: nothing could use their results.
func (c *coordinator) openShelf(ctx context.Context, repo *git.Repo) error {
	host, _ := os.Hostname()
	c.shelf = &shelf{link: newLink(repo, c.remote), folder: fleetRefs + digest(host, repo.GitDir) + "/"}
	orphans, err := repo.Refs(ctx, c.shelf.folder+checkJobs)
	for ref := range orphans {
		_ = c.temporal.CancelWorkflow(ctx, strings.TrimPrefix(ref, c.shelf.folder), "") // it may never have started
		err = errors.Join(err, repo.DeleteRef(ctx, ref))
	}
	_, head, errHead := repo.Head(ctx)
	anchor, errAnchor := repo.Scratch(ctx, "", head, "The history that jobs build on")
	if err := errors.Join(err, errHead, errAnchor); err != nil {
		return err
	}
	return c.shelf.transfer(ctx, repo.Push, c.shelf.anchorAt(anchor))
}

func (s *shelf) anchor() string            { return s.folder + "anchor" }
func (s *shelf) anchorAt(id git.ID) string { return "+" + string(id) + ":" + s.anchor() }

func (s *shelf) post(job string) post { return post{s.link, s.folder + job + "/"} }

// begin marks a job as open. That comes before its first push, so that tidy never takes it.
func (s *shelf) begin(ctx context.Context, job string, order git.ID) error {
	return s.repo.SetRef(ctx, s.folder+job, order)
}

// order returns the order of a job that is open, or "".
func (s *shelf) order(ctx context.Context, job string) (git.ID, error) {
	return s.repo.Resolve(ctx, s.folder+job)
}

// end gives up a job's parcels. Its answer must be in this repository by now.
func (s *shelf) end(ctx context.Context, job string) error {
	order, err := s.order(ctx, job)
	if order == "" {
		return err
	}
	if s.ended.Add(1)%tidyEvery == 0 {
		s.chores.Go(func() { _ = s.tidy(order) }) // close tries again, and says what fails
	}
	return s.repo.DeleteRef(ctx, s.folder+job)
}

// tidy removes from the remote all but the parcels of open jobs, and moves the anchor, or with "" removes it.
func (s *shelf) tidy(anchor git.ID) error {
	s.tidying.Lock()
	defer s.tidying.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), tidyTime)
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

func (s *shelf) close() error {
	s.chores.Wait()
	if err := s.tidy(""); err != nil {
		return fmt.Errorf("the refs under %s could not be removed from %s, and the next run will try again: %w", s.folder, s.remote, err)
	}
	return nil
}
