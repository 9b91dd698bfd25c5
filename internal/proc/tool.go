package proc

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"ralph/internal/text"
)

const (
	// grace is the time between SIGTERM and SIGKILL.
	grace = 3 * time.Second
	// stderrLimit bounds what an ExitError carries.
	stderrLimit = 8 << 10
)

// ExitError reports a tool that ran and failed.
type ExitError struct {
	Argv   []string
	Code   int    // 128+n for signal n
	Stderr string // its end, trimmed
}

func (e *ExitError) Error() string {
	return e.Argv[0] + ": " + cmp.Or(e.Stderr, fmt.Sprintf("exit status %d", e.Code))
}

// Run runs a trusted tool to its end. The tool has a session of its own, so
// Ctrl+C never cuts it off half way and it cannot stop to ask on the terminal.
// A missing program is an error that wraps [exec.ErrNotFound].
func Run(ctx context.Context, c Command) error {
	t, err := newTool(ctx, c)
	if err != nil {
		return err
	}
	if err = t.start(); err == nil {
		err = t.cmd.Wait()
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return t.explain(err)
}

// Output is like [Run], and returns standard output, even if the tool fails.
func Output(ctx context.Context, c Command) ([]byte, error) {
	var stdout bytes.Buffer
	c.Stdout = &stdout
	err := Run(ctx, c)
	return stdout.Bytes(), err
}

// Interactive runs a program that needs the terminal, such as an editor. It
// stays in our process group, and streams left nil are ours.
func Interactive(ctx context.Context, c Command) error {
	t, err := newTool(ctx, c)
	if err != nil {
		return err
	}
	cmd := t.cmd
	cmd.SysProcAttr = nil
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.Stdin = cmp.Or(c.Stdin, io.Reader(os.Stdin))
	cmd.Stdout = cmp.Or(c.Stdout, io.Writer(os.Stdout))
	cmd.Stderr = cmp.Or(c.Stderr, io.Writer(os.Stderr))
	return t.explain(cmd.Run())
}

// Pipe is a coprocess: writes go to its standard input, and reads come from its
// standard output.
type Pipe struct {
	io.Writer
	*bufio.Reader
	close     func() error
	terminate func() error
}

// Open starts a trusted tool as a coprocess. The command's Stdin and Stdout must be nil.
func Open(c Command) (*Pipe, error) {
	t, err := newTool(context.Background(), c)
	if err != nil {
		return nil, err
	}
	in, err := t.cmd.StdinPipe()
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", c.Argv[0], err)
	}
	out, err := t.cmd.StdoutPipe()
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", c.Argv[0], err)
	}
	if err := t.start(); err != nil {
		return nil, err
	}
	p := &Pipe{Writer: in, Reader: bufio.NewReaderSize(out, 64<<10), terminate: t.cmd.Cancel}
	p.close = sync.OnceValue(func() error {
		_ = in.Close()
		go func() { _, _ = io.Copy(io.Discard, out) }() // unread output must not hold it up
		defer AfterFunc(grace, func() { _ = t.cmd.Process.Kill() })()
		return t.explain(t.cmd.Wait())
	})
	return p, nil
}

// Terminate sends SIGTERM to the coprocess and all that it started, and closes
// it. It may be called during a read, which then fails, but not after Close.
func (p *Pipe) Terminate() {
	_ = p.terminate() // it may have exited
	_ = p.close()
}

// Close ends the coprocess's input and waits for it; a failure is an *ExitError.
func (p *Pipe) Close() error { return p.close() }

var shared struct {
	sync.RWMutex
	files []*os.File
}

// Share makes every tool and supervisor that starts later inherit f, so that a lock on f is released only once they too
// have exited. Agents and gates never get it. Call unshare before closing f.
func Share(f *os.File) (unshare func()) {
	shared.Lock()
	defer shared.Unlock()
	shared.files = append(shared.files, f)
	return func() {
		shared.Lock()
		defer shared.Unlock()
		shared.files = slices.DeleteFunc(shared.files, func(other *os.File) bool { return other == f })
	}
}

// start starts the tool with the shared files, none of which can be closed meanwhile.
func (t *tool) start() error {
	shared.RLock()
	defer shared.RUnlock()
	t.cmd.ExtraFiles = slices.Concat(t.cmd.ExtraFiles, shared.files)
	return t.cmd.Start()
}

type tool struct {
	cmd    *exec.Cmd
	stderr *text.TailWriter
}

func newTool(ctx context.Context, c Command) (*tool, error) {
	env := c.environ()
	path, err := c.program(env)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, path)
	t := &tool{cmd: cmd, stderr: &text.TailWriter{Limit: stderrLimit}}
	cmd.Args, cmd.Dir, cmd.Env = c.Argv, c.Dir, env
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Stdin, c.Stdout, t.stderr
	if c.Stderr != nil {
		// The two streams are copied side by side, and may share a writer.
		var mu sync.Mutex
		cmd.Stderr = io.MultiWriter(t.stderr, lockedWriter{&mu, c.Stderr})
		if c.Stdout != nil {
			cmd.Stdout = lockedWriter{&mu, c.Stdout}
		}
	}
	cmd.ExtraFiles = c.Inherit
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = grace
	return t, nil
}

// explain converts an error of Wait to an *ExitError. A tool that succeeded but left a daemon holding its pipes has not
// failed.
func (t *tool) explain(err error) error {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, _ := exit.Sys().(syscall.WaitStatus)
		return &ExitError{Argv: t.cmd.Args, Code: exitCode(status), Stderr: strings.TrimSpace(t.stderr.String())}
	}
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return err
}

func exitCode(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

type lockedWriter struct {
	mu *sync.Mutex
	w  io.Writer
}

func (l lockedWriter) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.w.Write(p)
}
