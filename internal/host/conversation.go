package host

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"ralph/internal/agent"
	"ralph/internal/control"
	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/secret"
	"ralph/internal/text"
	"ralph/internal/turn"
	"ralph/internal/ui"
	"ralph/internal/worker"
)

const (
	messageLimit = 256 << 10
	// inlineLimit keeps a step below the 10,000 characters at which Claude Code cuts a hook's output.
	inlineLimit = 7000
)

// A conversation stands in for the engine's agent during one call of the hook. Resume
// answers the open turn with the host's last message, and Turn keeps the next turn for
// the host and ends the call. The gates between the two must end before the hook times out.
type conversation struct {
	local *worker.Local

	answers string // the id of the turn that said is the reply to
	said    string
	handed  worker.Turn // the next turn, once the engine has asked for one

	deadline time.Time // for the gates, if any
}

func (c *conversation) serve(_ *git.Repo, local *worker.Local) (worker.Agents, worker.Gates, error) {
	c.local = local
	return c, c, nil
}

// Turn implements worker.Agents.
func (c *conversation) Turn(_ context.Context, t worker.Turn, _ worker.Listener) (worker.Reply, error) {
	c.handed = t
	return worker.Reply{}, turn.ErrYield
}

// Resume implements worker.Agents. A turn that this conversation was not handed counts as interrupted.
func (c *conversation) Resume(ctx context.Context, t worker.Turn, l worker.Listener) (worker.Reply, error) {
	reply, err := c.local.Resume(ctx, t, l)
	if err != nil || t.ID != c.answers {
		return reply, err
	}
	reply.Result = agent.Result{End: agent.Finished, Text: text.Tail(secret.Mask(c.said, c.local.Secrets()), messageLimit)}
	return reply, os.WriteFile(t.Log, []byte(text.Plain(reply.Text)+"\n"), 0o600)
}

// Check implements worker.Gates.
func (c *conversation) Check(ctx context.Context, check worker.Check) ([]gate.Result, error) {
	if !c.deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadlineCause(ctx, c.deadline, control.Haltf(journal.MaxTime,
			"the gates outlasted the time that the stop hook has, so they have not passed. `ralph run` has no such limit"))
		defer cancel()
	}
	results, err := c.local.Check(ctx, check)
	return results, cmp.Or(context.Cause(ctx), err)
}

// step returns the text that tells the host's model to carry out the handed turn. dir is the run's folder.
func (c *conversation) step(dir, workdir string, s *journal.State) string {
	it := s.Hosted()
	subject := fmt.Sprintf("%s (%s)", ui.Label(it.ID), ui.Title(it))
	if it.Turn.Chooses {
		subject = "an item of the agent's choice"
	}
	brief := "The brief:\n\n" + c.handed.Prompt
	if len(brief) > inlineLimit {
		brief = text.Head(c.handed.FollowUp, inlineLimit)
	}
	return strings.TrimSpace(fmt.Sprintf(`ralph, iteration %d of %d: %s %s

Do this one step in a fresh sub-agent, and wait for it.%s Tell it to work in %s, and to read and follow the brief in this file:

%s

Then end your own message with that agent's final message, unchanged, so that its promise is your last line, and stop there: ralph checks the work and gives you the next step. Never write a promise that it did not make. Only if you have no sub-agents, follow the brief yourself.

%s`, s.Iterations, s.Start.MaxIterations, it.Turn.Step, subject, c.modelOrders(s.Plan.Status), workdir, filepath.Join(dir, it.Turn.Prompt), brief))
}

// modelOrders returns the sentences that give the sub-agent its model and effort, or "" if
// neither was chosen. What a checklist has confirmed wins over the loop's settings.
func (c *conversation) modelOrders(status plan.Status) (orders string) {
	model, effort := status.Confirmed(c.handed.Agent.Model, c.handed.Agent.Effort)
	if model != "" {
		orders += fmt.Sprintf(" Start it on the model %s.", text.OneLine(model, 80))
	}
	if effort != "" {
		orders += fmt.Sprintf(" Its effort level is %s.", text.OneLine(effort, 80))
	}
	return orders
}
