package engine

import (
	"context"
	"slices"
	"strings"

	"ralph/internal/git"
)

// judge applies the rules and an exam to the task's work on the view, without landing it.
func (t *task) judge(ctx context.Context, x exam) (verdict, error) {
	changes, err := t.code(t.From, t.Tree)
	if err != nil {
		return verdict{}, err
	}
	if v, err := t.checkRules(changes); err != nil || v != passed {
		return v, err
	}
	var conflicts []string
	if x.tree, conflicts, err = t.candidate(t.state.View); err == nil && len(conflicts) > 0 {
		x.tree, _, err = t.onto(t.From) // landing will meet the conflict
	}
	if err != nil {
		return verdict{}, err
	}
	_, v, err := t.examine(ctx, x)
	return v, err
}

// candidate returns the tree to gate, if the work is to land on tree.
func (t *task) candidate(tree git.ID) (_ git.ID, conflicts []string, err error) {
	if t.InPlace {
		tree = t.From
	}
	return t.onto(tree)
}

// answerGate is `ralph gate` typed by the task's agent: the rules and the gates,
// as they will judge its files. Green is remembered, so landing costs no second run.
func (t *task) answerGate(ctx context.Context, tree git.ID) (ok bool, report string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	probe := *t
	if probe.Tree = tree; t.choosing() {
		probe.item = probe.chosen()
	}
	x := probe.exam("asked")
	v, err := probe.judge(ctx, x)
	switch {
	case err != nil:
		return false, "The gates could not be run: " + err.Error()
	case v != passed:
		return false, v.why
	}
	return true, strings.TrimSpace("All gates pass. " + strings.Join(commands(slices.Concat(x.gates, x.extra)), "; "))
}

// runGates is the closing run of every gate, on the exact tree.
func (t *task) runGates(ctx context.Context) (verdict, error) {
	t.red = nil
	t.leaveLane()
	if !t.InPlace {
		if err := t.sync(); err != nil {
			return verdict{}, err
		}
		tree, conflicts, err := t.onto(t.state.View)
		if err != nil {
			return verdict{}, err
		} else if len(conflicts) > 0 {
			return t.conflicted(conflicts)
		}
		t.Base, t.From, t.Tree = t.state.Tip, t.state.View, tree
	}
	x := t.exam("final")
	x.exact = true
	return asFault(t.judge(ctx, x))
}
