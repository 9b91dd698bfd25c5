package watch

import (
	"context"
	"slices"
	"time"

	"ralph/internal/tracker"
)

const (
	// probes is how many pull requests have their checks read in one poll. No server lists changes of checks.
	probes = 2
	// ciStartWindow is how long after a push its checks are expected to appear.
	ciStartWindow = time.Hour
	// finishedCIDelay is how far a pull request whose CI has finished moves back in the probe order.
	finishedCIDelay = 10 * time.Minute
)

// ci is the combined result of a commit's checks.
type ci string

const (
	noCI      ci = ""
	pendingCI ci = "pending"
	greenCI   ci = "green"
	redCI     ci = "red"
)

func ciOf(checks []tracker.Check) ci {
	has := func(v tracker.Verdict) bool {
		return slices.ContainsFunc(checks, func(c tracker.Check) bool { return c.Verdict == v })
	}
	switch {
	case has(tracker.Red):
		return redCI
	case has(tracker.Pending):
		return pendingCI
	case len(checks) > 0:
		return greenCI
	}
	return noCI
}

// awaitsCI reports whether the card's checks are pending or still expected.
func (c *card) awaitsCI() bool {
	return c.CI == pendingCI || c.CI == noCI && time.Since(c.Moved) < ciStartWindow
}

// probe reads the checks of the few pull requests that have waited longest. With all set, it also reads those of every
// one that awaits CI.
func (w *watcher) probe(ctx context.Context, all bool) error {
	cards := slices.DeleteFunc(w.board.inOrder(), func(c *card) bool { return c.Stale || c.State != InReview })
	turn := func(c *card) time.Time {
		if c.awaitsCI() {
			return c.Probed
		}
		return c.Probed.Add(finishedCIDelay)
	}
	slices.SortStableFunc(cards, func(a, b *card) int { return turn(a).Compare(turn(b)) })
	for i, c := range cards {
		if i >= probes && (!all || !c.awaitsCI()) {
			continue
		}
		checks, err := w.tracker.Checks(ctx, c.Head)
		if w.isDown(ctx, err) {
			return err
		}
		// Any other failure shows when the card is read.
		if now := ciOf(checks); err != nil || now != c.CI && (now == redCI || c.CI == redCI) {
			c.markStale()
		}
		c.CI, c.Probed = ciOf(checks), time.Now()
	}
	return nil
}
