package engine

import (
	"cmp"
	"context"
	"strings"

	"ralph/internal/agent"
	"ralph/internal/config"
	"ralph/internal/control"
	"ralph/internal/journal"
	"ralph/internal/notes"
	"ralph/internal/prompt"
	"ralph/internal/review"
	"ralph/internal/rules"
	"ralph/internal/schedule"
	"ralph/internal/source"
	"ralph/internal/text"
	"ralph/internal/turn"
	"ralph/internal/worker"
	"ralph/internal/workflow"
	"ralph/internal/workspace"
)

// An answer is what a writing turn that ran to its end left and said.
type answer struct {
	source.Claims
	promise string
	denied  []string // tools that the agent was refused
	touched bool     // any code, if only its white space
	changed bool     // more than white space and notes
	done    bool     // it promised that the task is done
	blocked bool     // it said that it cannot go on
}

// write has an agent implement or fix, and judges all that can be judged without a gate.
func (t *task) write(ctx context.Context) (verdict, error) {
	role := config.RoleImplement
	if t.Fixing {
		role = config.RoleFix
		// A fix answers for its findings. What was claimed of the task stands.
		defer func(claim string) { t.Promise = claim }(t.Promise)
	}
	reply, err := call{t, role, role, func(ctx context.Context, b *prompt.Brief) error {
		carried, err := t.e.Source.Code(ctx, t.From, t.Tree)
		b.Carried = len(carried) > 0
		return err
	}}.ask(ctx)
	if err != nil {
		return verdict{}, err
	} else if why := turn.Failure(reply); why != "" {
		if v, err := t.settle(ctx); err != nil || v != passed {
			return v, err
		}
		return workflow.Verdictf(workflow.Fail, "%s", why), nil
	}
	words := notes.Read(rules.Redact(agent.Prose(reply.Text), t.e.Verifier.Secrets()))
	words.Keep(&t.Task)
	a, err := t.answer(ctx, t.Work, agent.Promise(reply.Text))
	if err == nil {
		err = notes.Propose(ctx, t.e.Log, t.item().ID, append(words.Found, a.Found...))
	}
	switch t.Promise, a.denied = a.promise, reply.Denied; {
	case err != nil:
		return verdict{}, err
	case a.done:
	case t.Promise == agent.Wait:
		why, err := t.e.Prompts.Render("wait", prompt.Brief{Hosted: t.e.Settings.Hosted})
		return workflow.Verdictf(workflow.Wait, "%s", strings.TrimSpace(why)), err
	case t.Promise == agent.Stop:
		t.Pending, t.Start = "", ""
		t.e.Halt(control.Haltf(journal.AgentStopped, "the agent asked to stop: %s", cmp.Or(text.Brief(t.Report), "it gave no reason")))
		return verdict{}, schedule.ErrHalted
	}
	if !a.done || !a.touched {
		if v, err := t.settle(ctx); err != nil || v != passed {
			return v, err
		}
	}
	return t.judgeReply(ctx, reply, a)
}

// finishes reports whether a promise says that the task is done.
func (t *task) finishes(promise string) bool {
	if t.goal != "" && !t.Fixing {
		return promise == t.goal
	}
	return promise == agent.Next || promise == agent.Complete
}

// vet judges the agent's edits of the plan files.
func (t *task) vet(a answer) verdict {
	switch p := t.plan(); {
	case a.blocked:
		return passed
	case a.Tampered != "":
		return workflow.Violation("%s was edited beyond a claim: %s.\n\nIt is not yours to change like that. Undo that edit.", p.Path, a.Tampered)
	case a.Rewrote && p.Policy.RequireProgress:
		return workflow.Violation("Earlier entries of %s were rewritten.\n\nPut them back, and only append.", p.Files.Progress)
	}
	return t.driver.vet(a)
}

// judgeReply judges the agent's claims, then the rules, then its promise.
func (t *task) judgeReply(ctx context.Context, reply worker.Reply, a answer) (verdict, error) {
	if v := t.vet(a); v != passed {
		return v, nil
	}
	switch v, err := t.driver.follow(ctx, a); {
	case err != nil || v != passed:
		return v, err
	case a.blocked:
		return verdict{Outcome: workflow.GiveUp, Asked: true, Why: cmp.Or(t.Report, a.Notes[t.Key], strings.TrimSpace(a.Entry), "The agent is blocked, and gave no reason.")}, nil
	case len(reply.Withheld) > 0:
		return workflow.Violation("%s\n\nYour changes to each such file were undone. Make them again without the secret.", strings.Join(reply.Withheld[:min(len(reply.Withheld), 10)], "\n")), nil
	case len(reply.Submodules) > 0:
		return workflow.Violation("The work edits the submodule %s, and that cannot land from here; a patch of it is kept beside the log.\n\nUndo it, or answer BLOCKED if the item needs it.", text.Few(reply.Submodules, 5)), nil
	}
	if v, err := t.checkRules(ctx); err != nil || v != passed {
		return v, err
	}
	if v, err := review.Kept(ctx, t.e.Checkout.Repo, t.Tree, t.Owed); err != nil || v != passed {
		return v, err
	}
	if len(reply.Dropped.Paths) > 0 && a.done && t.Corrections < workflow.MaxCorrections {
		return workflow.Verdictf(workflow.Refuse, "%s", turn.Dropped(reply)), nil
	}
	return t.driver.judge(a), nil
}

// answer reads the task's work, as left with a promise.
func (t *task) answer(ctx context.Context, w workspace.Work, promise string) (a answer, err error) {
	a.promise, a.done = promise, t.finishes(promise)
	a.blocked = promise == agent.Blocked && !a.done
	if a.Claims, err = t.e.claims(ctx, w); err != nil {
		return a, err
	}
	changes, err := t.e.Source.Code(ctx, w.From, w.Tree)
	if err == nil {
		a.changed, err = t.e.Source.Changed(ctx, w.From, w.Tree)
	}
	a.touched, a.changed = len(changes) > 0, a.changed || t.plan().Policy.Audit && a.Entry != ""
	return a, err
}

// unfinished is the verdict on an answer as far as its promise goes: passed if it says that the task is done.
func (t *task) unfinished(a answer) verdict {
	switch {
	case a.done:
		return passed
	case !a.changed:
		return workflow.Verdictf(workflow.Fail, "The agent changed nothing, and did not say that it was done.%s", turn.Denied(a.denied)+turn.LastWords(t.Report))
	}
	return workflow.Verdictf(workflow.Remind, "The files changed, but the message did not end with a promise.\n\nIf the work is done, answer with `<promise>NEXT</promise>` as the whole last line. If not, finish it first.")
}

// claims returns what the work says in the plan files.
func (e *Engine) claims(ctx context.Context, w workspace.Work) (source.Claims, error) {
	c, err := e.Source.Claims(ctx, e.Log.Head(), w.From, w.Tree)
	return notes.Redact(c, e.Verifier.Secrets()), err
}

var alreadyDone = verdict{Outcome: workflow.Escalate, Unchanged: true, Why: "It was said to be done already, but nothing changed, and no check shows that it is.\n\n" +
	"Do the work now. If it truly is all there, say where, and promise again: the owner will decide."}
