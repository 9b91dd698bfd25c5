package proc

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"ralph/internal/sandbox"
)

const (
	// supervisorName is the argv[0] that makes this binary a supervisor.
	supervisorName = "ralph-keeper"
	// supervisorSocket is the supervisor's descriptor for its engine.
	supervisorSocket = 3
	// pollInterval is how often a supervisor syncs login files and, where it is no subreaper, looks for descendants.
	pollInterval = 200 * time.Millisecond
)

var initialized atomic.Bool

// Init must be the first call of main, and of a TestMain whose tests use a
// [Supervisor]. In a supervisor process it never returns.
func Init() {
	if len(os.Args) == 2 && os.Args[0] == supervisorName {
		if err := serve(os.Args[1]); err != nil {
			os.Exit(1)
		}
		syscall.Exit(0) // past the exit hooks of a test binary, which take up to a second
	}
	initialized.Store(true)
}

// server is the supervisor process. One goroutine owns it.
type server struct {
	wire        *wire
	processTree processTree
	sandbox     sandbox.Sandbox
	running     map[int]child // by process id
	settling    []int         // the requests that wait for the last descendant
}

type child struct {
	request int
	exited  chan struct{}
}

// received is a request with the files that came with it.
type received struct {
	request
	files []int
}

// serve handles requests until its socket closes, however that comes about, and
// then leaves no descendant behind.
func serve(mark string) error {
	runtime.LockOSThread() // the main thread stays outside every sandbox
	if err := errors.Join(adoptOrphans(), hideFiles()); err != nil {
		return err
	}
	w, err := newWire(supervisorSocket)
	if err != nil {
		return err
	}
	s := &server{wire: w, running: map[int]child{}, processTree: processTree{root: os.Getpid(), mark: mark}}
	defer s.sandbox.Close()

	// Caught, not ignored: commands would inherit an ignored signal.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
	exits := make(chan os.Signal, 1)
	signal.Notify(exits, syscall.SIGCHLD)
	requests := make(chan received)
	go receive(w, requests)
	for {
		var poll <-chan time.Time
		if !subreaper && len(s.settling) > 0 || s.sandbox.Renews() {
			poll = time.After(pollInterval)
		}
		select {
		case req, ok := <-requests:
			if !ok {
				return s.sweep()
			}
			s.handle(req)
		case <-exits:
		case <-poll:
			s.sandbox.Renew()
		}
		if s.reap() {
			for _, id := range s.settling {
				s.answer(reply{ID: id}, nil)
			}
			s.settling = nil
		}
	}
}

func receive(w *wire, requests chan<- received) {
	defer close(requests)
	for {
		var req received
		ok := w.decoder.Decode(&req.request) == nil
		if ok && req.Verb == verbRun {
			req.files, ok = w.takeFiles(3)
		}
		if !ok || req.Verb == verbQuit {
			return
		}
		requests <- req
	}
}

func (s *server) handle(req received) {
	switch req.Verb {
	case verbHello:
		s.answer(reply{ID: req.ID}, nil)
	case verbProbe:
		system, err := sandbox.Probe(runCanary)
		s.answer(reply{ID: req.ID, System: system}, err)
	case verbRun:
		s.start(req)
	case verbStop:
		for pid, c := range s.running {
			if c.request == req.Target {
				_ = syscall.Kill(pid, syscall.SIGTERM)
				_ = syscall.Kill(pid, syscall.SIGCONT)
			}
		}
	case verbSettle:
		s.settling = append(s.settling, req.ID)
	case verbSweep:
		s.answer(reply{ID: req.ID}, s.sweep())
	}
}

// sweep kills every descendant, and then removes the sandbox's copies of login files.
func (s *server) sweep() error {
	defer s.sandbox.Sweep()
	return s.processTree.end(s.reap)
}

func (s *server) answer(r reply, err error) {
	if err != nil {
		r.Err = err.Error()
	}
	_ = s.wire.send(r) // a dead engine shows as the end of its requests
}

// start forks the command from a thread of its own, which takes on the sandbox
// first and is thrown away when the command has exited.
func (s *server) start(req received) {
	c := child{request: req.ID, exited: make(chan struct{})}
	var pid int
	started := make(chan error)
	go func() {
		runtime.LockOSThread()
		var err error
		pid, err = s.fork(req)
		started <- err
		if err == nil {
			<-c.exited // Pdeathsig kills the command when this thread ends
		}
	}()
	err := <-started
	for _, fd := range req.files {
		_ = syscall.Close(fd)
	}
	switch {
	case errors.Is(err, syscall.ENOENT):
		s.answer(reply{ID: req.ID, Code: codeNotFound}, err)
	case err != nil:
		s.answer(reply{ID: req.ID, Code: codeCannotRun}, err)
	default:
		s.running[pid] = c
		if !subreaper {
			s.processTree.sessions = append(s.processTree.sessions, pid)
		}
		s.answer(reply{ID: req.ID, Started: pid}, nil)
	}
}

func (s *server) fork(req received) (int, error) {
	l := req.Launch
	c := sandbox.Command{Path: l.Path, Argv: l.Argv, Env: l.Env}
	if l.Means != "" {
		if err := s.sandbox.Enter(l.Means, l.Confine, &c); err != nil {
			return 0, fmt.Errorf("confine %s (--no-sandbox runs without): %s", l.Argv[0], err.Error())
		}
	}
	pid, err := syscall.ForkExec(c.Path, c.Argv, &syscall.ProcAttr{
		Dir:   l.Dir,
		Env:   Command{Env: append(c.Env, markName+"="+s.processTree.mark)}.environ(),
		Files: []uintptr{uintptr(req.files[0]), uintptr(req.files[1]), uintptr(req.files[2])},
		Sys:   commandAttr(),
	})
	if err != nil {
		return 0, fmt.Errorf("start %s in %s: %w", l.Argv[0], l.Dir, err)
	}
	return pid, nil
}

// reap collects the children that have exited, and reports whether no descendant is left.
func (s *server) reap() (idle bool) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if errors.Is(err, syscall.ECHILD) {
			return subreaper || s.processTree.allGone()
		}
		if pid == 0 {
			return false
		}
		if c, ok := s.running[pid]; ok {
			delete(s.running, pid)
			s.answer(reply{ID: c.request, Code: exitCode(status)}, nil)
			close(c.exited)
		}
	}
}

// hideFiles sets close-on-exec on every inherited descriptor, so that no command gets the shared lock.
func hideFiles() error {
	dir, err := os.Open(descriptorDir)
	if err != nil {
		return err
	}
	defer func() { _ = dir.Close() }()
	names, err := dir.Readdirnames(0)
	for _, name := range names {
		if fd, err := strconv.Atoi(name); err == nil && fd >= supervisorSocket {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}
