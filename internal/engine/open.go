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
	"ralph/internal/git"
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

func (e *Engine) chooseBranch() (string, error) {
	current, _, err := e.Repo.Head()
	if err != nil || !e.settings.Commit {
		return current, err
	}
	named := e.plan.Branch
	onDefault, err := e.OnDefaultBranch()
	switch {
	case err != nil:
		return "", err
	case !onDefault && e.plan.Policy.StrictGates && named != "" && named != current:
		return "", Usagef("%s belongs to the branch %s, and this is %s: switch to it, or change the plan's branch", e.plan.Path, named, current)
	case !onDefault:
		return current, nil
	}
	main, err := e.Repo.DefaultBranch()
	switch {
	case err != nil:
		return "", err
	case named != "" && !git.ValidBranch(named):
		return "", Usagef("%s names the branch %q, which git does not allow: change that name", e.plan.Path, named)
	case !slices.Contains([]string{"", main, current, "main", "master"}, named):
		return named, nil
	}
	for _, run := range e.Home.Runs() {
		if run.Branch == current || run.Branch == main || !e.isOurs(run) {
			continue
		}
		if state, err := e.Home.Load(run.ID); err == nil && e.resumable(state) {
			if e.outgrown(state) {
				break // and so are the runs before it
			}
			return run.Branch, nil
		}
	}
	return e.FreeBranch(cmp.Or(e.plan.Title, strings.TrimSuffix(path.Base(e.plan.Path), path.Ext(e.plan.Path))))
}

func (e *Engine) isOurs(run journal.Run) bool {
	return run.Workdir == e.Repo.Prefix && run.Path == e.plan.Path && run.Promise == e.plan.Policy.Promise &&
		(run.Path != "" || run.Prompt == e.plan.Objective)
}

// resumable reports whether a run's branch is still there, and was made for this
// plan rather than for an older one at the same path.
func (e *Engine) resumable(state *journal.State) bool {
	if at, _ := e.Repo.Resolve("refs/heads/" + state.Branch); at == "" && state.Tip != "" {
		return false
	}
	return len(state.Items) == 0 || sharesItem(state, e.plan)
}

// outgrown reports whether the checkout's plan has work that a complete run did
// not do. A checkout that lacks the run's commits is merely behind, unless its
// plan has gained an item since the run began.
func (e *Engine) outgrown(state *journal.State) bool {
	if state.End.Status != journal.Complete || e.plan.Path == "" {
		return false
	}
	branch, head, _ := e.Repo.Head() // these errors will show again where they matter
	merged, _ := e.Repo.IsAncestor(state.Tip, head)
	began, _ := e.Repo.Lookup(state.Origin, e.InRoot(e.plan.Path))
	now, _ := e.inCheckout(e.InRoot(e.plan.Path), began)
	known, current := titles(state), branch == state.Branch || merged
	reopened := e.plan.Status.Phase != "" && e.plan.Status.Phase != plan.Finished
	return reopened && current || slices.ContainsFunc(e.plan.Items, func(it plan.Item) bool {
		return !it.State.Settled() && (current || now != began && !known[it.Title])
	})
}

func sharesItem(state *journal.State, p *plan.Plan) bool {
	known := titles(state)
	return slices.ContainsFunc(p.Items, func(it plan.Item) bool { return known[it.Title] })
}

func titles(state *journal.State) map[string]bool {
	known := map[string]bool{}
	for _, it := range state.Items {
		known[it.Title] = true
	}
	return known
}

// earlierRun returns the run that this invocation goes on with, or nil for a new one.
func (e *Engine) earlierRun(branch string) *journal.State {
	runs := e.Home.Runs()
	i := slices.IndexFunc(runs, func(run journal.Run) bool { return e.isOurs(run) && run.Branch == branch })
	if i < 0 {
		return nil
	}
	state, err := e.Home.Load(runs[i].ID)
	if err != nil {
		return &journal.State{Run: runs[i]} // opening it will say what is wrong
	}
	if e.settings.Commit && !e.resumable(state) || len(state.Items) > 0 && !sharesItem(state, e.plan) || e.outgrown(state) {
		return nil
	}
	return state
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
	e.growing = e.growing || (head == "" || onlyBundle(files)) && holdsNoProject(onDisk)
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
