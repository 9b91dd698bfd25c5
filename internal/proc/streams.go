package proc

import (
	"errors"
	"io"
	"os"
	"reflect"
	"sync"
	"syscall"
	"time"
)

const (
	// linger is how long output is still read after the main process has exited, if another process such as `tee` holds
	// the pipe open.
	linger = 100 * time.Millisecond
	// pipeCapacity is the most that a pipe can be made to hold without privilege.
	pipeCapacity = 1 << 20
)

// streams connects a supervised command's standard files to its reader and writers.
type streams struct {
	child   [3]*os.File
	input   *os.File   // our end of standard input, if it has one
	outputs []*os.File // our ends of the others
	copying sync.WaitGroup
}

func openStreams(c Command) (*streams, error) {
	s := &streams{}
	var errs [3]error
	s.child[0], errs[0] = s.feed(c.Stdin)
	s.child[1], errs[1] = s.capture(c.Stdout)
	if reflect.ValueOf(c.Stderr).Comparable() && c.Stderr == c.Stdout {
		s.child[2] = s.child[1] // one pipe keeps the order
	} else {
		s.child[2], errs[2] = s.capture(c.Stderr)
	}
	if err := errors.Join(errs[:]...); err != nil {
		s.closeChildEnds()
		s.finish()
		return nil, err
	}
	return s, nil
}

func (s *streams) feed(from io.Reader) (*os.File, error) {
	if from == nil {
		return os.Open(os.DevNull)
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.input = w
	go func() {
		_, _ = io.Copy(w, from) // a command need not read its input
		_ = w.Close()
	}()
	return r, nil
}

func (s *streams) capture(to io.Writer) (*os.File, error) {
	if to == nil {
		return os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.outputs = append(s.outputs, r)
	s.copying.Add(1)
	go func() {
		defer func() { _ = r.Close() }()
		relay(to, r)
		s.copying.Done()
		_, _ = io.Copy(io.Discard, r) // so that processes which still write get no SIGPIPE
	}()
	return w, nil
}

// relay copies until the pipe's end, or until its read deadline and then what
// the pipe holds at that moment, so that a slow writer loses nothing.
func relay(to io.Writer, pipe *os.File) {
	buf := make([]byte, 32<<10)
	for {
		n, err := pipe.Read(buf)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			_ = pipe.SetReadDeadline(time.Time{})
			buf = buffered(pipe)
			n = len(buf)
		}
		if n > 0 {
			if _, err := to.Write(buf[:n]); err != nil {
				to = io.Discard
			}
		}
		if err != nil {
			return
		}
	}
}

// buffered reads what a pipe holds, without waiting.
func buffered(pipe *os.File) []byte {
	raw, err := pipe.SyscallConn()
	if err != nil {
		return nil
	}
	buf, n := make([]byte, pipeCapacity), 0
	_ = raw.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), buf) })
	return buf[:max(n, 0)]
}

func (s *streams) closeChildEnds() {
	for _, f := range s.child {
		_ = f.Close()
	}
}

// finish returns once nothing more will reach the command's writers.
func (s *streams) finish() {
	_ = s.input.Close()
	for _, r := range s.outputs {
		_ = r.SetReadDeadline(time.Now().Add(linger))
	}
	s.copying.Wait()
}
