package agent

import (
	"context"
	"strings"

	"ralph/internal/proc"
)

// Exit statuses with a meaning of their own.
const (
	exitBusy          = 75 // EX_TEMPFAIL
	exitNotExecutable = 126
	exitNotFound      = 127
	exitSignal        = 128 // plus the signal's number
)

// runCommand runs any program as the agent: the prompt is its standard input,
// and its standard output is its final message.
func runCommand(ctx context.Context, k *proc.Supervisor, command string, r Request) Result {
	t := newTurn(r, nil)
	exit, err := k.Run(ctx, proc.Command{
		Argv: proc.Shell(command), Dir: r.Dir, Env: r.Env,
		Stdin: strings.NewReader(r.Prompt), Stdout: tee{t, &t.message}, Stderr: tee{t, &t.stderr},
	})
	result := Result{End: Crashed, Text: t.message.String(), Detail: t.exited("the agent's command", exit)}
	switch {
	case err != nil:
		return cutShort(ctx, result, err)
	case exit == 0:
		result.End, result.Detail = Finished, ""
	case exit == exitBusy:
		result.End = Overloaded
	case exit == exitNotExecutable, exit == exitNotFound:
		result.End = Unavailable
	}
	return result
}

// tee logs a stream as it comes, and keeps its end.
type tee struct {
	turn *turn
	kept *tail
}

func (w tee) Write(p []byte) (int, error) {
	w.turn.mu.Lock()
	defer w.turn.mu.Unlock()
	w.kept.add(p)
	_, _ = w.turn.request.Log.Write(p) // a full disk must not stop the agent
	w.turn.request.Pulse("")
	return len(p), nil
}
