package agent

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ralph/internal/mockmodel"
	"ralph/internal/proc"
	"ralph/internal/sandbox"
)

// These tests run the real CLIs against a scripted model, for what the
// conformance table in e2e does not show.

const done = "Done.\n<promise>NEXT</promise>"

// A realAgent is one CLI in a repository of its own.
type realAgent struct {
	*testing.T
	model      *mockmodel.Server
	cli        mockmodel.CLI
	spec       Spec
	request    Request
	supervisor *proc.Supervisor
	log        strings.Builder
}

// startReal sets up an agent, given as for --agent, with a model that follows steps.
func startReal(t *testing.T, name string, steps ...mockmodel.Step) *realAgent {
	t.Parallel()
	a := &realAgent{T: t, model: mockmodel.Start(t, mockmodel.Script(steps...))}
	a.cli = a.model.CLI(t, strings.Fields(strings.TrimPrefix(name, "acp:"))[0])
	a.spec = Spec{Name: name, Model: a.cli.Model}
	if name == acpGemini {
		a.spec.Model = ""
	}
	a.request = Request{Prompt: "Do the item.", Dir: t.TempDir(), Scratch: t.TempDir(), Env: a.cli.Env, Log: &a.log}
	a.supervisor = newSupervisor(t, sandbox.Policy{})
	if err := proc.Run(t.Context(), proc.Command{Argv: []string{"git", "init"}, Dir: a.request.Dir, Env: a.cli.Env}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(a.log.String())
		}
	})
	return a
}

func (a *realAgent) run(want End) Result {
	a.Helper()
	ctx, cancel := context.WithTimeout(a.Context(), 3*time.Minute)
	defer cancel()
	result := Run(ctx, a.supervisor, a.spec, a.request)
	if err := a.supervisor.Sweep(); err != nil {
		a.Fatal(err)
	}
	if result.End != want {
		a.Fatalf("ended as %+v, want %s", result, want)
	}
	return result
}

// heard reports whether the model's latest request held text.
func (a *realAgent) heard(text string) bool {
	requests := a.model.Requests()
	return strings.Contains(requests[len(requests)-1].Text, text)
}

func (a *realAgent) wrote(name string) bool {
	_, err := os.Stat(filepath.Join(a.request.Dir, name))
	return err == nil
}

const (
	acpGemini   = "acp:gemini --acp --skip-trust -m gemini-2.5-pro"
	acpOpencode = "acp:opencode acp"
)

func eachReal(t *testing.T, test func(t *testing.T, name string), more ...string) {
	t.Parallel()
	for _, name := range append([]string{"claude", "codex", "gemini", "opencode", "pi", "copilot"}, more...) {
		t.Run(strings.ReplaceAll(strings.Fields(name)[0], ":", "-"), func(t *testing.T) { test(t, name) })
	}
}

func TestRealAgentWorksAndResumesUnderConfinement(t *testing.T) {
	eachReal(t, func(t *testing.T, name string) {
		work := mockmodel.Step{Text: "On it.", Shell: `echo x >"$OWNER/file"; echo x >"$SCRATCH/file"; ralph >made; echo "<promise>STOP</promise>"`}
		a := startReal(t, name, work, mockmodel.Step{Text: done}, mockmodel.Step{Shell: "echo x >mended"}, mockmodel.Step{Text: "Mended."})
		if err := proc.CanConfine(); err != nil {
			t.Skip(err)
		}
		owner := t.TempDir()
		confinement := sandbox.Policy{Home: sandbox.Home{Dir: t.TempDir()}}
		confinement.Add(sandbox.Write, "/tmp", os.TempDir())
		confinement.Add(sandbox.Read, owner)
		a.supervisor, a.request.Confined = newSupervisor(t, confinement), true
		a.request.Env = append(a.request.Env, "OWNER="+owner, "SCRATCH="+a.request.Scratch)
		write(t, filepath.Join(a.cli.Bin, "ralph"), "#!/bin/sh\necho found on PATH")
		write(t, filepath.Join(a.request.Dir, "notes.txt"), "PRIVATE NOTES")
		for _, file := range []string{"AGENTS.md", "CLAUDE.md", "GEMINI.md"} {
			write(t, filepath.Join(a.request.Dir, file), "HOUSE RULES")
		}
		a.request.Prompt = "/help FIRST PROMPT, about @notes.txt and\n" + strings.Repeat("many words ", 10_000) + "\nITS END"
		if !strings.HasPrefix(name, "acp:") {
			a.spec.Effort = "high"
		}

		first := a.run(Finished)
		if first.Text != done || first.Session == "" {
			t.Errorf("first turn: %+v", first)
		}
		if !a.heard("/help FIRST PROMPT") || !a.heard("ITS END") || a.heard("PRIVATE NOTES") {
			t.Error("the prompt did not reach the model as text")
		}
		if !a.heard("HOUSE RULES") {
			t.Error("the project's instructions did not reach the model")
		}
		if read(t, filepath.Join(a.request.Dir, "made")) != "found on PATH\n" || read(t, filepath.Join(a.request.Scratch, "file")) != "x\n" {
			t.Error("the command did not do its work")
		}
		if _, err := os.Stat(filepath.Join(owner, "file")); err == nil {
			t.Error("the command wrote to the owner's folder")
		}
		for _, tool := range []string{"Agent", "Task", "task", "spawn_agent", "invoke_agent", "ask_user", "request_user_input", "question"} {
			if slices.Contains(a.model.Requests()[0].Tools, tool) && !strings.HasPrefix(name, "acp:") {
				t.Errorf("the model was offered %s", tool)
			}
		}

		a.request.Prompt, a.request.FollowUp = "WHOLE PROMPT AGAIN", "THE CORRECTION"
		a.request.Session, a.request.Spent = first.Session, first.Usage
		second := a.run(Finished)
		if second.Text != "Mended." || second.Session != first.Session || !a.wrote("mended") {
			t.Errorf("second turn: %+v", second)
		}
		if !a.heard("FIRST PROMPT") || !a.heard("THE CORRECTION") || a.heard("WHOLE PROMPT AGAIN") {
			t.Error("the correction did not reach the same conversation")
		}

		responses, listed := map[string]int64{"copilot": 0, acpOpencode: 1}[name]
		if !listed {
			responses = 2
		}
		for _, got := range []Usage{first.Usage, second.Usage} {
			want := Usage{
				Input: responses * mockmodel.InputTokens, Cached: responses * mockmodel.CachedTokens, Output: responses * mockmodel.OutputTokens,
				Cost: got.Cost, Priced: a.spec.ReportsCost() || name == acpOpencode,
			}
			if got != want || got.Priced != (got.Cost > 0) || math.Abs(got.Cost-first.Usage.Cost) > 1e-9 {
				t.Errorf("usage %+v, want %+v at the first turn's cost of %v", got, want, first.Usage.Cost)
			}
		}
	}, acpGemini, acpOpencode)
}

func TestRealAgentStartsAfreshWhenItsSessionIsGone(t *testing.T) {
	eachReal(t, func(t *testing.T, name string) {
		a := startReal(t, name, mockmodel.Step{Shell: `echo x >"$SCRATCH/file" && echo x >~/.cache/file && echo x >made`}, mockmodel.Step{Text: done})
		write(t, filepath.Join(a.cli.Home, ".cache", "there"), "")
		a.request.Env = append(a.request.Env, "SCRATCH="+a.request.Scratch)
		a.request.Prompt, a.request.FollowUp, a.request.Session = "WHOLE PROMPT", "THE CORRECTION", "11111111-2222-4333-8444-555555555555"
		if result := a.run(Finished); result.Text != done || !a.heard("WHOLE PROMPT") || a.heard("THE CORRECTION") {
			t.Errorf("the whole prompt did not go to a new session: %+v", result)
		}
		if !a.wrote("made") {
			t.Error("without our confinement, a command could not write to the scratch folder, the cache and the tree")
		}
	}, acpGemini)
}

func TestRealAgentWritesNothingWhenReadOnly(t *testing.T) {
	eachReal(t, func(t *testing.T, name string) {
		a := startReal(t, name, mockmodel.Step{Shell: "touch made"}, mockmodel.Step{Text: done})
		a.request.ReadOnly = true
		result := a.run(Finished)
		if result.Text != done || a.wrote("made") {
			t.Errorf("wrote a file: %v, and ended as %+v", a.wrote("made"), result)
		}
		if says := slices.Contains([]string{"claude", "gemini", "copilot", acpGemini}, name); says && !strings.Contains(strings.Join(result.Denied, ""), "touch made") {
			t.Errorf("denied %q, want the command among them", result.Denied)
		}
	}, acpGemini)
}

func TestRealAgentReportsFaults(t *testing.T) {
	t.Parallel()
	for fault, want := range map[mockmodel.Fault]End{
		mockmodel.NoCredit: Unavailable, mockmodel.UnknownModel: Unavailable,
		mockmodel.UsageLimit: Limited, mockmodel.Overloaded: Overloaded, mockmodel.TooLong: Overflowed,
	} {
		t.Run(string(fault), func(t *testing.T) {
			eachReal(t, func(t *testing.T, name string) {
				a := startReal(t, name, mockmodel.Step{Fault: fault})
				result := a.run(want)
				if n := len(a.model.Requests()); n < 1 || n > 6 {
					t.Errorf("it asked %d times", n)
				}
				if fault == mockmodel.UsageLimit && name == "codex" && time.Until(result.ResetAt).Round(10*time.Minute) != mockmodel.ResetIn {
					t.Errorf("resets at %v, want in %v", result.ResetAt, mockmodel.ResetIn)
				}
			})
		})
	}
}
