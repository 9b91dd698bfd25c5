package forge

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/text"
	"ralph/internal/tracker"
	"ralph/internal/ui"
)

// What a tracker hears of an item.
const (
	started = "started"
	landed  = "landed"
)

// A reporter tells the owner's tracker of each item's start and landing, once.
type reporter struct {
	*outbox
	run     *Run
	command string
	issues  *tracker.Repo      // nil with no kind
	posted  map[[2]string]bool // in this invocation: an item's key, and the news
}

func newReporter(ctx context.Context, e *Run, c config.Tracker) (*reporter, error) {
	t := &reporter{run: e, command: c.Command, posted: map[[2]string]bool{}}
	t.outbox = newOutbox(c.Timeout, t.tell, func(left int) {
		e.sayf(journal.Notice, "There was no time to send %s to the tracker. The same command sends the landings among them.", text.Plural(left, "update"))
	})
	if c.Kind == "" || c.Command != "" {
		return t, nil
	}
	home, err := issuesOf(ctx, e.workdir, c.Kind)
	if t.issues = &home; err == nil {
		_, err = tracker.Open(home, 0)
	}
	return t, err
}

func (t *reporter) observe(e journal.Event, s *journal.State) {
	switch {
	case e.Type == journal.Landed:
		for _, id := range e.Landing.Done {
			t.note(landed, s, s.Item(id))
		}
	case e.Type != journal.TurnStarted || e.Turn.Role != config.RoleImplement:
	case e.Item != "":
		t.note(started, s, s.Item(e.Item))
	default: // one pass takes them all
		for _, it := range ui.InState(s, plan.Open) {
			t.note(started, s, it)
		}
	}
}

// catchUp finds the landings that no invocation lived to tell, and those of `ralph accept`.
func (t *reporter) catchUp(s *journal.State) {
	for _, it := range s.Items {
		if it.Evidence != "" {
			t.note(landed, s, it)
		}
	}
}

// note queues the event for an item, unless it was sent before or the tracker has no place for it.
func (t *reporter) note(event string, s *journal.State, it *journal.Item) {
	if it == nil || t.command == "" && (t.issues == nil || it.Issue == "") {
		return
	}
	m := aboutItem(event, s, it)
	if key := [2]string{it.Key, m.news()}; !t.posted[key] && !slices.Contains(it.Notified, m.news()) {
		t.posted[key] = true
		t.post(m)
	}
}

// news returns the key by which a message is sent only once. It includes the commit, since a reopened item lands again.
func (m message) news() string { return ui.Join(" ", m.Event, m.Commit) }

// tell sends m to the tracker. It journals that first: a command may finish after ralph has
// crashed, and a doubled comment is worse than a missing one.
func (t *reporter) tell(ctx context.Context, m message) {
	if t.run.Record(journal.Event{Type: journal.Notified, Item: m.Item, Text: m.news()}) != nil {
		return
	}
	err := within(ctx, t.timeout, func(ctx context.Context) error {
		if t.command != "" {
			return m.runCommand(ctx, t.run.workdir, t.command)
		}
		return comment(ctx, *t.issues, m.Issue, m.comment())
	})
	if err != nil {
		t.run.sayf(journal.Warned, "The tracker was not told that %s %s: %v", ui.Label(m.Item), m.Event, Discreet(err))
	}
}

// comment is m for an issue. It has no prose of the plan's, which could mention people or give a bot orders.
func (m message) comment() string {
	comment := fmt.Sprintf("ralph %s `%s`", m.Event, text.Slug(m.Item))
	if m.Commit != "" {
		comment += " as " + git.ID(m.Commit).Short()
	}
	if m.Branch != "" {
		comment += " on the branch `" + strings.ReplaceAll(m.Branch, "`", "") + "`"
	}
	if m.Evidence != "" {
		comment += " (evidence: " + m.Evidence + ")"
	}
	return comment + "."
}
