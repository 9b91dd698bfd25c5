// Package watch turns a tracker's labelled issues into pull requests, and sees those through review.
//
// Anything that asks for work is a cause: the label, a maintainer's comment, red CI or a merge conflict. A task handles
// some causes with an ordinary run. It ends with one comment, whose hidden marker names them. The tracker therefore
// records what is left to do, and the local files only save effort.
package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"ralph/internal/config"
	"ralph/internal/forge"
	"ralph/internal/tracker"
	"ralph/internal/ui"
)

// Bounds on the wait after a failure: of the tracker, and of the work on one issue.
const (
	firstPause  = 10 * time.Second
	maxPause    = 5 * time.Minute
	maxBackoff  = time.Hour
	maxImposed  = 2 * time.Hour // on a wait that the server asks for
	resyncEvery = 24 * time.Hour
)

// Options say where to watch, and how.
type Options struct {
	Workdir string        // in the owner's checkout, of which only the settings and the remote are read
	Flags   *config.Flags // override the default branch's settings
	Once    bool
	Out     io.Writer
}

// A watcher is one `ralph watch`. Only the goroutine of Run uses its board and its jobs.
type watcher struct {
	Options
	config.Tracker
	lanes   int
	home    home
	protect []string // paths to protect from agents and gates, in addition to each run's own
	repo    tracker.Repo
	tracker tracker.Tracker
	people  *people
	mirror  *mirror
	ledger  *ledger

	board    *board
	jobs     map[int]context.CancelCauseFunc
	ended    chan jobEnd
	pause    time.Duration // the last wait after an outage; it doubles while the outage lasts
	pollAt   time.Time
	failures []error // for Once

	printing sync.Mutex
}

type jobEnd struct {
	number int
	err    error
}

// Run watches until ctx is done or, with Once, until nothing is ready. It returns an error if it cannot start. It
// retries after later failures, except that Once collects and returns them.
func Run(ctx context.Context, o Options) (err error) {
	w, err := open(ctx, o)
	if err != nil {
		return forge.Discreet(err)
	}
	defer func() { err = errors.Join(err, w.mirror.Close()) }()
	w.sayf(ui.Quiet, 0, "watching %s for the label %q, with clones in %s", w.repo, w.Label, w.home)
	for ctx.Err() == nil {
		w.step(ctx)
		if err = w.board.save(w.home); err != nil || w.Once && len(w.jobs) == 0 {
			break
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Until(w.pollAt)):
		case end := <-w.ended:
			w.finish(ctx, end)
		}
	}
	for _, stop := range w.jobs {
		stop(context.Canceled)
	}
	for len(w.jobs) > 0 {
		w.finish(ctx, <-w.ended)
	}
	w.board.PID = 0
	return cmp.Or(err, w.board.save(w.home), context.Cause(ctx), errors.Join(w.failures...))
}

// step polls if that is due, reads the issues that may have changed, and starts those that are ready.
func (w *watcher) step(ctx context.Context) {
	if now := time.Now(); !now.Before(w.pollAt) {
		if err := w.poll(ctx); err != nil {
			w.backOff(ctx, err)
			return
		}
		w.pollAt, w.board.Polled, w.board.Trouble = time.Now().Add(w.Interval.Duration), now, ""
	}
	for _, c := range w.board.inOrder() {
		if w.board.Trouble != "" || ctx.Err() != nil {
			return
		}
		if w.jobs[c.Number] == nil && c.Stale && !time.Now().Before(c.Due) {
			w.retryLater(ctx, c, w.read(ctx, c))
		}
	}
	if w.board.Trouble == "" {
		w.pause = 0
		w.dispatch(ctx)
	}
}

// read brings a card up to date.
func (w *watcher) read(ctx context.Context, c *card) error {
	v, err := w.inspect(ctx, c.Number)
	if errors.Is(err, errWithdrawn) {
		return w.drop(ctx, c)
	} else if err != nil {
		return err
	}
	if v.state != c.State && v.state != Ready {
		w.sayf(v.state.tone(), c.Number, "%s", ui.Join(": ", v.state.words(), v.detail, v.pull.URL))
	}
	c.update(v)
	for _, updated := range []time.Time{v.issue.Updated, v.pull.Updated} {
		if span := w.repo.Unlisted(); span > 0 && updated.Add(span).After(w.board.Cursor) && updated.Add(span).After(c.Reread) {
			c.Reread = updated.Add(span)
		}
	}
	if v.state == Done {
		return v.issueDir.remove(ctx)
	}
	return nil
}

// drop forgets an issue that was closed, or has lost the label.
func (w *watcher) drop(ctx context.Context, c *card) error {
	d, err := w.home.issueDir(c.Number, w.mirror.name)
	if err == nil {
		err = d.remove(ctx)
	}
	if err == nil {
		w.sayf(ui.Quiet, c.Number, "%v", errWithdrawn)
		delete(w.board.Cards, c.Number)
	}
	return err
}

func (w *watcher) dispatch(ctx context.Context) {
	for _, c := range w.board.inOrder() {
		if len(w.jobs) >= w.lanes {
			return
		} else if c.State != Ready || c.Stale || w.jobs[c.Number] != nil {
			continue
		}
		if err := w.ledger.check(); err != nil {
			if c.Detail != err.Error() {
				w.sayf(ui.Warn, c.Number, "waits: %v", err)
			}
			c.Detail = err.Error()
			continue
		}
		jobCtx, stop := context.WithCancelCause(ctx)
		w.jobs[c.Number], c.State, c.Stale = stop, Working, true
		go func() { w.ended <- jobEnd{c.Number, w.work(jobCtx, c.Number)} }()
	}
}

// finish records the end of a job on its card.
func (w *watcher) finish(ctx context.Context, end jobEnd) {
	w.jobs[end.number](nil)
	delete(w.jobs, end.number)
	c := w.board.Cards[end.number]
	c.State = Ready // until it is read
	switch _, spent := errors.AsType[*spentError](end.err); {
	case end.err == nil:
		c.Backoff = 0
	case !spent && !errors.Is(end.err, errWithdrawn):
		w.retryLater(ctx, c, end.err)
	}
}

// retryLater schedules a card that failed with err for another try, with a longer wait each time. An outage pauses all
// requests instead. It does nothing if err is nil.
func (w *watcher) retryLater(ctx context.Context, c *card, err error) {
	if w.isDown(ctx, err) {
		w.backOff(ctx, err)
	} else if err != nil && ctx.Err() == nil {
		c.Backoff = w.longer(c.Backoff, maxBackoff)
		c.State, c.Detail, c.Stale, c.Due = Failing, forge.Discreet(err).Error(), true, w.after(c.Backoff)
		w.failed(c.Number, err, c.Backoff)
	}
}

// isDown reports whether err is an outage of the whole server. It makes a second request, since one issue alone may
// time out.
func (w *watcher) isDown(ctx context.Context, err error) bool {
	if _, down := tracker.Outage(err); !down || tracker.Limited(err) || w.board.Trouble != "" {
		return down
	}
	_, err = w.tracker.Project(ctx)
	return err != nil
}

// backOff pauses all requests after an outage.
func (w *watcher) backOff(ctx context.Context, err error) {
	if ctx.Err() != nil || w.board.Trouble != "" && time.Now().Before(w.pollAt) {
		return
	}
	imposed, _ := tracker.Outage(err)
	w.pause = w.longer(w.pause, maxPause)
	wait := max(w.pause, min(imposed, maxImposed))
	w.board.Trouble, w.pollAt = forge.Discreet(err).Error(), w.after(wait)
	w.failed(0, err, wait)
}

func (w *watcher) longer(pause, limit time.Duration) time.Duration {
	return min(max(2*pause, min(firstPause, w.Interval.Duration)), limit)
}

// after returns when to try again. With Once that is in effect never.
func (w *watcher) after(wait time.Duration) time.Time {
	if w.Once {
		return time.Now().AddDate(1, 0, 0)
	}
	return time.Now().Add(wait)
}

func (w *watcher) failed(number int, err error, wait time.Duration) {
	switch err = forge.Discreet(err); {
	case !w.Once:
		w.sayf(ui.Bad, number, "%v; trying again in %s", err, wait)
	case number == 0:
		w.failures = append(w.failures, err)
	default:
		w.failures = append(w.failures, fmt.Errorf("#%d: %w", number, err))
	}
}
