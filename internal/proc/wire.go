package proc

import (
	"cmp"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"syscall"

	"ralph/internal/sandbox"
)

// verb is what a request asks of a supervisor.
type verb int

const (
	verbHello  verb = iota // answer once ready
	verbProbe              // answer with the System, or why there is none
	verbRun                // start Launch on the three files sent along; answer when it exits
	verbStop               // SIGTERM to the command of Target; no answer
	verbSettle             // answer once no descendant is left
	verbSweep              // end every descendant, then answer
	verbQuit               // as if the engine had gone
)

type request struct {
	ID     int
	Verb   verb
	Target int // of verbStop: the ID of the verbRun
	Launch launch
}

type launch struct {
	Path, Dir string
	Argv, Env []string
	Confine   sandbox.Policy
	Means     sandbox.Means // "": it is not confined
}

// reply answers the request with the same ID. If Started is set, it only gives the process id of a command, and a
// second reply reports the exit.
type reply struct {
	ID, Started, Code int
	Err               string
	System            sandbox.System
}

// wire carries messages, and open files beside them, over a Unix socket. It
// takes one sender and one receiver at a time. It does without package net, whose
// getsockopt and shutdown are forbidden where Codex runs `ralph gate`.
type wire struct {
	conn     *os.File
	raw      syscall.RawConn
	encoder  *gob.Encoder
	decoder  *gob.Decoder
	outgoing []int
	incoming []int
}

// newWire takes over the socket.
func newWire(socket int) (*wire, error) {
	syscall.CloseOnExec(socket)
	err := syscall.SetNonblock(socket, true)
	w := &wire{conn: os.NewFile(uintptr(socket), "wire")}
	if err == nil {
		w.raw, err = w.conn.SyscallConn()
	}
	if err != nil {
		return nil, errors.Join(err, w.conn.Close())
	}
	w.encoder, w.decoder = gob.NewEncoder(w), gob.NewDecoder(w)
	return w, nil
}

// whenReady repeats a non-blocking call, each time that wait finds the socket ready, until it no longer fails with
// EAGAIN.
func whenReady(wait func(func(uintptr) bool) error, call func(fd int) error) (err error) {
	waitErr := wait(func(fd uintptr) bool {
		for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
			err = call(int(fd))
		}
		return !errors.Is(err, syscall.EAGAIN)
	})
	return cmp.Or(waitErr, err)
}

func (w *wire) send(message any, files ...*os.File) error {
	w.outgoing = nil
	for _, f := range files {
		w.outgoing = append(w.outgoing, int(f.Fd()))
	}
	return w.encoder.Encode(message)
}

// takeFiles returns the oldest n descriptors received, or false if fewer came.
func (w *wire) takeFiles(n int) ([]int, bool) {
	if len(w.incoming) < n {
		return nil, false
	}
	taken := w.incoming[:n:n]
	w.incoming = w.incoming[n:]
	return taken, true
}

func (w *wire) Write(p []byte) (int, error) {
	if len(w.outgoing) == 0 {
		return w.conn.Write(p)
	}
	rights := syscall.UnixRights(w.outgoing...)
	if err := whenReady(w.raw.Write, func(fd int) error { return syscall.Sendmsg(fd, p[:1], rights, nil, 0) }); err != nil {
		return 0, err
	}
	w.outgoing = nil
	n, err := w.conn.Write(p[1:])
	return n + 1, err
}

func (w *wire) Read(p []byte) (n int, err error) {
	err = whenReady(w.raw.Read, func(fd int) (err error) {
		syscall.ForkLock.RLock() // no fork may happen before the received files are close-on-exec
		defer syscall.ForkLock.RUnlock()
		var control [64]byte
		var controlLen int
		if n, controlLen, _, _, err = syscall.Recvmsg(fd, p, control[:], 0); err != nil {
			return err
		}
		messages, err := syscall.ParseSocketControlMessage(control[:controlLen])
		for _, message := range messages {
			fds, _ := syscall.ParseUnixRights(&message)
			for _, fd := range fds {
				syscall.CloseOnExec(fd)
			}
			w.incoming = append(w.incoming, fds...)
		}
		return err
	})
	if err != nil || n == 0 {
		return 0, cmp.Or(err, io.EOF)
	}
	return n, nil
}

// socketPair returns two joined sockets that no child inherits by accident.
func socketPair() (ours int, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return 0, nil, os.NewSyscallError("socketpair", err)
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return fds[0], os.NewFile(uintptr(fds[1]), "engine"), nil
}
