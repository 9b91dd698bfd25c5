package planner

import (
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"ralph/internal/agent"
	"ralph/internal/engine"
	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/text"
	"ralph/internal/worker"
	"ralph/internal/workflow"
)

const (
	lane          = 1
	feedbackLimit = 6000
)

// A conversation is what carries over from turn to turn.
type conversation struct {
	agent    agent.Spec
	session  string
	spent    agent.Usage // in that session
	cost     float64     // of all turns
	limits   engine.Limits
	feedback string     // what the next turn must deal with
	history  []exchange // with the owner, for a context that did not see it
}

// An exchange is something that the owner said, and the question if there was one.
type exchange struct{ Question, Answer string }

// A brief is what the template plan.md is filled with.
type brief struct {
	Goal     string
	Sources  []Source
	Protect  bool
	Headings []string
	Gates    []plan.Gate
	Fixed    bool // the gates are the owner's word
	Unbuilt  bool
	Host     []string
	Attended bool
	History  []exchange
	Feedback string
	Carried  bool
}

// turn has the agent answer once. Usage limits are waited out here, and cost no attempt.
func (s *session) turn(ctx context.Context) (worker.Reply, error) {
	for {
		spec, err := s.admit(ctx)
		if err != nil {
			return worker.Reply{}, err
		}
		reply, err := s.attend(ctx, spec)
		if cause := context.Cause(ctx); cause != nil {
			return reply, cause
		} else if err != nil {
			return reply, err
		}
		if touched, err := s.local.TouchedSensitive(ctx, lane); err != nil {
			return reply, err
		} else if len(touched) > 0 {
			return reply, stopf("the planner changed %s in its lane, which git ignores and which may hold secrets%s", list(touched), s.logHint())
		}
		switch reply.End {
		case agent.Unavailable:
			return reply, fmt.Errorf("%s cannot work: %s", spec, reply.Detail)
		case agent.Limited, agent.Overloaded:
			s.talk.limits.Hit(spec, reply.Result)
		default:
			s.talk.limits.Clear(spec)
			return reply, nil
		}
	}
}

// admit waits until the planner's agent or a fallback is free, and returns it.
func (s *session) admit(ctx context.Context) (agent.Spec, error) {
	if limit := s.Settings.MaxCost; limit > 0 && s.talk.cost >= limit {
		return agent.Spec{}, stopf("planning has cost $%.2f, and --max-cost is $%.2f", s.talk.cost, limit)
	}
	specs := append([]agent.Spec{s.Settings.For(engine.RolePlan)}, s.Settings.Fallback...)
	if s.position.Asked != "" { // a correction stays in its conversation
		specs = slices.Insert(specs, 0, s.talk.agent)
	}
	for {
		if spec, ok := s.talk.limits.Free(specs); ok {
			return spec, nil
		}
		delay, tooLong := s.talk.limits.Delay(specs)
		if tooLong != nil {
			return agent.Spec{}, stopf("%v", tooLong)
		} else if delay.News {
			s.sayf("Waiting until %s: %s", delay.Until.Local().Format(time.TimeOnly), delay.Why)
		}
		select {
		case <-time.After(delay.Nap()):
		case <-ctx.Done():
			return agent.Spec{}, context.Cause(ctx)
		}
	}
}

func (s *session) attend(ctx context.Context, spec agent.Spec) (reply worker.Reply, err error) {
	talk, set, attempt := &s.talk, s.Settings, s.position.Attempts+1
	if s.position.Asked == "" || spec != talk.agent {
		talk.agent, talk.session, talk.spent = spec, "", agent.Usage{}
		s.sayf("Planning with %s (attempt %d of %d).", text.OneLine(spec.String(), 60), attempt, set.MaxAttempts)
	}
	t := worker.Turn{
		ID: "plan/" + rand.Text(), Role: engine.RolePlan, Plan: ItemsFile, Attempt: attempt, Lane: lane, Agent: spec,
		Base: s.head, Tree: s.tree, Session: talk.session, Spent: talk.spent, Setup: set.Setup,
		Timeout: set.Timeout, IdleTimeout: set.IdleTimeout, WaitTimeout: set.WaitTimeout, Log: filepath.Join(s.logDir(), "agent.log"),
	}
	b := s.brief()
	if t.Prompt, err = s.prompts.Render(engine.RolePlan, b); err == nil && s.position.Asked != "" {
		t.FollowUp, err = s.prompts.Render("correction", b)
	}
	if err != nil {
		return reply, err
	}
	activity := func(line string) { s.sayf("  %s", text.OneLine(line, 100)) }
	if reply, err = s.local.Turn(ctx, t, worker.Listener{Activity: activity, Gate: s.answerGate}); err != nil {
		return reply, err
	}
	if reply.Session != "" && reply.Session != talk.session {
		talk.session, talk.spent = reply.Session, agent.Usage{}
	}
	talk.spent, s.tree = talk.spent.Plus(reply.Usage), reply.Tree
	talk.cost += set.Priced(spec, reply.Usage).Cost
	return reply, nil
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
		return false, v.why
	}
	return true, "The plan is sound, and its gates pass."
}
