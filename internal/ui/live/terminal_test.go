package live

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"

	"ralph/internal/control"
	"ralph/internal/journal"
	"ralph/internal/ui"
	"ralph/internal/ui/uitest"
)

// patience bounds a wait, so that a failure shows the screen instead of hanging.
const patience = 2 * time.Minute

// TestMain makes this binary the view when it is started on a terminal by watch.
func TestMain(m *testing.M) {
	if home := os.Getenv("VIEW_HOME"); home != "" {
		view(journal.Home(home))
		return
	}
	m.Run()
}

// view plays the engine's part: it tells of each request on descriptor 3, and ends when told to stop now.
func view(home journal.Home) {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	asked := os.NewFile(3, "asked")
	fmt.Println("suits:", Suits())
	show := Run
	if os.Getenv("VIEW_VISIT") != "" {
		show = Visit
	}
	err := show(ctx, home, os.Getenv("VIEW_RUN"), func(r control.Request) (string, error) {
		words := ui.Join(" ", string(r.Verb), strings.Join(r.Items, " "), strings.ReplaceAll(r.Text, "\n", "|"))
		switch {
		case os.Getenv("VIEW_DEAF") != "":
			return "", errors.New("the engine does not answer")
		case words == "accept US-005":
			return "", errors.New("the gates of US-005 are red")
		case r.Verb == control.StopNow:
			defer stop()
		}
		_, err := fmt.Fprintln(asked, words)
		return "Done: " + words, err
	})
	fmt.Println("ended:", err)
	<-ctx.Done() // a session's leader that exits at once may take its last words with it
}

// A terminal is a real pseudo-terminal with the view on it. It answers no query.
type terminal struct {
	tb      testing.TB
	view    *exec.Cmd
	pty     *os.File
	asked   *bufio.Scanner
	changed chan struct{}

	mu     sync.Mutex
	screen *vt.Emulator
	raw    []byte
}

func watch(tb testing.TB, run *uitest.Run, env ...string) *terminal {
	tb.Helper()
	asked, tell, err := os.Pipe()
	must(tb, err)
	defer tell.Close()
	must(tb, asked.SetDeadline(time.Now().Add(2*patience)))
	t := &terminal{tb: tb, asked: bufio.NewScanner(asked), changed: make(chan struct{}, 1), screen: vt.NewEmulator(80, 24)}
	t.view = exec.CommandContext(tb.Context(), os.Args[0])
	t.view.Env = append([]string{"TERM=xterm-256color", "VIEW_HOME=" + string(run.Home), "VIEW_RUN=" + run.ID}, env...)
	t.view.ExtraFiles = []*os.File{tell}
	var tty *os.File
	t.pty, tty, err = pty.Open()
	must(tb, err)
	t.view.Stdin, t.view.Stdout, t.view.Stderr = tty, tty, tty
	t.view.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	must(tb, errors.Join(pty.Setsize(t.pty, &pty.Winsize{Cols: 80, Rows: 24}), t.view.Start()))
	tb.Cleanup(func() { _, _, _, _ = t.view.Wait(), tty.Close(), t.pty.Close(), asked.Close() })
	go func() { _, _ = io.Copy(io.Discard, t.screen) }() // its answers
	go func() { _, _ = io.Copy(t, t.pty) }()
	return t
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func (t *terminal) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	select {
	case t.changed <- struct{}{}:
	default:
	}
	t.raw = append(t.raw, p...)
	return t.screen.Write(p)
}

// until waits for a screen that passes a test, and returns it.
func (t *terminal) until(what string, ok func(screen string) bool) string {
	t.tb.Helper()
	for deadline := time.After(patience); ; {
		t.mu.Lock()
		screen := t.screen.String()
		t.mu.Unlock()
		if ok(screen) {
			return screen
		}
		select {
		case <-t.changed:
		case <-deadline:
			t.tb.Fatalf("the screen never showed %s:\n%s", what, screen)
		}
	}
}

func (t *terminal) shows(parts ...string) string {
	t.tb.Helper()
	return t.until(fmt.Sprintf("%q", parts), func(screen string) bool {
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(screen, part) })
	})
}

func (t *terminal) press(keys string) {
	t.tb.Helper()
	_, err := t.pty.WriteString(keys)
	must(t.tb, err)
}

// asks presses keys, and checks the request that the engine gets.
func (t *terminal) asks(keys, want string) {
	t.tb.Helper()
	if t.press(keys); !t.asked.Scan() || t.asked.Text() != want {
		t.tb.Fatalf("%q asked for %q, want %q", keys, t.asked.Text(), want)
	}
}

func (t *terminal) resize(width, height int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.screen.Resize(width, height)
	must(t.tb, pty.Setsize(t.pty, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}))
}

func shop(tb testing.TB) *uitest.Run {
	run := uitest.New(tb, time.Now().Add(-uitest.ShopTakes))
	run.Shop("", "")
	run.Live()
	return run
}
