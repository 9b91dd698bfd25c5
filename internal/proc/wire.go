package proc

import (
	"encoding/gob"
	"io"
	"net"
	"os"
	"syscall"
)

// verb is what a request asks of a keeper.
type verb int

const (
	verbHello  verb = iota // answer once ready; Err says why it cannot make mounts
	verbRun                // start Launch on the three files sent along; answer when it exits
	verbStop               // SIGTERM to the command of Target; no answer
	verbSettle             // answer once no descendant is left
	verbSweep              // end every descendant, then answer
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
	Confine   Confinement
}

// reply answers the request of the same ID. One that has Started only tells the
// process id of a command; its exit follows in another.
type reply struct {
	ID, Started, Code int
	Err               string
}

// wire carries messages, and open files beside them, over a Unix socket. It
// takes one sender and one receiver at a time.
type wire struct {
	conn     *net.UnixConn
	encoder  *gob.Encoder
	decoder  *gob.Decoder
	outgoing []int
	incoming []int
}

// newWire takes over the socket.
func newWire(socket *os.File) (*wire, error) {
	defer func() { _ = socket.Close() }()
	conn, err := net.FileConn(socket)
	if err != nil {
		return nil, err
	}
	w := &wire{conn: conn.(*net.UnixConn)}
	w.encoder, w.decoder = gob.NewEncoder(w), gob.NewDecoder(w)
	return w, nil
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
	if _, _, err := w.conn.WriteMsgUnix(p[:1], syscall.UnixRights(w.outgoing...), nil); err != nil {
		return 0, err
	}
	w.outgoing = nil
	n, err := w.conn.Write(p[1:])
	return n + 1, err
}

func (w *wire) Read(p []byte) (int, error) {
	var control [64]byte
	n, controlLen, _, _, err := w.conn.ReadMsgUnix(p, control[:])
	if err != nil {
		return 0, err
	}
	if n == 0 {
		return 0, io.EOF
	}
	messages, err := syscall.ParseSocketControlMessage(control[:controlLen])
	for _, message := range messages {
		fds, _ := syscall.ParseUnixRights(&message)
		w.incoming = append(w.incoming, fds...)
	}
	return n, err
}

// socketPair returns two joined sockets that no child inherits by accident.
func socketPair() (ours, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "keeper"), os.NewFile(uintptr(fds[1]), "engine"), nil
}
