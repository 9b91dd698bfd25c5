package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"time"

	"github.com/tidwall/gjson"
)

// claudeSumsCost is the first version in which a resumed session's cost includes its earlier turns.
const claudeSumsCost = "2.1.277"

func claude() adapter {
	return adapter{
		name: "claude", program: "claude", install: "npm install -g @anthropic-ai/claude-code", minimum: "2.1",
		login:  []string{"ANTHROPIC_*", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_CLIENT_*", "CLAUDE_CODE_USE_*", "CLAUDE_CODE_SKIP_*", "CLAUDE_CONFIG_DIR", "AWS_BEARER_TOKEN_BEDROCK"},
		clouds: claudeClouds, priced: true, launch: launchClaude, decode: decodeClaude,
	}
}

func launchClaude(s Spec, r Request) launch {
	// client_composed: the text is ours, so no @path in it is expanded.
	content, _ := json.Marshal(r.Prompt)
	l := launch{
		argv:  []string{"claude", "-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"},
		stdin: fmt.Sprintf(`{"type":"user","client_composed":true,"message":{"role":"user","content":%s}}`+"\n", content),
		env: []string{
			"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1", // one would start a second turn after the result
			"CLAUDE_CODE_DISABLE_AUTO_MEMORY=1",      // what a writer saves would be loaded into its reviewer
			"CLAUDE_CODE_MAX_RETRIES=3",
			fmt.Sprint("BASH_DEFAULT_TIMEOUT_MS=", commandTimeout.Milliseconds()),
			fmt.Sprint("BASH_MAX_TIMEOUT_MS=", commandTimeout.Milliseconds()),
		},
	}
	// Tools are listed by name, which leaves out sub-agents and schedulers, and
	// works as root, where skipping permissions does not.
	if r.ReadOnly {
		// Bash is offered but not allowed, so only commands that read will run.
		l.argv = append(l.argv, "--permission-mode", "dontAsk", "--tools", "Bash,Read,Grep,Glob")
	} else {
		const tools = "Bash,Read,Edit,Write,NotebookEdit,Grep,Glob,WebFetch,WebSearch,Skill"
		l.argv = append(l.argv, "--permission-mode", "acceptEdits", "--tools", tools, "--allowedTools", tools)
	}
	if settings := claudeLaneSettings(r); settings != "" {
		file := filepath.Join(r.Scratch, "claude-settings.json")
		l.files = map[string]string{file: settings}
		l.option("--settings", file)
	}
	l.option("--model", s.Model)
	l.option("--effort", s.Effort)
	l.option("--resume", r.Session)
	return l
}

func decodeClaude(t *turn, e gjson.Result) {
	switch e.Get("type").Str {
	case "system":
		switch e.Get("subtype").Str {
		case "init":
			t.begin(e.Get("session_id").Str)
			if version := e.Get("claude_code_version").Str; version != "" && !atLeast(version, claudeSumsCost) {
				t.request.Spent.Cost = 0
			}
		case "api_retry":
			t.log("! retrying after " + e.Get("error").Str)
		}
	case "assistant":
		claudeMessage(t, e)
	case "user":
		for _, block := range e.Get("message.content").Array() {
			t.log(textOf(block.Get("content")))
		}
	case "rate_limit_event":
		if info := e.Get("rate_limit_info"); info.Get("status").Str == "rejected" && info.Get("resetsAt").Exists() {
			t.resetAt = time.Unix(info.Get("resetsAt").Int(), 0)
		}
	case "result":
		claudeResult(t, e)
	}
}

func claudeMessage(t *turn, e gjson.Result) {
	message := e.Get("message")
	if code := e.Get("error").Str; code != "" { // made up by the CLI
		t.fail(failure{message: textOf(message.Get("content")), code: code, status: int(e.Get("api_error_status").Int())})
		return
	}
	// Each block of a response repeats its usage. The sum stands only if no result comes.
	if id := message.Get("id").Str; id != t.counted {
		t.counted, t.usage = id, t.usage.Plus(claudeUsage(message.Get("usage")))
	}
	for _, block := range message.Get("content").Array() {
		switch block.Get("type").Str {
		case "text":
			t.say(block.Get("text").Str)
		case "tool_use":
			t.call(block.Get("name").Str, subject(block.Get("input")))
		}
	}
}

func claudeResult(t *turn, e gjson.Result) {
	t.usage = claudeUsage(e.Get("usage"))
	total := e.Get("total_cost_usd")
	t.usage.Cost, t.usage.Priced = since(total.Num, t.request.Spent.Cost), total.Exists()
	for _, denial := range e.Get("permission_denials").Array() {
		t.deny(describe(denial.Get("tool_name").Str, subject(denial.Get("tool_input"))))
	}
	if !e.Get("is_error").Bool() {
		t.settle(e.Get("result").Str)
		t.finish()
		return
	}
	if t.failure == nil {
		t.fail(failure{message: cmp.Or(e.Get("result").Str, e.Get("errors.0").Str, e.Get("subtype").Str), status: int(e.Get("api_error_status").Int())})
	}
	t.failure.code += " " + e.Get("terminal_reason").Str
	t.expectExit()
}

func claudeUsage(u gjson.Result) Usage {
	return Usage{
		Input:  u.Get("input_tokens").Int() + u.Get("cache_creation_input_tokens").Int(),
		Cached: u.Get("cache_read_input_tokens").Int(),
		Output: u.Get("output_tokens").Int(),
	}
}
