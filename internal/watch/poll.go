package watch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"ralph/internal/tracker"
)

const (
	// overlap is how far each poll reaches back into the last, for a change that the server was slow to list.
	overlap = 10 * time.Second
	// probes is of how many pull requests one poll asks for the checks. No server lists changes of those.
	probes = 2
	// ciPatience is how long a commit with no checks is expected to get some.
	ciPatience = time.Hour
	// restedProbe is how much less urgent it is to ask again once CI has had its say.
	restedProbe = 10 * time.Minute
)

// poll makes stale the cards of all that has changed. With no change, its requests do not grow with the number of issues.
func (w *watcher) poll(ctx context.Context) error {
	b, first := w.board, w.pollAt.IsZero()
	w.people.forget()
	changes, err := w.tracker.Changes(ctx, cmp.Or(b.Cursor, time.Now()).Add(-overlap))
	if err != nil {
		return err
	}
	if time.Since(b.Synced) > resyncEvery {
		if err := w.resync(ctx); err != nil {
			return err
		}
	}
	w.takeIn(changes)
	if err := w.mirror.fetch(ctx); err != nil {
		if w.followDefault(ctx) != nil { // it may have been renamed
			return err
		}
	}
	if err := w.compareTips(ctx); err != nil {
		return err
	}
	return w.probe(ctx, first && w.Once)
}

func (w *watcher) followDefault(ctx context.Context) error {
	project, err := w.tracker.Project(ctx)
	if err != nil {
		return err
	}
	return w.mirror.follow(ctx, project.DefaultBranch)
}

// resync has every issue read again, which finds those that were deleted or moved, and tidies the disk.
func (w *watcher) resync(ctx context.Context) error {
	issues, err := w.tracker.Labelled(ctx, w.Label)
	if err != nil {
		return err
	}
	for _, issue := range issues {
		w.notice(issue)
	}
	for _, c := range w.board.Cards {
		c.touch()
	}
	if err := w.followDefault(ctx); err != nil {
		return err
	}
	w.board.Synced = time.Now()
	return cmp.Or(w.mirror.compact(ctx), w.home.sweep())
}

func (w *watcher) takeIn(changes tracker.Changes) {
	b, seen := w.board, map[string]time.Time{}
	isNew := func(key string, updated time.Time) bool {
		// Times are in whole seconds, so a change within the second of the poll may have a twin after it.
		if updated.Before(changes.Now.Add(-time.Second)) {
			seen[key] = updated
		}
		return !b.Seen[key].Equal(updated)
	}
	for _, issue := range changes.Issues {
		if isNew(fmt.Sprint("issue ", issue.Number), issue.Updated) {
			w.notice(issue)
		}
	}
	for _, c := range b.Cards {
		if updated, ok := changes.Pulls[c.Pull]; ok && isNew(fmt.Sprint("pull ", c.Pull), updated) {
			c.touch()
		}
		if !c.Reread.IsZero() && !changes.Now.Before(c.Reread) {
			c.Reread = time.Time{}
			c.touch()
		}
	}
	b.Cursor, b.Seen = changes.Now, seen
}

// notice takes in that an issue has changed. Work on one that is no longer wanted stops at once.
func (w *watcher) notice(issue tracker.Issue) {
	cards := w.board.Cards
	if cards[issue.Number] == nil && issue.Wants(w.Label) {
		cards[issue.Number] = &card{}
	}
	if c := cards[issue.Number]; c != nil {
		c.describe(issue)
		c.touch()
	}
	if stop := w.jobs[issue.Number]; stop != nil && !issue.Wants(w.Label) {
		stop(errWithdrawn)
	}
	for _, c := range cards {
		if !issue.Open && slices.Contains(c.Blockers, issue.URL) {
			c.touch()
		}
	}
}

// compareTips finds, with no request, the branches that were pushed to or have come into
// conflict, and the runs that the owner has given orders on this machine.
func (w *watcher) compareTips(ctx context.Context) error {
	now := w.mirror.tips()
	for _, c := range w.board.Cards {
		switch {
		case c.Stale || c.State == Done || c.State == Ignored:
		case now.of(c.Branch) != c.Head:
			c.touch()
		case c.State == Asked || c.State == Stuck:
			if d, err := w.home.desk(c.Number, w.mirror.name); err != nil || d.handled() != "" {
				c.touch()
			}
		case c.State == InReview && c.Base != now.base:
			if conflicts, err := w.mirror.Repo.Conflicts(ctx, now.base, c.Head); err != nil || len(conflicts) > 0 {
				c.touch()
			}
			c.Base = now.base
		}
	}
	return context.Cause(ctx)
}

// ci is what the checks of a commit say together.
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

// awaitsCI reports whether the card's checks have yet to have their say.
func (c *card) awaitsCI() bool {
	return c.CI == pendingCI || c.CI == noCI && time.Since(c.Moved) < ciPatience
}

// probe asks for the checks of a few pull requests, each in its turn. With all, it also asks for every one that awaits CI.
func (w *watcher) probe(ctx context.Context, all bool) error {
	cards := slices.DeleteFunc(w.board.inOrder(), func(c *card) bool { return c.Stale || c.State != InReview })
	turn := func(c *card) time.Time {
		if c.awaitsCI() {
			return c.Probed
		}
		return c.Probed.Add(restedProbe)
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
			c.touch()
		}
		c.CI, c.Probed = ciOf(checks), time.Now()
	}
	return nil
}
