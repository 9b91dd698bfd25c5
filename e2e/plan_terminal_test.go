package e2e

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"ralph/internal/mockmodel"
)

// A planDialogue is ralph on a pseudo-terminal.
type planDialogue struct {
	t      *testing.T
	cmd    *exec.Cmd
	pty    *os.File
	screen *bufio.Reader
}

func (p *project) planDialogue(args ...string) *planDialogue {
	cmd := p.command("ralph", args...)
	terminal, err := pty.Start(cmd)
	must(p.t, err)
	hung := time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }) // so that a failure shows the screen
	p.t.Cleanup(func() { _, _, _ = hung.Stop(), cmd.Process.Kill(), terminal.Close() })
	return &planDialogue{p.t, cmd, terminal, bufio.NewReader(terminal)}
}

// reply waits for a question, types keys, and returns what was shown up to then.
func (d *planDialogue) reply(question, keys string) string {
	d.t.Helper()
	var shown strings.Builder
	for !strings.HasSuffix(shown.String(), question) {
		c, err := d.screen.ReadByte()
		if err != nil {
			d.t.Fatalf("no %q in:\n%s", question, shown.String())
		}
		shown.WriteByte(c)
	}
	_, err := d.pty.WriteString(keys)
	must(d.t, err)
	return shown.String()
}

func (d *planDialogue) end(code int) string {
	d.t.Helper()
	rest, _ := io.ReadAll(d.screen) // a terminal ends with an error
	if err := d.cmd.Wait(); d.cmd.ProcessState.ExitCode() != code {
		d.t.Fatalf("got %v, want exit %d\n%s", err, code, rest)
	}
	return string(rest)
}

func TestPlanOnATerminal(t *testing.T) {
	t.Parallel()
	p := planProject(t)
	p.sh(`mkdir .ralph; echo '{"items": [{"title": "old"}]}' >.ralph/items.json; git add -A; git commit -qm old`)
	// The first edit leaves a quote out, and the second puts it in.
	p.write(files{"../my editor": "#!/bin/sh\n" + `sed 's/Say well,/Say well",/; s/Say both",/Say well,/' "$3" >"$OUT/edited"; cp "$OUT/edited" "$3"`})
	p.env = append(p.env, "EDITOR='"+filepath.Join(p.root, "my editor")+"' --wait")
	d := p.planDialogue("plan", "--agent-cmd", planningAgent(`case $turn in
1) echo 'Which language?'; echo '<promise>BLOCKED</promise>'; exit;;
3) change 's/Say bye/Say adieu/';; esac`))

	d.reply("What should I plan for the Ralph loop?", "Greet people\n")
	d.reply("Replace it? [y/N]", "y\n")
	says(t, d.reply("Your answer", "French\n"), "Which language?")
	says(t, d.reply("[a]pprove", "r\n"), "Say bye", "Critical path")
	d.reply("What should change?", "No English farewell\n")
	says(t, d.reply("[a]pprove", "e\n"), "Say adieu")
	says(t, d.reply("\n[r]evise, [e]dit", "a\n"), ".ralph/items.json:5: ")
	d.reply("\n[r]evise, [e]dit", "e\n")
	p.sh(`test "$(git branch --show-current)" = main`)
	says(t, d.reply("[a]pprove", "a\n"), "Say well")
	says(t, d.end(0), "ralph run .ralph/items.json")

	says(t, p.planNote("prompt-1"), "Greet people", "You will get the answers")
	says(t, p.planNote("prompt-3"), "Which language?", "French", "No English farewell")
	says(t, p.sh("git show ralph/greet-people:.ralph/items.json"), "Say adieu", "Say well")
}

func TestPlanTurnedDownOnATerminal(t *testing.T) {
	t.Parallel()
	for keys, code := range map[string]int{"q\n": 3, "\x04": 3, "\x03": 130} {
		p := planProject(t)
		before := p.planTraces()
		d := p.planDialogue("plan", "Greet", "--agent-cmd", planningAgent(""))
		d.reply("[q]uit? ", keys)
		d.end(code)
		if after := p.planTraces(); after != before {
			t.Errorf("%q: before:\n%s\nafter:\n%s", keys, before, after)
		}
	}
}

func TestPlanAndRunWithClaudeCode(t *testing.T) {
	t.Parallel()
	done := mockmodel.Step{Text: "Done.\n<promise>NEXT</promise>"}
	model := mockmodel.Start(t, mockmodel.Script(
		mockmodel.Step{Text: "Which language?\n<promise>BLOCKED</promise>"},
		mockmodel.Step{Shell: strings.Replace(writePlan, `"both"`, `"Both"`, 1)}, done,
		mockmodel.Step{Shell: writePlan}, done,
		mockmodel.Step{Shell: "echo hello >hello.txt"}, done,
		mockmodel.Step{Shell: "echo bye >bye.txt"}, done,
		mockmodel.Step{Shell: "echo both >both.txt"}, done,
		mockmodel.Step{Text: "<promise>APPROVE</promise>"},
	))
	cli := model.CLI(t, "claude")
	p := planProject(t)
	p.sh("git config user.name Test; git config user.email test@example.com")
	p.env = cli.Env
	d := p.planDialogue("plan", "Greet people", "--agent", "claude", "--model", cli.Model)
	d.reply("Your answer", "French\n")
	says(t, d.reply("[a]pprove", "a\n"), "no kebab-case id")
	says(t, d.end(0), "ralph run .ralph/items.json --max-iterations 13 -j 2 --agent claude --model sonnet\r\n")
	// The answer and the correction went to the conversation that the goal began.
	last := model.Requests()[3].Text
	says(t, last, "Which language?", "The owner says: French", "no kebab-case id")
	if n := strings.Count(last, "You are planning, not building"); n != 1 {
		t.Errorf("the prompt was sent %d times, want once", n)
	}
	// One item at a time, as the model's replies come in a fixed order.
	p.ralph(0, "run", ".ralph/items.json", "--no-overlap", "--max-iterations", "13", "--agent", "claude", "--model", cli.Model)
	p.sh("test -f both.txt")
}
