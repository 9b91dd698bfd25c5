package engine

import (
	"context"
	"errors"
	"slices"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/workflow"
)

// An entry is a candidate in the merge queue. Its tree holds the work of every
// entry before it, so all are gated side by side, and land in order.
type entry struct {
	tree   git.ID
	cancel context.CancelCauseFunc
}

// errStale cancels an entry that was built on something that did not land.
var errStale = errors.New("the queue ahead has changed")

// invalidate sends the entries from position i on to the back of the queue.
func (e *Engine) invalidate(i int) {
	for _, en := range e.queue[i:] {
		en.cancel(errStale)
	}
	e.queue = e.queue[:i]
}

// land takes the task's work through the queue.
func (t *task) land(ctx context.Context) (verdict, error) {
	changes, err := t.code(t.From, t.Tree)
	if err != nil || t.whole() && len(changes) == 0 && t.plan.Policy.Pick != plan.TakeAll {
		return passed, err
	}
	t.leaveLane()
	if t.InPlace || t.Accepted { // the work may not be what the rules last saw
		if v, err := t.checkRules(changes); err != nil || v != passed {
			return t.refuseLanding(v), err
		}
	}
	for {
		v, err := t.queueUp(ctx, changes)
		if !errors.Is(err, errStale) {
			return t.refuseLanding(v), err
		}
	}
}

// refuseLanding fits a refusal to tasks that take no correction.
func (t *task) refuseLanding(v verdict) verdict {
	switch {
	case v.Outcome != workflow.Refuse && v.Outcome != workflow.Doubt:
	case t.Accepted: // back to the owner
		t.Warned, v.Outcome, v.clean = true, workflow.Doubt, false
	case t.plan.Policy.Promise != "" && !t.whole() && !t.promisedDone() && !v.clean:
		v.Outcome = workflow.Fail
	}
	return v
}

func (t *task) queueUp(ctx context.Context, changes []git.Change) (verdict, error) {
	if err := t.sync(); err != nil {
		return verdict{}, err
	}
	onto := t.state.View
	if n := len(t.queue); n > 0 {
		onto = t.queue[n-1].tree
	}
	tree, conflicts, err := t.candidate(onto)
	if err != nil {
		return verdict{}, err
	}
	me, landed := &entry{tree: tree}, false
	if len(conflicts) > 0 {
		me.tree = onto
	}
	ctx, me.cancel = context.WithCancelCause(ctx)
	t.queue = append(t.queue, me)
	defer func() {
		me.cancel(nil)
		if i := slices.Index(t.queue, me); i >= 0 {
			t.queue = slices.Delete(t.queue, i, i+1)
			if !landed && me.tree != onto {
				t.invalidate(i)
			}
		}
		t.changed.Broadcast()
	}()
	atHead := func() error {
		if err := t.await(ctx, func() bool { return t.queue[0] == me }); err != nil {
			return err
		}
		return errors.Join(t.sync(), context.Cause(ctx))
	}
	if len(conflicts) > 0 {
		if err := atHead(); err != nil {
			return verdict{}, err
		}
		return t.conflicted(conflicts)
	}
	p, v, err := t.prove(ctx, tree, changes, atHead)
	if err != nil || v != passed {
		return v, err
	}
	if err := errors.Join(atHead(), t.checkGuard()); err != nil {
		return verdict{}, err
	}
	v, err = t.commit(tree, changes, p)
	landed = err == nil
	return v, err
}

// prove examines the candidate, and finds out whether anything was red without it.
func (t *task) prove(ctx context.Context, tree git.ID, changes []git.Change, atHead func() error) (proof, verdict, error) {
	x := t.exam("candidate")
	x.tree, x.settle = tree, atHead
	if t.Accepted && len(changes) == 0 {
		x.extra = nil // the owner's word stands in for a verify command that is red
	}
	p, v, err := t.examine(ctx, x)
	if err != nil || t.whole() || t.Accepted || t.plan.Policy.Promise != "" {
		return p, v, err
	}
	verify := verifyGate(t.spec())
	c, err := t.claims()
	if err != nil {
		return p, v, err
	}
	changed, err := t.isChange(changes, c)
	if !changed && (v != passed || len(verify) == 0 && !p.Proved) {
		idle := alreadyDone
		if v != passed {
			idle.why += "\n\n" + v.why
		}
		return p, idle, err
	}
	return p, v, err
}

// evidence grades a passed exam.
func (t *task) evidence(p proof) journal.Evidence {
	switch {
	case t.Accepted || !t.hasChecks() && len(p.added) == 0:
		return journal.Unchecked
	case p.Proved:
		return journal.Proved
	case t.Approved:
		return journal.Approved
	}
	return journal.Gated
}
