package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/config"
	"ralph/internal/control"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/runs"
	"ralph/internal/text"
	"ralph/internal/tracker"
	"ralph/internal/ui"
)

// A job carries out one task. Each of its steps can be repeated, so after a crash it starts again from the top.
type job struct {
	*view
	w        *watcher
	settings config.Settings
	clone    *git.Repo
	run      *journal.State // once it has ended
}

// work does an issue's next task, if it still has one. It uses neither the board nor the jobs.
func (w *watcher) work(ctx context.Context, number int) (err error) {
	j := &job{w: w}
	if err := w.mirror.fetch(ctx); err != nil {
		return err
	}
	if j.view, err = w.look(ctx, number); err != nil || j.task == nil {
		return err
	}
	if j.settings, err = w.settings(ctx); err != nil {
		return err
	}
	j.run = j.desk.kept()
	if cost, limit := j.issueSpent().Cost, j.settings.MaxCost; j.task.Result == nil && limit > 0 && cost >= limit {
		j.task.Result = &result{stuck, fmt.Sprintf(costUsedUp, cost, limit, w.Label)}
	}
	r := j.task.Result
	if r == nil {
		w.sayf(ui.Busy, number, "%s: %s", j.task.Summary, j.desk.Text.Title)
		if r, err = j.perform(ctx); err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
	}
	return j.report(ctx, *r)
}

// issueSpent returns what the tasks have used that have ended since the issue was labelled.
func (j *job) issueSpent() (sum spent) {
	for _, e := range j.thread.marks {
		if e.mark.Label == j.label.ID {
			sum = sum.plus(e.mark.Spent)
		}
	}
	return sum
}

var errOutOfTurns = errors.New("the issue has had its turns")

// charge books an event of the run. An error means that the run must stop before its next turn.
func (j *job) charge(e journal.Event, s *journal.State) error {
	if e.Type == journal.TurnStarted && j.issueSpent().Turns+s.Turns-j.desk.Billed.Turns > j.w.IssueTurns {
		return errOutOfTurns
	}
	return j.w.ledger.charge(j.issue.Number, e)
}

// perform takes the task through a run, and pushes the work if that is complete.
func (j *job) perform(ctx context.Context) (r *result, err error) {
	if j.clone, err = j.w.mirror.supply(ctx, j.desk.clone); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, j.clone.Close()) }()
	if err := j.begin(ctx); err != nil {
		return nil, err
	}
	if err = j.execute(ctx); err == nil {
		r, err = resultOf(j.run, j.pull.Number != 0)
	} else if errors.Is(err, errOutOfTurns) {
		r, err = &result{stuck, fmt.Sprintf(turnsUsedUp, text.Plural(j.w.IssueTurns, "turn"), j.w.Label)}, nil
	}
	if err != nil {
		return nil, err
	} else if r.Outcome != published {
		return r, j.desk.keep(r, j.run)
	}
	return r, j.push(ctx)
}

// begin records the task, and leaves the clone where its run is to work.
func (j *job) begin(ctx context.Context) (err error) {
	d := j.desk
	if d.Task == nil {
		if j.task.red != nil {
			j.task.Request = fmt.Sprintf(ciRequest, j.head.Short())
			if j.task.Logs, err = j.w.ciLogs(ctx, j.head, j.task.red); err != nil {
				return err
			}
		}
		if d.Task, d.After = j.task, j.thread.last().mark.N; j.merges() {
			d.forgetRun()
		}
	}
	if d.Run != "" && d.state() == nil {
		d.forgetRun()
	}
	if d.Run != "" {
		err = j.catchUp(ctx)
	}
	if err == nil && d.Run == "" {
		err = j.startOver(ctx)
	}
	return cmp.Or(err, d.save())
}

func (j *job) merges() bool { return strings.HasPrefix(j.task.last(), conflictCause) }

func (j *job) tip(ctx context.Context) (git.ID, error) {
	return j.clone.Resolve(ctx, "refs/heads/"+j.branch)
}

// catchUp has the run's branch follow the server. If others have pushed beside its work, that is left to a new run.
func (j *job) catchUp(ctx context.Context) error {
	d, onto := j.desk, cmp.Or(j.head, j.base)
	tip, err := j.tip(ctx)
	if err != nil {
		return err
	} else if tip == "" { // the run would take no request
		d.forgetRun()
		return nil
	}
	behind, err := j.clone.IsAncestor(ctx, tip, onto)
	switch {
	case err != nil || j.head == d.Head && (!behind || j.task.Told):
		return err
	case behind:
		if d.Head, d.Merge = j.head, ""; tip != onto {
			d.Whole = d.Whole && j.head == ""
			err = j.clone.Force(ctx, j.branch, onto)
		}
		return err
	}
	from, merging := d.Head, d.Merge != ""
	if from == "" {
		from, err = j.clone.MergeBase(ctx, tip, j.base)
	}
	if d.forgetRun(); !merging && tip != from {
		d.From, d.To = from, tip
	}
	return err
}

// startOver readies the clone and the plan for a new run. A merge is a run on the default
// branch that starts with the pull request's change, so the base's tests are its bar.
func (j *job) startOver(ctx context.Context) (err error) {
	d, onto := j.desk, cmp.Or(j.head, j.base)
	if d.Head, d.Whole = j.head, j.head == ""; j.merges() {
		d.Merge, d.To, d.Whole, onto = j.base, j.head, true, j.base
		d.From, err = j.clone.MergeBase(ctx, j.base, j.head)
	}
	if err = cmp.Or(err, d.save()); err != nil {
		return err
	}
	if err := d.clear(ctx); err != nil {
		return err
	}
	return cmp.Or(j.clone.Force(ctx, j.branch, onto), j.writePlan())
}

// execute gives the run the task, and has it work until it ends.
func (j *job) execute(ctx context.Context) (err error) {
	d, w := j.desk, j.w
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	o := runs.Options{Workdir: filepath.Join(d.clone, w.mirror.prefix), Settings: j.settings, Command: "ralph watch", Protect: w.protect}
	if o.Settings.MaxCost > 0 { // the run counts all of its own
		o.Settings.MaxCost = max(o.Settings.MaxCost-j.issueSpent().Cost+d.Billed.Cost, cent)
	}
	if o.Format, o.Plan, err = j.readPlan(); err != nil {
		return err
	}
	o.Observe = func(e journal.Event, s *journal.State) {
		if err := j.charge(e, s); err != nil {
			if stop(err); e.Type == journal.TurnStarted {
				d.Billed.Turns++ // the run counts it, though no agent starts
			}
		}
		w.relay(j.issue.Number, e, s)
	}
	run, err := runs.Open(ctx, o)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, run.Close()) }()
	j.run = run.State()
	if err := j.tell(ctx, run); err != nil {
		return err
	}
	err = run.Execute(ctx)
	return cmp.Or(d.save(), context.Cause(ctx), err)
}

// tell gives the run the task's request. No turn starts before that is on record, and telling twice does no harm.
func (j *job) tell(ctx context.Context, run *runs.Run) (err error) {
	d, s := j.desk, run.State()
	switch {
	case d.Run == "" && d.To != "":
		err = run.Carry(ctx, j.item(), d.From, d.To)
	case d.Run == "": // its plan has the request
	case !j.task.Told && j.task.Request != "":
		req := control.Request{Verb: control.Revise, Items: []string{j.item()}, Text: j.task.Request}
		if i := slices.IndexFunc(s.Items, func(it *journal.Item) bool {
			return !it.State.Settled() && (it.State != plan.Open || it.Revision == "")
		}); i >= 0 {
			req.Verb, req.Items = control.Answer, []string{s.Items[i].ID}
		}
		err = run.Handle(ctx, req)
	}
	if errors.Is(err, runs.ErrOver) { // someone has changed the clone, so the next try gets a new run
		d.forgetRun()
		return errors.Join(err, d.save())
	} else if err != nil {
		return err
	}
	if d.Run != "" && d.Run != s.ID { // a new gate has begun a new run
		d.forgetRun()
		d.Whole = false
	}
	d.Run, d.From, d.To, j.task.Told = s.ID, "", "", true
	return d.save()
}

// stillWanted returns errWithdrawn if the issue or its pull request has ended during the run, or must not be published.
func (j *job) stillWanted(ctx context.Context) error {
	if issue, err := j.w.wanted(ctx, j.issue.Number); err != nil || issue.Confidential {
		return cmp.Or(err, errWithdrawn)
	} else if j.pull.Number == 0 {
		return nil
	}
	pull, err := j.w.tracker.Pull(ctx, j.pull.Number)
	if err = cmp.Or(err, j.w.mirror.fetch(ctx)); err == nil && (pull.State != tracker.Opened || j.w.mirror.tips().of(j.branch) == "") {
		return errWithdrawn
	}
	return err
}

// push sends the verified work, if it is still wanted. Work that was done on the default branch goes as a merge.
func (j *job) push(ctx context.Context) error {
	d := j.desk
	if err := j.stillWanted(ctx); err != nil {
		return err
	}
	tip, err := j.clone.ReadCommit(ctx, j.run.Tip)
	if err != nil {
		return err
	}
	if ahead, err := j.clone.IsAncestor(ctx, d.Head, tip.ID); err != nil {
		return err
	} else if !ahead && d.Merge != "" {
		_, trailers, _ := strings.Cut(tip.Message, "\nRalph-")
		message := fmt.Sprintf("Merge %s into %s\n\nRalph-%s", j.baseName, j.branch, trailers)
		if tip.ID, err = j.clone.CommitMerge(ctx, tip.Tree, d.Head, d.Merge, message); err == nil {
			err = j.clone.Force(ctx, j.branch, tip.ID)
		}
		if err != nil {
			return err
		}
	}
	if err := j.clone.PushBranch(ctx, j.branch); err != nil {
		return err
	}
	j.head, d.Head, d.Merge = tip.ID, tip.ID, ""
	return cmp.Or(d.save(), j.w.mirror.fetch(ctx))
}
