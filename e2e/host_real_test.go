package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ralph/internal/mockmodel"
)

// realHost returns a project whose environment is that of a real CLI, which talks to model.
func realHost(t *testing.T, name string, model *mockmodel.Server) (*chat, func(prompt string, args ...string) string) {
	cli := model.CLI(t, name)
	must(t, os.Symlink(filepath.Join(bin, "ralph"), filepath.Join(cli.Bin, "ralph")))
	c := &chat{project: newProject(t, twoItems())}
	// Codex starts login shells, in which the system's profile would replace PATH.
	c.sh("cp ~/.gitconfig " + cli.Home + "; echo PATH=" + cli.Bin + " >" + cli.Home + "/.bash_profile")
	c.env = append(cli.Env, "GEMINI_CLI_TRUST_WORKSPACE=true")
	return c, func(prompt string, args ...string) string {
		t.Helper()
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
		defer cancel()
		if prompt != "" {
			args = append(args, "--model", cli.Model)
		}
		cmd := exec.CommandContext(ctx, filepath.Join(cli.Bin, name), args...)
		cmd.Dir, cmd.Env, cmd.Stdin = c.dir, c.env, strings.NewReader(prompt)
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s %q: %v\n%s", name, args, err, out)
		}
		return string(out)
	}
}

func TestRealHostCompletesAPlanThroughTheHook(t *testing.T) {
	t.Parallel()
	checkout, err := filepath.Abs("..")
	must(t, err)
	claude := "-p --output-format stream-json --verbose --permission-mode acceptEdits --allowedTools Bash"
	codex := "exec --json -c approval_policy=never --trust --dangerously-bypass-hook-trust -s "
	for name, host := range map[string]struct {
		prompt, args string // with no prompt, the person runs `ralph start` and pastes its output
		shows        bool   // the hook's notes, when it is not on a terminal
	}{
		"claude":          {"/ralph start", claude, true},
		"claude plugin":   {"/ralph:ralph start", claude, true},
		"codex":           {"$ralph start", codex + "danger-full-access", false},
		"codex sandboxed": {"", codex + "workspace-write", false},
		"gemini":          {"/ralph start", "-o stream-json --approval-mode yolo", false},
		"pi":              {"/ralph start", "-p --mode json --approve", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			steps := []mockmodel.Step{
				{Shell: "ralph start"},
				{Shell: "touch a bad"}, {Text: saysDone},
				{Shell: "rm bad; ralph gate"}, {Text: saysNext},
				{Shell: "touch b"}, {Text: saysNext},
				{Text: saysApprove},
			}
			if host.prompt == "" {
				steps = steps[1:]
			}
			model := mockmodel.Start(t, mockmodel.Script(steps...))
			program, variant, _ := strings.Cut(name, " ")
			c, run := realHost(t, program, model)
			if variant == "plugin" {
				run("", "plugin", "validate", "--strict", checkout)
				run("", "plugin", "validate", "--strict", filepath.Join(checkout, "internal/host/plugin"))
				run("", "plugin", "marketplace", "add", checkout)
				run("", "plugin", "install", "ralph@ralph")
			} else {
				c.ralph(0, "install", program)
			}
			c.ralph(0, "setup", "--gate", "sh test.sh")
			prompt, command := host.prompt, "Its first word chooses one shell command"
			if prompt == "" {
				prompt, command = c.ralph(0, "start"), "First thing"
			}
			out := run(prompt, strings.Fields(host.args)...)
			defer func() {
				if t.Failed() {
					t.Log(out)
				}
			}()

			c.stands("complete, done 1, done 1")
			requests := model.Requests()
			if len(requests) != len(steps) {
				t.Fatalf("the model was asked %d times, want %d", len(requests), len(steps))
			}
			c.holds(requests[0].Text, command)
			c.holds(requests[len(steps)-5].Text, "`sh test.sh` failed")
			c.holds(requests[len(steps)-4].Text, "pass  test -e a")
			if host.shows {
				c.holds(out, "Complete (2 of 2 done)")
			}
		})
	}
}
