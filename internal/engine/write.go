package engine

import (
	"cmp"
	"context"
	"strings"

	"ralph/internal/agent"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/rules"
	"ralph/internal/text"
	"ralph/internal/worker"
	"ralph/internal/workflow"
)

const reportLimit = 1500

// write has an agent implement or fix, and judges all that can be judged without a gate.
func (t *task) write(ctx context.Context) (verdict, error) {
	role := RoleImplement
	if t.Fixing {
		role = RoleFix
		// A fix answers for its findings. What was claimed of the task stands.
		defer func(claim string) { t.Promise = claim }(t.Promise)
	} else if t.whole() && t.item.Turn == nil && t.Asked == "" && t.state.Count(plan.Open) == 0 {
		return passed, nil // every box is ticked
	}
	reply, err := t.turn(ctx, call{role: role, template: role, brief: t.briefWriter})
	if err != nil {
		return verdict{}, err
	}
	if why := Mishap(reply); why != "" {
		return verdictf(workflow.Fail, "%s", why), nil
	}
	t.Promise, t.Report = agent.Promise(reply.Text), text.Tail(strings.TrimSpace(agent.Prose(reply.Text)), reportLimit)
	switch {
	case t.promisedDone():
	case t.Promise == agent.Wait:
		return t.askAgain(), nil
	case t.Promise == agent.Stop:
		t.Asked, t.Found = "", ""
		t.stop(stopped(journal.AgentStopped, "the agent asked to stop: %s", cmp.Or(brief(t.Report), "it gave no reason")))
		return verdict{}, errHalted
	}
	claims, err := t.claims()
	if err != nil {
		return verdict{}, err
	}
	if t.Promise == agent.Blocked && !t.promisedDone() {
		t.followBlocker(claims)
		why := cmp.Or(t.Report, claims.Notes[t.item.Key], text.Head(claims.entry, reportLimit), "The agent is blocked, and gave no reason.")
		return verdictf(workflow.GiveUp, "%s", strings.Join(strings.Fields(why), " ")), nil
	}
	if v := t.judgeClaims(claims); v != passed {
		return v, nil
	}
	return t.judgeWork(reply, claims)
}

// promisedDone reports whether the agent said that the task is done.
func (t *task) promisedDone() bool {
	if want := t.plan.Policy.Promise; want != "" && !t.whole() && !t.Fixing {
		return t.Promise == want
	}
	return t.Promise == agent.Next || t.Promise == agent.Complete
}

// judgeWork is the table of outcomes: what the turn left, against what it promised.
func (t *task) judgeWork(reply worker.Reply, c claims) (verdict, error) {
	if len(reply.Withheld) > 0 {
		return broke("%s\n\nYour changes to each such file were undone. Make them again without the secret.", strings.Join(reply.Withheld[:min(len(reply.Withheld), 10)], "\n")), nil
	}
	if len(reply.Submodules) > 0 {
		return broke("You edited the submodule %s, and that cannot land from here. Undo it, or answer BLOCKED if the item needs it; a patch of it is kept beside the log.", some(reply.Submodules)), nil
	}
	changes, err := t.code(t.From, t.Tree)
	if err != nil {
		return verdict{}, err
	}
	if v, err := t.checkRules(changes); err != nil || v != passed {
		return v, err
	}
	changed, err := t.isChange(changes, c)
	policy, done := t.plan.Policy, t.promisedDone()
	switch {
	case err != nil:
		return verdict{}, err
	case len(changes) == 0 && t.choosing() && len(c.Reopened) > 0 && len(c.Done) == 0:
		return t.takeReopening(c)
	case !done && !changed && t.choosing() && c.entry != "" && t.Promise == "":
		return t.allBlocked(c.entry), nil
	case !done && !changed:
		return verdictf(workflow.Fail, "The agent changed nothing, and did not say that it was done.%s", lastWords(t.Report, reply.Denied)), nil
	case policy.Promise != "" && !t.whole(): // a loop lands whatever is green, promise or not
		return passed, nil
	case !done:
		return verdictf(workflow.Remind, "The files changed, but the message did not end with a promise.\n\nIf the work is done, answer with `<promise>NEXT</promise>` as the whole last line. If not, finish it first."), nil
	case t.Fixing:
		return passed, nil
	case t.whole():
		return t.judgePass(changed), nil
	case t.choosing() && len(c.Done) == 0:
		return verdictf(workflow.Refuse, "No item is marked as passing in %s. Mark the one that you finished.", t.plan.Path), nil
	case t.choosing() && policy.RequireProgress && c.entry == "", policy.Audit && !changed:
		return verdictf(workflow.Refuse, "No entry was appended to %s. Append one for this item.", t.plan.Files.Progress), nil
	case !changed && len(changes) == 0 && t.spec().Verify == "":
		return alreadyDone, nil
	}
	return passed, nil
}

// isChange reports whether the work is more than white space and notes.
func (t *task) isChange(changes []git.Change, c claims) (bool, error) {
	if t.plan.Policy.Audit && c.entry != "" {
		return true, nil
	}
	return rules.Substantive(rules.Diff{Changes: changes, Objects: t.Repo.Blobs(context.TODO())})
}
