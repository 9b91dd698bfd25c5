package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"syscall"

	"ralph/internal/proc"
)

// coprocess is a git that stays up to answer one request after another. The zero value is ready.
type coprocess struct {
	mu   sync.Mutex
	pipe *proc.Pipe
}

// exchange gives talk sole use of the coprocess, starting c if it is not running.
// Any error ends the process, so the next use never meets half a reply.
func (r *Repo) exchange(ctx context.Context, co *coprocess, c call, talk func(*proc.Pipe) error) error {
	co.mu.Lock()
	defer co.mu.Unlock()
	if co.pipe == nil {
		pipe, err := proc.Open(r.bind(c).command())
		if err != nil {
			return c.explain(err)
		}
		co.pipe = pipe
	}
	pipe := co.pipe
	ctx, cancel := withGrace(ctx)
	defer cancel()
	stop := context.AfterFunc(ctx, pipe.Terminate)
	err := talk(pipe)
	if !stop() {
		co.pipe = nil
		_ = pipe.Close() // waits for Terminate
		return c.explain(context.Cause(ctx))
	}
	if err == nil {
		return nil
	}
	co.pipe = nil
	exit := pipe.Close()
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.EPIPE) {
		if exit == nil {
			exit = errors.New("ended without an answer")
		}
		return c.explain(exit)
	}
	return err
}

func (co *coprocess) close() error {
	co.mu.Lock()
	defer co.mu.Unlock()
	pipe := co.pipe
	if co.pipe = nil; pipe == nil {
		return nil
	}
	return pipe.Close()
}

// ask sends a request and returns the first line of the reply.
func ask(p *proc.Pipe, request string) (string, error) {
	if _, err := fmt.Fprintln(p, request); err != nil {
		return "", err
	}
	line, err := p.ReadString('\n')
	return strings.TrimSuffix(line, "\n"), err
}
