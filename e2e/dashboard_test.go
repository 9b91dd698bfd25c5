package e2e

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"ralph/internal/mockmodel"
	"ralph/internal/ui/browsertest"
)

// These tests drive `ralph serve` in Chromium, on real runs.

// spawn starts ralph. It is interrupted when the test ends, if it still runs.
func (p *project) spawn(args ...string) (*exec.Cmd, *bufio.Scanner) {
	p.t.Helper()
	cmd := p.command("ralph", args...)
	out, err := cmd.StdoutPipe()
	must(p.t, err)
	must(p.t, cmd.Start())
	p.t.Cleanup(func() { _, _ = cmd.Process.Signal(os.Interrupt), cmd.Wait() })
	return cmd, bufio.NewScanner(out)
}

// spawnRun starts a run, and waits for its first turn.
func (p *project) spawnRun(args ...string) {
	p.t.Helper()
	for _, lines := p.spawn(args...); lines.Scan(); {
		if strings.Contains(lines.Text(), "implement") {
			return
		}
	}
	p.t.Fatal("the run ended before its first turn")
}

// dashboard serves the project's run, and opens the page.
func (p *project) dashboard(b browsertest.Tab) (server *exec.Cmd, address string) {
	p.t.Helper()
	server, lines := p.spawn("serve")
	if !lines.Scan() {
		p.t.Fatal("ralph serve printed no address")
	}
	b.Open(lines.Text())
	return server, lines.Text()
}

func storiesOf(ids ...string) string {
	var stories []string
	for _, id := range ids {
		stories = append(stories, fmt.Sprintf(`{"id": %q, "title": "Do %[1]s", "acceptanceCriteria": ["%[1]s is gone"], "passes": false}`, id))
	}
	return `{"project": "page", "userStories": [` + strings.Join(stories, ",") + `]}`
}

func TestDashboardStopsARunAndKeepsItsNotes(t *testing.T) {
	t.Parallel()
	b := browsertest.Start(t)
	p := newProject(t, files{"prd.json": storiesOf("A", "B"), "test.sh": "true\n"})
	p.spawnRun("run", "--gate", "sh test.sh", "--agent-cmd", agent(`until test -e $OUT/go; do sleep 0.1; done; touch $RALPH_ITEM; next`))
	server, address := p.dashboard(b)
	b.Click("[value=stop]")
	b.Shows("#headline", "Stopping")
	b.Lacks("[value=stop], [value=pause]")

	b.Type("#steer textarea", "Mind the gap")
	p.sh("touch $OUT/go")
	b.Shows("#headline", "Stopped: as you asked")
	b.Holds("#steer textarea", "Mind the gap")
	b.Do(chromedp.Click(b.Ready("[value=steer]")), chromedp.DoubleClick(chromedp.CSS("[value=steer]")))
	b.Shows(".note", "Mind the gap")
	b.Holds("#steer textarea", "")
	if sent := p.sh(`grep -c '"steered"' .git/ralph/runs/*/journal.jsonl`); sent != "1" {
		t.Errorf("the note was sent %s times", sent)
	}

	tabs := []browsertest.Tab{b}
	for range 7 {
		b = b.Another()
		b.Open(address)
		tabs = append(tabs, b)
	}
	b.Click("[value=unsteer]")
	for _, tab := range tabs {
		tab.Lacks(".note")
	}
	must(t, server.Process.Signal(os.Interrupt))
	b.Shows("#headline", "Cut off")
	b.Shows("#offline", "ralph serve is not answering")
}

func TestDashboardFollowsARealAgent(t *testing.T) {
	t.Parallel()
	b := browsertest.Start(t)
	release := filepath.Join(t.TempDir(), "release")
	p := withCLI(t, "claude", 1, mockmodel.Script(
		mockmodel.Step{Shell: "echo work >1.txt; until test -e " + release + "; do sleep 0.1; done"}, promisesNext))
	p.spawnRun(append(p.flags, "--no-validate")...)
	p.dashboard(b)
	b.Shows("#now", "agent 1", "Bash: echo work >1.txt")
	must(t, os.WriteFile(release, nil, 0o600))
	b.Shows("#headline", "Complete")
	b.Shows(".figures", fmt.Sprintf("%d in, %d cached, %d out", 2*mockmodel.InputTokens, 2*mockmodel.CachedTokens, 2*mockmodel.OutputTokens), "<$0.01")
}
