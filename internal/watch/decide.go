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

// The starts of the causes that are no comment's id. Each goes on with what it is about.
const (
	labelCause    = "label-"
	ownerCause    = "owner-" // an order given on this machine
	ciCause       = "ci-"
	conflictCause = "conflict-"
)

// isOwnCause reports whether no person gave the cause.
func isOwnCause(cause string) bool {
	return strings.HasPrefix(cause, ciCause) || strings.HasPrefix(cause, conflictCause)
}

// A task is what one run, and then one comment, deal with.
type task struct {
	Causes  []string `json:"causes"`
	Summary string   `json:"summary"`           // what it is about, in a few words
	Request string   `json:"request,omitempty"` // for the agent, besides the issue
	Logs    string   `json:"logs,omitempty"`    // of red CI
	Told    bool     `json:"told,omitempty"`    // the run has the request
	Result  *result  `json:"result,omitempty"`  // once it needs no run, or no more of one

	red []tracker.Check // whose logs it is to get
}

func (t *task) last() string { return t.Causes[len(t.Causes)-1] }

// lag is how long a server may take to list a comment that it has accepted.
const lag = 5 * time.Minute

// decide finds the issue's next task, or else why it has none.
func (w *watcher) decide(ctx context.Context, v *view) (err error) {
	last := v.thread.last()
	if last.mark.N < v.desk.Said && time.Since(v.desk.SaidAt) < lag {
		v.state, v.detail, v.again = Ready, "the tracker does not show ralph's comment yet", w.Interval.Duration
		return nil
	}
	if begun := v.desk.Task; begun != nil {
		m := v.thread.ending(begun.last(), v.desk.After)
		if m == nil {
			v.state, v.detail, v.task = Ready, begun.Summary, begun
			return nil
		} else if err := v.desk.conclude(*m); err != nil {
			return err
		}
	}
	if v.task, err = w.askedFor(ctx, v); v.task == nil && err == nil && v.state == "" && !last.mark.Outcome.parks() {
		v.task, err = w.upkeep(ctx, v)
	}
	switch {
	case err != nil || v.state != "":
	case v.task != nil:
		v.state, v.detail = Ready, v.task.Summary
	case last.mark.Outcome == asked:
		v.state, v.detail = Asked, gist(last.Body)
	case last.mark.Outcome == stuck:
		v.state, v.detail = Stuck, gist(last.Body)
	default:
		v.state = InReview
	}
	if v.task != nil && v.task.Result == nil && v.desk.Text == nil {
		v.task.Result = &result{stuck, fmt.Sprintf(textUnknown, w.Label)}
	}
	return err
}

// gist returns what a comment of ralph's quotes, or else its start.
func gist(body string) string {
	var quoted []string
	for line := range strings.Lines(body) {
		if rest, ok := strings.CutPrefix(line, "> "); ok {
			quoted = append(quoted, rest)
		}
	}
	return text.OneLine(cmp.Or(strings.Join(quoted, " "), text.Brief(body)), 400)
}

// askedFor returns the task that people have set, if any. If they have to wait, it sets the view's state.
func (w *watcher) askedFor(ctx context.Context, v *view) (*task, error) {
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
	} else if cause := v.desk.handled(); cause != "" {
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
	return t, w.passOverPushed(ctx, v, t)
}

// unanswered returns the maintainers' comments that no task has dealt with. Once ralph has
// linked the pull request, those on the issue count only while it waits for a reply.
func (v *view) unanswered() (said []entry) {
	last, listening := v.thread.last(), true
	for _, e := range v.thread.entries {
		if e.mark != nil {
			listening = v.pull.Number == 0 || e.mark.Pull != v.pull.Number || e.mark.Outcome.parks()
			continue
		}
		// The issue's and the pull request's comments of one second are in no order.
		isReply := last.mark.Outcome.parks() && !e.Created.Before(last.Created)
		if !v.thread.dealtWith(e.ID) && (e.onPull || listening || isReply) {
			said = append(said, e)
		}
	}
	return said
}

// causeTrailer names, in a commit, the last cause of the task that made it.
const causeTrailer = "Ralph-Cause"

// passOverPushed leaves only the comment to do of a task that a lost machine got as far as pushing.
func (w *watcher) passOverPushed(ctx context.Context, v *view, t *task) error {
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
	for _, number := range namedBlockers(visible(cmp.Or(v.desk.Text, &tracker.Text{}).Body)) {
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

// upkeep returns the task that the pull request itself sets, if any: a conflict, or red CI.
// Each is tried once for a commit, until a maintainer says something.
func (w *watcher) upkeep(ctx context.Context, v *view) (*task, error) {
	if v.pull.Number == 0 {
		v.state, v.detail = Done, "its pull request is gone"
		return nil, nil
	}
	tried := v.thread.unprompted()
	conflicts, err := w.mirror.Repo.Conflicts(ctx, v.base, v.head)
	if err != nil {
		return nil, err
	} else if cause := conflictCause + string(v.head); len(conflicts) > 0 && !names(tried, cause) {
		return &task{Causes: []string{cause}, Summary: "merging " + v.baseName}, nil
	}
	if v.checks, err = w.tracker.Checks(ctx, v.head); err != nil || ciOf(v.checks) != redCI {
		return nil, err
	}
	t := &task{Causes: []string{ciCause + string(v.head)}, Summary: "mending red CI"}
	if v.detail = "CI is red"; names(tried, t.last()) {
		return nil, nil
	}
	t.red = slices.DeleteFunc(slices.Clone(v.checks), func(c tracker.Check) bool { return c.Verdict != tracker.Red })
	tries := slices.DeleteFunc(slices.Clone(tried), func(e entry) bool { return !strings.HasPrefix(e.mark.Causes[0], ciCause) })
	if len(tries) >= w.CITries {
		t.Result = &result{gaveUp, fmt.Sprintf(ciStaysRed, v.head.Short(), text.Plural(w.CITries, "attempt"))}
	}
	return t, nil
}
