// Package resume decides which branch a plan runs on, and whether it resumes an
// earlier run or starts a new one.
package resume

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"ralph/internal/checkout"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/source"
	"ralph/internal/usage"
)

// A Choice is where a plan is to run.
type Choice struct {
	Branch  string
	Earlier *journal.State // nil for a new run
}

// Choose returns where the plan p, as the checkout has it, is to run. Without commit it stays on the current branch.
func Choose(ctx context.Context, c *checkout.Checkout, src *source.Source, p *plan.Plan, commit bool) (choice Choice, err error) {
	f := &finder{facts: &facts{ctx: ctx, c: c, err: c.Home.Damaged()}, src: src, plan: p, file: src.Path()}
	if f.current, f.head, err = c.Repo.Head(ctx); err != nil {
		return choice, err
	}
	if choice.Branch = f.current; commit {
		choice.Branch, err = f.branch()
	}
	if err == nil {
		choice.Earlier = f.earlier(choice.Branch, commit)
	}
	if err == nil && choice.Earlier == nil {
		err = f.checkTicks()
	}
	if f.err != nil {
		return Choice{}, fmt.Errorf("look for an earlier run: %w", f.err)
	}
	return choice, err
}

// A finder holds what one call of Choose knows of the plan and the checkout.
type finder struct {
	*facts
	src     *source.Source
	plan    *plan.Plan
	file    string // the plan's, from the root
	current string // the branch that is checked out
	head    git.ID
}

// branch returns the branch for a run that commits.
func (f *finder) branch() (string, error) {
	named := f.plan.Branch
	switch onDefault, err := f.c.OnDefaultBranch(f.ctx); {
	case err != nil:
		return "", err
	case !onDefault && f.plan.Policy.StrictGates && named != "" && !inSeries(named, f.current):
		return "", usage.Errorf("%s belongs to the branch %s, and this is %s: switch to it, or change the plan's branch", f.plan.Path, named, f.current)
	case !onDefault || f.begunHere():
		return f.current, nil
	}
	switch {
	case named != "" && !git.ValidBranch(named):
		return "", usage.Errorf("%s names the branch %q, which git does not allow: change that name", f.plan.Path, named)
	case named == f.current || f.isMainLine(named):
		named = ""
	}
	for _, run := range f.c.Home.Runs() {
		if run.Branch == f.current || !f.isOurs(run) || f.isMainLine(run.Branch) || named != "" && !inSeries(named, run.Branch) {
			continue
		}
		switch state := f.load(run); {
		case state.Start.Command != "" && !state.Start.Commit: // it committed nothing, so its branch is just where the owner was
		case f.resumable(state) && (!f.outgrown(state) || f.stillNeeded(state)):
			return run.Branch, f.checkBehind(state)
		case named != "":
			return f.successor(named)
		case f.resumable(state): // outgrown, and so are the runs before it
			return f.fresh()
		}
	}
	if named != "" {
		return named, nil
	}
	return f.fresh()
}

// begunHere reports whether an unfinished run has been committing on this branch, as an
// earlier version did on a main line that it did not know by name. Such a run ends where it began.
func (f *finder) begunHere() bool {
	state := f.latest(f.current)
	return state != nil && state.Start.Commit && state.Tip != "" && state.End.Status != journal.Complete && f.samePlan(state)
}

// checkTicks refuses a new run of a plan whose ticks stand for work that is still in
// the lane of a run on another branch. The new one would take that work for done.
func (f *finder) checkTicks() error {
	for _, run := range f.c.Home.Runs() {
		if !f.isOurs(run) || f.plan.Policy.Pick != plan.SinglePass {
			continue
		}
		state := f.load(run)
		if t := state.Final.Task; t.InPlace || t.From == t.Tree {
			return nil
		}
		first, err := f.src.Load(f.ctx, state.Origin)
		if f.note(err); err != nil {
			return nil //nolint:nilerr // it is noted
		}
		ticked := func(p *plan.Plan, key string) bool {
			return slices.ContainsFunc(p.Items, func(it plan.Item) bool { return it.Key == key && it.State == plan.Done })
		}
		if slices.ContainsFunc(state.Items, func(it *journal.Item) bool {
			return it.State == plan.Done && ticked(f.plan, it.Key) && !ticked(first, it.Key)
		}) {
			return usage.Errorf("%s has ticks for work that has not landed: finish its run on %s with `%s`, or clear those boxes to start afresh",
				f.plan.Path, cmp.Or(run.Branch, "the detached HEAD"), state.Start.Command)
		}
		return nil
	}
	return nil
}

// fresh returns an unused branch that is named after the plan.
func (f *finder) fresh() (string, error) {
	return f.c.FreeBranch(f.ctx, cmp.Or(f.plan.Title, strings.TrimSuffix(path.Base(f.plan.Path), path.Ext(f.plan.Path))))
}

// successor returns the branch for new work on a plan whose named branch has
// served a run: that one if it can start from HEAD, else the next of its series.
func (f *finder) successor(named string) (string, error) {
	if at := f.resolve("refs/heads/" + named); at == "" || f.related(at, f.head) {
		return named, nil
	}
	return f.c.FreeName(f.ctx, named)
}

// inSeries reports whether branch is name, or name with a number such as FreeName adds.
func inSeries(name, branch string) bool {
	suffix, ok := strings.CutPrefix(branch, name+"-")
	_, err := strconv.ParseUint(suffix, 10, 8)
	return branch == name || ok && err == nil
}

// earlier returns the run to resume on a branch, or nil if a new one must start.
func (f *finder) earlier(branch string, commit bool) *journal.State {
	state := f.latest(branch)
	if state == nil || commit && !f.resumable(state) || !f.samePlan(state) || f.outgrown(state) || f.reopenedThere(state) {
		return nil
	}
	return state
}

// latest returns the plan's latest run on a branch, or nil.
func (f *finder) latest(branch string) *journal.State {
	for _, run := range f.c.Home.Runs() {
		if f.isOurs(run) && run.Branch == branch {
			return f.load(run)
		}
	}
	return nil
}

// isOurs reports whether a run has this plan's workdir and path, or this loop's prompt and promise.
func (f *finder) isOurs(run journal.Run) bool {
	return run.Workdir == f.c.Repo.Prefix && run.Path == f.plan.Path && run.Promise == f.plan.Policy.Promise &&
		(run.Path != "" || run.Prompt == f.plan.Objective)
}

// resumable reports whether a run is this plan's, and its branch is still there.
func (f *finder) resumable(state *journal.State) bool {
	return (state.Tip == "" || f.resolve("refs/heads/"+state.Branch) != "") && f.samePlan(state)
}

// samePlan reports whether a run was made for this plan, rather than for an older one at the same path.
func (f *finder) samePlan(state *journal.State) bool {
	known := titles(state)
	return len(known) == 0 || slices.ContainsFunc(f.plan.Items, func(it plan.Item) bool { return known[it.Title] })
}

// gainedItem reports whether the checkout's plan has work that a run has not heard of.
func (f *finder) gainedItem(state *journal.State) bool {
	known := titles(state)
	return slices.ContainsFunc(f.plan.Items, func(it plan.Item) bool { return unsettled(it) && !known[it.Title] })
}

// outgrown reports whether the checkout's plan has work that a complete run did
// not do. A checkout that lacks the run's commits is merely behind, unless its
// plan has gained an item since the run began.
func (f *finder) outgrown(state *journal.State) bool {
	if state.End.Status != journal.Complete || f.plan.Path == "" {
		return false
	}
	upToDate := f.current == state.Branch || f.contains(f.head, state.Tip)
	hasWork := f.plan.Status.Unfinished() || slices.ContainsFunc(f.plan.Items, unsettled)
	began := f.lookup(state.Origin, f.file)
	now, err := f.c.Entry(f.ctx, f.file, began)
	f.note(err)
	return upToDate && hasWork || now != began && f.gainedItem(state)
}

// stillNeeded reports whether the checkout's plan counts as done work that only
// a run's branch has. A plan that git does not hold says the same on every branch.
func (f *finder) stillNeeded(state *journal.State) bool {
	return f.resolve("HEAD:"+f.file) == "" && state.Tip != "" && !f.merged(state, f.head)
}

// checkBehind refuses to go back to a run that would never see an item which has since been committed here.
func (f *finder) checkBehind(state *journal.State) error {
	at := f.resolve("refs/heads/" + state.Branch)
	if f.plan.Path == "" || f.head == "" || at == "" || len(state.Items) == 0 || !f.gainedItem(state) {
		return nil
	}
	if f.related(at, f.head) || f.lookup(f.treeOf(f.head), f.file) == f.lookup(state.Origin, f.file) {
		return nil
	}
	return usage.Errorf("%s has gained items here that its unfinished run on %s lacks: switch to that branch and merge %s into it, or delete the branch to start afresh",
		f.plan.Path, state.Branch, cmp.Or(f.current, f.head.Short()))
}

// reopenedThere reports whether a complete run's branch, which is not checked out, has work left again.
func (f *finder) reopenedThere(state *journal.State) bool {
	if state.End.Status != journal.Complete || f.plan.Path == "" || f.current == state.Branch {
		return false
	}
	there, err := f.src.Load(f.ctx, f.resolve("refs/heads/"+state.Branch+"^{tree}"))
	f.note(err)
	return err == nil && slices.ContainsFunc(there.Items, unsettled)
}

func unsettled(it plan.Item) bool { return !it.State.Settled() }

func titles(state *journal.State) map[string]bool {
	known := map[string]bool{}
	for _, it := range state.Items {
		known[it.Title] = true
	}
	return known
}
