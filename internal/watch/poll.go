package watch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"ralph/internal/tracker"
)

// overlap is how far each poll reaches back before the last one, to catch a change that the server listed late.
const overlap = 10 * time.Second

// poll marks the cards of all changed issues as stale. If nothing has changed, its number of requests does not depend
// on the number of issues.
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
	w.applyChanges(changes)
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

// resync marks every card stale, which finds deleted and moved issues, and cleans up the disk.
func (w *watcher) resync(ctx context.Context) error {
	issues, err := w.tracker.Labelled(ctx, w.Label)
	if err != nil {
		return err
	}
	for _, issue := range issues {
		w.issueChanged(issue)
	}
	for _, c := range w.board.Cards {
		c.markStale()
	}
	if err := w.followDefault(ctx); err != nil {
		return err
	}
	w.board.Synced = time.Now()
	return cmp.Or(w.mirror.compact(ctx), w.home.sweep())
}

func (w *watcher) applyChanges(changes tracker.Changes) {
	b, seen := w.board, map[string]time.Time{}
	isNew := func(key string, updated time.Time) bool {
		// Times are in whole seconds, so a change in the second of the poll may be followed by another with the same
		// time.
		if updated.Before(changes.Now.Add(-time.Second)) {
			seen[key] = updated
		}
		return !b.Seen[key].Equal(updated)
	}
	for _, issue := range changes.Issues {
		if isNew(fmt.Sprint("issue ", issue.Number), issue.Updated) {
			w.issueChanged(issue)
		}
	}
	for _, c := range b.Cards {
		if updated, ok := changes.Pulls[c.Pull]; ok && isNew(fmt.Sprint("pull ", c.Pull), updated) {
			c.markStale()
		}
		if !c.Reread.IsZero() && !changes.Now.Before(c.Reread) {
			c.Reread = time.Time{}
			c.markStale()
		}
	}
	b.Cursor, b.Seen = changes.Now, seen
}

// issueChanged marks the cards that a changed issue affects. It stops the work on an issue that is no longer wanted.
func (w *watcher) issueChanged(issue tracker.Issue) {
	cards := w.board.Cards
	if cards[issue.Number] == nil && issue.Wants(w.Label) {
		cards[issue.Number] = &card{}
	}
	if c := cards[issue.Number]; c != nil {
		c.describe(issue)
		c.markStale()
	}
	if stop := w.jobs[issue.Number]; stop != nil && !issue.Wants(w.Label) {
		stop(errWithdrawn)
	}
	for _, c := range cards {
		if !issue.Open && slices.Contains(c.Blockers, issue.URL) {
			c.markStale()
		}
	}
}

// compareTips marks a card stale if its branch has moved or now conflicts, or if the owner has sent its run a request.
// It makes no request to the server.
func (w *watcher) compareTips(ctx context.Context) error {
	now := w.mirror.tips()
	for _, c := range w.board.Cards {
		switch {
		case c.Stale || c.State == Done || c.State == Ignored:
		case now.of(c.Branch) != c.Head:
			c.markStale()
		case c.State == Asked || c.State == Stuck:
			if d, err := w.home.issueDir(c.Number, w.mirror.name); err != nil || d.ownerRequest() != "" {
				c.markStale()
			}
		case c.State == InReview && c.Base != now.base:
			if conflicts, err := w.mirror.Repo.Conflicts(ctx, now.base, c.Head); err != nil || len(conflicts) > 0 {
				c.markStale()
			}
			c.Base = now.base
		}
	}
	return context.Cause(ctx)
}
