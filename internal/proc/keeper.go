package proc

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

// The exit codes of a command that never ran, as a shell gives them.
const (
	codeCannotRun = 126
	codeNotFound  = 127
	codeKilled    = 128 + int(syscall.SIGKILL)
)

// Keeper runs untrusted commands and answers for every process that they start.
// It is safe for concurrent use, but Settle and Sweep cover all its commands.
type Keeper struct {
	confine Confinement

	mu     sync.Mutex
	link   *link // nil until first use
	closed bool
}

// NewKeeper returns a keeper whose commands are confined, as far as [CanConfine]
// allows. Its process starts on first use, and again if it has died.
func NewKeeper(c Confinement) *Keeper { return &Keeper{confine: c} }

// Run returns when the command's main process has exited and its output is
// drained. The code is 128+n after signal n, and 126 or 127, with the reason on
// Stderr, if it could not start. What it leaves behind runs on until [Keeper.Sweep],
// and may write on, unheard. Stdin need never end.
//
// When ctx is done the main process alone gets SIGTERM; once it has exited, or
// after a grace period, all descendants are ended, and err is the context's cause.
func (k *Keeper) Run(ctx context.Context, c Command) (code int, err error) {
	if ctx.Err() != nil {
		return codeKilled, context.Cause(ctx)
	}
	result, err := k.run(ctx, c)
	if result.Err != "" && c.Stderr != nil {
		_, _ = fmt.Fprintf(c.Stderr, "ralph: %s\n", result.Err)
	}
	return result.Code, err
}

func (k *Keeper) run(ctx context.Context, c Command) (reply, error) {
	var err error
	if c.Dir, err = filepath.Abs(c.Dir); err != nil {
		return reply{}, err
	}
	env := c.environ()
	path, err := c.program(env)
	if err != nil {
		return reply{Code: codeNotFound, Err: err.Error()}, nil
	}
	std, err := openStreams(c)
	if err != nil {
		return reply{}, err
	}
	defer std.finish()

	req := request{Verb: verbRun, Launch: launch{Path: path, Dir: c.Dir, Argv: c.Argv, Env: env, Confine: k.confine}}
	l, exit, err := k.start(req, std)
	std.closeChildEnds()
	if err != nil {
		return reply{}, err
	}
	select {
	case result := <-exit.done:
		return result, nil
	case <-ctx.Done():
	}

	_ = l.tell(request{Verb: verbStop, Target: exit.id})
	select {
	case result := <-exit.done:
		_ = l.sweep() // a later Sweep reports what will not die
		return result, context.Cause(ctx)
	case <-time.After(grace):
		_ = l.sweep()
		return reply{Code: codeKilled}, context.Cause(ctx)
	}
}

// start sends the request. A keeper that turns out to have died while idle is
// replaced: the command cannot have run.
func (k *Keeper) start(req request, std *streams) (l *link, exit call, err error) {
	for range 2 {
		if l, err = k.connect(); err != nil {
			break
		}
		if exit, err = l.ask(req, std.child[:]...); err == nil {
			break
		}
	}
	return l, exit, err
}

// Settle waits until every descendant has ended by itself, or ctx is done.
func (k *Keeper) Settle(ctx context.Context) error {
	l := k.current()
	if l == nil {
		return nil
	}
	idle, _ := l.ask(request{Verb: verbSettle}) // a dead keeper's descendants are gone too
	select {
	case <-idle.done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Sweep kills every descendant, in whatever session, and returns when they are gone.
func (k *Keeper) Sweep() error {
	if l := k.current(); l != nil {
		return l.sweep()
	}
	return nil
}

// Close sweeps and ends the keeper's process, which does the same by itself when
// this process dies.
func (k *Keeper) Close() error {
	k.mu.Lock()
	l := k.link
	k.link, k.closed = nil, true
	k.mu.Unlock()
	if l == nil {
		return nil
	}
	defer l.close()
	return l.sweep()
}

func (k *Keeper) current() *link {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.link
}

func (k *Keeper) connect() (*link, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.closed {
		return nil, errors.New("run a command: its keeper is closed")
	}
	if k.link == nil || k.link.dead() {
		l, err := dial(len(k.confine.Deny) > 0)
		if err != nil {
			return nil, fmt.Errorf("start a process keeper: %w", err)
		}
		k.link = l
	}
	return k.link, nil
}
