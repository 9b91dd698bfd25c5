package agent

import (
	"cmp"

	"github.com/tidwall/gjson"
)

func copilot() adapter {
	return adapter{
		name: "copilot", program: "copilot", install: "npm install -g @github/copilot", minimum: "1.0",
		// It would take GH_TOKEN too, but with that the agent could push.
		login:  []string{"COPILOT_GITHUB_TOKEN", "COPILOT_PROVIDER_*", "COPILOT_HOME"},
		launch: launchCopilot, decode: decodeCopilot,
	}
}

func launchCopilot(s Spec, r Request) launch {
	l := launch{stdin: r.Prompt, argv: []string{
		"copilot", "--output-format", "json", "--allow-all", "--no-ask-user", "--excluded-tools=task",
		"--disable-builtin-mcps", // they act on GitHub in the user's name
	}}
	if r.ReadOnly {
		l.argv = append(l.argv, "--deny-tool=write", "--deny-tool=shell")
	}
	l.option("--model", s.Model)
	l.option("--reasoning-effort", s.Effort)
	l.option("--resume", r.Session)
	return l
}

func decodeCopilot(t *turn, e gjson.Result) {
	switch data := e.Get("data"); e.Get("type").Str {
	case "user.message":
		t.begin(t.request.Session) // a new id comes last
	case "assistant.message":
		t.say(data.Get("content").Str)
	case "tool.execution_start":
		t.call(data.Get("toolName").Str, subject(data.Get("arguments")))
	case "tool.execution_complete":
		t.log(cmp.Or(data.Get("result.content").Str, data.Get("error.message").Str))
		if data.Get("error.code").Str == "denied" {
			t.deny(t.activity)
		}
	case "model.call_failure": // it would retry for a minute, even with no credit
		if data.Get("source").Str == "top_level" {
			t.retrying(failure{message: data.Get("errorMessage").Str, status: int(data.Get("statusCode").Int())})
		}
	case "session.error":
		t.fail(failure{
			message: data.Get("message").Str,
			code:    data.Get("errorType").Str + " " + data.Get("errorCode").Str,
			status:  int(data.Get("statusCode").Int()),
		})
	case "result":
		t.session = e.Get("sessionId").Str
		if t.failure == nil && e.Get("exitCode").Int() == 0 {
			t.finish()
		}
		t.expectExit()
	}
}
