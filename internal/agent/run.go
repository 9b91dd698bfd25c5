package agent

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"ralph/internal/proc"
)

// Run runs one turn under k. If ctx ends first the turn is Interrupted, with
// its usage so far. What the agent leaves running is the caller's to sweep.
func Run(ctx context.Context, k *proc.Supervisor, s Spec, r Request) Result {
	if r.Log == nil {
		r.Log = io.Discard
	}
	if r.Pulse == nil {
		r.Pulse = func(string) {}
	}
	if r.Env == nil {
		r.Env = os.Environ()
	}
	if s.Command != "" {
		return runCommand(ctx, k, s.Command, r)
	}
	a, err := s.adapter()
	if err != nil {
		return Result{End: Unavailable, Detail: err.Error()}
	}
	if r.Session != "" && r.FollowUp != "" {
		resume := r
		resume.Prompt = r.FollowUp
		if result, began := a.run(ctx, k, s, resume); began || ctx.Err() != nil {
			return result
		}
		_, _ = fmt.Fprintf(r.Log, "Session %s cannot be resumed: starting a new one.\n", r.Session)
	}
	r.Session, r.Spent = "", Usage{}
	result, _ := a.run(ctx, k, s, r)
	return result
}

// run starts the CLI once, and reports also whether it got as far as a session.
func (a adapter) run(ctx context.Context, k *proc.Supervisor, s Spec, r Request) (result Result, began bool) {
	r.Prompt = asText(r.Prompt)
	l := a.launch(s, r)
	for path, content := range l.files {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			return Result{End: Unavailable, Detail: fmt.Sprintf("write the settings of %s: %v", a.name, err)}, false
		}
	}

	running, stop := context.WithCancel(ctx)
	defer stop()
	t := newTurn(r, stop)
	defer t.working()
	command := proc.Command{Argv: l.argv, Dir: r.Dir, Env: slices.Concat(r.Env, l.env), Stdin: strings.NewReader(l.stdin)}
	decode, hangUp := a.decode, func() {}
	if a.acp {
		client := dial(running, t, s)
		command.Stdin, decode, hangUp = client.toAgent, client.decode, client.hangUp
	}
	stdout, stderr := t.events(decode), t.diagnostics(a.decodeLog)
	command.Stdout, command.Stderr = stdout, stderr

	exit, err := k.Run(running, command)
	stdout.flush()
	stderr.flush()
	hangUp()

	if a.status != nil && t.failure != nil {
		t.failure.status = a.status(exit)
	}
	result = t.conclude(a.name, exit)
	if err != nil && !t.halted.Load() && !t.finished {
		result = cutShort(ctx, result, err)
	}
	return result, t.began
}

// cutShort returns result as Interrupted if ctx is done, and else as Crashed with err. A supervisor
// that is lost in mid-turn may have been killed by the agent itself.
func cutShort(ctx context.Context, result Result, err error) Result {
	result.End, result.Detail = Crashed, err.Error()
	if ctx.Err() != nil {
		result.End = Interrupted
	}
	return result
}

// asText keeps a CLI from taking a prompt for a slash or shell command of its own.
func asText(prompt string) string {
	if start := strings.TrimSpace(strings.TrimPrefix(prompt, "\uFEFF")); strings.IndexAny(start, "/!") == 0 {
		return "Your task:\n\n" + prompt
	}
	return prompt
}
