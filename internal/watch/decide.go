package watch

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"ralph/internal/git"
	"ralph/internal/text"
	"ralph/internal/tracker"
)

// The prefixes of causes. A cause that is a comment is just the comment's id.
const (
	labelCause    = "label-"
	ownerCause    = "owner-" // an order given on this machine
	ciCause       = "ci-"
	conflictCause = "conflict-"
)

// isOwnCause reports whether ralph raised the cause itself.
func isOwnCause(cause string) bool {
	return strings.HasPrefix(cause, ciCause) || strings.HasPrefix(cause, conflictCause)
}

// A task is the work for some causes. It takes at most one run, and ends with one comment.
type task struct {
	Causes  []string `json:"causes"`
	Summary string   `json:"summary"`           // what it is about, in a few words
	Request string   `json:"request,omitempty"` // for the agent, besides the issue
	Logs    string   `json:"logs,omitempty"`    // of red CI
	Sent    bool     `json:"sent,omitempty"`    // the run has received Request
	Result  *result  `json:"result,omitempty"`  // set once the run is over, or if none is needed

	red []tracker.Check // the failed checks whose logs go into Logs
}

func (t *task) last() string { return t.Causes[len(t.Causes)-1] }

// commentLag is how long a server may take to list a comment that it has accepted.
const commentLag = 5 * time.Minute

// decide sets the view's state, and its task if the issue has one.
func (w *watcher) decide(ctx context.Context, v *view) (err error) {
	last := v.thread.last()
	if last.marker.N < v.issueDir.Posted && time.Since(v.issueDir.PostedAt) < commentLag {
		v.state, v.detail, v.again = Ready, "the tracker does not show ralph's comment yet", w.Interval.Duration
		return nil
	}
	if begun := v.issueDir.Task; begun != nil {
		m := v.thread.ending(begun.last(), v.issueDir.After)
		if m == nil {
			v.state, v.detail, v.task = Ready, begun.Summary, begun
			return nil
		} else if err := v.issueDir.finishTask(*m); err != nil {
			return err
		}
	}
	if v.task, err = w.requestedTask(ctx, v); v.task == nil && err == nil && v.state == "" && !last.marker.Outcome.needsMaintainer() {
		v.task, err = w.maintenanceTask(ctx, v)
	}
	switch {
	case err != nil || v.state != "":
	case v.task != nil:
		v.state, v.detail = Ready, v.task.Summary
	case last.marker.Outcome == asked:
		v.state, v.detail = Asked, excerpt(last.Body)
	case last.marker.Outcome == stuck:
		v.state, v.detail = Stuck, excerpt(last.Body)
	default:
		v.state = InReview
	}
	if v.task != nil && v.task.Result == nil && v.issueDir.Text == nil {
		v.task.Result = &result{stuck, fmt.Sprintf(textUnknown, w.Label)}
	}
	return err
}

// excerpt returns the quotation in one of ralph's comments, or else its start.
func excerpt(body string) string {
	var quoted []string
	for line := range strings.Lines(body) {
		if rest, ok := strings.CutPrefix(line, "> "); ok {
			quoted = append(quoted, rest)
		}
	}
	return text.OneLine(cmp.Or(strings.Join(quoted, " "), text.Brief(body)), 400)
}

// requestedTask returns the task that people have asked for, or nil. If that task has to wait, it returns nil and sets
// the view's state.
func (w *watcher) requestedTask(ctx context.Context, v *view) (*task, error) {
	t, said := &task{Summary: "answering a maintainer"}, v.unanswered()
	if cause := fmt.Sprint(labelCause, v.label.ID); !v.thread.dealtWith(cause) {
		t.Causes, t.Summary = []string{cause}, "new"
		if v.pull.Number == 0 {
			if err := w.findBlockers(ctx, v); err != nil || v.state == Blocked {
				return nil, err
			}
		} else if left := v.thread.unfinished(); left != nil {
			t.Summary, said = "trying a revision again", append(left, said...)
		} else {
			t.Result = &result{Outcome: published}
			return t, nil
		}
	} else if cause := v.issueDir.ownerRequest(); cause != "" {
		return &task{Causes: []string{cause}, Summary: "going on as the owner asked"}, nil
	} else if len(said) == 0 {
		return nil, nil
	} else if newest := said[len(said)-1]; newest.onPull {
		t.Summary = "revising after a review"
		// More of the review may be on its way.
		if wait := w.Interval.Duration - time.Since(newest.Created); wait > 0 && wait <= w.Interval.Duration && !w.Once {
			v.state, v.detail, v.again = Ready, t.Summary, wait
			return nil, nil
		}
	}
	said, t.Request = request(said)
	for _, e := range said {
		t.Causes = append(t.Causes, e.ID)
	}
	return t, w.skipIfPushed(ctx, v, t)
}

// unanswered returns the maintainers' comments that no task has handled. Once ralph has linked the pull request,
// comments on the issue count only while it waits for a reply.
func (v *view) unanswered() (said []entry) {
	last, listening := v.thread.last(), true
	for _, e := range v.thread.entries {
		if e.marker != nil {
			listening = v.pull.Number == 0 || e.marker.Pull != v.pull.Number || e.marker.Outcome.needsMaintainer()
			continue
		}
		// Comments on the issue and on the pull request from the same second have no known order.
		isReply := last.marker.Outcome.needsMaintainer() && !e.Created.Before(last.Created)
		if !v.thread.dealtWith(e.ID) && (e.onPull || listening || isReply) {
			said = append(said, e)
		}
	}
	return said
}

// causeTrailer names, in a commit, the last cause of the task that made it.
const causeTrailer = "Ralph-Cause"

// skipIfPushed marks a task as published if the branch's head commit already names one of its causes. That happens when
// the local state was lost between the push and the comment.
func (w *watcher) skipIfPushed(ctx context.Context, v *view, t *task) error {
	if v.head == "" {
		return nil
	}
	head, err := w.mirror.Repo.ReadCommit(ctx, v.head)
	if i := slices.IndexFunc(t.Causes, func(cause string) bool { return strings.Contains(head.Message, git.Trailer(causeTrailer, cause)+"\n") }); i >= 0 {
		t.Causes, t.Result = t.Causes[:i+1], &result{Outcome: published}
	}
	return err
}

// findBlockers makes the view Blocked if the tracker, or the issue's text, has it wait for an open issue.
func (w *watcher) findBlockers(ctx context.Context, v *view) (err error) {
	if v.blockers, err = w.tracker.Blockers(ctx, v.issue.Number); err != nil {
		return err
	}
	for _, number := range namedBlockers(visible(cmp.Or(v.issueDir.Text, &tracker.Text{}).Body)) {
		other, err := w.tracker.Issue(ctx, number)
		if err != nil && !tracker.Gone(err) {
			return err
		} else if other.Open && number != v.issue.Number && !slices.Contains(v.blockers, other.URL) {
			v.blockers = append(v.blockers, other.URL)
		}
	}
	var names []string
	for _, address := range v.blockers {
		if path.Dir(address) == path.Dir(v.issue.URL) {
			address = "#" + path.Base(address)
		} else {
			v.again = recheck // polls tell only of this repository's issues
		}
		names = append(names, address)
	}
	if names != nil {
		v.state, v.detail = Blocked, "it waits for "+text.Few(names, 5)
	}
	return nil
}

// maintenanceTask returns a task for a merge conflict or red CI in the pull request, or nil. Each is tried once per
// commit, until a maintainer comments.
func (w *watcher) maintenanceTask(ctx context.Context, v *view) (*task, error) {
	if v.pull.Number == 0 {
		v.state, v.detail = Done, "its pull request is gone"
		return nil, nil
	}
	tried := v.thread.unprompted()
	conflicts, err := w.mirror.Repo.Conflicts(ctx, v.base, v.head)
	if err != nil {
		return nil, err
	} else if cause := conflictCause + string(v.head); len(conflicts) > 0 && !hasCause(tried, cause) {
		return &task{Causes: []string{cause}, Summary: "merging " + v.baseName}, nil
	}
	if v.checks, err = w.tracker.Checks(ctx, v.head); err != nil || ciOf(v.checks) != redCI {
		return nil, err
	}
	t := &task{Causes: []string{ciCause + string(v.head)}, Summary: "mending red CI"}
	if v.detail = "CI is red"; hasCause(tried, t.last()) {
		return nil, nil
	}
	t.red = slices.DeleteFunc(slices.Clone(v.checks), func(c tracker.Check) bool { return c.Verdict != tracker.Red })
	tries := slices.DeleteFunc(slices.Clone(tried), func(e entry) bool { return !strings.HasPrefix(e.marker.Causes[0], ciCause) })
	if len(tries) >= w.CITries {
		t.Result = &result{gaveUp, fmt.Sprintf(ciStaysRed, v.head.Short(), text.Plural(w.CITries, "attempt"))}
	}
	return t, nil
}
