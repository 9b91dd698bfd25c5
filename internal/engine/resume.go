package engine

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strconv"
	"strings"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
)

// chooseBranch returns the branch that the run is to be on.
func (e *Engine) chooseBranch() (string, error) {
	current, _, err := e.Repo.Head(context.TODO())
	if err != nil || !e.settings.Commit {
		return current, err
	}
	named := e.plan.Branch
	onDefault, err := e.OnDefaultBranch()
	switch {
	case err != nil:
		return "", err
	case !onDefault && e.plan.Policy.StrictGates && named != "" && !inSeries(named, current):
		return "", Usagef("%s belongs to the branch %s, and this is %s: switch to it, or change the plan's branch", e.plan.Path, named, current)
	case !onDefault:
		return current, nil
	}
	main, err := e.Repo.DefaultBranch(context.TODO())
	switch {
	case err != nil:
		return "", err
	case named != "" && !git.ValidBranch(named):
		return "", Usagef("%s names the branch %q, which git does not allow: change that name", e.plan.Path, named)
	case slices.Contains([]string{main, current, "main", "master"}, named):
		named = ""
	}
	for _, run := range e.Home.Runs() {
		if run.Branch == current || run.Branch == main || !e.isOurs(run) || named != "" && !inSeries(named, run.Branch) {
			continue
		}
		state, err := e.Home.Load(run.ID)
		switch {
		case err != nil:
		case e.resumable(state) && (!e.outgrown(state) || e.stillNeeded(state)):
			return run.Branch, e.checkBehind(state)
		case named != "":
			return e.successor(named)
		case e.resumable(state): // outgrown, and so are the runs before it
			return e.FreeBranch(e.topic())
		}
	}
	if named != "" {
		return named, nil
	}
	return e.FreeBranch(e.topic())
}

func (e *Engine) topic() string {
	return cmp.Or(e.plan.Title, strings.TrimSuffix(path.Base(e.plan.Path), path.Ext(e.plan.Path)))
}

// successor returns the branch for new work on a plan whose named branch has
// served a run: that one if it can start from HEAD, else the next of its series.
func (e *Engine) successor(named string) (string, error) {
	_, head, err := e.Repo.Head(context.TODO())
	if err != nil {
		return "", err
	}
	at, err := e.Repo.Resolve(context.TODO(), "refs/heads/"+named)
	if at == "" || err != nil {
		return named, err
	}
	if related, err := e.related(at, head); related || err != nil {
		return named, err
	}
	return e.freeName(named)
}

// related reports whether one of two commits holds the other.
func (e *Engine) related(a, b git.ID) (bool, error) {
	if merged, err := e.Repo.IsAncestor(context.TODO(), a, b); merged || err != nil {
		return merged, err
	}
	return e.Repo.IsAncestor(context.TODO(), b, a)
}

// stillNeeded reports whether the checkout's plan counts as done work that only
// a run's branch has. A plan that git does not hold says the same on every branch.
func (e *Engine) stillNeeded(state *journal.State) bool {
	if e.tracked(e.InRoot(e.plan.Path)) || state.Tip == "" {
		return false
	}
	_, head, _ := e.Repo.Head(context.TODO()) // these errors will show again where they matter
	if merged, _ := e.Repo.IsAncestor(context.TODO(), state.Tip, head); merged {
		return false
	}
	here, _ := e.TreeOf(head)
	there, _ := e.TreeOf(state.Tip)
	squashed, _, _ := e.Repo.Merge(context.TODO(), state.Origin, here, there)
	return squashed != here
}

// inSeries reports whether branch is name, or name with a number such as freeName adds.
func inSeries(name, branch string) bool {
	suffix, ok := strings.CutPrefix(branch, name+"-")
	_, err := strconv.ParseUint(suffix, 10, 8)
	return branch == name || ok && err == nil
}

// checkBehind refuses to go back to a run that would never see an item which has since been committed here.
func (e *Engine) checkBehind(state *journal.State) error {
	branch, head, _ := e.Repo.Head(context.TODO()) // these errors will show again where they matter
	at, _ := e.Repo.Resolve(context.TODO(), "refs/heads/"+state.Branch)
	if e.plan.Path == "" || head == "" || at == "" || len(state.Items) == 0 || !e.gainedItem(state) {
		return nil
	}
	began, _ := e.Repo.Lookup(context.TODO(), state.Origin, e.InRoot(e.plan.Path))
	committed, _ := e.Repo.Lookup(context.TODO(), head, e.InRoot(e.plan.Path))
	if related, err := e.related(at, head); related || err != nil || committed == began {
		return err
	}
	return Usagef("%s has gained items here that its unfinished run on %s lacks: switch to that branch and merge %s into it, or delete the branch to start afresh",
		e.plan.Path, state.Branch, cmp.Or(branch, head.Short()))
}

// gainedItem reports whether the checkout's plan has work that a run has not heard of.
func (e *Engine) gainedItem(state *journal.State) bool {
	known := titles(state)
	return slices.ContainsFunc(e.plan.Items, func(it plan.Item) bool { return !it.State.Settled() && !known[it.Title] })
}

// reopenedThere reports whether a complete run's branch, which is not checked out, has work left again.
func (e *Engine) reopenedThere(state *journal.State) bool {
	current, _, _ := e.Repo.Head(context.TODO()) // these errors will show again where they matter
	if state.End.Status != journal.Complete || e.plan.Path == "" || current == state.Branch {
		return false
	}
	tree, _ := e.Repo.Resolve(context.TODO(), "refs/heads/"+state.Branch+"^{tree}")
	there, err := e.parse(tree)
	return err == nil && slices.ContainsFunc(there.Items, unsettled)
}

func unsettled(it plan.Item) bool { return !it.State.Settled() }

// gainedGate reports whether the owner now names a gate that a complete run never had to pass.
func (e *Engine) gainedGate(state *journal.State) bool {
	gates, _ := e.settings.DeclaredGates(e.plan)
	passed := commands(state.Start.Gates)
	return state.End.Status == journal.Complete &&
		slices.ContainsFunc(gates, func(g plan.Gate) bool { return !slices.Contains(passed, g.Command) })
}

func (e *Engine) isOurs(run journal.Run) bool {
	return run.Workdir == e.Repo.Prefix && run.Path == e.plan.Path && run.Promise == e.plan.Policy.Promise &&
		(run.Path != "" || run.Prompt == e.plan.Objective)
}

// resumable reports whether a run's branch is still there, and was made for this
// plan rather than for an older one at the same path.
func (e *Engine) resumable(state *journal.State) bool {
	if at, _ := e.Repo.Resolve(context.TODO(), "refs/heads/"+state.Branch); at == "" && state.Tip != "" {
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
	branch, head, _ := e.Repo.Head(context.TODO()) // these errors will show again where they matter
	merged, _ := e.Repo.IsAncestor(context.TODO(), state.Tip, head)
	began, _ := e.Repo.Lookup(context.TODO(), state.Origin, e.InRoot(e.plan.Path))
	now, _ := e.inCheckout(e.InRoot(e.plan.Path), began)
	current := branch == state.Branch || merged
	reopened := e.plan.Status.Phase != "" && e.plan.Status.Phase != plan.Finished
	return current && (reopened || slices.ContainsFunc(e.plan.Items, unsettled)) || now != began && e.gainedItem(state)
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
	if e.settings.Commit && !e.resumable(state) || len(state.Items) > 0 && !sharesItem(state, e.plan) || e.outgrown(state) || e.gainedGate(state) || e.reopenedThere(state) {
		return nil
	}
	return state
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
	if at, err := c.Repo.Resolve(context.TODO(), "refs/heads/"+runs[i].Branch+":"+path.Join(runs[i].Workdir, runs[i].Path)); err != nil || at == "" {
		return false, err
	}
	return true, c.Switch(runs[i].Branch)
}
