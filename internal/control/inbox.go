package control

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"sync"
	"syscall"
	"time"

	"ralph/internal/journal"
	"ralph/internal/usage"
)

// ErrNotLive means that no run is there to take a request.
var ErrNotLive = errors.New("no run is under way")

// backlog is how many requests may wait for a slow one before senders have to.
const backlog = 256

// patience is how long a sender waits for the run to answer.
const patience = 5 * time.Minute

// Send hands a request to the live run.
func Send(home journal.Home, r Request) error {
	inbox, err := home.Dial()
	if err != nil {
		return ErrNotLive
	}
	// A pipe keeps only short writes whole. Where it cannot be locked, they are all that is safe.
	_ = syscall.Flock(int(inbox.Fd()), syscall.LOCK_EX)
	if err = json.NewEncoder(inbox).Encode(r); errors.Is(err, syscall.EPIPE) {
		err = ErrNotLive
	}
	return errors.Join(err, inbox.Close())
}

// Deliver is Send that waits until the journal of the run with that id has the request. If the
// run ends or dies first it returns ErrNotLive, and the request may or may not have been carried out.
func Deliver(ctx context.Context, home journal.Home, run string, r Request) error {
	r.ID = rand.Text()
	if err := Send(home, r); err != nil {
		return err
	}
	ctx, giveUp := context.WithTimeoutCause(ctx, patience, errors.New("the run has not answered yet, and may still do as you asked: `ralph status` tells"))
	defer giveUp()
	outcome := ErrNotLive
	look := func(e journal.Event) {
		if e.Ref == r.ID {
			if outcome = nil; e.Type == journal.Handled && e.Text != "" {
				outcome = usage.Errorf("%s", e.Text)
			}
		}
	}
	waits := func() bool { return errors.Is(outcome, ErrNotLive) }
	alive, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		defer cancel()
		for alive.Err() == nil && home.Listens() {
			time.Sleep(50 * time.Millisecond)
		}
	}()
	err := journal.Follow(alive, home.Dir(run), look, waits)
	if err == nil && waits() { // its last records
		err = cmp.Or(context.Cause(ctx), journal.Read(home.Dir(run), look))
	}
	return cmp.Or(err, outcome)
}

// Listen passes the requests that are sent to handle, in order. Only an urgent one
// overtakes others, so that a slow one cannot hold it up. The function that
// Listen returns waits for what has been sent so far, and closes the inbox.
func Listen(home journal.Home, handle func(Request)) (closeInbox func(), err error) {
	name := home.Inbox()
	_ = os.Remove(name) // a dead run's; Mkfifo reports one that will not go
	if err := syscall.Mkfifo(name, 0o600); err != nil {
		return nil, err
	}
	pipe, err := os.OpenFile(name, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	var handlers sync.WaitGroup
	queued := make(chan Request, backlog)
	handlers.Go(func() {
		for r := range queued {
			handle(r)
		}
	})
	handlers.Go(func() {
		defer close(queued)
		for lines := bufio.NewReader(pipe); ; {
			var r Request
			switch line, err := lines.ReadBytes('\n'); {
			case err != nil || len(line) == 1:
				return
			case json.Unmarshal(line, &r) != nil:
			case r.Verb.Urgent():
				handle(r)
			default:
				queued <- r
			}
		}
	})
	return func() {
		_ = os.Remove(name) // left behind, it has no reader, and so misleads nobody
		if _, err := pipe.WriteString("\n"); err == nil {
			handlers.Wait()
		}
		_ = pipe.Close()
	}, nil
}
