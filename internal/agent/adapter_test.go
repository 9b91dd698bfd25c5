package agent

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestCheckNamesTheFix(t *testing.T) {
	t.Setenv("PATH", fakeCLI(t, "pi"))
	if name, ok := Detect(); name != "pi" || !ok {
		t.Errorf("detected %q, %v", name, ok)
	}
	for spec, want := range map[Spec]string{
		{Name: "pi"}:                  "<nil>",
		{Command: "anything"}:         "<nil>",
		{Name: "acp:anything"}:        "<nil>",
		{}:                            "no agent found on PATH",
		{Name: "clause"}:              `unknown agent "clause": use one of claude, codex`,
		{Name: "codex"}:               "npm install -g @openai/codex",
		{Name: "acp: "}:               "names no command",
		{Name: "pi", Model: "--help"}: "is a flag",
	} {
		if got := fmt.Sprint(spec.Check()); !strings.Contains(got, want) {
			t.Errorf("%+v: got %q, want %q", spec, got, want)
		}
	}
}

func TestVersionRefusesAnOldCLI(t *testing.T) {
	t.Setenv("PATH", fakeCLI(t, "pi"))
	for script, want := range map[string]string{
		"echo pi 1.11.0.": "1.11.0 <nil>",
		"echo 1.100.2":    "1.100.2 <nil>",
		"echo 1.9.30":     "1.9.30 pi 1.9.30 is older than 1.11: update it",
		"echo hello":      "printed no version",
		"exit 1":          "pi does not start",
	} {
		t.Setenv("SCRIPT", script)
		version, err := Spec{Name: "pi"}.Version(t.Context())
		if got := fmt.Sprint(version, " ", err); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
}

func TestAgentKeepsOnlyItsOwnLogin(t *testing.T) {
	for spec, want := range map[Spec]bool{
		{Name: "gemini"}: true, {Name: "acp:bin/gemini --acp"}: true, {Name: "claude"}: false, {Name: "acp:other"}: false, {Command: "gemini"}: false,
	} {
		if got := slices.Contains(spec.Login(), "GEMINI_API_KEY"); got != want {
			t.Errorf("%s keeps GEMINI_API_KEY: %v", spec, got)
		}
	}
}
