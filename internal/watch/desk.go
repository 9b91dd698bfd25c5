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

// A desk is the folder of one issue. It has at most one run at a time.
//
//	desk.json
//	plan/prd.json     the run's plan, which is on no branch
//	clone/<name>/     the run's checkout
type desk struct {
	home       home
	dir, clone string
	record
}

// A record is what a desk knows beside its run's journal.
type record struct {
	Label  int64         `json:"label"` // the labelling that all this is for
	Branch string        `json:"branch"`
	Text   *tracker.Text `json:"text,omitempty"` // the issue as it counts; nil if that is not known

	Task  *task `json:"task,omitempty"`  // it has begun, and may not have had its comment
	After int   `json:"after,omitempty"` // the last mark when it began

	Run   string `json:"run,omitempty"`   // "" until one is ready for its first turn
	Head  git.ID `json:"head,omitempty"`  // of the branch on the server, as the run knows it
	Merge git.ID `json:"merge,omitempty"` // the commit of the default branch that the run is on, in place of Head
	// Earlier is what ralph had said where it stopped, before the run began.
	Earlier string `json:"earlier,omitempty"`
	// From and To are work that a new run starts with.
	From  git.ID `json:"from,omitempty"`
	To    git.ID `json:"to,omitempty"`
	Whole bool   `json:"whole,omitempty"` // the run has all of the branch's change, so its briefing is the pull request's

	// As of the last comment:
	Said   int       `json:"said,omitempty"` // its mark
	SaidAt time.Time `json:"said_at,omitzero"`
	Parked bool      `json:"parked,omitempty"`
	Marks  int       `json:"marks,omitempty"` // journal.State.Marks
	Billed spent     `json:"billed,omitzero"` // of the run's usage, less what earlier runs left untold
}

// desk returns an issue's desk, which need not exist yet. A new clone will be called name.
func (h home) desk(number int, name string) (*desk, error) {
	d := &desk{home: h, dir: h.path("issues", strconv.Itoa(number))}
	if made, _ := os.ReadDir(filepath.Join(d.dir, "clone")); len(made) > 0 { // maybe for another checkout
		name = made[0].Name()
	}
	d.clone = filepath.Join(d.dir, "clone", name)
	return d, load(filepath.Join(d.dir, "desk.json"), &d.record)
}

func (d *desk) save() error { return store(filepath.Join(d.dir, "desk.json"), d.record) }

func (d *desk) planFile() string { return filepath.Join(d.dir, "plan", "prd.json") }

func (d *desk) runs() journal.Home { return journal.HomeIn(filepath.Join(d.clone, ".git")) }

// state returns the run's, or nil if there is none that can be read.
func (d *desk) state() *journal.State {
	if s, err := d.runs().Load(d.Run); d.Run != "" && err == nil {
		return s
	}
	return nil
}

// handled returns a cause if the owner has accepted, answered or retried the parked run on this machine, or else "".
func (d *desk) handled() string {
	if s := d.state(); d.Parked && s != nil && s.Marks != d.Marks {
		return fmt.Sprintf("%s%s-%d", ownerCause, d.Run, s.Marks)
	}
	return ""
}

// keep records how the task's run has ended, so that a comment that fails costs no more turns.
func (d *desk) keep(r *result, s *journal.State) error {
	d.Task.Result, d.Marks = r, s.Marks
	return d.save()
}

// kept returns the run whose result is on record, or nil. An order that the owner has since given it voids that result.
func (d *desk) kept() *journal.State {
	if d.Task == nil || d.Task.Result == nil {
		return nil
	}
	s := d.state()
	if s != nil && s.Marks != d.Marks {
		d.Task.Result, s = nil, nil
	}
	return s
}

// conclude takes in that the task's comment is on the tracker.
func (d *desk) conclude(m mark) error {
	if s := d.state(); s != nil {
		d.Marks = s.Marks
	}
	d.Said, d.SaidAt = m.N, time.Now()
	d.Task, d.Parked, d.Billed = nil, m.Outcome.parks(), d.Billed.plus(m.Spent)
	if m.Outcome == unchanged { // its item is held, and the pull request does not wait for that
		d.forgetRun()
	}
	return d.save()
}

// forgetRun leaves the next task to a new run.
func (d *desk) forgetRun() {
	if s := d.state(); s != nil {
		d.Billed = d.Billed.minus(spentBy(s))
	}
	d.Run, d.Merge, d.From, d.To = "", "", "", ""
}

// clear removes the runs of the clone, with their lanes and refs.
func (d *desk) clear(ctx context.Context) error {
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

// dropLanes frees the disk of the clone's lanes, which lie elsewhere.
func (d *desk) dropLanes(ctx context.Context) error {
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

// remove empties the desk. One with work that was never published is put aside for a while.
func (d *desk) remove(ctx context.Context) error {
	if _, err := os.Stat(d.dir); err != nil {
		return nil //nolint:nilerr // it is empty
	}
	if err := d.dropLanes(ctx); err != nil {
		return err
	}
	// It moves first, so that no crash leaves half a desk.
	aside, now := d.home.path("stopped", filepath.Base(d.dir)), time.Now()
	err := errors.Join(os.MkdirAll(filepath.Dir(aside), 0o700), os.RemoveAll(aside), os.Rename(d.dir, aside), os.Chtimes(aside, now, now))
	if d.Run == "" || d.Task == nil && !d.Parked {
		err = errors.Join(err, os.RemoveAll(aside))
	}
	d.record = record{}
	return err
}
