package control

import (
	"bufio"
	"encoding/json"
	"errors"
	"os"
	"sync"
	"syscall"

	"ralph/internal/journal"
)

// ErrNotLive means that no run is there to take a request.
var ErrNotLive = errors.New("no run is under way")

// backlog is how many requests may wait for a slow one before senders have to.
const backlog = 256

// Send hands a request to the live run.
func Send(home journal.Home, r Request) error {
	inbox, err := home.Dial()
	if err != nil {
		return ErrNotLive
	}
	return errors.Join(json.NewEncoder(inbox).Encode(r), inbox.Close())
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
