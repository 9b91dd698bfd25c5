package agent

import (
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
)

func gemini() adapter {
	return adapter{
		name: "gemini", program: "gemini", install: "npm install -g @google/gemini-cli", minimum: "0.72",
		login:  []string{"GEMINI_API_KEY", "GEMINI_CLI_HOME", "GOOGLE_API_KEY", "GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_GENAI_*", "GOOGLE_GEMINI_*"},
		clouds: geminiClouds, launch: launchGemini, decode: decodeGemini, decodeLog: decodeGeminiLog,
		// It exits with the HTTP status, of which the low byte arrives.
		status: func(exit int) int { return exit + 256 },
	}
}

// geminiPolicy takes away sub-agents, questions and plan mode. By leaving plan
// mode a read-only agent would get the shell.
const geminiPolicy = `[[rule]]
toolName = ["invoke_agent", "ask_user", "enter_plan_mode", "exit_plan_mode"]
decision = "deny"
priority = 900
`

func launchGemini(s Spec, r Request) launch {
	policy := filepath.Join(r.Scratch, "gemini-policy.toml")
	mode := "yolo"
	if r.ReadOnly {
		mode = "default"
	}
	l := launch{
		argv:  []string{"gemini", "-o", "stream-json", "--skip-trust", "--approval-mode", mode, "--policy", policy},
		stdin: strings.ReplaceAll(r.Prompt, "@", `\@`), // or it would read the files so named
		files: map[string]string{policy: geminiPolicy},
	}
	for _, own := range geminiPolicies(r) {
		l.option("--policy", own)
	}
	l.option("-m", s.Model)
	l.option("--resume", r.Session)
	return l
}

func decodeGemini(t *turn, e gjson.Result) {
	switch e.Get("type").Str {
	case "init":
		t.begin(e.Get("session_id").Str)
	case "message":
		if e.Get("role").Str == "assistant" {
			t.sayMore(e.Get("content").Str)
		}
	case "tool_use":
		t.call(e.Get("tool_name").Str, subject(e.Get("parameters")))
	case "tool_result":
		t.message.reset()
		t.log(e.Get("output").Str)
		if kind := e.Get("error.type").Str; kind == "tool_not_registered" || kind == "policy_violation" {
			t.deny(t.activity)
		}
	case "error":
		if message := e.Get("message").Str; e.Get("severity").Str == "warning" {
			t.log("! " + message)
		} else {
			t.fail(failure{message: message})
		}
	case "result":
		stats := e.Get("stats")
		cached := stats.Get("cached").Int()
		t.usage = Usage{Input: stats.Get("input_tokens").Int() - cached, Cached: cached, Output: stats.Get("output_tokens").Int()}
		if e.Get("status").Str == "success" {
			t.finish()
		} else if message := e.Get("error.message").Str; message != "" {
			t.fail(failure{message: message})
		}
		t.expectExit()
	}
}

// decodeGeminiLog watches retries. Only the user's own settings could bound
// them: it reads a system settings file only if that belongs to root.
func decodeGeminiLog(t *turn, line string) {
	if strings.HasPrefix(line, "Attempt ") && strings.Contains(line, ". Retrying ") {
		t.retrying(failure{message: line})
	}
}
