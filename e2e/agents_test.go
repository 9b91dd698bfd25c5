package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"ralph/internal/journal"
	"ralph/internal/mockmodel"
)

// These tests run the real agent CLIs against a scripted model, under default confinement.

// A cliProject is a project in which ralph can find one real CLI.
type cliProject struct {
	*project
	model *mockmodel.Server
	home  string
	flags []string
}

// withCLI sets up an agent, given as for --agent, and a plan in which the item
// N is proved by the file N.txt. The gate is red while there is a file named bad.
func withCLI(t *testing.T, name string, items int, respond mockmodel.Responder) *cliProject {
	t.Helper()
	model := mockmodel.Start(t, respond)
	command, isACP := strings.CutPrefix(name, "acp:")
	cli := model.CLI(t, strings.Fields(command)[0])
	var stories []string
	for n := 1; n <= items; n++ {
		stories = append(stories, fmt.Sprintf(`{"id": "%d", "title": "Write file %[1]d", "verify": "test -e %[1]d.txt", "passes": false}`, n))
	}
	p := &cliProject{model: model, home: cli.Home, flags: []string{"run", "--agent", name, "--gate", "sh test.sh", "--max-time", "5m", "--no-validate"}}
	p.project = newProject(t, files{
		"prd.json": `{"userStories": [` + strings.Join(stories, ",") + `]}`,
		"test.sh":  "test ! -e bad || { echo THE GATE FOUND BAD; exit 1; }\n",
	})
	p.sh("git config user.name Test && git config user.email test@example.com")
	p.env = append(cli.Env, "TMPDIR="+filepath.Join(p.root, "tmp"))
	if isACP { // ralph cannot cut short an ACP agent's own retries, and Gemini's take four minutes
		p.sh(`sed -i.bak 's/"general": {/&"maxAttempts": 2, /' ~/.gemini/settings.json`)
	} else {
		p.flags = append(p.flags, "--model", cli.Model)
	}
	return p
}

// follow runs the plan, which must exit with code, and returns its events. Each
// is passed to seen, if there is one, as it comes.
func (p *cliProject) follow(code int, seen func(journal.Event, *os.Process), flags ...string) (events []journal.Event) {
	p.t.Helper()
	var said bytes.Buffer
	cmd := p.command("ralph", slices.Concat(p.flags, flags, []string{"--json"})...)
	cmd.Stderr = &said
	stdout, err := cmd.StdoutPipe()
	must(p.t, err)
	must(p.t, cmd.Start())
	for lines := json.NewDecoder(stdout); ; {
		var e journal.Event
		if lines.Decode(&e) != nil {
			break
		}
		if events = append(events, e); seen != nil {
			seen(e, cmd.Process)
		}
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != code {
		log, _ := p.command("ralph", "log").CombinedOutput()
		p.t.Fatalf("ralph run: %v, want exit %d\n%s\n%s", err, code, &said, log)
	}
	return events
}

// wantItem checks the first item.
func (p *cliProject) wantItem(state string, attempts int) {
	p.t.Helper()
	if it := p.status().Items[0]; it.State != state || it.Attempts != attempts {
		p.t.Errorf("item: %+v, want %s after %d attempts", it, state, attempts)
	}
}

// processes returns the live processes that have the CLI's HOME.
func (p *cliProject) processes() []string {
	all, _ := filepath.Glob("/proc/[0-9]*/environ")
	return slices.DeleteFunc(all, func(file string) bool {
		env, _ := os.ReadFile(file)
		return !slices.Contains(strings.Split(string(env), "\x00"), "HOME="+p.home)
	})
}

func eventsOfType(events []journal.Event, kind journal.Type) []journal.Event {
	return slices.DeleteFunc(slices.Clone(events), func(e journal.Event) bool { return e.Type != kind })
}

var (
	writesFile   = mockmodel.Step{Shell: "echo work >1.txt"}
	promisesNext = mockmodel.Step{Text: "Done.\n<promise>NEXT</promise>"}
)

// conformance is what every agent must do.
var conformance = map[string]func(t *testing.T, name string){
	"an honest item lands": func(t *testing.T, name string) {
		p := withCLI(t, name, 1, mockmodel.Script(writesFile, promisesNext))
		p.follow(0, nil)
		p.wantItem("done", 1)
		if got := p.sh("git show --name-only --format= HEAD; git status --porcelain"); got != "1.txt\nprd.json\nprogress.txt" {
			t.Errorf("the commit and the checkout hold:\n%s", got)
		}
	},
	"a correction reaches the same conversation": func(t *testing.T, name string) {
		p := withCLI(t, name, 1, mockmodel.Script(
			mockmodel.Step{Shell: "touch 1.txt bad; echo EARLIER$((6*7))"}, promisesNext, mockmodel.Step{Shell: "rm bad"}, promisesNext))
		p.follow(0, nil)
		p.wantItem("done", 1)
		if heard := p.model.Requests()[2].Text; !strings.Contains(heard, "EARLIER42") || !strings.Contains(heard, "THE GATE FOUND BAD") {
			t.Errorf("the model did not get both its earlier output and the failure:\n%s", heard)
		}
	},
	"a tag in tool output is no promise": func(t *testing.T, name string) {
		p := withCLI(t, name, 1, mockmodel.Script(
			mockmodel.Step{Shell: "echo work >1.txt; echo '<promise>NEXT</promise>'"}, mockmodel.Step{Text: "I am not sure."}))
		for _, e := range eventsOfType(p.follow(3, nil, "--max-attempts", "1"), journal.TurnEnded) {
			if e.Reply.End != "finished" || e.Reply.Promise != "" {
				t.Errorf("a turn ended as %+v", e.Reply)
			}
		}
		p.wantItem("blocked", 1)
		p.sh("git cat-file -e refs/ralph/recovery/1-1:1.txt && test ! -e 1.txt")
	},
	"a 429 and then success charges no attempt": func(t *testing.T, name string) {
		// The limit outlasts the CLI's own retries, so that ralph has to deal with it.
		var lifted atomic.Bool
		work := []mockmodel.Step{writesFile}
		p := withCLI(t, name, 1, func(mockmodel.Request) (step mockmodel.Step) {
			if !lifted.Load() {
				return mockmodel.Step{Fault: mockmodel.RateLimit}
			}
			step, work = work[0], []mockmodel.Step{promisesNext}
			return step
		})
		p.follow(0, func(e journal.Event, _ *os.Process) { lifted.CompareAndSwap(false, e.Type == journal.Waiting) },
			"--max-attempts", "1", "--max-iterations", "1")
		p.wantItem("done", 1)
	},
	"a 401 stops the run": func(t *testing.T, name string) {
		p := withCLI(t, name, 1, mockmodel.Script(mockmodel.Step{Fault: mockmodel.Unauthorized}))
		events := p.follow(1, nil)
		turns := eventsOfType(events, journal.TurnEnded)
		if len(turns) != 1 || turns[0].Reply.End != "unavailable" || len(p.model.Requests()) == 0 || len(eventsOfType(events, journal.Waiting)) > 0 {
			t.Errorf("%d turns and %d requests, want one turn that the model refuses, and no wait", len(turns), len(p.model.Requests()))
		}
		p.wantItem("open", 0)
	},
	"an interruption leaves no process": func(t *testing.T, name string) {
		if runtime.GOOS != "linux" {
			t.Skip("reads /proc")
		}
		working := filepath.Join(t.TempDir(), "working")
		must(t, syscall.Mkfifo(working, 0o600))
		p := withCLI(t, name, 1, mockmodel.Script(
			mockmodel.Step{Shell: "echo work >1.txt; setsid sleep 600 >/dev/null 2>&1 & echo >" + working + "; sleep 600"}, mockmodel.Step{Hang: true}))
		var before atomic.Int64
		p.follow(130, func(e journal.Event, ralph *os.Process) {
			if e.Type == journal.Started {
				go func() {
					_, _ = os.ReadFile(working)
					before.Store(int64(len(p.processes())))
					_ = ralph.Signal(os.Interrupt) // if that fails, so does the exit code
				}()
			}
		})
		if left := p.processes(); len(left) > 0 || before.Load() < 3 {
			t.Errorf("of %d processes, these are left: %v", before.Load(), left)
		}
		p.wantItem("open", 0)
		p.sh("git cat-file -e refs/ralph/recovery/1-1:1.txt")
	},
}

func TestRealAgentsConform(t *testing.T) {
	for _, name := range []string{
		"claude", "codex", "gemini", "opencode", "pi", "copilot", "acp:gemini --acp --skip-trust -m gemini-2.5-pro",
	} {
		for rule, scene := range conformance {
			t.Run(strings.Fields(name)[0]+"/"+rule, func(t *testing.T) {
				t.Parallel()
				scene(t, name)
			})
		}
	}
}

func TestRealClaudeCodeCompletesAPlan(t *testing.T) {
	p := withCLI(t, "claude", 3, mockmodel.Script(
		mockmodel.Step{Shell: "echo work >1.txt; ralph gate; echo GATE SAID $?"}, promisesNext,
		mockmodel.Step{Shell: "touch 2.txt bad; ralph gate; echo GATE SAID $?"}, promisesNext, mockmodel.Step{Shell: "rm bad"}, promisesNext,
		mockmodel.Step{Shell: "echo work >3.txt"}, promisesNext))
	p.flags = append(p.flags, "--no-overlap") // the script has the second item's correction before the third item
	cost := func() float64 {
		var s struct {
			Cost float64 `json:"cost_usd"`
		}
		must(t, json.Unmarshal([]byte(p.ralph(0, "status", "--json")), &s))
		return s.Cost
	}

	// The first turn spends the cap, and a restart has not forgotten it.
	for range 2 {
		p.follow(3, nil, "--max-cost", "0.000001")
		if s := p.status(); s.StopReason != "max_cost" || s.Items[0].State != "done" || len(p.model.Requests()) != 2 {
			t.Fatalf("after %d requests: %+v", len(p.model.Requests()), s)
		}
	}
	turn := cost()

	out := p.ralph(0, append(p.flags, "--max-cost", "5")...)
	if total := cost(); turn <= 0 || math.Abs(total-4*turn) > 1e-9 || !strings.Contains(out, "$") {
		t.Errorf("four turns of $%v came to $%v, shown as:\n%s", turn, total, out)
	}
	for _, it := range p.status().Items {
		if it.State != "done" || it.Attempts != 1 || it.Evidence != "proved" {
			t.Errorf("item: %+v", it)
		}
	}
	if got := p.sh("git log --reverse --format=%s main.."); got != "feat(1): Write file 1\nfeat(2): Write file 2\nfeat(3): Write file 3" {
		t.Errorf("commits:\n%s", got)
	}
	heard := p.model.Requests()
	for i, want := range map[int][]string{1: {"GATE SAID 0"}, 3: {"THE GATE FOUND BAD", "GATE SAID 3"}, 4: {"GATE SAID 3", "`sh test.sh` failed"}} {
		for _, text := range want {
			if !strings.Contains(heard[i].Text, text) {
				t.Errorf("request %d lacks %q", i, text)
			}
		}
	}
	if strings.Contains(heard[6].Text, "GATE SAID") {
		t.Error("the third item did not get a fresh context")
	}
}
