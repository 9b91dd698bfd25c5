// Package turn gets one answer out of an agent, for the engine and the planner alike.
// It chooses the agent, keeps a correction in its conversation, and waits out usage limits.
package turn

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"ralph/internal/agent"
	"ralph/internal/config"
	"ralph/internal/journal"
	"ralph/internal/text"
	"ralph/internal/worker"
)

// ErrYield is what an Agents returns for a turn that is answered in a later
// process. The turn is left open, for that process to resume.
var ErrYield = errors.New("the turn goes on elsewhere")

// A Call says who is to take the next turn, and where.
type Call struct {
	Role       string
	Agent      agent.Spec // the first choice; the settings name the fallbacks
	Lane       int
	Correction bool // it goes on with Conversation, where it can
	// Conversation is started anew unless the turn continues it. The caller adds the reply to it.
	Conversation *journal.Conversation
}

// A Caller is whoever needs the answer.
type Caller interface {
	// Admit returns the next turn when it may start, or why none may.
	Admit(ctx context.Context) (Call, error)
	// Wait lets up to d.Nap() pass, while every agent is at a limit.
	Wait(ctx context.Context, d Delay) error
	// Attend adds the prompt and the files to req, runs the turn, and returns its reply.
	Attend(ctx context.Context, req worker.Turn) (worker.Reply, error)
}

// A Runner knows which agents can work now. It is safe for concurrent use.
type Runner struct {
	Settings config.Settings

	mu     sync.Mutex
	limits limits
}

// Take returns the reply of the first turn that does not end at a usage limit or an overload.
func (r *Runner) Take(ctx context.Context, c Caller) (worker.Reply, error) {
	for {
		call, err := c.Admit(ctx)
		if err != nil {
			return worker.Reply{}, err
		}
		spec, delay, err := r.choose(call)
		if err == nil && delay != nil {
			if err = c.Wait(ctx, *delay); err == nil {
				continue
			}
		}
		if err != nil {
			return worker.Reply{}, err
		}
		talk := call.Conversation
		if !call.Correction || talk.Agent != spec.String() || talk.Lane != call.Lane {
			*talk = journal.Conversation{Agent: spec.String(), Lane: call.Lane}
		}
		req := r.Request(call.Role, spec, call.Lane)
		req.Session, req.Spent = talk.Session, talk.Spent
		reply, err := c.Attend(ctx, req)
		if err == nil {
			err = r.Note(spec, reply)
		}
		if err != nil || !Limited(reply) {
			return reply, err
		}
	}
}

// Request returns a turn for the agent and lane, with the setup command and timeouts of the settings.
func (r *Runner) Request(role string, spec agent.Spec, lane int) worker.Turn {
	s := r.Settings
	return worker.Turn{Role: role, Agent: spec, Lane: lane, Setup: s.Setup, Timeout: s.Timeout, IdleTimeout: s.IdleTimeout, WaitTimeout: s.WaitTimeout}
}

// Note records that an agent has met a limit, or is past one. It fails if the reply says that the agent cannot work at all.
func (r *Runner) Note(spec agent.Spec, reply worker.Reply) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case reply.End == agent.Unavailable:
		return fmt.Errorf("%s cannot work: %s", text.OneLine(spec.String(), 80), reply.Detail)
	case Limited(reply):
		r.limits.hit(spec, reply.Result)
	case reply.End != agent.Interrupted:
		r.limits.clear(spec)
	}
	return nil
}

// choose returns the first agent that is free for the call, or else how long to wait for one.
func (r *Runner) choose(call Call) (agent.Spec, *Delay, error) {
	specs := append([]agent.Spec{call.Agent}, r.Settings.Fallback...)
	if i := slices.IndexFunc(specs, func(s agent.Spec) bool { return s.String() == call.Conversation.Agent }); i > 0 && call.Correction {
		specs[0], specs[i] = specs[i], specs[0]
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if spec, ok := r.limits.free(specs); ok {
		return spec, nil, nil
	}
	delay, err := r.limits.delay(specs)
	return agent.Spec{}, &delay, err
}

// Limited reports whether a turn met a usage limit or an overload, and so costs no attempt.
func Limited(reply worker.Reply) bool {
	return reply.End == agent.Limited || reply.End == agent.Overloaded
}

// Failure describes a turn that did not finish, or returns "".
func Failure(reply worker.Reply) string {
	what := map[agent.End]string{agent.Crashed: "crashed", agent.TimedOut: "timed out", agent.Overflowed: "ran out of context"}[reply.End]
	if what == "" {
		return ""
	}
	return strings.TrimSuffix("The agent "+what+": "+reply.Detail, ": ")
}

// LastWords quotes the end of what an agent said, as a sentence to append.
func LastWords(said string) string {
	if said == "" {
		return ""
	}
	return " Its last words: " + text.OneLine(text.Tail(said, 200), 200)
}

// Denied names the tools that an agent was refused, as a sentence to append.
func Denied(tools []string) string {
	if len(tools) == 0 {
		return ""
	}
	return " It was denied: " + text.Few(tools, 5) + "."
}
