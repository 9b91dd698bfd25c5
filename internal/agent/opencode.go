package agent

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

func opencode() adapter {
	return adapter{
		name: "opencode", program: "opencode", install: "npm install -g opencode-ai", minimum: "1.19",
		login:  append(providerKeys(), "OPENCODE_CONFIG*"),
		clouds: opencodeClouds, priced: true, launch: launchOpencode, decode: decodeOpencode, decodeLog: decodeOpencodeLog,
	}
}

func launchOpencode(s Spec, r Request) launch {
	denied := []string{"task", "question"}
	if r.ReadOnly {
		denied = append(denied, "edit", "bash")
	}
	l := launch{
		// Without --auto a path outside the project ends the turn; without
		// --title it asks a model for one.
		argv:  []string{"opencode", "run", "--format", "json", "--auto", "--title", "ralph", "--print-logs", "--log-level", "ERROR"},
		stdin: r.Prompt,
		env: []string{
			"OPENCODE_PERMISSION=" + opencodePermissions(r, denied),
			fmt.Sprint("OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS=", commandTimeout.Milliseconds()),
		},
	}
	l.option("--dir", r.Dir)
	l.option("-m", s.Model)
	l.option("--variant", s.Effort)
	l.option("--session", r.Session)
	return l
}

func decodeOpencode(t *turn, e gjson.Result) {
	t.begin(cmp.Or(e.Get("sessionID").Str, t.session))
	switch part := e.Get("part"); e.Get("type").Str {
	case "step_start":
		t.say("")
	case "text":
		if part.Get("synthetic").Bool() { // it tells the model to go on after a compaction
			t.say("")
		} else {
			t.say(part.Get("text").Str)
		}
	case "tool_use":
		state := part.Get("state")
		t.call(part.Get("tool").Str, subject(state.Get("input")))
		t.log(cmp.Or(state.Get("output").Str, state.Get("error").Str))
		if refusal := state.Get("error").Str; strings.Contains(refusal, "this specific tool call") {
			t.deny(t.activity)
		}
	case "step_finish":
		tokens := part.Get("tokens")
		t.usage = t.usage.Plus(Usage{
			Input:  tokens.Get("input").Int() + tokens.Get("cache.write").Int(),
			Cached: tokens.Get("cache.read").Int(),
			Output: tokens.Get("output").Int() + tokens.Get("reasoning").Int(),
			Cost:   part.Get("cost").Num, Priced: true,
		})
		if part.Get("reason").Str == "stop" {
			t.finish()
		}
	case "error":
		name, data := e.Get("error.name").Str, e.Get("error.data")
		t.working()
		t.retrying(failure{ // it would compact an overflowing context and try again for ever
			message: cmp.Or(data.Get("message").Str, name),
			code:    name + " " + data.Get("responseBody").Str,
			status:  int(data.Get("statusCode").Int()),
		})
		if seconds := data.Get("responseHeaders.retry-after").Int(); seconds > 0 {
			t.resetAt = time.Now().Add(time.Duration(seconds) * time.Second)
		}
	}
}

// decodeOpencodeLog watches retries, which no setting bounds and only its log shows.
func decodeOpencodeLog(t *turn, line string) {
	fields, message, _ := strings.Cut(line, " error.error=")
	if !strings.Contains(fields, `message="stream error"`) || !strings.Contains(fields, "small=false") {
		return
	}
	if t.finished || t.failure != nil && t.failure.code != "" {
		return // an event has said more
	}
	f := failure{message: strings.Trim(message, `"`)}
	switch f.classify() {
	case Limited:
		t.stopAfter(20 * time.Second) // it sleeps in silence for as long as the limit lasts
		fallthrough
	case Overloaded:
		t.retrying(f)
	}
}
