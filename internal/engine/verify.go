package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"ralph/internal/agent"
	"ralph/internal/config"
	"ralph/internal/control"
	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/notes"
	"ralph/internal/plan"
	"ralph/internal/review"
	"ralph/internal/runlog"
	"ralph/internal/schedule"
	"ralph/internal/text"
	"ralph/internal/verify"
	"ralph/internal/workflow"
	"ralph/internal/workspace"
)

// A demand is what work must pass, and what it may change.
type demand struct {
	verify.Candidate
	verify.Permissions
}

// demandAll returns the demand that every driver starts from: all gates, and no permission.
func (e *Engine) demandAll() (d demand) {
	p := e.Log.Head().Plan
	d.Gates, d.Strict, d.Protected = e.allGates(), p.Policy.StrictGates, []string{config.File}
	_, declared := e.Settings.DeclaredGates(p)
	d.Guessed = !declared
	for _, name := range e.Settings.ProtectedIn(p) {
		d.Protected = append(d.Protected, e.Checkout.InRoot(name))
	}
	for _, f := range e.Source.Files() {
		if f.Ignored {
			d.Protected = append(d.Protected, f.Path)
		}
	}
	return d
}

// permit adds what an item allows itself, and what the owner has since told it.
func (d *demand) permit(it plan.Item, told journal.Item) {
	d.Allow, d.Request = slices.Concat(d.Allow, it.Allow), d.Request+it.Title+"\n"+it.Body+"\n"+notes.Orders(told)
}

// checks reports whether there is any command to judge the work by.
func (d demand) checks(p *plan.Plan) bool {
	return len(d.Gates)+len(d.Added)+len(d.Required) > 0 || slices.ContainsFunc(p.Checks, func(c plan.Check) bool { return len(c.Commands) > 0 })
}

// candidate returns the demand on the work as it would land on a verified tree, unless they conflict.
func (t *task) candidate(ctx context.Context, w workspace.Work, onto git.ID, purpose string) (d demand, conflicts []string, err error) {
	e, h := t.e, t.e.Log.Head()
	m, err := e.Workspace.Merge(ctx, w, onto)
	if err != nil || len(m.Conflicts) > 0 {
		return d, m.Conflicts, err
	}
	if d, err = t.driver.demand(ctx, w); err != nil {
		return d, nil, err
	}
	d.Item, d.Purpose, d.Commit, d.Retained = h.Spec(w.Key).ID, purpose, h.Tip, h.Retained
	d.Base, d.Start, d.Tree, d.Changes = onto, m.Start, m.Tree, m.Changes
	review.Require(&d.Candidate, &d.Permissions, w.Owed)
	d.Advised = w.Advised || w.Corrections >= workflow.MaxCorrections // advice never costs an attempt
	if runlog.Get(e.Log, func(s *journal.State) bool { return s.Start.Growing }) {
		found, err := gate.DetectWith(e.Checkout.Repo.FS(ctx, m.Tree), e.Checkout.InRoot("."), e.Installed)
		for _, note := range found.Notes {
			err = cmp.Or(err, e.Log.Warnf(ctx, "%s", note))
		}
		if err != nil {
			return d, nil, err
		}
		d.Added = plan.Besides(found.Gates, e.allGates())
	}
	commit, err := e.Branch.Preview(ctx, m.Changes)
	if commit != nil && len(m.Changes) > 0 {
		d.Committed = &verify.Trees{Base: commit.Base, Tree: commit.Tree}
	}
	return d, nil, err
}

// probe returns the demand on work that is not landing yet. A conflict can wait until it is.
func (t *task) probe(ctx context.Context, w workspace.Work, purpose string) (demand, error) {
	onto := t.e.Log.Head().Verified
	if t.early() {
		onto = w.From
	}
	d, conflicts, err := t.candidate(ctx, w, onto, purpose)
	if len(conflicts) > 0 {
		d, _, err = t.candidate(ctx, w, w.From, purpose)
	}
	return d, err
}

// verify has the verifier judge a demand, and passes its warnings on.
func (t *task) verify(ctx context.Context, d demand) (verify.Report, error) {
	report, err := t.e.Verifier.Verify(ctx, d.Candidate, d.Permissions)
	t.red, _ = report.Objection()
	t.Advised = t.Advised || t.red.Remedy == verify.Advise
	for _, warning := range report.Warnings {
		err = cmp.Or(err, t.e.Log.Warnf(ctx, "%s", warning))
	}
	if err == nil && t.red.Remedy == verify.Stop {
		t.e.Halt(control.Haltf(journal.RedAtStart, "%s", text.Brief(t.red.Reason)))
		err = schedule.ErrHalted
	}
	return report, err
}

// checkRules applies the checks that need no gate.
func (t *task) checkRules(ctx context.Context) (verdict, error) {
	changes, err := t.e.Source.Code(ctx, t.From, t.Tree)
	if err != nil {
		return verdict{}, err
	}
	d, err := t.driver.demand(ctx, t.Work)
	if err != nil {
		return verdict{}, err
	}
	review.Require(&d.Candidate, &d.Permissions, t.Owed)
	report, err := t.e.Verifier.Rules(ctx, changes, d.Permissions)
	return report.Verdict(), err
}

// answerGate is `ralph gate` typed by the task's agent, while the task waits for that turn: all that
// would be said of its files if it now promised that it is done. Green is remembered, so landing costs no second run.
func (t *task) answerGate(ctx context.Context, tree git.ID) (ok bool, text string) {
	w := t.Work
	w.Tree = tree
	var report verify.Report
	d, err := t.probe(ctx, w, "asked")
	if d.Advised = false; err == nil {
		report, err = t.e.Verifier.Verify(ctx, d.Candidate, d.Permissions)
	}
	a, answerErr := t.answer(ctx, w, cmp.Or(t.goal, agent.Next))
	kept, keptErr := review.Kept(ctx, t.e.Checkout.Repo, tree, t.Owed)
	if err = cmp.Or(err, answerErr, keptErr); err != nil {
		return false, "The gates could not be run: " + err.Error()
	}
	faults, pending := report.Verdict().Why, passed // the latter is what the agent may yet get to
	if t.Writing() {
		faults, pending = strings.TrimSpace(faults+"\n\n"+cmp.Or(t.vet(a).Why, kept.Why)), t.driver.judge(a)
	}
	if faults != "" {
		return false, faults
	}
	return true, notes.Green(slices.Concat(d.Gates, d.Added, d.Required), pending, report.Proof)
}
