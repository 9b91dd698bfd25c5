package runs

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ralph/internal/gate"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/resume"
	"ralph/internal/runlog"
	"ralph/internal/source"
	"ralph/internal/usage"
)

// openByPlan finds the plan's run or creates one. It settles the branch and the gates before it changes anything.
func (r *Run) openByPlan(ctx context.Context) (err error) {
	p, s := r.opts.Plan, &r.opts.Settings
	if p.Path != "" && !filepath.IsAbs(p.Path) && !filepath.IsLocal(r.InRoot(p.Path)) { // a folder with no repository
		return usage.Errorf("%s lies outside %s: move it inside, or start ralph in a folder that holds it", p.Path, r.Repo.Root)
	}
	if r.source, err = source.New(r.Checkout, r.opts.Format, p, s.Commit); err != nil {
		return err
	}
	choice, err := resume.Choose(ctx, r.Checkout, r.source, p, s.Commit)
	if err != nil {
		return err
	}
	earlier := choice.Earlier
	if err := r.findHidden(earlier); err != nil {
		return err
	}
	if earlier != nil && r.gainedGate(earlier) {
		earlier = nil
	}
	if earlier != nil && s.InPlace && earlier.Behind != "" && !earlier.Start.Commit {
		return usage.Errorf("the last run's work is not in your files yet: bring it over first, with `%s`", earlier.Start.Command)
	}
	if err := r.detectGates(ctx, earlier); err != nil {
		return err
	}
	if s.Commit {
		if err := r.Switch(ctx, choice.Branch); err != nil {
			return err
		}
	}
	if earlier == nil {
		return r.create(ctx, choice.Branch)
	}
	if err := r.openLog(ctx, earlier.ID); err != nil {
		return err
	}
	return r.adoptPlan(ctx)
}

// create starts the journal of a new run.
func (r *Run) create(ctx context.Context, branch string) error {
	p := r.opts.Plan
	run := journal.Run{
		ID:   time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:4]),
		Path: p.Path, Format: p.Format, Title: p.Title, Workdir: r.Repo.Prefix, Branch: branch, Promise: p.Policy.Promise,
	}
	if p.Path == "" {
		run.Prompt = p.Objective
	}
	if err := r.openLog(ctx, run.ID); err != nil {
		return err
	}
	if err := r.adoptPlan(ctx); err != nil {
		return err
	}
	run.PlanFiles = r.source.Outputs()
	return r.log.Append(ctx, journal.Event{Type: journal.Created, Version: journal.Version, Run: &run})
}

// openByName takes up a run as its journal has it.
func (r *Run) openByName(ctx context.Context) (err error) {
	if err := r.openLog(ctx, r.opts.Run); err != nil {
		return err
	}
	if start := r.State().Start; start.Detected {
		r.detected, r.growing = start.Gates, start.Growing
	}
	if r.source, err = source.New(r.Checkout, r.opts.Format, r.opts.Plan, r.opts.Settings.Commit); err != nil {
		return err
	}
	return r.adoptPlan(ctx)
}

// adoptPlan tells the source which files are the plan's, by the run's plan if it has one yet.
func (r *Run) adoptPlan(ctx context.Context) (err error) {
	p := r.opts.Plan
	if tree := r.State().Verified; tree != "" {
		if p, err = r.source.Load(ctx, tree); err != nil {
			return err
		}
	}
	r.policy = p.Policy
	return r.source.Adopt(ctx, p)
}

func (r *Run) openLog(ctx context.Context, run string) (err error) {
	if r.log, err = runlog.Open(r.Repo, r.Home, run, r.opts.Observe); err != nil {
		return err
	}
	r.closers = append(r.closers, r.log)
	return r.noteAbandoned(ctx)
}

// noteAbandoned closes an invocation that nobody drives any more, so that the
// time since then is not the run's.
func (r *Run) noteAbandoned(ctx context.Context) error {
	if r.Home.Leased() || r.State().End.Status != journal.Running {
		return nil
	}
	return r.log.Append(ctx, journal.Event{Type: journal.Abandoned})
}

// checkComplete reopens a complete run whose branch or hidden tests have changed since, so that it is gated again.
func (r *Run) checkComplete(ctx context.Context) error {
	if r.State().End.Status != journal.Complete {
		return nil
	}
	if _, err := r.branch.Sync(ctx); err != nil || r.State().Closed() && !gainedHidden(r.opts.Settings, r.State()) {
		return err
	}
	if err := r.log.Append(ctx, journal.Event{Type: journal.Abandoned}); err != nil {
		return err
	}
	return r.log.Noticef(ctx, "The branch or its tests have changed since the run was complete, so it has to pass the gates again.")
}

// gainedGate reports whether the owner now names a gate, or a goal, that a complete run never had to pass.
func (r *Run) gainedGate(state *journal.State) bool {
	gates, _ := r.opts.Settings.DeclaredGates(r.opts.Plan)
	until := r.opts.Settings.Until
	return state.End.Status == journal.Complete && (len(plan.Besides(gates, state.Start.Gates)) > 0 || until != "" && until != recordedSettings(state).Until)
}

// lastRun returns the latest run of the plan whose id is not besides, or nil.
// loaded, which may be nil, is a state that has been read already, and is returned if it is that run's.
func (r *Run) lastRun(besides string, loaded *journal.State) (*journal.State, error) {
	p := r.opts.Plan
	for _, run := range r.Home.Runs() {
		if run.ID != besides && run.Workdir == r.Repo.Prefix && run.Path == p.Path && (p.Path != "" || run.Prompt == p.Objective) {
			if loaded != nil && loaded.ID == run.ID {
				return loaded, nil
			}
			return r.Home.Load(run.ID)
		}
	}
	return nil, nil
}

// leftInPlace reports whether an earlier invocation left work in the checkout.
func leftInPlace(s *journal.State) bool {
	return slices.ContainsFunc(s.All(), func(it *journal.Item) bool {
		return it.Task.InPlace && !it.Task.Ended() && (it.Turn != nil || it.Task.From != it.Task.Tree)
	})
}

// detectGates looks for gates where the owner declared none. What an earlier
// invocation found stays, whatever agents have done to the project since.
func (r *Run) detectGates(ctx context.Context, earlier *journal.State) error {
	if _, declared := r.opts.Settings.DeclaredGates(r.opts.Plan); declared {
		return nil
	}
	tree, err := r.Repo.Resolve(ctx, "HEAD^{tree}")
	if err != nil {
		return err
	}
	unbuilt, err := r.Unbuilt(ctx, tree)
	if err != nil {
		return err
	}
	files, onDisk := r.Repo.FS(ctx, tree), os.DirFS(r.Repo.Root)
	if r.followsCheckout() {
		files = onDisk
	}
	if earlier != nil && earlier.Start.Detected {
		r.detected, r.growing = earlier.Start.Gates, earlier.Start.Growing
	}
	installed := r.installed()
	found, err := gate.DetectWith(files, r.InRoot("."), installed)
	if err == nil {
		r.gateNotes, err = found.Warnings(files, r.InRoot("."))
	}
	r.detected = slices.Concat(r.detected, plan.Besides(found.Gates, r.detected))
	r.growing = r.growing || r.opts.Plan.DetectGates || unbuilt
	if err == nil && installed != nil {
		err = gate.CheckInstalled(files, r.InRoot("."), found.Gates, installed)
	}
	if err != nil || len(r.detected) > 0 || r.growing {
		return err
	}
	if found, err := gate.Detect(onDisk, r.InRoot(".")); err != nil {
		return err
	} else if len(found) > 0 {
		return usage.Errorf("the project's files are not committed, so no lane would have them: commit them, or pass --in-place")
	}
	return usage.Errorf("no gate was found, so nothing could check the work: pass --gate 'COMMAND', or set gate in ralph.toml; --no-gates runs unchecked")
}

// installed returns the test of whether the gates can count on a program, or nil if that cannot be known here.
func (r *Run) installed() func(string) bool {
	if r.opts.Serve != nil { // other machines have their own
		return nil
	}
	return r.opts.Settings.Installed(r.opts.Workdir)
}
