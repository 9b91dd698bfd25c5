package proc

import (
	"crypto/rand"
	"errors"
	"os"
	"sync"
	"syscall"
	"time"
)

// patience bounds the wait for a keeper that should answer; one that does not is killed.
const patience = sweepLimit + grace

// link is the engine's end of one keeper process.
type link struct {
	process *os.Process
	mounts  bool          // it can make mount namespaces
	gone    chan struct{} // closed once it has exited and its orphans are dealt with
	orphans error         // of ending them; set before gone closes

	sending sync.Mutex
	wire    *wire

	mu      sync.Mutex
	lastID  int
	waiting map[int]call
	family  family
}

// call is a request under way. It is answered once, also if the keeper dies.
type call struct {
	id   int
	verb verb
	done chan reply
}

// dial starts a keeper: to confine, in a user namespace if that lets it make mounts.
func dial(confined bool) (*link, error) {
	if attr := userNamespace(); confined && attr != nil {
		if l, err := startKeeper(attr); err == nil {
			if l.mounts {
				return l, nil
			}
			l.close()
		}
	}
	return startKeeper(&syscall.SysProcAttr{})
}

func startKeeper(attr *syscall.SysProcAttr) (*link, error) {
	if !initialized.Load() {
		return nil, errors.New("main or TestMain did not call proc.Init")
	}
	self, err := executable()
	if err != nil {
		return nil, err
	}
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = null.Close() }()
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	l := &link{gone: make(chan struct{}), waiting: map[int]call{}, family: family{mark: rand.Text()}}
	if l.wire, err = newWire(ours); err != nil {
		return nil, errors.Join(err, theirs.Close())
	}
	attr.Setsid = true // out of reach of the terminal's signals
	shared.RLock()
	l.process, err = os.StartProcess(self, []string{keeperName, l.family.mark}, &os.ProcAttr{
		Dir:   "/",
		Env:   []string{"GOMAXPROCS=1"},
		Files: append([]*os.File{null, null, null, theirs}, shared.files...),
		Sys:   attr,
	})
	shared.RUnlock()
	_ = theirs.Close()
	if err != nil {
		return nil, errors.Join(err, l.wire.conn.Close())
	}
	go l.watch()

	answer := l.await(request{Verb: verbHello})
	if l.dead() {
		return nil, errors.New("it exited at once")
	}
	l.mounts = answer.Err == ""
	return l, nil
}

// ask sends a request. An error means that the keeper has died without seeing it.
func (l *link) ask(req request, files ...*os.File) (call, error) {
	l.mu.Lock()
	l.lastID++
	c := call{id: l.lastID, verb: req.Verb, done: make(chan reply, 1)}
	if l.dead() {
		c.done <- l.lastWord(c)
	} else {
		l.waiting[c.id] = c
	}
	l.mu.Unlock()
	req.ID = c.id
	return c, l.tell(req, files...)
}

func (l *link) tell(req request, files ...*os.File) error {
	l.sending.Lock()
	defer l.sending.Unlock()
	_ = l.wire.conn.SetWriteDeadline(time.Now().Add(patience))
	err := l.wire.send(req, files...)
	if err != nil {
		_ = l.process.Kill()
		<-l.gone
	}
	return err
}

// await asks for something that takes a bounded time.
func (l *link) await(req request) reply {
	defer AfterFunc(patience, func() { _ = l.process.Kill() })()
	c, _ := l.ask(req)
	return <-c.done
}

func (l *link) sweep() error {
	if answer := l.await(request{Verb: verbSweep}); answer.Err != "" {
		return errors.New(answer.Err)
	}
	return nil
}

func (l *link) close() {
	defer AfterFunc(patience, func() { _ = l.process.Kill() })()
	_ = l.tell(request{Verb: verbQuit}) // one that cannot be told is killed
	<-l.gone
}

func (l *link) dead() bool {
	select {
	case <-l.gone:
		return true
	default:
		return false
	}
}

// watch delivers replies for as long as the keeper lives. If it was killed, its
// descendants are hunted down from here.
func (l *link) watch() {
	exited := make(chan syscall.WaitStatus, 1)
	go func() { exited <- waitAwake(l.process) }()
	for {
		var r reply
		if l.wire.decoder.Decode(&r) != nil {
			break
		}
		l.deliver(r)
	}
	_ = l.wire.conn.Close()
	status := <-exited

	l.mu.Lock()
	defer l.mu.Unlock()
	if exitCode(status) != 0 {
		l.orphans = l.family.end(l.family.extinct)
	}
	close(l.gone)
	for _, c := range l.waiting {
		c.done <- l.lastWord(c)
	}
}

func (l *link) deliver(r reply) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if r.Started != 0 {
		l.family.sessions = append(l.family.sessions, r.Started)
		return
	}
	c, ok := l.waiting[r.ID]
	if !ok {
		return
	}
	if c.verb == verbSweep || c.verb == verbSettle {
		l.family.sessions = nil // their ids are free for strangers now
	}
	delete(l.waiting, r.ID)
	c.done <- r
}

// lastWord answers a call in place of a dead keeper.
func (l *link) lastWord(c call) reply {
	switch {
	case c.verb == verbRun:
		return reply{Code: codeKilled, Err: "the command was ended because its keeper process was killed"}
	case l.orphans != nil:
		return reply{Err: l.orphans.Error()}
	default:
		return reply{}
	}
}

// waitAwake waits for a child to exit, and wakes it whenever it is stopped.
func waitAwake(p *os.Process) syscall.WaitStatus {
	for {
		var status syscall.WaitStatus
		_, err := syscall.Wait4(p.Pid, &status, syscall.WUNTRACED, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err == nil && !status.Exited() && !status.Signaled():
			_ = p.Signal(syscall.SIGCONT)
		default:
			_, _ = p.Wait() // fails, and thereby marks the process as done
			return status
		}
	}
}
