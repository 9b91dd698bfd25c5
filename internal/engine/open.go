package engine

import (
	"cmp"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ralph/internal/journal"
)

// openRun settles the branch and the gates, and only then changes anything.
func (e *Engine) openRun() error {
	if e.Private {
		e.settings.Commit = false
	}
	if e.plan.Path != "" && !filepath.IsLocal(e.InRoot(e.plan.Path)) {
		return Usagef("%s lies outside %s: move it inside (git may ignore it), or start ralph in a folder that holds it", e.plan.Path, e.Repo.Root)
	}
	branch, err := e.chooseBranch()
	if err != nil {
		return err
	}
	earlier := e.earlierRun(branch)
	if err := e.detectGates(earlier); err != nil {
		return err
	}
	if e.settings.Commit {
		if err := e.Switch(branch); err != nil {
			return err
		}
	}
	// Work that an earlier invocation left in the checkout can only be finished there.
	if earlier != nil && !e.settings.InPlace && leftInPlace(earlier) {
		e.settings.InPlace, e.settings.Jobs, e.settings.GateJobs = true, 1, 1
	}
	run := journal.Run{
		ID:   time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:4]),
		Path: e.plan.Path, Format: e.plan.Format, Title: e.plan.Title, Workdir: e.Repo.Prefix, Branch: branch, Books: e.writtenBooks(),
	}
	if e.plan.Policy.Promise != "" {
		run.Prompt, run.Promise = e.plan.Objective, e.plan.Policy.Promise
	}
	if earlier != nil {
		run = earlier.Run
	}
	if err := e.openJournal(run.ID); err != nil {
		return err
	}
	if earlier == nil {
		e.emit(journal.Event{Type: journal.Created, Version: journal.Version, Run: &run})
	}
	return e.fault
}

// reopenRun takes up a run as its journal has it.
func (e *Engine) reopenRun() error {
	if err := e.openJournal(e.opts.Run); err != nil {
		return err
	}
	if start := e.state.Start; start.Detected {
		e.detected, e.growing = start.Gates, start.Growing
	}
	return nil
}

func (e *Engine) openJournal(run string) (err error) {
	if e.log, err = journal.Open(e.Home.Dir(run)); err == nil {
		e.state, e.closers = e.log.State, append(e.closers, e.log)
		e.noteAbandoned()
	}
	return cmp.Or(err, e.fault)
}

// noteAbandoned closes an invocation that nobody drives any more, so that the
// time since then is not the run's.
func (e *Engine) noteAbandoned() {
	if _, err := os.Stat(e.Home.Lease()); err != nil && e.state.End.Status == journal.Running {
		e.emit(journal.Event{Type: journal.Abandoned})
	}
}

func leftInPlace(s *journal.State) bool {
	return slices.ContainsFunc(s.All(), func(it *journal.Item) bool {
		return it.Task.InPlace && !it.Task.Ended() && (it.Turn != nil || it.Task.From != it.Task.Tree)
	})
}
