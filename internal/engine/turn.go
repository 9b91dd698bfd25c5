package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"ralph/internal/agent"
	"ralph/internal/journal"
	"ralph/internal/prompt"
	"ralph/internal/text"
	"ralph/internal/worker"
	"ralph/internal/workflow"
)

// A call is what to ask of an agent.
type call struct {
	role     string
	template string
	brief    func(*prompt.Brief) error // adds what is particular to the step
}

// context returns the conversation that a correction of the present step goes to.
func (t *task) context() *journal.Context {
	if t.Writing() {
		return &t.Writer
	}
	return &t.Judge
}

// turn has an agent answer one call. Usage limits and interruptions by a crash
// of ours are waited out here, and never reach the workflow.
func (t *task) turn(ctx context.Context, c call) (worker.Reply, error) {
	for {
		elsewhere := t.item.Turn != nil && (t.item.Turn.Hosted || t.InPlace != t.settings.InPlace)
		reply, spec, err := t.attend(ctx, c)
		if err != nil {
			return reply, err
		}
		switch reply.End {
		case agent.Unavailable:
			return reply, fmt.Errorf("%s cannot work: %s", text.OneLine(spec.String(), 80), reply.Detail)
		case agent.Limited, agent.Overloaded:
			t.limits.Hit(spec, reply.Result)
		case agent.Interrupted:
			if t.Writing() {
				t.Asked, t.Found = "", ""
				t.Feedback = cmp.Or(t.Feedback, "The last attempt was interrupted, through no fault of its own.")
			}
			if err := cmp.Or(context.Cause(ctx), t.keep("interrupted")); err != nil {
				return reply, err
			} else if elsewhere && t.halt != nil {
				return reply, errHalted
			} else if elsewhere {
				return reply, errRetrace
			}
		default:
			t.limits.Clear(spec)
			return reply, t.checkGuard()
		}
	}
}

// attend sees one turn through: the one that the journal has open, or a new one.
func (t *task) attend(ctx context.Context, c call) (reply worker.Reply, spec agent.Spec, err error) {
	if err := t.takeLane(ctx); err != nil {
		return reply, spec, err
	}
	serve, spec, req := t.agents.Resume, t.settings.For(c.role), worker.Turn{}
	if t.item.Turn == nil {
		if spec, err = t.admit(ctx, c.role); err != nil {
			return reply, spec, err
		}
		if req, err = t.openTurn(ctx, c, spec); err != nil {
			return reply, spec, err
		}
		serve = t.agents.Turn
	}
	turn, s := t.item.Turn, t.settings
	req.ID, req.Role, req.Attempt, req.Lane = t.state.ID+"/"+turn.ID, turn.Role, turn.Attempt, turn.Lane
	req.Plan, req.Agent, req.ReadOnly, req.Base, req.Tree = t.plan.Path, spec, !t.Writing(), t.Base, t.Tree
	req.Setup, req.Timeout, req.IdleTimeout, req.WaitTimeout = s.Setup, s.Timeout, s.IdleTimeout, s.WaitTimeout
	req.Log, req.InLane = filepath.Join(t.log.Dir, turn.Log), !t.InPlace
	if req.Kept, err = t.Repo.Resolve(context.TODO(), t.item.Recovery); err != nil {
		return reply, spec, err
	}
	if !t.choosing() && t.plan.Path != "" {
		req.Item = t.item.ID
	}
	t.outside(func() { reply, err = serve(ctx, req, t.listener()) })
	if err == nil && t.InPlace {
		err = t.tidyInPlace(&reply, turn, req.ReadOnly)
	}
	if err != nil {
		return reply, spec, err
	}
	return reply, spec, t.closeTurn(turn, spec, reply)
}

// openTurn writes the prompt, and journals that the turn is about to start.
func (t *task) openTurn(ctx context.Context, c call, spec agent.Spec) (req worker.Turn, err error) {
	if t.Writing() && !t.InPlace { // the wait for a lane or an agent may have been long
		if err := t.catchUp(ctx); err != nil {
			return req, err
		}
	}
	if t.Writing() && t.Found == "" {
		t.beginAttempt(ctx)
	}
	if req.Prompt, req.FollowUp, err = t.render(c); err != nil {
		return req, err
	}
	talk := t.context()
	if t.Asked == "" || talk.Agent != spec.String() || talk.Lane != t.lane {
		*talk = journal.Context{Agent: spec.String(), Lane: t.lane}
	}
	req.Session, req.Spent = talk.Session, talk.Spent

	id := fmt.Sprintf("%04d-%s-%s", t.state.Turns+1, cmp.Or(text.Slug(t.name()), "item"), t.Name())
	turn := &journal.Turn{
		ID: id, Role: c.role, Step: t.Name(), Agent: spec.String(), Attempt: t.Attempts + 1, Lane: t.lane, Fresh: t.Asked == "", Chooses: t.choosing(),
		Prompt: "logs/" + id + ".prompt.md", Log: "logs/" + id + ".log", Hosted: t.opts.Hosted,
	}
	if err := t.store(turn.Prompt, req.Prompt); err != nil {
		return req, err
	}
	t.note(journal.Event{Type: journal.TurnStarted, Turn: turn, Task: new(t.Task)})
	if t.item.Turn == nil {
		return req, cmp.Or(t.fault, errWithdrawn)
	}
	return req, t.mirror(nil)
}

func (t *task) closeTurn(turn *journal.Turn, spec agent.Spec, reply worker.Reply) error {
	talk := t.context()
	if reply.Session != "" && reply.Session != talk.Session {
		talk.Session, talk.Spent = reply.Session, journal.Usage{}
	}
	talk.Spent = talk.Spent.Plus(reply.Usage)
	before := t.Tree
	if t.Writing() {
		t.Tree, t.Approved = cmp.Or(reply.Tree, t.Tree), false
		t.Message = cmp.Or(reply.Message, t.Message)
	}
	t.note(journal.Event{Type: journal.TurnEnded, Turn: turn, Task: new(t.Task), Reply: &journal.Reply{
		End: string(reply.End), Promise: agent.Promise(reply.Text), Detail: reply.Detail,
		Usage: t.settings.Priced(spec, reply.Usage), Free: reply.End == agent.Limited || reply.End == agent.Overloaded,
	}})
	if t.Writing() {
		return cmp.Or(t.countTurn(before, reply), t.takeTicks())
	}
	return nil
}

// listener passes a turn's activity to the journal, at most a few lines a second.
func (t *task) listener() worker.Listener {
	const pace = 250 * time.Millisecond
	var last time.Time
	return worker.Listener{
		Gate: t.answerGate,
		Activity: func(line string) {
			t.locked(func() {
				if line != "" && time.Since(last) >= pace {
					last = time.Now()
					t.note(journal.Event{Type: journal.Activity, Text: text.OneLine(line, 160)})
				}
			})
		},
	}
}

// store writes a file of the run's folder.
func (e *Engine) store(name, content string) error {
	file := filepath.Join(e.log.Dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(content), 0o600)); err != nil {
		return fmt.Errorf("write to the run's folder: %w", err)
	}
	return nil
}

// Mishap describes a turn that did not finish, or returns "".
func Mishap(reply worker.Reply) string {
	what := map[agent.End]string{agent.Crashed: "crashed", agent.TimedOut: "timed out", agent.Overflowed: "ran out of context"}[reply.End]
	if what == "" {
		return ""
	}
	return strings.TrimSuffix("The agent "+what+": "+reply.Detail, ": ")
}

// askAgain is the verdict on a WAIT promise.
func (t *task) askAgain() verdict {
	if t.opts.Hosted {
		return verdictf(workflow.Wait, "You asked to wait, but ralph cannot see what a conversation starts. Wait for it yourself, look at the result, and finish.")
	}
	return verdictf(workflow.Wait, "You asked to wait. What you started has ended, or the time for waiting is up and it was stopped. Look at the result, and finish.")
}
