package watch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ralph/internal/git"
	"ralph/internal/tracker"
)

var errWithdrawn = errors.New("it was closed, or has lost the label")

// recheck is how often to read again what polls do not report.
const recheck = 15 * time.Minute

// A view is one issue as the tracker has it now, and what follows from that.
type view struct {
	issue    tracker.Issue
	label    tracker.Labelling
	thread   thread
	issueDir *issueDir

	branch     string
	pull       tracker.Pull // zero if there is none
	baseName   string
	base, head git.ID // head is "" if the branch was never pushed
	checks     []tracker.Check

	state    State
	detail   string
	blockers []string
	task     *task         // set if it is Ready and need not wait
	again    time.Duration // when to read it again even if nothing changes; 0 for never
}

// inspect reads an issue and decides what it needs. It changes nothing on the tracker.
func (w *watcher) inspect(ctx context.Context, number int) (v *view, err error) {
	v = &view{branch: fmt.Sprint(branchPrefix, number)}
	if v.issue, err = w.wanted(ctx, number); err != nil {
		return nil, err
	}
	if v.label, err = w.tracker.Labelling(ctx, v.issue, w.Label); err != nil {
		return nil, err
	}
	switch isMaintainer, err := w.people.mayWrite(ctx, v.label.By); {
	case err != nil:
		return nil, err
	case v.label.By == "":
		v.state, v.detail, v.again = Ignored, "the tracker does not say who gave it the label", min(max(time.Since(v.issue.Updated), w.Interval.Duration), resyncEvery)
		return v, nil
	case !isMaintainer:
		v.state, v.detail = Ignored, fmt.Sprintf("%s gave it the label, and has no write access", v.label.By)
		return v, nil
	case v.issue.Confidential:
		v.state, v.detail = Ignored, "it is confidential, and a merge request would not be"
		return v, nil
	}
	if err := v.thread.add(ctx, w, tracker.Ref{Number: number}); err != nil {
		return nil, err
	}
	if err := w.findPull(ctx, v); err != nil {
		return nil, err
	}
	w.ledger.merge(number, v.thread.spent(today()))
	if v.issueDir, err = w.home.issueDir(number, w.mirror.name); err != nil {
		return nil, err
	}
	if v.pull.Number != 0 && v.pull.State != tracker.Opened {
		v.state, v.detail = Done, "its pull request is "+string(v.pull.State)
		return v, nil
	}
	if err := w.recordText(ctx, v); err != nil {
		return nil, err
	}
	return v, w.decide(ctx, v)
}

// wanted returns an issue, or errWithdrawn.
func (w *watcher) wanted(ctx context.Context, number int) (tracker.Issue, error) {
	issue, err := w.tracker.Issue(ctx, number)
	if tracker.Gone(err) {
		// A token that has lost its access gets the same answer.
		_, err = w.tracker.Project(ctx)
	}
	if err == nil && !issue.Wants(w.Label) {
		err = errWithdrawn
	}
	return issue, err
}

// findPull finds the issue's branch and pull request, and reads the comments there. If the label was added after the
// pull request ended, it picks a new branch.
func (w *watcher) findPull(ctx context.Context, v *view) (err error) {
	now, stem := w.mirror.tips(), v.branch
	for _, e := range slices.Backward(v.thread.markers) {
		if e.marker.Pull != 0 {
			if v.pull, err = w.tracker.Pull(ctx, e.marker.Pull); err != nil && !tracker.Gone(err) {
				return err
			}
			break
		}
	}
	if strings.HasPrefix(v.pull.Branch, stem+"-") {
		v.branch = v.pull.Branch
	}
	for {
		if v.pull.Number == 0 && now.of(v.branch) != "" {
			pulls, err := w.tracker.PullsFrom(ctx, tracker.Head{Path: w.repo.Path, Branch: v.branch}, now.baseName)
			if err != nil {
				return err
			} else if len(pulls) > 0 {
				v.pull = pulls[max(slices.IndexFunc(pulls, func(p tracker.Pull) bool { return p.State == tracker.Opened }), 0)]
			}
		}
		if v.pull.Number == 0 || v.pull.State == tracker.Opened || !v.label.At.After(v.pull.Ended) {
			break
		}
		v.branch, v.pull = fmt.Sprintf("%s-%d", stem, v.pull.Number), tracker.Pull{}
	}
	if v.baseName, v.base, v.head = now.baseName, now.base, now.of(v.branch); v.pull.State != tracker.Opened {
		return nil
	} else if v.head == "" {
		v.pull.State = tracker.Closed // its branch is gone, so the server is about to close it
		return nil
	}
	return v.thread.add(ctx, w, tracker.Ref{Number: v.pull.Number, Pull: true})
}

// recordText saves the text to work from, if it can be known. If only maintainers wrote and edited the issue, that is
// its current text. Otherwise it is the text at the time of labelling.
func (w *watcher) recordText(ctx context.Context, v *view) error {
	d := v.issueDir
	if d.Label != v.label.ID || d.Branch != v.branch {
		if err := d.remove(ctx); err != nil {
			return err
		}
	}
	ours, err := w.people.mayWrite(ctx, append([]string{v.issue.Author}, v.label.Editors...)...)
	if err != nil {
		return err
	}
	text := cmp.Or(d.Text, v.label.Then)
	unedited := slices.ContainsFunc(v.thread.markers, func(e entry) bool { return e.marker.Label == v.label.ID && e.marker.Text == digest(&v.issue.Text) })
	if ours || text == nil && unedited {
		text = &v.issue.Text
	}
	if d.Label == v.label.ID && digest(text) == digest(d.Text) {
		return nil
	}
	d.Label, d.Branch, d.Text = v.label.ID, v.branch, text
	return d.save()
}

func digest(t *tracker.Text) string {
	if t == nil {
		return ""
	}
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q%q", t.Title, t.Body)))
}
