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

// backlog is how many requests can queue behind a slow one before senders block.
const backlog = 256

// answerTimeout is how long Deliver waits for the run to answer.
const answerTimeout = 5 * time.Minute

// longestPause is the most that Deliver waits between two looks at the journal.
const longestPause = 20 * time.Millisecond

// Send hands a request to the live run.
func Send(home journal.Home, r Request) error {
	inbox, err := home.Dial()
	if err != nil {
		return ErrNotLive
	}
	// A pipe keeps only short writes whole, so senders take turns. Not every system can lock a pipe.
	_ = syscall.Flock(int(inbox.Fd()), syscall.LOCK_EX)
	if err = json.NewEncoder(inbox).Encode(r); errors.Is(err, syscall.EPIPE) {
		err = ErrNotLive
	}
	return errors.Join(err, inbox.Close())
}

// Deliver is like Send, and waits until the run's journal shows that the request was handled. If the run ends first it
// returns ErrNotLive, and the request may or may not have been carried out.
func Deliver(ctx context.Context, home journal.Home, run string, r Request) error {
	tail, err := journal.OpenTail(home.Dir(run))
	if err != nil {
		return err
	}
	defer tail.Close()
	r.ID = rand.Text()
	if err := Send(home, r); err != nil {
		return err
	}
	ctx, giveUp := context.WithTimeoutCause(ctx, answerTimeout, errors.New("the run has not answered yet, and may still do as you asked: `ralph status` tells"))
	defer giveUp()
	outcome := ErrNotLive
	look := func(e journal.Event) {
		if e.Ref == r.ID {
			if outcome = nil; e.Type == journal.Handled && e.Text != "" {
				outcome = usage.Errorf("%s", e.Text)
			}
		}
	}
	for pause := time.Millisecond; ; pause = min(2*pause, longestPause) {
		live := home.Listens() // asked first, so that the last records of a run that has ended are still read
		if err := tail.Read(look); err != nil || !live || !errors.Is(outcome, ErrNotLive) {
			return cmp.Or(err, outcome)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}

// Listen opens the inbox and passes each request to handle, in order. An urgent request skips the queue, so handle must
// be safe for concurrent use. closeInbox waits until the requests sent so far are handled.
func Listen(home journal.Home, handle func(Request)) (closeInbox func(), err error) {
	name := home.Inbox()
	_ = os.Remove(name) // left by a dead run; if it stays, Mkfifo fails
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
		_ = os.Remove(name) // if it stays it has no reader, so Send still fails
		// An empty line ends the reader. The first newline ends a request that a killed sender left half written.
		if _, err := pipe.WriteString("\n\n"); err == nil {
			handlers.Wait()
		}
		_ = pipe.Close()
	}, nil
}
