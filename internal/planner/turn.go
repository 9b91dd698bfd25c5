package planner

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"path/filepath"
	"time"

	"ralph/internal/agent"
	"ralph/internal/config"
	"ralph/internal/control"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/text"
	"ralph/internal/turn"
	"ralph/internal/worker"
	"ralph/internal/workflow"
)

const (
	lane          = 1
	feedbackLimit = 6000
)

// A conversation is what carries over from turn to turn.
type conversation struct {
	journal.Conversation
	agent    agent.Spec // of the last turn
	cost     float64    // of all turns
	feedback string     // what the next turn must deal with
	history  []exchange // with the owner, for a context that did not see it
}

// An exchange is something that the owner said, and the question if there was one.
type exchange struct{ Question, Answer string }

// A brief is what the template plan.md is filled with.
type brief struct {
	Goal     string
	Sources  []Source
	Protect  bool // --protect-sources; only a user's own template reads it
	Headings []string
	Gates    []plan.Gate
	Fixed    bool // the owner gave --gate or --no-gates
	Unbuilt  bool
	Host     []string
	Attended bool
	History  []exchange
	Feedback string
	Carried  bool
}

// turn has the agent answer once. Usage limits are waited out, and cost no attempt.
func (s *session) turn(ctx context.Context) (worker.Reply, error) {
	reply, err := s.turns.Take(ctx, s)
	if halt, ok := errors.AsType[*control.Halt](err); ok {
		err = stopf("%v", halt)
	}
	return reply, cmp.Or(context.Cause(ctx), err)
}

// Admit implements turn.Caller.
func (s *session) Admit(context.Context) (turn.Call, error) {
	if limit := s.Settings.MaxCost; limit > 0 && s.talk.cost >= limit {
		return turn.Call{}, stopf("planning has cost $%.2f, and --max-cost is $%.2f", s.talk.cost, limit)
	}
	return turn.Call{
		Role: config.RolePlan, Agent: s.Settings.For(config.RolePlan), Lane: lane, Correction: s.position.Pending != "", Conversation: &s.talk.Conversation,
	}, nil
}

// Wait implements turn.Caller.
func (s *session) Wait(ctx context.Context, d turn.Delay) error {
	if d.News {
		s.sayf("Waiting until %s: %s", d.Until.Local().Format(time.TimeOnly), d.Why)
	}
	select {
	case <-time.After(d.Nap()):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// Attend implements turn.Caller.
func (s *session) Attend(ctx context.Context, t worker.Turn) (reply worker.Reply, err error) {
	t.ID, t.Plan, t.Attempt, t.Base, t.Tree, t.Log = "plan/"+rand.Text(), ItemsFile, s.position.Attempts+1, s.head, s.tree, filepath.Join(s.logDir(), "agent.log")
	if s.position.Pending == "" || t.Agent != s.talk.agent {
		s.talk.agent = t.Agent
		s.sayf("Planning with %s (attempt %d of %d).", text.OneLine(t.Agent.String(), 60), t.Attempt, s.Settings.MaxAttempts)
	}
	b := s.brief()
	if t.Prompt, err = s.prompts.Render(config.RolePlan, b); err == nil && s.position.Pending != "" {
		t.FollowUp, err = s.prompts.Render("correction", b)
	}
	if err != nil {
		return reply, err
	}
	activity := func(line string) { s.sayf("  %s", text.OneLine(line, 100)) }
	if reply, err = s.local.Turn(ctx, t, worker.Listener{Activity: activity, Gate: s.answerGate}); err != nil || ctx.Err() != nil {
		return reply, err
	}
	s.talk.Add(reply.Session, reply.Usage)
	s.tree, s.talk.cost = reply.Tree, s.talk.cost+s.Settings.Priced(t.Agent, reply.Usage).Cost
	touched, err := s.local.TouchedSensitive(ctx, lane)
	if len(touched) > 0 {
		err = stopf("the planner changed %s in its lane, which git ignores and which may hold secrets%s", list(touched), s.logHint())
	}
	return reply, err
}

func (s *session) brief() brief {
	return brief{
		Goal: s.Goal, Sources: s.Sources, Protect: s.ProtectSources, Headings: headings,
		Gates: s.gatesFor(nil), Fixed: len(s.Settings.Gates) > 0 || s.Settings.NoGates, Unbuilt: s.unbuilt,
		Host: hostFacts(), Attended: s.Ask != nil, History: s.talk.history,
		Feedback: text.Head(s.talk.feedback, feedbackLimit), Carried: s.tree != s.start,
	}
}

// answerGate is `ralph gate` typed by the planner: its draft, judged as it will be.
func (s *session) answerGate(ctx context.Context, tree git.ID) (ok bool, report string) {
	probe := *s
	probe.tree = tree
	switch _, v, err := probe.judge(ctx); {
	case err != nil:
		return false, err.Error()
	case v.Outcome != workflow.Pass:
		return false, v.Why
	}
	return true, "The plan is sound, and its gates pass."
}
