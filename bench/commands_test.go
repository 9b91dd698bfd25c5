package bench

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
)

// A timing is what one use of a command took. cpu includes the programs that the command started.
type timing struct{ cpu, wall time.Duration }

// timingOf returns the timing of a command that began at start, and has ended.
func timingOf(cmd *exec.Cmd, start time.Time) timing {
	return timing{cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), time.Since(start)}
}

// measure reports the mean timing of use. Before each use the project is put back as it is now.
func (s *site) measure(name string, use func(*site) timing) {
	s.b.Run(name, func(b *testing.B) {
		s := *s
		s.b = b
		s.sh("cp -a . ../saved")
		defer s.sh("rm -rf ../saved")
		var total timing
		for b.Loop() {
			took := use(&s)
			total = timing{total.cpu + took.cpu, total.wall + took.wall}
			s.sh("cd ..; rm -rf repo; cp -a saved repo; git -C repo status --porcelain")
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(total.cpu.Seconds()*1000/float64(b.N), "cpu-ms")
		b.ReportMetric(total.wall.Seconds()*1000/float64(b.N), "wall-ms")
	})
}

// typed is a command line that must print want.
func typed(line, want string) func(*site) timing {
	return func(s *site) timing {
		cmd, start := s.command(line), time.Now()
		out, _ := cmd.CombinedOutput() // a run that stops with work left exits 3
		took := timingOf(cmd, start)
		if !bytes.Contains(out, []byte(want)) {
			s.b.Fatalf("%s: no %q in:\n%s", line, want, out[max(0, len(out)-2000):])
		}
		return took
	}
}

// talkativeAgent ends each item with 2 KB of closing words. Of the first ten items, one asks a question and one proposes work.
const talkativeAgent = `case $RALPH_ROLE/$RALPH_ITEM in
validate/*) echo '<promise>APPROVE</promise>'; exit;;
*/ITEM-0002) printf 'Which colour?\n<promise>BLOCKED</promise>\n'; exit;;
*/ITEM-0003) echo '[found] More work';;
esac
[ ! -e "$GO_ON" ] || read -r _ <"$GO_ON"
mkdir -p done; echo $RALPH_ITEM >done/$RALPH_ITEM
for i in 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20; do
	echo "Sentence $i says at some length what was done for $RALPH_ITEM, and what is not verified as yet."
done
echo "[assumed] $RALPH_ITEM needs no more than a file"; echo '<promise>NEXT</promise>'
`

// BenchmarkCommands reads and steers a run that has stopped at a question, through each interface.
// Run it with -benchtime 3x: putting the project back takes longer than most commands.
func BenchmarkCommands(b *testing.B) {
	for _, n := range []int{30, 300} {
		b.Run(fmt.Sprint(n, "_items"), func(b *testing.B) {
			s := newSite(b, 50)
			s.link("mkfifo", "mkfifo")
			s.env = append(s.env, "GO_ON="+filepath.Join(s.root, "go-on"), "TERM=xterm-256color")
			s.write("../agent", talkativeAgent)
			s.restart(map[string]string{"prd.json": prd(n), "ralph.toml": fmt.Sprintf("gate = 'git --version'\nagent_cmd = 'sh %s/agent'\nmax_iterations = 1000\n", s.root)})
			s.sh("ralph run || [ $? = 3 ]")
			s.expectWork(n - 1)

			s.measure("status", typed("ralph status", "Which colour?"))
			s.measure("status_item", typed("ralph status ITEM-0001", "Sentence 20"))
			s.measure("status_json", typed("ralph status --json", "Sentence 20"))
			s.measure("status_live", liveView)
			s.measure("report", typed("ralph report -o -", "Sentence 20"))
			s.measure("report_markdown", typed("ralph report --markdown", "Which colour?"))
			s.measure("dashboard_page", dashboard("", nil))
			s.measure("dashboard_add", dashboard("do/add", url.Values{"text": {"One more"}}))
			for _, request := range []string{"answer ITEM-0002 Blue", "revise ITEM-0001 Shorter", "add One more", "accept P1", "dismiss P1", "steer Be brief"} {
				verb, _, _ := strings.Cut(request, " ")
				s.measure(verb, typed("ralph "+request, "Next: ralph run"))
				s.measure(verb+"_live", whileRunning(typed("ralph "+request, "The run has been told")))
			}
		})
	}
}

// whileRunning measures use while an agent of the run is at work. The run's own time is in the wall time only.
func whileRunning(use func(*site) timing) func(*site) timing {
	return func(s *site) timing {
		s.sh(`mkfifo "$GO_ON"; ralph revise ITEM-0004 Longer`)
		run := s.command("exec ralph run")
		s.check(run.Start())
		agentWaits, err := os.OpenFile(filepath.Join(s.root, "go-on"), os.O_WRONLY, 0) // it opens once the agent reads
		s.check(err)
		took := use(s)
		s.sh(`ralph stop --now; rm "$GO_ON"`)
		_ = run.Wait() // it exits 3
		s.check(agentWaits.Close())
		return took
	}
}

// liveView opens the live view on a terminal, until it shows items.
func liveView(s *site) timing {
	cmd, start := s.command("exec ralph status --live"), time.Now()
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 120})
	s.check(err)
	defer terminal.Close()
	defer time.AfterFunc(10*time.Second, func() { _ = cmd.Process.Kill() }).Stop() // a view that hangs fails the read
	var screen []byte
	for chunk := make([]byte, 4096); !bytes.Contains(screen, []byte("Do ITEM-0")); {
		n, err := terminal.Read(chunk)
		if screen = append(screen, chunk[:n]...); err != nil {
			s.b.Fatalf("%v: %q", err, screen)
		}
	}
	shown := time.Since(start)
	s.check(cmd.Process.Signal(os.Interrupt))
	_, _ = io.Copy(io.Discard, terminal) // it ends with an error, when the view does
	_ = cmd.Wait()
	return timing{timingOf(cmd, start).cpu, shown}
}

// dashboard starts the server for one request: a GET, or with a form a POST. Its start is in the CPU time only.
func dashboard(path string, form url.Values) func(*site) timing {
	return func(s *site) timing {
		cmd := s.command("exec ralph serve")
		out, err := cmd.StdoutPipe()
		s.check(err)
		s.check(cmd.Start())
		line, err := bufio.NewReader(out).ReadString('\n')
		s.check(err)
		page, err := url.Parse(strings.TrimSpace(line))
		s.check(err)
		method := http.MethodGet
		if form != nil {
			method = http.MethodPost
		}
		req, err := http.NewRequestWithContext(s.b.Context(), method, page.String()+path, strings.NewReader(form.Encode()))
		s.check(err)
		req.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Origin": {"http://" + page.Host}}
		start := time.Now()
		resp, err := http.DefaultClient.Do(req)
		s.check(err)
		body, err := io.ReadAll(resp.Body)
		s.check(err)
		s.check(resp.Body.Close())
		answered := time.Since(start)
		s.check(cmd.Process.Signal(os.Interrupt))
		_ = cmd.Wait()
		if resp.StatusCode != http.StatusOK {
			s.b.Fatalf("%s: %s", resp.Status, body)
		}
		return timing{timingOf(cmd, start).cpu, answered}
	}
}

// BenchmarkProve grades commits that each add a file, with a gate that does next to nothing.
func BenchmarkProve(b *testing.B) {
	for _, n := range []int{20, 200} {
		s := newSite(b, 50)
		s.restart(nil)
		for i := range n {
			s.write("done/"+itemID(i), "work\n")
			s.sh("git add -A && git commit -qm Work")
		}
		s.measure(fmt.Sprint(n, "_commits"), typed(fmt.Sprintf("ralph prove HEAD~%d..HEAD --gate 'git --version'", n), fmt.Sprint(n, " commits:")))
	}
}

// BenchmarkUntil is a loop whose goal is met after n steps.
func BenchmarkUntil(b *testing.B) {
	for _, n := range []int{5, 50} {
		s := newSite(b, 50)
		s.measure(fmt.Sprint(n, "_steps"), typed(fmt.Sprintf(`ralph run --prompt Count --max-iterations 100 --no-validate --gate 'git --version' `+
			`--until 'test "$(grep -c . count)" = %d' --agent-cmd 'echo step >>count; echo Step'`, n), "Complete"))
	}
}

// BenchmarkHidden is a run of five items, with n hidden files and with none.
func BenchmarkHidden(b *testing.B) {
	for _, n := range []int{0, 20, 200} {
		s, flag := newSite(b, 50), ""
		s.restart(map[string]string{"prd.json": prd(5), "tests/old.sh": "true\n", "test.sh": `for t in tests/*.sh; do . "./$t"; done`})
		for i := range n {
			s.write(fmt.Sprintf("../hidden/tests/case%d.sh", i), strings.Repeat(fmt.Sprintf("test %d = %[1]d\n", i), 20))
			flag = " --hidden ../hidden"
		}
		s.measure(fmt.Sprint(n, "_files"), typed("ralph run --gate 'sh -e test.sh' --agent-cmd '"+agent(0)+"'"+flag, "Complete"))
	}
}

// BenchmarkDetect finds the gates of a project with n packages of 200 files.
func BenchmarkDetect(b *testing.B) {
	for _, n := range []int{10, 100} {
		s := newSite(b, 200*n)
		files := map[string]string{"prd.json": prd(30), "package.json": `{"workspaces": ["src/*"]}`, "package-lock.json": "{}"}
		for i := range n {
			files[fmt.Sprintf("src/pkg%03d/package.json", i)] = fmt.Sprintf(`{"name": "p%d", "scripts": {"test": "node --test"}}`, i)
		}
		s.restart(files)
		s.measure(fmt.Sprint(n, "_packages/check"), typed("ralph check", "npm"))
		s.measure(fmt.Sprint(n, "_packages/doctor"), typed("ralph doctor --agent-cmd cat", "npm"))
	}
}

// A layout is a plan format: where its file lies, and its text around and for each item. # stands for an item's number.
// A path with # is a file for each item.
type layout struct{ name, path, head, item, separator, tail string }

var layouts = []layout{
	{"task_master", ".taskmaster/tasks/tasks.json", `{"master": {"tasks": [`, `{"id": #, "title": "Do #", "details": "TEXT", "status": "pending", "dependencies": []}`, ",\n", "]}}"},
	{"beads", ".beads/issues.jsonl", "", `{"id":"bd-#","title":"Do #","description":"TEXT","status":"open","priority":2,"issue_type":"task"}`, "\n", "\n"},
	{"cursor", ".cursor/plans/work.plan.md", "---\nname: Work\ntodos:\n", "  - id: do-#\n    content: Do #. TEXT\n    status: pending\n", "", "---\n# Work\n"},
	{"yaml", "tasks.yaml", "tasks:\n", "  - title: Do #\n    description: TEXT\n    completed: false\n", "", ""},
	{"spec_kit", "specs/001-work/tasks.md", "# Tasks: Work\n\n## Phase 1: Setup\n\n", "- [ ] T# [P] Do #. TEXT\n", "", ""},
	{"kiro", ".kiro/specs/work/tasks.md", "# Implementation Plan\n\n", "- [ ] #. Do #\n  - TEXT\n  - _Requirements: 1.1_\n", "\n", ""},
	{"openspec", "openspec/changes/work/tasks.md", "## 1. Work\n\n", "- [ ] 1.# Do #. TEXT\n", "", ""},
	{"superpowers", "docs/superpowers/plans/work.md", "# Work\n\n", "### Task #: Do #\n\nTEXT\n\n- [ ] **Step 1: Write it**\n", "\n", ""},
	{"plan_mode", ".claude/plans/work.md", "# Work\n\n", "## Step #: Do #\n\nTEXT\n", "\n", ""},
	{"backlog", "backlog/tasks/task-# - Do.md", "", "---\nid: task-#\ntitle: Do #\nstatus: To Do\nassignee: []\ncreated_date: '2026-01-02'\n---\n\n## Description\n\nTEXT\n", "", ""},
	{"bmad", "_bmad-output/implementation-artifacts/sprint-status.yaml", "development_status:\n  epic-1: in-progress\n", "  1-#-do-it: backlog\n", "", ""},
	{"gsd", ".planning/phases/01-work/01-01-PLAN.md", "---\nphase: 01-work\nplan: 01\n---\n<tasks>\n", "<task type=\"auto\">\n  <name>Task #: Do #</name>\n  <action>TEXT</action>\n</task>\n", "", "</tasks>\n"},
}

func (l layout) files(n int) map[string]string {
	files, items := map[string]string{}, make([]string, n)
	for i := range items {
		fill := strings.NewReplacer("###", "###", "##", "##", "#", fmt.Sprint(i+1), "TEXT", strings.Repeat("It says what is to be done. ", 10)+"That is all")
		items[i] = fill.Replace(l.item)
		files[fill.Replace(l.path)] = items[i]
	}
	if !strings.Contains(l.path, "#") {
		files[l.path] = l.head + strings.Join(items, l.separator) + l.tail
	}
	return files
}

// BenchmarkFormats finds and reads a plan of each tool, adds an item to it, and lands two of its items.
func BenchmarkFormats(b *testing.B) {
	s := newSite(b, 1)
	for _, l := range layouts {
		for _, n := range []int{30, 300} {
			s.restart(l.files(n))
			name := fmt.Sprintf("%s/%d_items/", l.name, n)
			s.measure(name+"check", typed("ralph check --gate 'git --version'", fmt.Sprint(n, " items")))
			s.measure(name+"add", typed("ralph add One more", "Added item"))
			s.measure(name+"run_2", typed("ralph run --max-iterations 2 --gate 'git --version' --agent-cmd '"+agent(0)+"'", "(2 of "))
		}
	}
}
