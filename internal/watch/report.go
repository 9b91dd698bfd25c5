package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/forge"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/text"
	"ralph/internal/tracker"
	"ralph/internal/ui"
)

// The texts of ralph's comments. Output of an agent or a gate appears only in a quotation, where it has no effect.
const (
	textUnknown = "This issue may have been edited since it was labelled, and the tracker does not say what it was then. " +
		"If it is right as it stands, remove the label `%s` and add it again."
	ciStaysRed     = "CI is still red on %s after %s to mend it, so ralph has stopped trying. A comment here sets it to work again."
	costUsedUp     = "This issue has cost $%.2f, and its limit is $%.2f. For a new budget, remove the label `%s` and add it again."
	turnsUsedUp    = "This issue has had %s, which is its limit. For a new budget, remove the label `%s` and add it again."
	question       = "ralph has a question:\n\n%s\n\nThe next comment of someone with write access is taken as the answer."
	couldNotFinish = "ralph could not finish this, and has pushed nothing:\n\n%s\n\nA comment from someone with write access has it try again."
	noChange       = "ralph changed nothing:\n\n%s"
)

// quoteLimit bounds a quotation in a comment.
const quoteLimit = 8000

// A result is how a task ended, and the comment on it.
type result struct {
	Outcome outcome `json:"outcome"`
	Text    string  `json:"text,omitempty"` // empty for published, whose text publish writes
}

// resultOf turns the end of a run into a result. An end that is not about the issue, such as an interruption, is an
// error, and the task is tried again.
func resultOf(s *journal.State, hasPull bool) (*result, error) {
	switch {
	case s.End.Status == journal.Complete:
		return &result{Outcome: published}, nil
	case s.End.Status != journal.Stopped || s.End.Reason == journal.UsageLimit || s.End.Reason == journal.BranchBehind:
		return nil, errors.New(cmp.Or(s.End.Detail, "the run was interrupted"))
	}
	it := cmp.Or(append(ui.InState(s, plan.Blocked, plan.Held), &s.Final)...)
	quote := func(passage string) string { return ui.Quote(text.Head(masked(passage), quoteLimit)) }
	switch {
	case it.Reason == journal.Asked:
		return &result{asked, fmt.Sprintf(question, quote(it.Why))}, nil
	case it.Reason == journal.AlreadyDone && hasPull:
		return &result{unchanged, fmt.Sprintf(noChange, quote(cmp.Or(it.Task.Report, it.Why)))}, nil
	case s.End.Reason == journal.ItemsBlocked || s.End.Reason == journal.ItemsHeld:
		return &result{stuck, fmt.Sprintf(couldNotFinish, quote(cmp.Or(it.Why, s.End.Detail)))}, nil
	}
	return &result{stuck, fmt.Sprintf(couldNotFinish, quote(ui.Join("\n\n", s.End.Detail, it.Why)))}, nil
}

// report ends the task: it brings the pull request up to date, and then posts the one comment.
func (j *job) report(ctx context.Context, r result) (err error) {
	// The first comment about a pull request goes on the issue, so that findPull can find it. So does every question.
	on, d := tracker.Ref{Number: j.issue.Number}, j.issueDir
	known := slices.ContainsFunc(j.thread.markers, func(e entry) bool { return e.marker.Pull == j.pull.Number })
	if j.pull.Number != 0 && known && r.Outcome != asked && !strings.HasPrefix(j.task.last(), labelCause) {
		on = tracker.Ref{Number: j.pull.Number, Pull: true}
	}
	if r.Outcome == published {
		if r.Text, err = j.publish(ctx, on); err != nil {
			return err
		}
	}
	m := marker{N: j.thread.last().marker.N + 1, Outcome: r.Outcome, Causes: j.task.Causes, Label: j.label.ID, Text: digest(d.Text), Pull: j.pull.Number}
	if j.run != nil {
		m.Spent = spentBy(j.run).minus(d.Billed)
	}
	if err := d.dropLanes(ctx); err != nil {
		return err
	}
	if err := j.w.tracker.Comment(ctx, on, m.String()+"\n"+r.Text); err != nil {
		return err
	}
	return d.finishTask(m)
}

// publish opens or updates the pull request of work that is pushed, and returns the comment on it.
func (j *job) publish(ctx context.Context, on tracker.Ref) (comment string, err error) {
	briefing := fmt.Sprintf("The record of the run is lost. `ralph verify` checks the commits of `%s` again.\n", j.branch)
	if j.run != nil {
		var b strings.Builder
		if err := ui.Markdown(&b, j.run); err != nil {
			return "", fmt.Errorf("write the briefing: %w", err)
		}
		briefing = masked(b.String())
	}
	whole := j.run != nil && j.issueDir.Whole
	if j.pull.Number == 0 {
		title := cmp.Or(j.title(), fmt.Sprint("Issue ", j.issue.Number))
		j.pull, err = j.w.tracker.OpenPull(ctx, tracker.Head{Path: j.w.repo.Path, Branch: j.branch}, j.baseName,
			tracker.Text{Title: forge.Title(title), Body: forge.WithReport(fmt.Sprintf("Closes #%d", j.issue.Number), briefing)})
	} else if whole {
		// Its text is read again, since someone may have added to it during the run.
		if j.pull, err = j.w.tracker.Pull(ctx, j.pull.Number); err == nil {
			err = j.w.tracker.EditPull(ctx, j.pull.Number, forge.WithReport(j.pull.Body, briefing))
		}
	}
	if !on.Pull {
		return fmt.Sprintf("The pull request for this is %s.", j.pull.URL), err
	}
	comment = fmt.Sprintf("Pushed %s, which has passed the gates.", j.head.Short())
	switch cause := j.task.last(); {
	case j.merges():
		comment = fmt.Sprintf("Merged the default branch as %s, which has passed the gates.", j.head.Short())
	case strings.HasPrefix(cause, ciCause):
		comment = fmt.Sprintf("CI was red. %s", comment)
	}
	if j.run == nil {
		return comment, err
	} else if !whole {
		return forge.WithReport(comment, briefing), err
	}
	for _, note := range j.run.Item(j.item()).Notes {
		if note.Kind == journal.Summary {
			comment += "\n\n" + ui.Quote(text.Head(masked(note.Text), quoteLimit))
		}
	}
	return comment, err
}
