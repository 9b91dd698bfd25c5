package proc

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"ralph/internal/sandbox"
)

// TestMain doubles as a small engine, which runs one script under a supervisor.
func TestMain(m *testing.M) {
	Init()
	script := os.Getenv("ENGINE_SCRIPT")
	if script == "" {
		os.Exit(m.Run())
	}
	if lock, err := os.Open(os.Getenv("ENGINE_LOCK")); err == nil && syscall.Flock(int(lock.Fd()), syscall.LOCK_EX) == nil {
		Share(lock)
	}
	k := NewSupervisor(sandbox.Policy{})
	code, err := k.Run(context.Background(), Command{Argv: Shell(script), Stdout: os.Stdout, Stderr: os.Stdout})
	if err := errors.Join(err, k.Close()); err != nil {
		panic(err)
	}
	syscall.Exit(code)
}

func newSupervisor(t testing.TB) *Supervisor {
	k := NewSupervisor(sandbox.Policy{})
	t.Cleanup(func() {
		if err := k.Close(); err != nil {
			t.Error(err)
		}
	})
	return k
}

func sh(t testing.TB, k *Supervisor, dir, script string) (string, int) {
	t.Helper()
	var out bytes.Buffer
	code, err := k.Run(t.Context(), Command{Argv: Shell(script), Dir: dir, Stdout: &out, Stderr: &out})
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(out.String()), code
}

// orphan leaves a process in a process group of its own whose parent has died,
// and on Linux in a session of its own too. It prints its id.
const orphan = `(set -m; $(command -v setsid) sh -c 'echo $$ >pid.new; mv pid.new pid; exec sleep 600' &) >/dev/null 2>&1
until [ -e pid ]; do sleep 0.01; done; cat pid; `

func running(t *testing.T, id string) bool {
	t.Helper()
	pid, err := strconv.Atoi(strings.Fields(id)[0])
	if err != nil {
		t.Fatalf("no process id in %q", id)
	}
	table, err := processTable()
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range table {
		if p.pid == pid {
			return true
		}
	}
	return false
}

func TestRunReportsHowACommandEnded(t *testing.T) {
	t.Parallel()
	k, dir := newSupervisor(t), t.TempDir()
	for _, c := range []struct {
		argv   []string
		code   int
		output string
	}{
		{Shell("echo a; echo b >&2; echo c; exit 3"), 3, "a\nb\nc\n"},
		{Shell("kill -TERM $$"), 143, ""},
		{[]string{"no-such-program"}, 127, "no-such-program"},
		{[]string{"./missing"}, 127, "no such file"},
		{[]string{os.DevNull}, 126, "permission denied"},
		{[]string{"printf", "%s", "\xff"}, 0, "\xff"},
		{Shell("(: </dev/tty) 2>/dev/null || echo no terminal"), 0, "no terminal"},
	} {
		var out bytes.Buffer
		code, err := k.Run(t.Context(), Command{Argv: c.argv, Dir: dir, Stdout: &out, Stderr: &out})
		if code != c.code || err != nil || !strings.Contains(out.String(), c.output) {
			t.Errorf("%q = %d, %v, %q; want %d, %q", c.argv, code, err, &out, c.code, c.output)
		}
	}
}

func TestLargeInputAndEnvironmentPassThrough(t *testing.T) {
	t.Parallel()
	big := strings.Repeat("x", 100_000)
	var out bytes.Buffer
	_, err := newSupervisor(t).Run(t.Context(), Command{
		Argv: Shell(`cat; printf %s "$A$B$C"`), Stdin: strings.NewReader(big + big), Stdout: &out,
		Env: []string{"PATH=" + os.Getenv("PATH"), "A=" + big, "B=" + big, "C=old", "C=" + big},
	})
	if err != nil || out.Len() != 5*len(big) {
		t.Errorf("got %d bytes, %v; want %d", out.Len(), err, 5*len(big))
	}
}

type slowWriter struct{ n int }

func (w *slowWriter) Write(p []byte) (int, error) {
	time.Sleep(linger + linger/2)
	w.n += len(p)
	return len(p), nil
}

func TestOpenPipesHoldNothingUpAndLoseNothing(t *testing.T) {
	t.Parallel()
	k, dir := newSupervisor(t), t.TempDir()
	endless, _ := io.Pipe()
	defer func() { _ = endless.Close() }()
	var out slowWriter
	_, err := k.Run(t.Context(), Command{Dir: dir, Stdin: endless, Stdout: &out, Argv: Shell(
		`(until [ -e go ]; do sleep 0.01; done; head -c 200000 /dev/zero && touch survived) & head -c 90000 /dev/zero`)})
	if err != nil || out.n != 90000 {
		t.Fatalf("got %d bytes, %v; want 90000", out.n, err)
	}
	sh(t, k, dir, "touch go")
	if err := k.Settle(t.Context()); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join(dir, "survived")); err != nil || out.n != 90000 {
		t.Errorf("the child should write on, unheard: %v, %d bytes", err, out.n)
	}
}

func TestSweepEndsWhatLeftItsSession(t *testing.T) {
	t.Parallel()
	k, other := newSupervisor(t), newSupervisor(t)
	pid, _ := sh(t, k, t.TempDir(), orphan)
	bystander, _ := sh(t, other, t.TempDir(), orphan)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if err := k.Settle(ctx); !errors.Is(err, context.DeadlineExceeded) || !running(t, pid) {
		t.Fatalf("Settle = %v with the orphan running", err)
	}
	if err := k.Sweep(); err != nil || running(t, pid) || !running(t, bystander) {
		t.Errorf("Sweep = %v; orphan runs: %v, another supervisor's: %v", err, running(t, pid), running(t, bystander))
	}
}

// cancelOnLine cancels a context at the first output.
type cancelOnLine struct {
	out    strings.Builder
	cancel func()
}

func (c *cancelOnLine) Write(p []byte) (int, error) {
	defer c.cancel()
	return c.out.Write(p)
}

func TestCancelTermsTheMainProcessAloneThenEndsAll(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		trap, says string
		code       int
	}{
		"polite":   {`trap 'kill -0 $(cat pid) && echo child lives; exit 7' TERM; `, "child lives", 7},
		"stubborn": {`trap '' TERM; `, "", 137},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cause := errors.New("timed out")
			ctx, cancel := context.WithCancelCause(t.Context())
			w := &cancelOnLine{cancel: func() { cancel(cause) }}
			code, err := newSupervisor(t).Run(ctx, Command{Argv: Shell(c.trap + orphan + "sleep 600 & wait"), Dir: t.TempDir(), Stdout: w})
			if out := w.out.String(); code != c.code || !errors.Is(err, cause) || !strings.Contains(out, c.says) || running(t, out) {
				t.Errorf("Run = %d, %v, %q; orphan runs: %v", code, err, out, running(t, out))
			}
		})
	}
}

func TestACommandThatTurnsOnItsSupervisorHangsNothing(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]int{"kill -KILL $PPID; sleep 600": 137, "kill -STOP $PPID": 0, "kill -TERM $PPID; kill -INT $PPID": 0} {
		k := newSupervisor(t)
		pid, code := sh(t, k, t.TempDir(), orphan+script)
		if err := k.Sweep(); err != nil || code != want || running(t, pid) {
			t.Errorf("%s: code %d, Sweep %v, orphan runs: %v", script, code, err, running(t, pid))
		}
		if out, _ := sh(t, k, "", "echo again"); out != "again" {
			t.Errorf("%s: the next command said %q", script, out)
		}
	}
}

func TestTheLockOfAKilledEngineIsFreeOnlyOnceItsDescendantsAreGone(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	lock, err := os.Create(filepath.Join(dir, "lock"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = lock.Close() }()
	self, _ := os.Executable()
	engine := exec.Command(self)
	engine.Dir = dir
	engine.Env = append(os.Environ(), "ENGINE_LOCK="+lock.Name(),
		`ENGINE_SCRIPT=for fd in 3 4 5; do [ /dev/fd/$fd -ef lock ] && echo inherited; done; `+orphan+"sleep 600")
	stdout, _ := engine.StdoutPipe()
	if err := engine.Start(); err != nil {
		t.Fatal(err)
	}
	pid, _ := bufio.NewReader(stdout).ReadString('\n')
	_ = engine.Process.Kill()
	_ = engine.Wait()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil || running(t, pid) {
		t.Errorf("flock = %v; orphan runs: %v", err, running(t, pid))
	}
}

func BenchmarkSupervisor(b *testing.B) {
	k := newSupervisor(b)
	for b.Loop() {
		if code, err := k.Run(b.Context(), Command{Argv: []string{"true"}, Stdout: io.Discard}); code != 0 || errors.Join(err, k.Sweep()) != nil {
			b.Fatal(code, err)
		}
	}
}
