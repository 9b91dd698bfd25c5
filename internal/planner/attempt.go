package planner

import (
	"cmp"
	"context"
	"strings"

	"ralph/internal/agent"
	"ralph/internal/rules"
	"ralph/internal/turn"
	"ralph/internal/worker"
	"ralph/internal/workflow"
)

type verdict = workflow.Verdict

// draft has the agent work until a draft passes, or the attempts are used up.
func (s *session) draft(ctx context.Context) (*draft, error) {
	flow := workflow.Flow{Stages: []workflow.Stage{{Step: workflow.Implement}}, Attempts: s.Settings.MaxAttempts}
	for {
		s.position = flow.Enter(s.position)
		reply, err := s.turn(ctx)
		if err != nil {
			return nil, err
		}
		d, v, err := s.judgeTurn(ctx, reply)
		if d != nil || err != nil {
			return d, err
		}
		if v.Outcome == workflow.GiveUp {
			if err := s.answer(ctx, v.Why); err != nil {
				return nil, err
			}
			continue
		}
		next := flow.Next(s.position, v.Outcome)
		if next.Ended() {
			return nil, stopf("the planner is out of attempts (%d). The last:\n%s%s", next.Attempts, v.Why, s.logHint())
		}
		if v.Outcome != workflow.Wait {
			s.sayf("Sent back: %s", v.Why)
		}
		if v.Clean && next.Attempts > s.position.Attempts {
			s.tree = s.start
		}
		s.position, s.talk.feedback = next, v.Why
	}
}

// judgeTurn weighs what a turn left against what it promised. It returns a draft only if that passed.
func (s *session) judgeTurn(ctx context.Context, reply worker.Reply) (*draft, verdict, error) {
	promise := agent.Promise(reply.Text)
	switch failure := turn.Failure(reply); {
	case failure != "":
		return nil, workflow.Verdictf(workflow.Fail, "%s", failure), nil
	case promise == agent.Wait:
		return nil, workflow.Verdictf(workflow.Wait, "What you started has ended, or was stopped. Look at the result, and finish the plan."), nil
	case promise == agent.Blocked, promise == agent.Stop:
		return nil, workflow.Verdictf(workflow.GiveUp, "%s", cmp.Or(strings.TrimSpace(agent.Prose(reply.Text)), "It gave no reason.")), nil
	case len(reply.Submodules) > 0:
		return nil, outOfScope([]string{"The submodule " + list(reply.Submodules) + " was edited."}), nil
	case promise == agent.Next, promise == agent.Complete:
		return s.judge(ctx)
	case s.tree == s.start:
		return nil, workflow.Verdictf(workflow.Fail, "The planner wrote nothing, and made no promise. Its last words: %s", list([]string{reply.Text})), nil
	}
	return nil, workflow.Verdictf(workflow.Remind, "The message did not end with a promise. If the plan is written, answer with `<promise>COMPLETE</promise>` as the whole last line."), nil
}

// checkRules holds the agent's files to the bundle, and keeps secrets out of them.
func (s *session) checkRules(ctx context.Context) (verdict, error) {
	changes, err := s.Repo.Diff(ctx, s.start, s.tree)
	if err != nil {
		return verdict{}, err
	}
	limits := rules.Limits{Allowed: s.inRoot(bundleFiles), Secrets: s.local.Secrets()}
	violations, err := rules.Check(rules.Diff{Changes: changes, Objects: s.Repo.Blobs(ctx)}, limits)
	var faults []string
	for _, v := range violations {
		if v.Rule == rules.Scope {
			v.Message = v.Path + " is not part of the plan, and was changed."
		}
		faults = append(faults, v.Message)
	}
	if len(faults) == 0 {
		return workflow.Passed, err
	}
	return outOfScope(faults), err
}

func outOfScope(faults []string) verdict {
	v := refuse(faults)
	v.Why += "\nUndo that. Write " + list(draftFiles) + ", and do not start on the goal."
	v.Clean = true
	return v
}

// refuse sends the first few faults back.
func refuse(faults []string) verdict {
	const shown = 12
	return workflow.Verdictf(workflow.Refuse, "%s", strings.Join(faults[:min(len(faults), shown)], "\n"))
}

// logHint says where the logs are, unless they go with a repository that was made for this plan.
func (s *session) logHint() string {
	if s.head == "" {
		return ""
	}
	return "\nThe logs are in " + s.logDir()
}
