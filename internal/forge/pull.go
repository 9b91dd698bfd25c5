package forge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ralph/internal/journal"
	"ralph/internal/tracker"
	"ralph/internal/ui"
)

// publishTimeout bounds the push and the calls to the forge together.
const publishTimeout = 30 * time.Minute

// unpublished are the stops after which nothing is pushed: the owner called the
// run off, or something is wrong that they should see first.
var unpublished = []journal.Reason{journal.OwnerStopped, journal.Cancelled, journal.NotStarted, journal.Errored}

// publish opens or updates the run's pull request, if it has ended with work to show.
func (e *Run) publish(ctx context.Context) error {
	s := e.State()
	landed := slices.ContainsFunc(s.Items, func(it *journal.Item) bool { return it.Commit != "" })
	switch {
	case s.End.Status != journal.Complete && s.End.Status != journal.Stopped:
	case slices.Contains(unpublished, s.End.Reason):
		e.sayf(journal.Notice, "Nothing was pushed, since the run was cut short.")
	case !landed || s.Behind != "":
		e.sayf(journal.Notice, "Nothing was pushed, since %s has none of this run's work, or not all of it.", s.Branch)
	default:
		return Discreet(within(ctx, publishTimeout, e.openOrUpdate))
	}
	return nil
}

func (e *Run) openOrUpdate(ctx context.Context) error {
	s := e.State()
	head, err := e.Repo.Resolve(ctx, "refs/heads/"+s.Branch)
	if err != nil {
		return err
	} else if head == "" {
		e.sayf(journal.Notice, "Nothing was pushed, since the branch %s is gone.", s.Branch)
		return nil
	}
	pulls, base, err := e.pulls.target(ctx)
	if err != nil {
		return err
	}
	from := tracker.Head{Path: e.pulls.repo.Path, Branch: s.Branch}
	known, err := pulls.PullsFrom(ctx, from, base)
	if err != nil {
		return err
	}
	open := slices.IndexFunc(known, func(p tracker.Pull) bool { return p.State == tracker.Opened })
	if over := slices.IndexFunc(known, func(p tracker.Pull) bool { return p.Commit == head }); open < 0 && over >= 0 {
		e.sayf(journal.Notice, "Nothing was pushed, since %s has all of this work, and is %s.", known[over].URL, known[over].State)
		return nil
	}
	if err := e.push(ctx, s.Branch); err != nil {
		return err
	}
	var report strings.Builder
	if err := ui.Markdown(&report, s); err != nil {
		return fmt.Errorf("write the report: %w", err)
	}
	var pull tracker.Pull
	if open < 0 {
		pull, err = pulls.OpenPull(ctx, from, base, tracker.Text{Title: Title(ui.Name(s)), Body: WithReport("", report.String())})
	} else {
		pull, err = known[open], pulls.EditPull(ctx, known[open].Number, WithReport(known[open].Body, report.String()))
	}
	if err != nil {
		return fmt.Errorf("%s is pushed, but asking to merge it into %s failed: %w", s.Branch, base, err)
	}
	return e.Record(journal.Event{Type: journal.PullRequest, Text: pull.URL})
}

// push pushes the run's branch, unless the remote has no branch yet: a forge makes the first one that it gets its default.
func (e *Run) push(ctx context.Context, branch string) error {
	if empty, err := e.Repo.RemoteIsEmpty(ctx); err != nil {
		return err
	} else if empty {
		return errors.New("the remote is empty, so there is no branch to merge into: push your main branch first")
	}
	return e.Repo.PushBranch(ctx, branch)
}

// Title returns a name as a pull request's title. A forge reads mentions and references there too, and a word joiner breaks them.
func Title(name string) string {
	return strings.NewReplacer("@", "@\u2060", "#", "#\u2060").Replace(name)
}

// The report stands between these lines of a request's text. All else there is the owner's.
const (
	reportStart = "<!-- ralph: start of report -->"
	reportEnd   = "<!-- ralph: end of report -->"
	bodyLimit   = 65_000
)

// WithReport returns body with report in the place of the last one, or else at
// its end. Of the two, it is the report that gives way to the limit.
func WithReport(body, report string) string {
	before, after := body, ""
	if end := strings.LastIndex(body, reportEnd); end >= 0 && strings.Contains(body[:end], reportStart) {
		before, after = body[:strings.LastIndex(body[:end], reportStart)], body[end+len(reportEnd):]
	} else if body != "" {
		before += "\n\n"
	}
	const cut = "\nCut short here: `ralph report` has it all.\n"
	if room := bodyLimit - len(before) - len(after); len(report) > room {
		report = report[:strings.LastIndexByte(report[:max(room-len(cut), 0)], '\n')+1] + cut
	}
	return before + reportStart + "\n\n" + report + "\n" + reportEnd + after
}
