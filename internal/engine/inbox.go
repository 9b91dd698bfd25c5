package engine

import (
	"bufio"
	"encoding/json"
	"errors"
	"os"
	"syscall"

	"ralph/internal/journal"
)

// ErrNotLive means that no engine is there to take a request.
var ErrNotLive = errors.New("no run is under way")

// Send hands a request to the live engine.
func Send(home journal.Home, r Request) error {
	inbox, err := home.Dial()
	if err != nil {
		return ErrNotLive
	}
	return errors.Join(json.NewEncoder(inbox).Encode(r), inbox.Close())
}

// openInbox starts to take requests. The function that it returns handles what
// has been sent so far, and stops.
func (e *Engine) openInbox() (closeInbox func()) {
	name := e.Home.Inbox()
	_ = os.Remove(name) // a dead engine's; Mkfifo reports one that will not go
	var pipe *os.File
	err := syscall.Mkfifo(name, 0o600)
	if err == nil {
		pipe, err = os.OpenFile(name, os.O_RDWR, 0)
	}
	if err != nil {
		e.warnf("Other terminals cannot reach this run (%v): stop it with Ctrl+C.", err)
		return func() {}
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		for lines := bufio.NewReader(pipe); ; {
			line, err := lines.ReadBytes('\n')
			if err != nil || len(line) == 1 {
				return
			}
			if r := (Request{}); json.Unmarshal(line, &r) == nil {
				e.locked(func() { e.fail(e.handle(r)) })
			}
		}
	}()
	return func() {
		_ = os.Remove(name) // left behind, it has no reader, and so misleads nobody
		if _, err := pipe.WriteString("\n"); err == nil {
			<-done
		}
		_ = pipe.Close()
	}
}
