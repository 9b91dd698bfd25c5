package proc

import (
	"crypto/rand"
	"errors"
	"os"
	"sync"
	"syscall"
	"time"
)

// answerTimeout is how long a supervisor may take to answer before it is killed.
const answerTimeout = sweepLimit + grace

// client is the engine's end of one supervisor process.
type client struct {
	process *os.Process
	gone    chan struct{} // closed once the supervisor has exited and its descendants are killed
	orphans error         // the error from killing them; set before gone is closed

	sending sync.Mutex
	wire    *wire

	mu          sync.Mutex
	lastID      int
	waiting     map[int]call
	processTree processTree
}

// call is a pending request. It gets exactly one reply, even if the supervisor dies.
type call struct {
	id   int
	verb verb
	done chan reply
}

func startSupervisor(attr *syscall.SysProcAttr) (*client, error) {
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
	c := &client{gone: make(chan struct{}), waiting: map[int]call{}, processTree: processTree{mark: rand.Text()}}
	if c.wire, err = newWire(ours); err != nil {
		return nil, errors.Join(err, theirs.Close())
	}
	attr.Setsid = true // out of reach of the terminal's signals
	shared.RLock()
	c.process, err = os.StartProcess(self, []string{supervisorName, c.processTree.mark}, &os.ProcAttr{
		Dir:   "/",
		Env:   []string{"GOMAXPROCS=1"},
		Files: append([]*os.File{null, null, null, theirs}, shared.files...),
		Sys:   attr,
	})
	shared.RUnlock()
	_ = theirs.Close()
	if err != nil {
		return nil, errors.Join(err, c.wire.conn.Close())
	}
	go c.watch()

	if c.await(request{Verb: verbHello}); c.dead() {
		return nil, errors.New("it exited at once")
	}
	return c, nil
}

// ask sends a request. An error means that the supervisor has died without seeing it.
func (c *client) ask(req request, files ...*os.File) (call, error) {
	c.mu.Lock()
	c.lastID++
	pending := call{id: c.lastID, verb: req.Verb, done: make(chan reply, 1)}
	if c.dead() {
		pending.done <- c.replyAfterExit(pending)
	} else {
		c.waiting[pending.id] = pending
	}
	c.mu.Unlock()
	req.ID = pending.id
	return pending, c.tell(req, files...)
}

func (c *client) tell(req request, files ...*os.File) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	_ = c.wire.conn.SetWriteDeadline(time.Now().Add(answerTimeout))
	err := c.wire.send(req, files...)
	if err != nil {
		_ = c.process.Kill()
		<-c.gone
	}
	return err
}

// await sends a request and returns its reply. It kills a supervisor that takes longer than answerTimeout.
func (c *client) await(req request) reply {
	defer AfterFunc(answerTimeout, func() { _ = c.process.Kill() })()
	pending, _ := c.ask(req)
	return <-pending.done
}

func (c *client) sweep() error {
	if answer := c.await(request{Verb: verbSweep}); answer.Err != "" {
		return errors.New(answer.Err)
	}
	return nil
}

func (c *client) close() {
	defer AfterFunc(answerTimeout, func() { _ = c.process.Kill() })()
	_ = c.tell(request{Verb: verbQuit}) // one that cannot be told is killed
	<-c.gone
}

func (c *client) dead() bool {
	select {
	case <-c.gone:
		return true
	default:
		return false
	}
}

// watch delivers replies for as long as the supervisor lives. If it was killed, its
// descendants are ended from here.
func (c *client) watch() {
	exited := make(chan syscall.WaitStatus, 1)
	go func() { exited <- waitAwake(c.process) }()
	for {
		var r reply
		if c.wire.decoder.Decode(&r) != nil {
			break
		}
		c.deliver(r)
	}
	_ = c.wire.conn.Close()
	status := <-exited

	c.mu.Lock()
	defer c.mu.Unlock()
	if exitCode(status) != 0 {
		c.orphans = c.processTree.end(c.processTree.allGone)
	}
	close(c.gone)
	for _, pending := range c.waiting {
		pending.done <- c.replyAfterExit(pending)
	}
}

func (c *client) deliver(r reply) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if r.Started != 0 {
		c.processTree.sessions = append(c.processTree.sessions, r.Started)
		return
	}
	pending, ok := c.waiting[r.ID]
	if !ok {
		return
	}
	if pending.verb == verbSweep || pending.verb == verbSettle {
		c.processTree.sessions = nil // their ids may be reused now
	}
	delete(c.waiting, r.ID)
	pending.done <- r
}

// replyAfterExit answers a call in place of a dead supervisor.
func (c *client) replyAfterExit(pending call) reply {
	switch {
	case pending.verb == verbRun:
		return reply{Code: codeKilled, Err: "the command was ended because its supervisor process was killed"}
	case c.orphans != nil:
		return reply{Err: c.orphans.Error()}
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
