package watch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"ralph/internal/checkout"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/tracker"
	"ralph/internal/worker"
)

// An issueDir is the folder of one issue. It has at most one run at a time.
//
//	issue.json        the record
//	plan/prd.json     the run's plan, which is on no branch
//	clone/<name>/     the run's checkout
type issueDir struct {
	home       home
	dir, clone string
	record
}

// A record is the content of issue.json: the state that the run's journal does not hold.
type record struct {
	Label  int64         `json:"label"` // the id of the labelling that the record belongs to
	Branch string        `json:"branch"`
	Text   *tracker.Text `json:"text,omitempty"` // the text to work from; nil if it is unknown

	Task  *task `json:"task,omitempty"`  // the task in progress; its comment may or may not be posted
	After int   `json:"after,omitempty"` // the N of the last marker when Task began

	Run   string `json:"run,omitempty"`   // "" until one is ready for its first turn
	Head  git.ID `json:"head,omitempty"`  // the branch's commit on the server that the run builds on
	Merge git.ID `json:"merge,omitempty"` // in a merge: the default branch's commit that the run builds on instead
	// Earlier holds ralph's questions and failure reports from before the run.
	Earlier string `json:"earlier,omitempty"`
	// The diff from From to To is work that a new run starts with.
	From  git.ID `json:"from,omitempty"`
	To    git.ID `json:"to,omitempty"`
	Whole bool   `json:"whole,omitempty"` // the run covers the branch's whole change, so its briefing can be the pull request's body

	// As of the last comment:
	Posted   int       `json:"posted,omitempty"` // the N of its marker
	PostedAt time.Time `json:"posted_at,omitzero"`
	Waiting  bool      `json:"waiting,omitempty"`
	Marks    int       `json:"marks,omitempty"` // journal.State.Marks
	Billed   spent     `json:"billed,omitzero"` // the part of the run's usage that comments have reported, minus unreported usage of earlier runs
}

// issueDir returns an issue's folder, which need not exist yet. name is the name for a new clone.
func (h home) issueDir(number int, name string) (*issueDir, error) {
	d := &issueDir{home: h, dir: h.path("issues", strconv.Itoa(number))}
	if made, _ := os.ReadDir(filepath.Join(d.dir, "clone")); len(made) > 0 { // it may be named after another checkout
		name = made[0].Name()
	}
	d.clone = filepath.Join(d.dir, "clone", name)
	return d, load(filepath.Join(d.dir, "issue.json"), &d.record)
}

func (d *issueDir) save() error { return store(filepath.Join(d.dir, "issue.json"), d.record) }

func (d *issueDir) planFile() string { return filepath.Join(d.dir, "plan", "prd.json") }

func (d *issueDir) runs() journal.Home { return journal.HomeIn(filepath.Join(d.clone, ".git")) }

// state returns the run's state, or nil if there is no readable run.
func (d *issueDir) state() *journal.State {
	if s, err := d.runs().Load(d.Run); d.Run != "" && err == nil {
		return s
	}
	return nil
}

// ownerRequest returns a cause if the owner has accepted, answered or retried the waiting run on this machine, and else
// "".
func (d *issueDir) ownerRequest() string {
	if s := d.state(); d.Waiting && s != nil && s.Marks != d.Marks {
		return fmt.Sprintf("%s%s-%d", ownerCause, d.Run, s.Marks)
	}
	return ""
}

// saveResult records how the task's run ended, so that a failure to post the comment does not repeat the run.
func (d *issueDir) saveResult(r *result, s *journal.State) error {
	d.Task.Result, d.Marks = r, s.Marks
	return d.save()
}

// finishedRun returns the state of the run whose result is saved, or nil. If the owner has since sent the run a
// request, it discards that result.
func (d *issueDir) finishedRun() *journal.State {
	if d.Task == nil || d.Task.Result == nil {
		return nil
	}
	s := d.state()
	if s != nil && s.Marks != d.Marks {
		d.Task.Result, s = nil, nil
	}
	return s
}

// finishTask records that the task's comment, with the marker m, is on the tracker.
func (d *issueDir) finishTask(m marker) error {
	if s := d.state(); s != nil {
		d.Marks = s.Marks
	}
	d.Posted, d.PostedAt = m.N, time.Now()
	d.Task, d.Waiting, d.Billed = nil, m.Outcome.needsMaintainer(), d.Billed.plus(m.Spent)
	if m.Outcome == unchanged { // the run's item is held, which must not hold up the next task
		d.forgetRun()
	}
	return d.save()
}

// forgetRun makes the next task start a new run.
func (d *issueDir) forgetRun() {
	if s := d.state(); s != nil {
		d.Billed = d.Billed.minus(spentBy(s))
	}
	d.Run, d.Merge, d.From, d.To = "", "", "", ""
}

// clear removes the runs of the clone, with their lanes and refs.
func (d *issueDir) clear(ctx context.Context) error {
	if len(d.runs().Runs()) == 0 {
		return nil
	}
	c, err := checkout.Open(ctx, d.clone, true, false)
	if err != nil {
		return err
	}
	_, err = c.Clean(ctx, true)
	return errors.Join(err, c.Close())
}

// dropLanes removes the clone's lanes, which lie outside the folder.
func (d *issueDir) dropLanes(ctx context.Context) error {
	if _, err := os.Stat(string(d.runs())); err != nil {
		return nil //nolint:nilerr // with no run there has been no lane
	}
	repo, err := git.Open(ctx, d.clone)
	if err != nil {
		return err
	}
	_, err = worker.Clean(ctx, repo)
	return errors.Join(err, repo.Close())
}

// remove deletes the folder. If it holds unpublished work, it is moved to stopped/ and kept for keepStopped.
func (d *issueDir) remove(ctx context.Context) error {
	if _, err := os.Stat(d.dir); err != nil {
		return nil //nolint:nilerr // there is nothing to remove
	}
	if err := d.dropLanes(ctx); err != nil {
		return err
	}
	// Rename it first, so that a crash cannot leave it half deleted.
	aside, now := d.home.path("stopped", filepath.Base(d.dir)), time.Now()
	err := errors.Join(os.MkdirAll(filepath.Dir(aside), 0o700), os.RemoveAll(aside), os.Rename(d.dir, aside), os.Chtimes(aside, now, now))
	if d.Run == "" || d.Task == nil && !d.Waiting {
		err = errors.Join(err, os.RemoveAll(aside))
	}
	d.record = record{}
	return err
}
