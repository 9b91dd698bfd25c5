package e2e

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"ralph/internal/journal"
)

// pausing defines pause for a script: it tells the test, and waits to be resumed.
const pausing = `pause() { echo > "$OUT/paused"; read -r _ < "$OUT/resumed"; }
`

// hung is how long a test waits before it calls something a hang.
const hung = 4 * time.Minute

// An ongoing is a ralph that a test acts on while it runs.
type ongoing struct {
	*project
	cmd     *exec.Cmd
	output  strings.Builder // whole once exited is closed
	exited  chan struct{}
	paused  chan struct{}
	resumed *os.File
}

// launch starts ralph, as a terminal does, in a process group of its own.
func (p *project) launch(args ...string) *ongoing {
	p.t.Helper()
	return p.launchCommand(p.command("ralph", args...))
}

// launchCommand is launch for a command that becomes ralph.
func (p *project) launchCommand(cmd *exec.Cmd) *ongoing {
	p.t.Helper()
	o := &ongoing{project: p, cmd: cmd, exited: make(chan struct{}), paused: make(chan struct{}, 64)}
	pauses := bufio.NewScanner(p.namedPipe("paused"))
	go func() {
		for pauses.Scan() {
			o.paused <- struct{}{}
		}
	}()
	o.resumed = p.namedPipe("resumed")
	o.cmd.Stdout, o.cmd.Stderr, o.cmd.SysProcAttr = &o.output, &o.output, &syscall.SysProcAttr{Setpgid: true}
	must(p.t, o.cmd.Start())
	go func() {
		_ = o.cmd.Wait()
		close(o.exited)
	}()
	p.t.Cleanup(func() {
		_ = o.cmd.Process.Kill()
		<-o.exited
	})
	return o
}

// namedPipe makes a pipe in $OUT, with both ends open until the test is over.
func (p *project) namedPipe(name string) *os.File {
	p.t.Helper()
	name = filepath.Join(p.root, "out", name)
	must(p.t, os.RemoveAll(name))
	must(p.t, syscall.Mkfifo(name, 0o600))
	pipe, err := os.OpenFile(name, os.O_RDWR, 0)
	must(p.t, err)
	p.t.Cleanup(func() { _ = pipe.Close() })
	return pipe
}

// awaitPause returns when a script has called pause.
func (o *ongoing) awaitPause() {
	o.t.Helper()
	select {
	case <-o.paused:
	case <-o.exited:
		o.t.Fatalf("ralph ended before the pause:\n%s", &o.output)
	case <-time.After(hung):
		o.t.Fatal("nothing paused")
	}
}

// awaitEvent returns when the journal has an event whose text holds text.
func (o *ongoing) awaitEvent(text string) {
	o.t.Helper()
	ctx, cancel := context.WithTimeout(o.t.Context(), hung)
	defer cancel()
	home, seen := journal.HomeIn(filepath.Join(o.dir, ".git")), false
	note := func(e journal.Event) { seen = seen || strings.Contains(e.Text, text) }
	if must(o.t, journal.Follow(ctx, home.Dir(home.Runs()[0].ID), note, func() bool { return !seen })); !seen {
		o.t.Fatalf("the journal never said %q", text)
	}
}

func (o *ongoing) resume() {
	o.t.Helper()
	_, err := o.resumed.WriteString("\n")
	must(o.t, err)
}

// signal signals ralph's whole process group.
func (o *ongoing) signal(sig syscall.Signal) {
	o.t.Helper()
	must(o.t, syscall.Kill(-o.cmd.Process.Pid, sig))
}

// wait returns all that ralph printed. It must exit with code, which is -1 if it was killed.
func (o *ongoing) wait(code int) string {
	o.t.Helper()
	select {
	case <-o.exited:
	case <-time.After(hung):
		o.signal(syscall.SIGQUIT) // for its stacks
		<-o.exited
	}
	if got := o.cmd.ProcessState.ExitCode(); got != code {
		o.t.Fatalf("exit %d, want %d\n%s", got, code, &o.output)
	}
	return o.output.String()
}

// holds fails the test unless every line of script succeeds. Its shell has
// `is WANT COMMAND...`, for a command's whole output.
func (p *project) holds(script string) {
	p.t.Helper()
	p.holdsWith("", script)
}

// holdsWith is holds with more shell functions.
func (p *project) holdsWith(functions, script string) {
	p.t.Helper()
	whole := functions + `is() { want=$1; shift; got=$("$@") && [ "$got" = "$want" ] || { echo "got: $got"; false; }; }` + "\n"
	for i, line := range strings.Split(script, "\n") {
		if strings.TrimSpace(line) != "" {
			whole += fmt.Sprintf("{ %s\n} || { cat <<'END%d'\nfailed: %[1]s\nEND%[2]d\nexit 1; }\n", line, i)
		}
	}
	if out, err := p.command("sh", "-c", whole).CombinedOutput(); err != nil {
		p.t.Fatalf("%s%s", out, p.sh("git status --short --branch 2>&1 && git log --all --oneline --decorate --graph 2>&1 || true"))
	}
}

// says fails the test unless output has each of the texts.
func says(t *testing.T, output string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Errorf("no %q in:\n%s", text, output)
		}
	}
}

// storyPlan returns a prd.json with an open story for each id, a line each. Its branch is ralph/demo.
func storyPlan(ids ...string) string {
	for i, id := range ids {
		ids[i] = fmt.Sprintf(`{"id": %q, "title": "Story %[1]s", "passes": false}`, id)
	}
	return "{\"project\": \"demo\", \"userStories\": [\n" + strings.Join(ids, ",\n") + "\n]}\n"
}
