package agent

import "github.com/tidwall/gjson"

func pi() adapter {
	return adapter{
		name: "pi", program: "pi", install: "npm install -g @earendil-works/pi-coding-agent", minimum: "1.11",
		login:  append(providerKeys(), "PI_CODING_AGENT_DIR"),
		clouds: piClouds, priced: true, launch: launchPi, decode: decodePi,
	}
}

func launchPi(s Spec, r Request) launch {
	l := launch{argv: []string{"pi", "-p", "--mode", "json"}, stdin: r.Prompt}
	if r.ReadOnly {
		l.option("--tools", "read,grep,find,ls")
	}
	l.option("--model", s.Model)
	l.option("--thinking", s.Effort)
	l.option("--session", r.Session)
	return l
}

func decodePi(t *turn, e gjson.Result) {
	switch e.Get("type").Str {
	case "session":
		t.session = e.Get("id").Str
	case "agent_start":
		t.begin(t.session)
		t.working()
	case "tool_execution_start":
		t.call(e.Get("toolName").Str, subject(e.Get("args")))
	case "tool_execution_end":
		t.log(textOf(e.Get("result.content")))
	case "message_end":
		if message := e.Get("message"); message.Get("role").Str == "assistant" {
			piMessage(t, message)
		}
	case "agent_settled":
		t.expectExit()
	}
}

func piMessage(t *turn, message gjson.Result) {
	u := message.Get("usage")
	t.usage = t.usage.Plus(Usage{
		Input:  u.Get("input").Int() + u.Get("cacheWrite").Int(),
		Cached: u.Get("cacheRead").Int(),
		Output: u.Get("output").Int(),
		Cost:   u.Get("cost.total").Num, Priced: true,
	})
	t.say(textOf(message.Get("content")))
	switch message.Get("stopReason").Str {
	case "stop":
		t.finished = true // it may still compact the session: agent_settled is its last event
	case "error":
		t.fail(failure{message: message.Get("errorMessage").Str})
	}
}
