package engine

import (
	"cmp"
	"crypto/rand"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ralph/internal/gate"
	"ralph/internal/journal"
	"ralph/internal/plan"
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
		Path: e.plan.Path, Format: e.plan.Format, Title: e.plan.Title, Workdir: e.Repo.Prefix, Branch: branch,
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
	return slices.ContainsFunc(append([]*journal.Item{&s.Whole}, s.Items...), func(it *journal.Item) bool {
		return it.Task.InPlace && !it.Task.Ended() && (it.Turn != nil || it.Task.From != it.Task.Tree)
	})
}

// detectGates looks for gates where the owner declared none. What an earlier
// invocation found stays, whatever agents have done to the project since.
func (e *Engine) detectGates(earlier *journal.State) error {
	if _, declared := e.settings.DeclaredGates(e.plan); declared {
		return nil
	}
	_, head, err := e.Repo.Head()
	if err != nil {
		return err
	}
	tree, err := e.TreeOf(head)
	if err != nil {
		return err
	}
	files, onDisk := e.Repo.FS(tree), os.DirFS(e.Repo.Root)
	if e.settings.InPlace {
		files = onDisk
	}
	if earlier != nil && earlier.Start.Detected {
		e.detected, e.growing = earlier.Start.Gates, earlier.Start.Growing
	}
	e.detected = slices.Concat(e.detected, e.newGates(files))
	e.growing = e.growing || e.plan.DetectGates || (head == "" || onlyBundle(files)) && holdsNoProject(onDisk)
	switch {
	case len(e.detected) > 0 || e.growing:
		return nil
	case len(e.newGates(onDisk)) > 0:
		return Usagef("the project's files are not committed, so no lane would have them: commit them, or pass --in-place")
	}
	return Usagef("no gate was found, so nothing could check the work: pass --gate 'COMMAND', or set gate in ralph.toml; --no-gates runs unchecked")
}

// newGates returns the gates that files have besides those detected so far.
func (e *Engine) newGates(files fs.FS) []plan.Gate {
	return slices.DeleteFunc(gate.Detect(files, e.InRoot(".")), func(g plan.Gate) bool {
		return slices.ContainsFunc(e.detected, func(known plan.Gate) bool { return known.Command == g.Command })
	})
}

// onlyBundle reports whether all that has been committed is what `ralph plan` leaves in an empty folder.
func onlyBundle(files fs.FS) bool {
	entries, _ := fs.ReadDir(files, ".")
	return len(entries) == 1 && entries[0].Name() == ".ralph"
}

// ReturnToRun switches from the default branch to that of the latest run, for
// a plan that is committed only there. It reports whether it did.
func ReturnToRun(dir string, wanted func(journal.Run) bool) (bool, error) {
	home, _ := journal.Locate(dir)
	runs := home.Runs()
	i := slices.IndexFunc(runs, func(run journal.Run) bool { return run.Path != "" && wanted(run) })
	if i < 0 {
		return false, nil
	}
	c, err := OpenCheckout(dir, true, false)
	if err != nil {
		return false, err
	}
	defer c.Close()
	if onDefault, err := c.OnDefaultBranch(); err != nil || !onDefault {
		return false, err
	}
	if at, err := c.Repo.Resolve("refs/heads/" + runs[i].Branch + ":" + path.Join(runs[i].Workdir, runs[i].Path)); err != nil || at == "" {
		return false, err
	}
	return true, c.Switch(runs[i].Branch)
}
