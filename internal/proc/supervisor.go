package proc

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"ralph/internal/sandbox"
)

// The exit codes of a command that never ran, as a shell gives them.
const (
	codeCannotRun = 126
	codeNotFound  = 127
	codeKilled    = 128 + int(syscall.SIGKILL)
)

// Supervisor runs untrusted commands and tracks every process that they start. It is safe for concurrent use, but
// Settle and Sweep cover all its commands.
type Supervisor struct {
	confine sandbox.Policy
	*connection
}

// A connection is the link to the supervisor process. With shares it between Supervisors.
type connection struct {
	mu     sync.Mutex
	client *client // nil until first use
	closed bool
}

// NewSupervisor returns a supervisor whose commands are confined, as far as [CanConfine]
// allows. Its process starts on first use, and again if it has died.
func NewSupervisor(c sandbox.Policy) *Supervisor { return &Supervisor{c, &connection{}} }

// With returns a Supervisor that shares the process of s, with another confinement. s must itself be confined.
func (s *Supervisor) With(c sandbox.Policy) *Supervisor { return &Supervisor{c, s.connection} }

// Run returns when the command's main process has exited and its output is drained. The code is 128+n after signal n.
// If the command could not start it is 126 or 127, with the reason on Stderr. Processes that the command leaves behind
// run on until [Supervisor.Sweep], and their output is discarded. Run does not wait for Stdin to end.
//
// When ctx is done, only the main process gets SIGTERM. Once it has exited, or after a grace period, all descendants
// are killed, and err is the context's cause.
func (s *Supervisor) Run(ctx context.Context, cmd Command) (code int, err error) {
	if ctx.Err() != nil {
		return codeKilled, context.Cause(ctx)
	}
	result, err := s.run(ctx, cmd)
	if result.Err != "" && cmd.Stderr != nil {
		_, _ = fmt.Fprintf(cmd.Stderr, "ralph: %s\n", result.Err)
	}
	return result.Code, err
}

func (s *Supervisor) run(ctx context.Context, cmd Command) (reply, error) {
	var err error
	if cmd.Dir, err = filepath.Abs(cmd.Dir); err != nil {
		return reply{}, fmt.Errorf("find the folder of a command: %w", err)
	}
	env := cmd.environ()
	path, err := cmd.program(env)
	if err != nil {
		return reply{Code: codeNotFound, Err: err.Error()}, nil
	}
	std, err := openStreams(cmd)
	if err != nil {
		return reply{}, fmt.Errorf("open the streams of %s: %w", path, err)
	}
	defer std.finish()

	req := request{Verb: verbRun, Launch: launch{Path: path, Dir: cmd.Dir, Argv: cmd.Argv, Env: env, Confine: s.confine, Means: meansFor(s.confine)}}
	c, exit, err := s.start(req, std)
	std.closeChildEnds()
	if err != nil {
		return reply{}, err
	}
	select {
	case result := <-exit.done:
		return result, nil
	case <-ctx.Done():
	}

	_ = c.tell(request{Verb: verbStop, Target: exit.id})
	select {
	case result := <-exit.done:
		_ = c.sweep() // a later Sweep reports what will not die
		return result, context.Cause(ctx)
	case <-time.After(grace):
		_ = c.sweep()
		return reply{Code: codeKilled}, context.Cause(ctx)
	}
}

// start sends the request. A supervisor that turns out to have died while idle is
// replaced: the command cannot have run.
func (s *Supervisor) start(req request, std *streams) (c *client, exit call, err error) {
	for range 2 {
		if c, err = s.connect(); err != nil {
			break
		}
		if exit, err = c.ask(req, std.child[:]...); err == nil {
			break
		}
	}
	return c, exit, err
}

// Settle waits until every descendant has ended by itself, or ctx is done.
func (s *Supervisor) Settle(ctx context.Context) error {
	c := s.current()
	if c == nil {
		return nil
	}
	idle, _ := c.ask(request{Verb: verbSettle}) // a dead supervisor's descendants are gone too
	select {
	case <-idle.done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Sweep kills every descendant, in whatever session, and returns when they are gone.
func (s *Supervisor) Sweep() error {
	if c := s.current(); c != nil {
		return c.sweep()
	}
	return nil
}

// Close sweeps and ends the supervisor's process, which does the same by itself when
// this process dies.
func (s *Supervisor) Close() error {
	s.mu.Lock()
	c := s.client
	s.client, s.closed = nil, true
	s.mu.Unlock()
	if c == nil {
		return nil
	}
	defer c.close()
	return c.sweep()
}

func (s *Supervisor) current() *client {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.client
}

func (s *Supervisor) connect() (*client, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errors.New("run a command: its supervisor is closed")
	}
	if s.client == nil || s.client.dead() {
		c, err := dial(meansFor(s.confine) == sandbox.Mounts)
		if err != nil {
			return nil, fmt.Errorf("start a process supervisor: %w", err)
		}
		s.client = c
	}
	return s.client, nil
}
