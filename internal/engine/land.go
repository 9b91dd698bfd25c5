package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/workflow"
)

// A landing is a change of the verified side: gated code, or books alone.
type landing struct {
	journal.Landing
	item    string
	tree    git.ID       // the gated tree
	code    []git.Change // what it changes there
	edits   []plan.Edit
	entry   string
	message string
	final   bool // books that were kept on disk until now are committed too
}

// commit lands the work that has just passed on tree, with all that it claims.
func (t *task) commit(tree git.ID, changes []git.Change, p proof) (v verdict, err error) {
	c, err := t.claims()
	if err != nil {
		return v, err
	}
	l := landing{item: t.item.ID, tree: tree, code: changes, final: true}
	l.Evidence, l.NewBar = t.evidence(p), t.Accepted
	partial := t.plan.Policy.Promise != "" && !t.promisedDone()
	var done []plan.Item
	for i, it := range t.state.Items {
		claimed := t.plan.Policy.ManyItems && slices.Contains(c.Done, it.Key) && it.State == plan.Open
		takenAll := t.plan.Policy.Pick == plan.TakeAll && it.State == plan.Done && it.Evidence == ""
		if it == t.item && !partial || claimed || takenAll {
			done, l.Done = append(done, t.plan.Items[i]), append(l.Done, it.ID)
			l.edits = append(l.edits, plan.SetState{Item: i, State: plan.Done})
		}
	}
	l.edits = slices.Concat(l.edits, t.claimedEdits(c), t.finishStatus())
	l.Subject, l.message = t.message(done, p)
	if !t.whole() {
		l.entry = cmp.Or(c.entry, t.entry(l.Evidence, p))
	}
	// Until the landing is journalled, the work is where the last saved step has it.
	if err := t.putBack(); err != nil {
		return v, err
	}
	if len(p.added) > 0 {
		t.detected = slices.Concat(t.detected, p.added)
		t.emit(journal.Event{Type: journal.GatesAdded, Gates: p.added})
	}
	if err := t.record(l); err != nil {
		return v, err
	}
	t.retained = p.Retained
	if len(p.Changed.Gates) > 0 {
		t.warnf("%q changed %s, which a gate is made of. Look the change over.", l.Subject, some(p.Changed.Gates))
	}
	if len(p.Changed.Tests) > 0 {
		t.warnf("%q removed, skipped or renamed tests: %s.", l.Subject, some(p.Changed.Tests))
	}
	t.markClaimed(c)
	t.Base, t.From, t.Tree, t.Found, t.streak = t.state.Tip, t.state.View, t.state.View, "", streak{}
	if partial {
		t.Feedback, t.Message, t.Fixes = "", "", nil
		return verdict{Outcome: workflow.Redo}, nil
	}
	return passed, nil
}

// claimedEdits returns the agent's notes, and the regressions that it found.
func (t *task) claimedEdits(c claims) (edits []plan.Edit) {
	for i, it := range t.plan.Items {
		if notes, ok := c.Notes[it.Key]; ok {
			edits = append(edits, plan.SetNotes{Item: i, Notes: notes})
		}
		if slices.Contains(c.Reopened, it.Key) {
			edits = append(edits, plan.SetState{Item: i, State: plan.Open})
		}
		if slices.Contains(c.Blocked, it.Key) && t.state.Items[i].State == plan.Open && t.tasks[t.state.Items[i]] == nil {
			edits = append(edits, plan.SetState{Item: i, State: plan.Blocked})
		}
	}
	return edits
}

func (t *task) markClaimed(c claims) {
	for _, key := range slices.Concat(c.Reopened, c.Blocked) {
		if i, ok := t.index[key]; ok && t.plan.Items[i].State != t.state.Items[i].State && t.plan.Items[i].State != plan.Done {
			it := t.state.Items[i]
			why := cmp.Or(c.Notes[key], "an agent marked it so")
			task := journal.Task{Position: workflow.Position{Attempts: it.Task.Attempts}, Feedback: "It passed once, and was reopened: " + why}
			t.emit(journal.Event{Type: journal.Marked, Item: it.ID, State: t.plan.Items[i].State, Text: brief(why), Task: &task})
		}
	}
}

// updateBooks changes only the plan and progress files. With nothing to change it does nothing.
func (e *Engine) updateBooks(subject string, edits ...plan.Edit) error {
	l := landing{tree: e.state.View, edits: edits, message: subject + "\n"}
	l.Subject = subject
	return e.record(l)
}

// reopen puts an item back in the plan file first, so that no crash leaves it done there.
func (e *Engine) reopen(it *journal.Item, state plan.State, task journal.Task, why string) error {
	i := e.index[it.Key]
	if e.plan.Items[i].State != plan.Open {
		subject := fmt.Sprintf("chore(ralph): reopen %s", commitText(it.ID, 60))
		if err := e.updateBooks(subject, plan.SetState{Item: i, State: plan.Open}); err != nil {
			return err
		}
	}
	e.emit(journal.Event{Type: journal.Marked, Item: it.ID, State: state, Text: why, Task: &task})
	return e.fault
}

// record is the one way that the verified side moves. The journal has the
// commit before the branch does, so after a crash the branch has only to follow.
func (e *Engine) record(l landing) error {
	s := e.state
	view, err := e.withBooks(l.tree, s.View, written)
	if err != nil {
		return err
	}
	if view, err = e.writeBooks(view, l.edits, l.entry); err != nil || view == s.View && len(l.Done) == 0 {
		return err
	}
	next, err := e.parse(view)
	if err == nil {
		err = next.Err()
	}
	if err != nil {
		return fmt.Errorf("update the plan: %w", err)
	}
	if l.Commit, err = e.makeCommit(view, l); err != nil {
		return err
	}
	if err := e.pinTip(l.Commit); err != nil {
		return err
	}
	l.Before, l.View = s.View, view
	if e.settings.InPlace && len(l.code) > 0 {
		if l.Before, err = e.Repo.Edit(context.TODO(), l.tree, undo(l.code)...); err != nil {
			return err
		}
	}
	if e.emit(journal.Event{Type: journal.Landed, Item: l.item, Landing: &l.Landing}); s.View != view {
		return e.fault
	}
	e.setPlan(next)
	return errors.Join(e.publish(), e.saveBar())
}

func undo(changes []git.Change) []git.Change {
	back := make([]git.Change, len(changes))
	for i, c := range changes {
		back[i] = git.Change{Path: c.Path, Old: c.New, New: c.Old}
	}
	return back
}

// makeCommit commits what of view belongs on the branch, or returns "" if nothing does.
func (e *Engine) makeCommit(view git.ID, l landing) (git.ID, error) {
	if !e.settings.Commit {
		return "", nil
	}
	tip, err := e.TreeOf(e.state.Tip)
	if err != nil {
		return "", err
	}
	tree := view
	if e.settings.InPlace {
		if tree, err = e.withoutDirty(tip, l.code); err != nil {
			return "", err
		}
	}
	private := func(b book) bool { return b.ignored || b.onDisk && !l.final }
	if tree, err = e.withBooks(tree, view, func(b book) bool { return b.written && !private(b) }); err == nil {
		tree, err = e.withBooks(tree, tip, private)
	}
	if err != nil || tree == tip && len(l.Done) == 0 || tree == tip && e.plan.Path == "" {
		return "", err
	}
	return e.Repo.Commit(context.TODO(), tree, e.state.Tip, l.message)
}

// withoutDirty applies changes to tip, leaving out files that the owner had edited before.
func (e *Engine) withoutDirty(tip git.ID, changes []git.Change) (git.ID, error) {
	var clean []git.Change
	var dirty []string
	for _, c := range changes {
		committed, err := e.Repo.Lookup(context.TODO(), tip, c.Path)
		switch {
		case err != nil:
			return "", err
		case committed == c.Old || committed.Mode == git.Dir:
			clean = append(clean, c)
		case committed != c.New:
			dirty = append(dirty, c.Path)
		}
	}
	if len(dirty) > 0 {
		e.warnf("The agent changed files that held uncommitted work of yours, so they were not committed: %s.", some(dirty))
	}
	return e.Repo.Edit(context.TODO(), tip, clean...)
}
