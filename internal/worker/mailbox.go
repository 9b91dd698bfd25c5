package worker

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// `ralph gate` reaches the engine through a folder beside the lane, which works
// under every sandbox that lets the agent write there. The asker makes a named
// pipe of its own and writes that name to the pipe "requests"; the engine stores
// the answer in <name>.json, and then writes a byte to the asker's pipe.
const (
	mailboxVariable = "RALPH_MAILBOX"
	requestsPipe    = "requests"
)

type answer struct {
	OK     bool   `json:"ok"`
	Report string `json:"report"`
}

// A mailbox answers requests, one at a time, for the length of a turn.
type mailbox struct {
	dir      *os.Root // the agent may put links in it
	requests *os.File
	cancel   context.CancelFunc
	done     chan struct{}
}

// makePipe makes a named pipe and opens both its ends, so that it neither blocks nor ends.
func makePipe(path string) (*os.File, error) {
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, fmt.Errorf("make %s: %w", path, err)
	}
	return os.OpenFile(path, os.O_RDWR, 0)
}

func openMailbox(ctx context.Context, dir string, serve func(context.Context) answer) (_ *mailbox, err error) {
	m := &mailbox{done: make(chan struct{})}
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o700)); err != nil {
		return nil, fmt.Errorf("make the folder for `ralph gate`: %w", err)
	}
	if m.dir, err = os.OpenRoot(dir); err != nil {
		return nil, fmt.Errorf("open the folder for `ralph gate`: %w", err)
	}
	if m.requests, err = makePipe(filepath.Join(dir, requestsPipe)); err != nil {
		return nil, errors.Join(err, m.dir.Close())
	}
	ctx, m.cancel = context.WithCancel(ctx)
	go func() {
		defer close(m.done)
		for lines := bufio.NewScanner(m.requests); lines.Scan() && ctx.Err() == nil; {
			m.reply(lines.Text(), func() answer { return serve(ctx) })
		}
	}()
	return m, nil
}

// reply answers an asker that is still there. There is nobody to tell of a failure.
func (m *mailbox) reply(name string, serve func() answer) {
	replyPipe, err := m.dir.OpenFile(name, os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return
	}
	defer replyPipe.Close()
	a := serve()
	if file, err := m.dir.OpenFile(name+".json", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = json.NewEncoder(file).Encode(a)
		_ = file.Close()
	}
	_, _ = replyPipe.WriteString("\n")
}

// close cancels a request that is being served, and waits for it.
func (m *mailbox) close() {
	m.cancel()
	// On macOS, closing a named pipe does not end a read of it.
	go func() { _, _ = m.requests.WriteString("\n") }()
	<-m.done
	_ = errors.Join(m.requests.Close(), m.dir.Close())
}

// Ask is the client side of `ralph gate`: it has the engine run the gates on
// the lane that it was called in, and writes the report to out.
func Ask(ctx context.Context, out io.Writer) (ok, inLane bool, err error) {
	dir := os.Getenv(mailboxVariable)
	if dir == "" {
		return false, false, nil
	}
	var a answer
	answered, ticker := make(chan error, 1), time.NewTicker(time.Minute)
	defer ticker.Stop()
	go func() {
		var err error
		a, err = ask(ctx, dir)
		answered <- err
	}()
	for waiting := true; waiting; {
		select {
		case err = <-answered:
			waiting = false
		case <-ticker.C: // some agents end a command that stays silent
			fmt.Fprintln(out, "The gates are still running.")
		}
	}
	if err != nil {
		return false, true, fmt.Errorf("ask the engine for the gates: %w; run their commands yourself", err)
	}
	if a.Report != "" {
		_, err = fmt.Fprintln(out, strings.TrimRight(a.Report, "\n"))
	}
	return a.OK, true, err
}

func ask(ctx context.Context, dir string) (a answer, err error) {
	requests, err := os.OpenFile(filepath.Join(dir, requestsPipe), os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, syscall.ENXIO) {
		return a, errors.New("this turn is over")
	} else if err != nil {
		return a, err
	}
	defer requests.Close()
	name := rand.Text()
	replyPipe, err := makePipe(filepath.Join(dir, name))
	if err != nil {
		return a, err
	}
	defer replyPipe.Close()
	if _, err := fmt.Fprintln(requests, name); err != nil {
		return a, err
	}
	replied := make(chan struct{})
	go func() {
		defer close(replied)
		_, _ = replyPipe.Read(make([]byte, 1))
	}()
	select {
	case <-ctx.Done():
		return a, context.Cause(ctx)
	case <-replied:
	}
	data, err := os.ReadFile(filepath.Join(dir, name+".json"))
	if err != nil {
		return a, err
	}
	return a, json.Unmarshal(data, &a)
}

// InLane reports whether this process was started by an agent of a run.
func InLane() bool { return os.Getenv(mailboxVariable) != "" }
