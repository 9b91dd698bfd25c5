package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"ralph/internal/git"
	"ralph/internal/integrate"
	"ralph/internal/journal"
	"ralph/internal/notes"
	"ralph/internal/plan"
	"ralph/internal/queue"
	"ralph/internal/runlog"
	"ralph/internal/schedule"
	"ralph/internal/text"
	"ralph/internal/verify"
	"ralph/internal/workflow"
)

// A submission is a task's work in the merge queue. It implements queue.Work.
type submission struct {
	t        *task
	answer   answer
	expected integrate.Landing // what it finishes, and records in the plan files
	demand   demand            // as last verified,
	report   verify.Report     // with this result
	verdict  verdict
	veto     func(*submission) verdict // a refusal to put in place of the verifier's verdict, or the zero verdict
}

// land takes the task's work through the queue. veto may be nil.
func (t *task) land(ctx context.Context, veto func(*submission) verdict) (v verdict, err error) {
	s := &submission{t: t, veto: veto}
	if s.answer, err = t.answer(ctx, t.Work, t.Promise); err != nil {
		return v, err
	}
	s.expected.Key, s.expected.Update = t.Key, s.answer.Update(t.e.Unstarted)
	t.driver.describe(&s.expected, s.answer.Claims)
	ticket := queue.Ticket{Key: t.Key, Landing: s.expected}
	if slices.Equal(s.expected.Done, []string{t.Key}) && len(s.expected.Update.States) == 0 && s.answer.changed {
		ticket.Work = t.Tree // the next item may start on it, as it settles its own item and no other
	}
	t.slot.Seat.Leave()
	for err = queue.ErrOutOfTurn; errors.Is(err, queue.ErrOutOfTurn); {
		var dropped []string
		if ticket.After, dropped, err = t.slot.Follow(ctx, t.after(), t.e.Queue.Holds); err != nil {
			return v, err
		} else if len(dropped) > 0 {
			return t.redo(ctx, dropped, "")
		}
		err = t.e.Queue.Submit(ctx, ticket, s)
	}
	if keys := t.outdated(); err == nil && len(keys) > 0 && s.verdict.Refused() && !s.verdict.Clean && t.red.Remedy != verify.Advise {
		return t.redo(ctx, keys, s.verdict.Why)
	} else if t.Accepted && s.verdict.Refused() { // there is no agent to correct it
		s.verdict.Outcome, s.verdict.Final, s.verdict.Clean = workflow.Escalate, true, false
	}
	return s.verdict, err
}

// Merge implements queue.Work.
func (s *submission) Merge(ctx context.Context, onto git.ID) (git.ID, bool, error) {
	onto = cmp.Or(onto, s.t.e.Log.Head().Verified)
	m, err := s.t.e.Workspace.Merge(ctx, s.t.Work, onto)
	if len(m.Conflicts) > 0 {
		return onto, false, err
	}
	return m.Tree, true, err
}

// Prefetch implements queue.Work. A single gate lane is better left to the work ahead.
func (s *submission) Prefetch(ctx context.Context, onto git.ID) error {
	e := s.t.e
	if e.Settings.GateJobs <= 1 {
		return nil
	}
	d, conflicts, err := s.t.candidate(ctx, s.t.Work, onto, "candidate")
	if err != nil || len(conflicts) > 0 {
		return err
	}
	return e.Verifier.Prefetch(ctx, d.Candidate, d.Permissions, s.final(ctx, d, e.Queue.Tail().Landings...))
}

// Land implements queue.Work. If the owner moves the tip meanwhile, the work is verified again.
func (s *submission) Land(ctx context.Context) (landed bool, err error) {
	for {
		if s.verdict, err = s.try(ctx); !errors.Is(err, integrate.ErrMoved) {
			return err == nil && s.verdict == passed, err
		}
		if err := s.t.e.Workspace.Refresh(ctx, &s.t.Work); err != nil {
			return false, err
		}
	}
}

func (s *submission) try(ctx context.Context) (verdict, error) {
	t := s.t
	h, err := t.e.Branch.Sync(ctx)
	if err != nil {
		return verdict{}, err
	}
	if !t.InPlace && !t.Accepted && t.slot.LacksDependency() {
		return verdict{}, schedule.ErrHalted
	}
	if t.flow.Next(t.Position, workflow.Refuse).Ended() {
		t.e.Gates.Forget() // no item is given up on a remembered failure
	}
	d, conflicts, err := t.candidate(ctx, t.Work, h.Verified, "candidate")
	if err != nil {
		return verdict{}, err
	} else if len(conflicts) > 0 {
		return t.conflicted(ctx, conflicts)
	}
	s.demand = d
	if err := t.e.Verifier.Anticipate(ctx, d.Candidate, s.final(ctx, d, s.expected)); err != nil {
		return verdict{}, err
	}
	if s.report, err = t.verifyAlone(ctx, d); err != nil {
		return verdict{}, err
	}
	v := s.report.Verdict()
	if v.Refused() && t.red.Remedy != verify.Advise {
		if joined, err := t.spoiledBy(ctx, h.Verified); err != nil {
			return verdict{}, err
		} else if len(joined) > 0 {
			return t.conflicted(ctx, joined)
		}
	}
	if s.veto != nil {
		v = cmp.Or(s.veto(s), v)
	}
	if v != passed {
		return v, nil
	}
	if t.flow.Stages[0].Step == workflow.Implement && t.unheard() {
		return workflow.Verdictf(workflow.Redo, "The owner spoke to it while it was being worked on.\n\nDo as they ask, below."), nil
	}
	return passed, s.commit(ctx)
}

// final returns the tree that the run will end with, if the landings, which end with this one, are all that is left; and else "".
// Gates that run on that very tree, in place of the demand's, need not run again to close the run.
func (s *submission) final(ctx context.Context, d demand, landings ...integrate.Landing) git.ID {
	t, n := s.t, len(landings)
	last := runlog.Get(t.e.Log, func(run *journal.State) bool { return run.Count(plan.Open) <= n }) && n > 0 && landings[n-1].Key == t.Key
	if !last || t.InPlace || t.Key == finalKey || len(s.expected.Done) == 0 || !s.answer.changed || len(d.Deferred) > 0 {
		return ""
	}
	tree, _ := integrate.Forecast(ctx, t.e.Branch.Options, d.Tree, landings...) // the landing reports the same fault
	return tree
}

// commit lands work that has just passed, with all that it claims.
func (s *submission) commit(ctx context.Context) error {
	t, e, d, report := s.t, s.t.e, s.demand, s.report
	seen, err := s.evidence(ctx)
	if err != nil {
		return err
	}
	l := integrate.Landing{
		Key: t.Key, Onto: d.Base, Tree: d.Tree, Changes: d.Changes, Update: s.answer.Update(e.Unstarted),
		Message: integrate.Message{Own: t.Message, Gates: report.Green, Setup: e.Settings.Setup},
		Notes:   notes.Of(t.Task), Evidence: seen, Proof: report.Proof, Changed: report.Changed, Retained: report.Retained,
	}
	t.driver.describe(&l, s.answer.Claims)
	l.Update.Entry = s.expected.Update.Entry // with the time that the forecast has
	if err := cmp.Or(e.Guard(), context.Cause(ctx)); err != nil {
		return err
	}
	// Until the landing is journalled, the work is where the last saved step has it.
	if err := e.Workspace.DropClaims(ctx, &t.Work); err != nil {
		return err
	}
	subject, err := e.Branch.Land(ctx, l)
	if err != nil {
		return err
	}
	t.Report, t.Earlier, t.Assumed, t.Owed, t.Advised = "", "", nil, nil, false
	if t.startOver(); len(d.Added) > 0 {
		err = e.Log.Append(ctx, journal.Event{Type: journal.GatesAdded, Gates: d.Added})
	}
	if files := report.Changed.Gates; len(files) > 0 {
		err = cmp.Or(err, e.Log.Warnf(ctx, "%q changed %s, which a gate is made of. Look the change over.", subject, text.Few(files, 5)))
	}
	if tests := report.Changed.Tests; len(tests) > 0 && len(l.Done) == 0 { // an item lists its own
		err = cmp.Or(err, e.Log.Warnf(ctx, "%q removed, skipped or renamed tests: %s.", subject, text.Few(tests, 5)))
	}
	return err
}

// evidence grades work that has passed.
func (s *submission) evidence(ctx context.Context) (journal.Evidence, error) {
	if s.t.Accepted || !s.demand.checks(s.t.plan()) {
		return journal.Unchecked, nil
	}
	seen, err := s.t.e.Verifier.Grade(ctx, s.demand.Candidate, s.report)
	if seen == journal.Gated && s.t.Approved {
		seen = journal.Approved
	}
	return seen, err
}
