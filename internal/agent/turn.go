package agent

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"ralph/internal/text"
)

const (
	linger       = 3 * time.Second // how long a CLI may take to exit after its last event
	detailLimit  = 500
	summaryLimit = 160
	deniedLimit  = 20
)

// A turn gathers what a CLI reports. Adapters translate events into calls of
// its methods, with mu held.
type turn struct {
	mu      sync.Mutex
	request Request
	stop    func()      // ends the process
	overdue *time.Timer // calls stop when the process lingers

	began    bool // the CLI has a session and took the prompt
	finished bool
	failure  *failure
	resetAt  time.Time // when a limit lifts, if an event said so
	session  string
	message  tail // what the agent said since its last tool call
	midLine  bool // the log's last line is not ended
	stderr   tail
	usage    Usage
	activity string // the latest tool call
	denied   []string

	counted string // the latest model response whose usage is counted
	retries int    // failures in a row that the CLI is retrying
}

func newTurn(r Request, stop func()) *turn { return &turn{request: r, stop: stop} }

// events returns the writer for a stream of JSON events. Other lines are logged.
func (t *turn) events(decode func(*turn, gjson.Result)) *pulsing {
	return t.lines(func(line string) {
		if event := gjson.Parse(line); event.IsObject() && gjson.Valid(line) {
			decode(t, event)
		} else {
			t.log(line)
		}
	})
}

// diagnostics returns the writer for standard error.
func (t *turn) diagnostics(decode func(*turn, string)) *pulsing {
	return t.lines(func(line string) {
		t.log(line)
		t.stderr.add([]byte(line + "\n"))
		if decode != nil {
			decode(t, line)
		}
	})
}

func (t *turn) lines(handle func(string)) *pulsing {
	return &pulsing{t, splitter{line: func(line string) {
		t.mu.Lock()
		defer t.mu.Unlock()
		handle(line)
	}}}
}

// pulsing is a splitter that reports all output as a sign of life.
type pulsing struct {
	turn *turn
	splitter
}

func (w *pulsing) Write(p []byte) (int, error) {
	w.turn.mu.Lock()
	w.turn.request.Pulse("")
	w.turn.mu.Unlock()
	return w.splitter.Write(p)
}

// log writes whole lines.
func (t *turn) log(lines string) {
	if lines = strings.TrimRight(lines, "\n"); lines == "" {
		return
	}
	if t.midLine {
		lines = "\n" + lines
	}
	t.write(lines + "\n")
}

func (t *turn) write(s string) {
	if s != "" {
		_, _ = io.WriteString(t.request.Log, s) // a full disk must not stop the agent
		t.midLine = !strings.HasSuffix(s, "\n")
	}
}

// begin records that the CLI took the prompt in a session.
func (t *turn) begin(session string) { t.began, t.session = true, strings.Clone(session) }

// working withdraws any end that was reported: the CLI goes on.
func (t *turn) working() {
	t.finished, t.failure = false, nil
	if t.overdue != nil {
		t.overdue.Stop()
		t.overdue = nil
	}
}

// say records a whole message of the agent.
func (t *turn) say(message string) {
	t.working()
	t.settle(message)
	t.log(message)
}

// sayMore records the next piece of a message.
func (t *turn) sayMore(piece string) {
	t.working()
	t.message.add([]byte(piece))
	t.write(piece)
}

// settle replaces the final message.
func (t *turn) settle(message string) {
	t.message.reset()
	t.message.add([]byte(message))
}

// call records a tool call. What was said before it is not the final message.
func (t *turn) call(tool, subject string) {
	t.working()
	t.message.reset()
	t.retries = 0
	call := describe(tool, subject)
	t.log("> " + call)
	t.activity = summarize(call)
	t.request.Pulse(t.activity)
}

// deny records a tool call that the CLI refused.
func (t *turn) deny(call string) {
	t.log("! denied: " + call)
	if call = summarize(call); len(t.denied) < deniedLimit && !slices.Contains(t.denied, call) {
		t.denied = append(t.denied, call)
	}
}

// finish records that the agent's last message was its final one.
func (t *turn) finish() {
	t.finished, t.failure = true, nil
	t.expectExit()
}

// fail records an error that the CLI reported. It may yet recover.
func (t *turn) fail(f failure) {
	t.finished, t.failure = false, &f
	t.log("! " + f.message)
}

// expectExit ends the process if it does not soon do so itself.
func (t *turn) expectExit() {
	if t.overdue == nil {
		t.overdue = time.AfterFunc(linger, t.stop)
	}
}

// conclude says what came of a turn whose process has exited. The exit status
// never makes a turn a success: several CLIs exit 0 after an error.
func (t *turn) conclude(name string, exit int) Result {
	result := Result{Text: t.message.String(), Session: t.session, Usage: t.usage, Denied: t.denied}
	if u := t.usage; u.Cost == 0 && u.Input+u.Cached+u.Output > 0 {
		result.Usage.Priced = false // the CLI has no price for this model
	}
	switch {
	case t.finished:
		result.End = Finished
	case t.failure != nil:
		if result.End = t.failure.classify(); result.End == Limited {
			result.ResetAt = cmp.Or(t.resetAt, statedReset(t.failure.String(), time.Now()))
		}
		result.Detail = name + ": " + text.OneLine(t.failure.message, detailLimit)
	default:
		result.End, result.Detail = Crashed, t.exited(name, exit)
		if exit == 0 {
			result.Detail = t.withStderr(name + " exited without a final message")
		}
	}
	if result.End == Crashed && !t.began && exit < exitSignal {
		result.End = Unavailable // trying again would fail in the same way
	}
	return result
}

func (t *turn) exited(name string, exit int) string {
	return t.withStderr(fmt.Sprintf("%s exited with status %d", name, exit))
}

func (t *turn) withStderr(detail string) string {
	if said := strings.TrimSpace(t.stderr.String()); said != "" {
		return detail + ": " + text.OneLine(text.Tail(said, detailLimit-len(cutMark)-1), detailLimit)
	}
	return detail
}

func describe(tool, subject string) string { return strings.TrimSuffix(tool+": "+subject, ": ") }

func summarize(call string) string {
	return text.OneLine(call[:min(len(call), 8*summaryLimit)], summaryLimit)
}
