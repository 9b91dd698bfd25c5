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

// work does an issue's next task, if it still has one. It runs in its own goroutine, so it must not use the board or
// the jobs.
func (w *watcher) work(ctx context.Context, number int) (err error) {
	j := &job{w: w}
	if err := w.mirror.fetch(ctx); err != nil {
		return err
	}
	if j.view, err = w.inspect(ctx, number); err != nil || j.task == nil {
		return err
	}
	if j.settings, err = w.settings(ctx); err != nil {
		return err
	}
	j.run = j.issueDir.finishedRun()
	if cost, limit := j.issueSpent().Cost, j.settings.MaxCost; j.task.Result == nil && limit > 0 && cost >= limit {
		j.task.Result = &result{stuck, fmt.Sprintf(costUsedUp, cost, limit, w.Label)}
	}
	r := j.task.Result
	if r == nil {
		w.sayf(ui.Busy, number, "%s: %s", j.task.Summary, j.issueDir.Text.Title)
		if r, err = j.perform(ctx); err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
	}
	return j.report(ctx, *r)
}

// issueSpent returns the cost of the finished tasks since the issue was labelled.
func (j *job) issueSpent() (sum spent) {
	for _, e := range j.thread.markers {
		if e.marker.Label == j.label.ID {
			sum = sum.plus(e.marker.Spent)
		}
	}
	return sum
}

var errOutOfTurns = errors.New("the issue has had its turns")

// charge books an event of the run. An error means that the run must stop before its next turn.
func (j *job) charge(e journal.Event, s *journal.State) error {
	if e.Type == journal.TurnStarted && j.issueSpent().Turns+s.Turns-j.issueDir.Billed.Turns > j.w.IssueTurns {
		return errOutOfTurns
	}
	return j.w.ledger.charge(j.issue.Number, e)
}

// perform runs the task, and pushes the work if the run completes.
func (j *job) perform(ctx context.Context) (r *result, err error) {
	if j.clone, err = j.w.mirror.updateClone(ctx, j.issueDir.clone); err != nil {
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
		return r, j.issueDir.saveResult(r, j.run)
	}
	return r, j.push(ctx)
}

// begin records the task, and puts the clone on the commit that the run starts from.
func (j *job) begin(ctx context.Context) (err error) {
	d := j.issueDir
	if d.Task == nil {
		if j.task.red != nil {
			j.task.Request = fmt.Sprintf(ciRequest, j.head.Short())
			if j.task.Logs, err = j.w.ciLogs(ctx, j.head, j.task.red); err != nil {
				return err
			}
		}
		if d.Task, d.After = j.task, j.thread.last().marker.N; j.merges() {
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

// catchUp moves the run's branch up to the server's. If the two have diverged, it forgets the run and leaves its work
// for a new one.
func (j *job) catchUp(ctx context.Context) error {
	d, onto := j.issueDir, cmp.Or(j.head, j.base)
	tip, err := j.tip(ctx)
	if err != nil {
		return err
	} else if tip == "" { // a run whose branch is gone accepts no request
		d.forgetRun()
		return nil
	}
	behind, err := j.clone.IsAncestor(ctx, tip, onto)
	switch {
	case err != nil || j.head == d.Head && (!behind || j.task.Sent):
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

// startOver prepares the clone and the plan for a new run. For a merge, the run is on the default branch and starts
// with the pull request's change, so that the default branch's tests judge it.
func (j *job) startOver(ctx context.Context) (err error) {
	d, onto := j.issueDir, cmp.Or(j.head, j.base)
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

// execute opens the run, gives it the task, and runs it to its end.
func (j *job) execute(ctx context.Context) (err error) {
	d, w := j.issueDir, j.w
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	o := runs.Options{Workdir: filepath.Join(d.clone, w.mirror.prefix), Settings: j.settings, Command: "ralph watch", Protect: w.protect}
	if o.Settings.MaxCost > 0 { // the run's limit covers all that it has spent, reported or not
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
	if err := j.sendRequest(ctx, run); err != nil {
		return err
	}
	err = run.Execute(ctx)
	return cmp.Or(d.save(), context.Cause(ctx), err)
}

// sendRequest gives the run the task's request, and records that before any turn starts. It is safe to repeat after a
// crash.
func (j *job) sendRequest(ctx context.Context, run *runs.Run) (err error) {
	d, s := j.issueDir, run.State()
	switch {
	case d.Run == "" && d.To != "":
		err = run.Carry(ctx, j.item(), d.From, d.To)
	case d.Run == "": // its plan has the request
	case !j.task.Sent && j.task.Request != "":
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
	if d.Run != "" && d.Run != s.ID { // a changed gate made it start a new run
		d.forgetRun()
		d.Whole = false
	}
	d.Run, d.From, d.To, j.task.Sent = s.ID, "", "", true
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

// push pushes the verified work, if it is still wanted. Work done on the default branch is pushed as a merge commit.
func (j *job) push(ctx context.Context) error {
	d := j.issueDir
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
