package agent

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"ralph/internal/secret"
)

const (
	linger       = 3 * time.Second // how long a CLI may take to exit after its last event
	detailLimit  = 500
	summaryLimit = 160
	deniedLimit  = 20
	retryLimit   = 3
)

// A turn gathers what a CLI reports. Adapters translate events into calls of
// its methods, with mu held.
type turn struct {
	mu      sync.Mutex
	request Request
	secrets []secret.Secret
	stop    func() // ends the process
	halted  atomic.Bool
	overdue *time.Timer // calls halt when the process lingers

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
	retries int    // failures since the last tool call
}

func newTurn(r Request, stop func()) *turn {
	return &turn{request: r, secrets: secret.InEnv(r.Env), stop: stop}
}

// begin records that the CLI took the prompt in a session.
func (t *turn) begin(session string) { t.began, t.session = true, strings.Clone(session) }

// working clears any finish or failure that was recorded, and the timer that would end the
// process, since the CLI has gone on.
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
	t.activity = t.brief(call, summaryLimit)
	t.request.Pulse(t.activity)
}

// deny records a tool call that the CLI refused.
func (t *turn) deny(call string) {
	t.log("! denied: " + call)
	if call = t.brief(call, summaryLimit); len(t.denied) < deniedLimit && !slices.Contains(t.denied, call) {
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
func (t *turn) expectExit() { t.stopAfter(linger) }

// stopAfter ends the process after a while, unless it is working again by then.
func (t *turn) stopAfter(d time.Duration) {
	if t.overdue == nil {
		t.overdue = time.AfterFunc(d, t.halt)
	}
}

// retrying records a failure that the CLI may retry, and ends it at the limit.
func (t *turn) retrying(f failure) {
	t.fail(f)
	if t.retries++; t.retries >= retryLimit {
		t.halt()
	}
}

// halt ends the process. What the CLI says of being ended is not the turn's outcome.
func (t *turn) halt() {
	t.halted.Store(true)
	t.stop()
}

func describe(tool, subject string) string { return strings.TrimSuffix(tool+": "+subject, ": ") }
