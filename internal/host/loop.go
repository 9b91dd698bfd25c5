package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"ralph/internal/agent"
	"ralph/internal/config"
	"ralph/internal/control"
	"ralph/internal/forge"
	"ralph/internal/journal"
	"ralph/internal/runs"
	"ralph/internal/text"
	"ralph/internal/turn"
	"ralph/internal/ui"
)

const (
	agentName     = "a conversation"
	maxIterations = 50 // unless the settings give a number
	maxIdleTurns  = 3  // in a row that change no code, before the loop stops
)

// Agent returns the agent of a loop whose sub-agents are to use that model and effort. Either may be "".
func Agent(model, effort string) agent.Spec {
	return agent.Spec{Name: agentName, Model: model, Effort: effort}
}

// A Loop is a run, open for one call of setup, start, cancel or the hook.
type Loop struct {
	*forge.Run
	workdir string
	outside Outside
	talk    *conversation
}

// Open opens the run that o describes, with a conversation for its agent.
func Open(ctx context.Context, o runs.Options, out Outside) (*Loop, error) {
	l := &Loop{workdir: o.Workdir, outside: out, talk: &conversation{}}
	o.Serve, o.Command = l.talk.serve, "ralph start"
	s := &o.Settings
	s.Hosted, s.MaxIdleTurns = true, maxIdleTurns
	if s.Agent.Name != agentName { // taken over from `ralph run`, whose model may be another vendor's
		s.Agent = Agent("", "")
	}
	s.Roles, s.LastAttempt, s.Fallback = nil, agent.Spec{}, nil
	s.InPlace, s.Jobs, s.GateJobs, s.MaxIterations = true, 1, 1, cmp.Or(s.MaxIterations, maxIterations)
	var err error
	l.Run, err = forge.Open(ctx, &config.Config{PR: out.PR, Tracker: out.Tracker, Notify: out.Notify}, o)
	return l, err
}

// Setup records the run and its settings, and starts nothing.
func (l *Loop) Setup(ctx context.Context) error {
	if err := Release(l.Home); err != nil {
		return err
	}
	return l.Prepare(ctx)
}

// Start gives the loop to lease's conversation, and writes its first step to
// out. If the loop ends without one, it writes why, and handed is false.
func (l *Loop) Start(ctx context.Context, lease Lease, out io.Writer) (handed bool, err error) {
	lease.Run, lease.Outside = l.State().ID, l.outside
	// The lease comes first: if the host cuts this command off, its stop hook goes on.
	if err := lease.write(l.Home); err != nil {
		return false, err
	}
	if lease.Token != "" && l.State().End.Status != journal.Complete {
		fmt.Fprintf(out, "Begin your next final message with this line, by which ralph knows the conversation: %s\n\n", lease.Token)
	}
	step, err := l.advance(ctx, lease)
	if step == "" {
		if l.State().End.Status != journal.Running {
			ui.Summary(out, l.State())
		}
		return false, err
	}
	_, err = fmt.Fprintf(out, "\n%s\n", text.Plain(step))
	return true, err
}

// advance runs the engine until it needs the conversation, and returns the step
// for it. With no step the loop is over, or ctx was cancelled.
func (l *Loop) advance(ctx context.Context, lease Lease) (step string, err error) {
	switch err := l.Execute(ctx); {
	case errors.Is(err, turn.ErrYield):
		lease.Turn = l.talk.handed.ID
		if err := lease.write(l.Home); err != nil {
			return "", err
		}
		return l.talk.step(l.Home.Dir(lease.Run), l.workdir, l.State()), nil
	case errors.Is(err, context.Canceled):
		return "", err
	default:
		return "", errors.Join(err, Release(l.Home))
	}
}

// End takes the loop from its conversation, and stops the run as verb says.
func (l *Loop) End(ctx context.Context, verb control.Verb) error {
	return errors.Join(Release(l.Home), l.Dismiss(ctx, verb))
}
