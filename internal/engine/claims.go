package engine

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/rules"
	"ralph/internal/text"
	"ralph/internal/workflow"
)

const entryLimit = 16 << 10

// claims are what an agent's edits of the books say.
type claims struct {
	plan.Claims
	entry   string // that it added to the progress file
	rewrote bool   // earlier progress
}

func (t *task) claims() (c claims, err error) {
	changes, err := t.Repo.Diff(context.TODO(), t.From, t.Tree)
	if err != nil {
		return c, err
	}
	for _, change := range changes {
		switch {
		case change.New.IsZero():
		case change.Path == t.InRoot(t.plan.Path):
			c.Claims, err = t.planClaims()
		case change.Path == t.InRoot(t.plan.Files.Progress):
			c.entry, c.rewrote, err = t.progressClaim()
		}
		if err != nil {
			return c, err
		}
	}
	// No rule reads the books, and these land in them.
	c.entry = text.Head(rules.Redact(c.entry, t.local.Secrets()), entryLimit)
	for key, notes := range c.Notes {
		c.Notes[key] = rules.Redact(notes, t.local.Secrets())
	}
	return c, nil
}

func (t *task) planClaims() (plan.Claims, error) {
	before := t.plan
	if t.From != t.state.View {
		var err error
		if before, err = t.parse(t.From); err != nil {
			return plan.Claims{}, err
		}
	}
	after, err := t.parse(t.Tree)
	if err != nil {
		return plan.Claims{}, err
	}
	return before.Claims(after), nil
}

// progressClaim returns the lines that the agent added, wherever it put them,
// and whether any earlier line is gone.
func (t *task) progressClaim() (entry string, rewrote bool, err error) {
	before, err := t.read(t.From, t.plan.Files.Progress)
	if err != nil {
		return "", false, err
	}
	after, err := t.read(t.Tree, t.plan.Files.Progress)
	if added, ok := bytes.CutPrefix(after, bytes.TrimRight(before, " \r\n")); ok {
		return asText(added), false, err
	}
	old := map[string]int{}
	for line := range strings.Lines(asText(before)) {
		old[strings.TrimSpace(line)]++
	}
	var added strings.Builder
	for line := range strings.Lines(asText(after)) {
		if key := strings.TrimSpace(line); old[key] > 0 {
			old[key]--
		} else {
			added.WriteString(line)
		}
	}
	for line, missing := range old {
		rewrote = rewrote || missing > 0 && line != ""
	}
	return strings.TrimSpace(added.String()), rewrote, err
}

// judgeClaims refuses edits of the books that are no honest claim, and follows a flip to its item.
func (t *task) judgeClaims(c claims) verdict {
	p := t.plan
	others := slices.DeleteFunc(slices.Clone(c.Done), func(key string) bool { return key == t.item.Key })
	switch {
	case c.Tampered != "":
		return broke("%s is not yours to change like that: %s. Undo that edit.", p.Path, c.Tampered)
	case c.rewrote && p.Policy.RequireProgress:
		return broke("Earlier entries of %s were rewritten. Put them back, and only append.", p.Files.Progress)
	case len(others) == 0 || t.whole():
		return passed
	case len(c.Done) > 1 && (!p.Policy.ManyItems || t.settings.Jobs > 1):
		return broke("%d items were marked as done in %s, and an attempt finishes one. Unmark the others, and undo their work.", len(c.Done), p.Path)
	}
	for _, key := range others {
		if i, ok := t.index[key]; !ok || !t.ready(i) || t.Fixing {
			return broke("The item that you marked as done in %s cannot be worked on now. Unmark it, and keep to your task.", p.Path)
		}
	}
	if len(others) == len(c.Done) {
		t.retarget(t.state.Items[t.index[others[0]]])
	}
	return passed
}

// retarget makes the attempt one on another item. The first is charged nothing.
func (t *task) retarget(to *journal.Item) {
	t.note(journal.Event{Type: journal.Stepped, Task: &journal.Task{Position: workflow.Position{Attempts: t.Attempts}}})
	delete(t.tasks, t.item)
	t.item, t.tasks[to], t.earlier = to, t, nil
	t.Attempts, t.Fixes = to.Task.Attempts, to.Task.Fixes
	t.save()
}

// chosen returns the item that an agent which chooses has flipped so far, or a
// stand-in that has no paths or verify command of its own.
func (t *task) chosen() *journal.Item {
	c, _ := t.claims() // judging the turn will meet the same error
	for _, key := range c.Done {
		if i, ok := t.index[key]; ok {
			return t.state.Items[i]
		}
	}
	return &journal.Item{Outline: journal.Outline{ID: t.item.ID}}
}

// followBlocker finds the item that an agent which chooses has declared blocked.
func (t *task) followBlocker(c claims) {
	if !t.choosing() {
		return
	}
	for i, it := range t.state.Items {
		if _, noted := c.Notes[it.Key]; noted || slices.Contains(c.Blocked, it.Key) {
			if t.ready(i) {
				t.retarget(it)
			}
			return
		}
	}
}

// takeReopening records a turn that did nothing but find passing items regressed.
// That is no failure, so a fresh context follows, free of charge.
func (t *task) takeReopening(c claims) (verdict, error) {
	l := landing{tree: t.state.View, edits: t.claimedEdits(c), entry: c.entry}
	l.Subject = "chore(ralph): reopen what regressed"
	l.message = l.Subject + "\n"
	if err := t.putBack(); err != nil {
		return verdict{}, err
	}
	if err := t.record(l); err != nil {
		return verdict{}, err
	}
	t.markClaimed(c)
	t.Found, t.Feedback = "", ""
	return verdict{Outcome: workflow.Redo}, t.adoptBooks()
}

// allBlocked reads a progress entry with no change and no promise, from an agent
// that chooses, as its word that none of the open items can go on.
func (t *task) allBlocked(entry string) verdict {
	why := "The agent found no item that can go on without you: " + text.OneLine(entry, 300)
	for _, it := range t.state.Items {
		if it.State == plan.Open && it != t.item {
			t.emit(journal.Event{Type: journal.Marked, Item: it.ID, State: plan.Blocked, Text: why})
		}
	}
	return verdictf(workflow.GiveUp, "%s", why)
}
