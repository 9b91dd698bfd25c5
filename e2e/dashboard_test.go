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
	"ralph/internal/ui/uitest"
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

func buttonOf(label, verb string) string {
	return browsertest.Form(label) + " [value=" + verb + "]"
}

func TestDashboardAnswersAStoppedRunAndAsksForMore(t *testing.T) {
	t.Parallel()
	b := browsertest.Start(t)
	p := newProject(t, files{"prd.json": storiesOf("A"), "test.sh": "true\n"})
	run := []string{"run", "--gate", "sh test.sh", "--agent-cmd", agent(`case $prompt in
*"in blue"*) echo blue >A ;;
*"Take the second"*) echo second >A; printf 'Stored it the second way.\n[assumed] Times are in UTC\n[found] Migrate the old rows\n[found] Paint the shed\n' ;;
*) printf 'There are two ways.\n\nWhich one?\n<promise>BLOCKED</promise>\n'; exit ;;
esac
echo more >>$RALPH_ITEM.txt; next`)}
	p.ralph(3, run...)
	p.dashboard(b)
	b.Shows("#needs", "There are two ways.\n\nWhich one?")
	b.Type(browsertest.Form("A")+" textarea", "Take the second")
	b.Click(buttonOf("A", "retry"))
	b.Shows("#headline", "Stopped: ready to go on")
	b.Shows("#now", "Nothing is running", "ralph run")
	uitest.Refuse(t, b.Text("main"), "blocked")

	p.ralph(0, run...)
	b.Shows("#headline", "Complete")
	b.Shows("#remarks", "Times are in UTC")
	b.Shows(browsertest.Item("A"), "Stored it the second way.")
	b.Click(buttonOf("P2", "dismiss"))
	b.Lacks(browsertest.Form("P2"))
	b.Click(buttonOf("P1", "accept"))
	b.Lacks(browsertest.Form("P1"))
	b.Shows("#items", "Migrate the old rows")
	b.Type("#add textarea", "Write the manual")
	b.Click("[value=add]")
	b.Shows("#items", "Write the manual")
	b.Holds("#add textarea", "")
	b.Click(browsertest.Item("A") + " summary")
	b.Type(browsertest.Form("A")+" textarea", "Do it in blue")
	b.Click(buttonOf("A", "revise"))
	b.Shows(".figures", "0 of 3")
	b.Shows("#headline", "Stopped")
	b.Shows("#now", "Nothing is running", "ralph run")
	p.ralph(3, run...) // the agent has a question about each new item
	p.sh("grep blue A && ! grep shed prd.json")
}

func TestDashboardAcceptsHeldItems(t *testing.T) {
	t.Parallel()
	b := browsertest.Start(t)
	content := files{"prd.json": storiesOf("a", "b", "c", "d"), "test.sh": `while test -e "$OUT/slow"; do sleep 0.1; done
test ! -e "$OUT/red" || { echo the database is down; exit 1; }
for t in a b c d; do test ! -e ${t}_test.go || test -e $t || exit 1; done
`}
	for _, name := range []string{"a", "b", "c", "d"} {
		content[name], content[name+"_test.go"] = name, fmt.Sprintf("func Test%s(t *testing.T) { check(t) }\n", strings.ToUpper(name))
	}
	p := newProject(t, content)
	// With no overlap, the held work of each item is written on the same tree, and is accepted alone.
	p.ralph(3, "run", "--no-overlap", "--gate", "sh test.sh", "--agent-cmd", agent(`rm -f $RALPH_ITEM ${RALPH_ITEM}_test.go
[ $RALPH_ITEM != d ] || seq 100000 143000 >0.generated; next`))
	p.dashboard(b)

	// What it was held for comes before the 300 KB that it generated.
	b.Click(browsertest.Item("d") + " summary")
	b.Shows(browsertest.Item("d"), "+100000")
	uitest.Want(t, b.Text(browsertest.Item("d")), "d is gone", "d_test.go", "0.generated +43001", "-func TestD", "+100000")

	// A second Enter, once the next card has taken the first's place, accepts nothing.
	p.sh("touch $OUT/slow")
	b.Do(chromedp.Focus(b.Ready(buttonOf("a", "accept"))), chromedp.KeyEvent("\r"))
	b.Lacks(browsertest.Form("a"))
	b.Do(chromedp.KeyEvent("\r"))
	b.Shows("#now", "running the gates")
	b.Until(`document.querySelectorAll("#replies p").length === 1`)

	// Two more wait behind the slow gate, and all three land.
	b.Click(buttonOf("b", "accept"))
	b.Click(buttonOf("c", "accept"))
	b.Until(`document.querySelectorAll("#replies p").length === 3`)
	p.sh("rm $OUT/slow")
	b.Shows(".figures", "3 of 4")
	b.Shows("#headline", "held items need your word")

	p.sh("touch $OUT/red")
	b.Lacks("#brakes, #replies p:not(.done)")
	b.Click(buttonOf("d", "accept"))
	b.Shows("#replies .failed", "`sh test.sh` failed")
	b.Shows("#needs", "`sh test.sh` failed")
	p.sh("test ! -e a && test ! -e b && test ! -e c && test -e d")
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
