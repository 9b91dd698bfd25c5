package fleet

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
)

// hangTime ends a test that would otherwise wait for ever.
const hangTime = 2 * time.Minute

// A rig is a project, a bare remote and a real Temporal server on loopback.
type rig struct {
	testing.TB
	root, dir, remote, address string
	out                        string // where agents leave notes: $OUT
	env                        []string
	server                     *process
}

// standIn speaks as much of Claude Code's protocol as a conversation needs. It
// can resume one only in the home and the folder where that began, as the real
// one. It notes each turn in $OUT/turns, and sources $OUT/agent.sh.
const standIn = `#!/bin/sh
prompt=$(cat) session=s$$ resumed= promise=NEXT
while [ $# -gt 0 ]; do [ "$1" = --resume ] && session=$2 resumed=yes; shift; done
[ -z "$resumed" ] || [ "$(cat "$HOME/.claude/projects/$session")" = "$PWD" ] || exit 1
mkdir -p "$HOME/.claude/projects"; echo "$PWD" > "$HOME/.claude/projects/$session"
echo '{"type":"system","subtype":"init","session_id":"'$session'"}'
tool() { echo '{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Bash","input":{"command":"'"$1"'"}}]}}'; }
await() { until [ -e "$OUT/$1" ]; do sleep 0.05; done; }
echo "$RALPH_ITEM $WORKER $RALPH_LANE ${resumed:-no}" >> "$OUT/turns"
. "$OUT/agent.sh"
printf '%s\n' '{"type":"result","result":"Said on '$WORKER'.\n<promise>'$promise'</promise>"}'
`

// newRig makes a project with items I-1 to I-n, each done once it has its file.
// Its gate is red while a file is called bad. No server runs yet.
func newRig(t testing.TB, items int, agent string) *rig {
	t.Helper()
	if os.Getenv("RALPH_TEST_TEMPORAL") == "" {
		t.Skip("no Temporal server: set RALPH_TEST_TEMPORAL to the path of the temporal program")
	}
	must(t, install())
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	port, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	r := &rig{TB: t, root: root, dir: root + "/project", remote: root + "/remote.git", out: root + "/out", address: port.Addr().String()}
	must(t, port.Close())
	r.env = r.machine("coordinator")
	var stories []string
	for i := range items {
		stories = append(stories, fmt.Sprintf(`{"id": "I-%d", "title": "Quaint title %[1]d", "passes": false}`, i+1))
	}
	r.write("project/prd.json", `{"project": "demo", "userStories": [`+"\n"+strings.Join(stories, ",\n")+"]}\n")
	r.write("project/test.sh", "echo \"gated on $WORKER\"\ntest ! -e bad\n")
	r.write("coordinator/.gitconfig", "[user]\n\tname = Test\n\temail = test@example.com\n")
	r.write("out/agent.sh", agent)
	r.write("agents/claude", standIn)
	r.sh("git init -q -b main && git add -A && git commit -q -m start && git init -q --bare " + r.remote)
	return r
}

// machine returns the whole environment of a process with a home and a cache of its own.
func (r *rig) machine(name string) []string {
	home := filepath.Join(r.root, name)
	must(r, os.MkdirAll(home+"/tmp", 0o755))
	return []string{"PATH=" + bin, "HOME=" + home, "TMPDIR=" + home + "/tmp", "OUT=" + r.out, "GIT_CONFIG_NOSYSTEM=1", "GORACE=atexit_sleep_ms=0 halt_on_error=1"}
}

func (r *rig) write(name, content string) {
	name = filepath.Join(r.root, name)
	must(r, errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(content), 0o755)))
}

// note returns a file of $OUT, or "".
func (r *rig) note(name string) string {
	content, _ := os.ReadFile(filepath.Join(r.out, name))
	return string(content)
}

// turns returns, for each turn so far: item, worker, lane, and whether it resumed a conversation.
func (r *rig) turns() (turns [][]string) {
	for line := range strings.Lines(r.note("turns")) {
		turns = append(turns, strings.Fields(line))
	}
	return turns
}

func (r *rig) until(what string, ready func() bool) {
	r.Helper()
	for limit := time.Now().Add(hangTime); !ready(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(limit) {
			r.Fatalf("never happened: %s", what)
		}
	}
}

func (r *rig) untilTurns(n int) {
	r.Helper()
	r.until(fmt.Sprint(n, " turns"), func() bool { return len(r.turns()) >= n })
}

func (r *rig) expectTurns(n int) {
	r.Helper()
	if turns := r.turns(); len(turns) != n {
		r.Errorf("turns %q, want %d", turns, n)
	}
}

func (r *rig) journal() (all string) {
	files, _ := filepath.Glob(r.root + "/project/.git/ralph/*/*/journal*")
	for _, file := range files {
		content, _ := os.ReadFile(file)
		all += string(content)
	}
	return all
}

func (r *rig) untilJournal(text string) {
	r.Helper()
	r.until(text+" in the journal", func() bool { return strings.Contains(r.journal(), text) })
}

// sh runs a script in the project, which must succeed.
func (r *rig) sh(script string) string {
	r.Helper()
	return strings.TrimSpace(r.start(r.env, filepath.Join(bin, "sh"), "-ec", script).exits(0))
}

// A process is a program that the test started, and ends by its id.
type process struct {
	*rig
	cmd    *exec.Cmd
	output string // a file
	done   chan struct{}
}

func (r *rig) start(env []string, argv ...string) *process {
	r.Helper()
	file, err := os.CreateTemp(r.root, "output")
	must(r, err)
	defer file.Close()
	p := &process{rig: r, cmd: exec.Command(argv[0], argv[1:]...), output: file.Name(), done: make(chan struct{})}
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = r.dir, env, file, file
	must(r, p.cmd.Start())
	go func() {
		defer close(p.done)
		_ = p.cmd.Wait()
	}()
	r.Cleanup(func() {
		p.end(syscall.SIGKILL)
		if r.Failed() && p != r.server && filepath.Base(argv[0]) != "sh" {
			r.Logf("%q:\n%s", argv[1:], p.said())
		}
	})
	return p
}

func (p *process) said() string {
	content, _ := os.ReadFile(p.output)
	return string(content)
}

func (p *process) says(text string) {
	p.Helper()
	p.until(fmt.Sprintf("the words %q", text), func() bool {
		select {
		case <-p.done:
			p.expect(p.said(), text)
			return true
		default:
			return strings.Contains(p.said(), text)
		}
	})
}

func (p *process) end(signal syscall.Signal) {
	_ = p.cmd.Process.Signal(signal) // it may have ended
	<-p.done
}

// exits waits for the process to end with code, and returns all that it printed.
func (p *process) exits(code int) string {
	p.Helper()
	select {
	case <-p.done:
	case <-time.After(hangTime):
		p.Fatalf("%q never ended", p.cmd.Args)
	}
	if got := p.cmd.ProcessState.ExitCode(); got != code {
		p.Fatalf("%q: exit %d, want %d\n%s", p.cmd.Args, got, code, p.said())
	}
	return p.said()
}

// serve starts the server, which keeps its state from one start to the next.
func (r *rig) serve() *rig {
	r.Helper()
	_, port, _ := net.SplitHostPort(r.address)
	r.server = r.start(r.machine("server"), os.Getenv("RALPH_TEST_TEMPORAL"), "server", "start-dev", "--headless", "--ip", "127.0.0.1",
		"--port", port, "--db-filename", r.root+"/temporal.db", "--sqlite-pragma", "journal_mode=WAL", "--sqlite-pragma", "synchronous=NORMAL")
	r.server.says(":" + port)
	return r
}

// worker starts a worker with the stand-in agent, and $WORKER set to its name.
// An argument of the form NAME=value is for its environment.
func (r *rig) worker(name string, args ...string) *process {
	r.Helper()
	env := append(r.machine(name), "WORKER="+name, "PATH="+r.root+"/agents:"+bin)
	argv := []string{filepath.Join(bin, "ralph-fleet"), "worker", "--temporal", r.address}
	for _, arg := range args {
		if strings.Contains(arg, "=") {
			env = append(env, arg)
		} else {
			argv = append(argv, arg)
		}
	}
	p := r.start(env, argv...)
	p.says("is ready")
	return p
}

// run starts the coordinator. Later flags override the usual ones.
func (r *rig) run(args ...string) *process {
	r.Helper()
	return r.start(r.env, append([]string{
		filepath.Join(bin, "ralph-fleet"), "run", "prd.json", "--temporal", r.address, "--git-remote", r.remote,
		"--agent", "claude", "--gate", "sh test.sh", "--no-validate",
	}, args...)...)
}

func (r *rig) expect(got string, wants ...string) {
	r.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			r.Fatalf("no %q in:\n%s", want, got)
		}
	}
}

// landedOnce checks that the run is complete, with one commit and one attempt
// for each item, that the branch can be proved again, and that no ref is left.
func (r *rig) landedOnce() {
	r.Helper()
	var status struct {
		State string
		Items []struct {
			ID, State string
			Attempts  int
		}
	}
	must(r, json.Unmarshal([]byte(r.sh("ralph status --json")), &status))
	if status.State != "complete" || len(status.Items) == 0 {
		r.Fatalf("status: %+v", status)
	}
	var want []string
	for _, it := range status.Items {
		if want = append(want, it.ID+".txt"); it.State != "done" || it.Attempts != 1 {
			r.Errorf("%+v, want it done in one attempt", it)
		}
	}
	got := strings.Fields(r.sh("git log --format= --name-only --relative main..HEAD -- ':(glob)I-*.txt'"))
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		r.Errorf("the commits touch %q, want each of %q once", got, want)
	}
	r.expect(r.sh("ralph verify"), fmt.Sprintf("\n%d commit", len(want)))
	if left := r.sh("git for-each-ref " + fleetRefs + "; git ls-remote " + r.remote); left != "" {
		r.Errorf("refs are left:\n%s", left)
	}
}

// history returns all that Temporal has recorded of every workflow, as text.
func (r *rig) history() string {
	r.Helper()
	c, err := client.Dial(client.Options{HostPort: r.address, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))})
	must(r, err)
	defer c.Close()
	var all strings.Builder
	list, err := c.ListWorkflow(r.Context(), &workflowservice.ListWorkflowExecutionsRequest{})
	must(r, err)
	for _, w := range list.GetExecutions() {
		for events := c.GetWorkflowHistory(r.Context(), w.GetExecution().GetWorkflowId(), "", false, 0); events.HasNext(); {
			event, err := events.Next()
			must(r, err)
			encoded, err := event.Marshal() // which leaves payloads as they are
			must(r, err)
			all.Write(encoded)
		}
	}
	return all.String()
}
